"""The piecewise quadratic at the heart of the approximation-based exp and log."""

from collections.abc import Callable
from typing import Any

import numpy as np
from msgspec import Struct

from coopmc.golden.formats import Floats, shift_right
from coopmc.golden.schedule import Step, multiply_delay, table_delay

# Carried below the result's last bit, so that truncations in between do not reach it.
GUARD_BITS = 3


class Quadratic(Struct, frozen=True):
    """A function on [0, 1): the argument's top bits pick a segment; Horner's rule does the rest.

    Argument, coefficients and result all have `bits` fraction bits.
    """

    bits: int
    segment_bits: int
    constant: tuple[int, ...]
    linear: tuple[int, ...]
    square: tuple[int, ...]

    @property
    def offset_bits(self) -> int:
        return self.bits - self.segment_bits

    @property
    def inner_offset_bits(self) -> int:
        """The square term is small, so the offset's top bits are enough to multiply it by."""
        return min(self.offset_bits, max(abs(c) for c in self.square).bit_length() + 1)

    def steps(self, block: str) -> list[Step]:
        inner = self.inner_offset_bits
        return [
            Step(block, table_delay(len(self.square)) + multiply_delay(inner, inner)),
            Step(block, multiply_delay(self.offset_bits, self.offset_bits)),
        ]

    def slope(self, linear: Any, square: Any, offset: Any) -> Any:
        coarse_offset = shift_right(offset, self.offset_bits - self.inner_offset_bits)
        return linear + ((square * coarse_offset) >> self.inner_offset_bits)

    def __call__(self, argument: Any) -> Any:
        segment, offset = np.divmod(argument, 1 << self.offset_bits)
        constant, linear, square = np.array([self.constant, self.linear, self.square])[:, segment]
        return constant + ((self.slope(linear, square, offset) * offset) >> self.offset_bits)


def fit_quadratic(function: Callable[[Floats], Floats], result_bits: int) -> Quadratic:
    """Interpolate at each segment's left end and two inner points, so that f(0) is exact."""
    bits = result_bits + GUARD_BITS
    segment_bits = max(1, (result_bits - 4 + 2) // 3)  # the error falls as the width cubed
    nodes = np.array([0.0, 0.46, 0.93])
    values = function((np.arange(1 << segment_bits) + nodes[:, None]) / (1 << segment_bits))
    coefficients = np.linalg.solve(np.vander(nodes, increasing=True), values) * 2.0**bits
    constant, linear, square = map(tuple, np.rint(coefficients).astype(np.int64).tolist())
    return Quadratic(bits, segment_bits, constant, linear, square)
