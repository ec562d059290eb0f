"""Dropping a log-weight's low bits without bias."""

from typing import Any

import numpy as np
from msgspec import Struct

from coopmc.golden.formats import Floats, Ints, LogFormat, shift_right


class Dither(Struct, frozen=True):
    """Add one random fraction to every label of a draw, then drop `shift` bits to leave a key.

    Each label then rounds up as often as its fraction says, so the error is of second order in
    the step. Only the top `bits` of the dropped ones take part. A negative shift makes keys finer
    than the input.
    """

    log: LogFormat
    shift: int
    bits: int

    @property
    def keys(self) -> LogFormat:
        """With one more integer bit, for the carry."""
        log = self.log
        return LogFormat(log.bits - self.shift + 1, log.fraction_bits - self.shift, log.unit)

    def trimmed(self, codes: Ints) -> Any:
        """Without the low bits that take no part."""
        return shift_right(codes, self.shift - self.bits)

    def apply(self, codes: Ints, dither: Any) -> Ints:
        keys = (self.trimmed(codes) + dither) >> self.bits
        return np.where(codes == self.log.forbidden, self.keys.forbidden, keys)

    def outcomes(self, codes: Ints) -> tuple[Ints, Floats]:
        """The distinct rows of keys that one distribution can become, and the chance of each."""
        values = 1 << self.bits
        starts_carry = np.zeros(values + 1, np.bool_)
        starts_carry[-self.trimmed(codes) % values] = True
        starts_carry[[0, values]] = True
        edges = np.flatnonzero(starts_carry)
        return self.apply(codes, edges[:-1, None]), (edges[1:] - edges[:-1]) / values

    def widest_gap(self, keys: int) -> int:
        """The widest gap in codes that some dither is sure to bring within `keys`."""
        return int(shift_right(((keys + 1) << self.bits) - 1, self.bits - self.shift))
