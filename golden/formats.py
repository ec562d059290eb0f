"""Number formats shared by models, hardware and benches."""

import math
from typing import Any

import numpy as np
from msgspec import Struct
from numpy.typing import ArrayLike, NDArray

from coopmc.errors import InputError

Ints = NDArray[np.int64]
Floats = NDArray[np.float64]

NATS_PER_UNIT = {"nat": 1.0, "log2": math.log(2)}


def index_bits(count: int) -> int:
    """The bits that number `count` things, which is also the depth of a binary tree over them."""
    return (count - 1).bit_length()


def ceil_div(dividend: int, divisor: int) -> int:
    return -(-dividend // divisor)


def shift_right(value: Any, places: int) -> Any:
    """Divide by a power of two, rounding down; negative `places` multiply."""
    return value >> places if places >= 0 else value << -places


def reverse_bits(value: Any, bits: int) -> Any:
    return sum((((value >> bit) & 1) << (bits - 1 - bit) for bit in range(bits)), value * 0)


class LogFormat(Struct, frozen=True):
    """Signed fixed-point log-weights, whose most negative code means "forbidden"."""

    bits: int
    fraction_bits: int
    unit: str = "nat"

    @property
    def forbidden(self) -> int:
        return -(1 << (self.bits - 1))

    @property
    def highest(self) -> int:
        return (1 << (self.bits - 1)) - 1

    @property
    def nats_per_code(self) -> float:
        return NATS_PER_UNIT[self.unit] * 2.0**-self.fraction_bits

    @property
    def span(self) -> float:
        """The nats between the highest code and the lowest allowed one."""
        return 2 * self.highest * self.nats_per_code

    def encode(self, nats: ArrayLike) -> Ints:
        """The nearest codes to log-weights in nats; minus infinity becomes the forbidden code."""
        codes = np.rint(np.asarray(nats, dtype=np.float64) / self.nats_per_code)
        forbidden = np.isneginf(codes)
        if not np.all(forbidden | (np.abs(codes) <= self.highest)):
            raise InputError(
                f"log-weights must be minus infinity or within ±{self.span / 2:.4g} nats; "
                "subtract the largest, or raise --input-bits"
            )
        return np.where(forbidden, self.forbidden, codes).astype(np.int64)

    def softmax(self, codes: Ints) -> Floats:
        """The distribution that codes stand for, along the last axis; zeros if none is allowed."""
        below_top = (codes - codes.max(axis=-1, keepdims=True)) * self.nats_per_code
        weights = np.where(codes == self.forbidden, 0.0, np.exp(below_top))
        return np.asarray(weights / np.maximum(weights.sum(axis=-1, keepdims=True), 1.0))


class Field(Struct, frozen=True):
    """A port that holds `count` numbers side by side, the first in the lowest bits."""

    name: str
    bits: int
    meaning: str
    count: int = 1
    signed: bool = False

    @property
    def width(self) -> int:
        return self.bits * self.count

    def pack(self, values: ArrayLike) -> int:
        mask = (1 << self.bits) - 1
        numbers = np.atleast_1d(values).tolist()
        return sum((int(number) & mask) << (i * self.bits) for i, number in enumerate(numbers))

    def unpack(self, word: int) -> list[int]:
        mask, sign = (1 << self.bits) - 1, self.signed << (self.bits - 1)
        return [(((word >> (i * self.bits)) & mask) ^ sign) - sign for i in range(self.count)]
