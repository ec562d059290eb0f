"""A binary linear code, given by its sparse parity-check matrix."""

from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from coopmc.errors import InputError
from coopmc.golden.formats import Ints
from coopmc.golden.workloads.ldpc.encoder import Encoder

MOST_BITS = 1 << 17  # and as many checks
MOST_ONES = 1 << 21
MOST_ENCODED_ENTRIES = 1 << 32  # bits × checks


class Lists(NamedTuple):
    """List i is `members[starts[i] : starts[i + 1]]`. Unsigned indices make quicker kernels."""

    starts: NDArray[np.uint32]
    members: NDArray[np.uint32]

    @classmethod
    def of(cls, owners: Ints, members: Ints, count: int) -> "Lists":
        order = np.lexsort((members, owners))
        starts = np.searchsorted(owners[order], np.arange(count + 1))
        return cls(starts.astype(np.uint32), members[order].astype(np.uint32))

    def tolist(self) -> list[list[int]]:
        return [self.members[first:end].tolist() for first, end in pairwise(self.starts.tolist())]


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
        return self.bits - self.encoder.rank

    @property
    def rate(self) -> float:
        return self.message_bits / self.bits

    @cached_property
    def encoder(self) -> Encoder:
        if self.bits * self.checks > MOST_ENCODED_ENTRIES:
            raise InputError(
                f"the encoder takes up to {MOST_ENCODED_ENTRIES:,} bits × checks, and this code "
                f"has {self.bits:,} × {self.checks:,}"
            )
        return Encoder.of(self.of_bit.tolist(), self.of_check.tolist())
