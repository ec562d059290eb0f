"""A binary linear code, given by its sparse parity-check matrix."""

from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from coopmc.errors import InputError
from coopmc.golden.formats import Ints, ceil_div

MOST_BITS = 1 << 17  # and as many checks
MOST_ONES = 1 << 21
MOST_ENCODED_ENTRIES = 1 << 32  # bits × checks

Words = NDArray[np.uint64]


class Lists(NamedTuple):
    """List i is `members[starts[i] : starts[i + 1]]`. Unsigned indices make quicker kernels."""

    starts: NDArray[np.uint32]
    members: NDArray[np.uint32]

    @classmethod
    def of(cls, owners: Ints, members: Ints, count: int) -> "Lists":
        order = np.lexsort((members, owners))
        starts = np.searchsorted(owners[order], np.arange(count + 1))
        return cls(starts.astype(np.uint32), members[order].astype(np.uint32))


class Echelon(NamedTuple):
    """Independent checks, 64 bits a word. Each one's last bit is its pivot, and these ascend."""

    pivots: Ints
    rows: Words


@dataclass(frozen=True, eq=False)
class Code:
    of_bit: Lists  # the paper's M(n): the checks that a bit is in
    of_check: Lists  # the paper's N(m): the bits in a check

    @classmethod
    def from_ones(cls, checks: Ints, bits: Ints, shape: tuple[int, int]) -> "Code":
        return cls(Lists.of(bits, checks, shape[1]), Lists.of(checks, bits, shape[0]))

    @property
    def bits(self) -> int:
        return len(self.of_bit.starts) - 1

    @property
    def checks(self) -> int:
        return len(self.of_check.starts) - 1

    @cached_property
    def most_checks_on_a_bit(self) -> int:
        return int(np.diff(self.of_bit.starts).max())

    @property
    def message_bits(self) -> int:
        """More than bits minus checks, where some checks follow from others."""
        return self.bits - len(self.echelon.pivots)

    @property
    def rate(self) -> float:
        return self.message_bits / self.bits

    @cached_property
    def echelon(self) -> Echelon:
        """Eliminating from the last bit keeps the standards' staircase matrices sparse."""
        if self.bits * self.checks > MOST_ENCODED_ENTRIES:
            raise InputError(
                f"the encoder takes up to {MOST_ENCODED_ENTRIES:,} bits × checks, and this code "
                f"has {self.bits:,} × {self.checks:,}"
            )
        by_length: dict[int, int] = {}
        for first, end in pairwise(self.of_check.starts.tolist()):
            row = sum(1 << bit for bit in self.of_check.members[first:end].tolist())
            while other := by_length.get(row.bit_length()):
                row ^= other
            if row:
                by_length[row.bit_length()] = row
        lengths = sorted(by_length)
        rows = np.empty((len(lengths), ceil_div(self.bits, 64)), np.uint64)
        for words, length in zip(rows, lengths, strict=True):
            words[:] = np.frombuffer(by_length.pop(length).to_bytes(words.nbytes, "little"), "<u8")
        return Echelon(np.array(lengths, np.int64) - 1, rows)
