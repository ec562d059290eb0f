"""How to make codewords of a parity-check matrix of any rank, after Richardson and Urbanke.

Most checks can be put in an order in which each solves for one bit. Only the rest, the gap, need
Gaussian elimination, whose time is cubic.
"""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from coopmc.golden.formats import Ints, ceil_div

Words = NDArray[np.uint64]

_SMALL = 1 << 20  # bits × checks; elimination alone then takes milliseconds


class Encoder(NamedTuple):
    """The gap's rows set their pivots, and then each of `checks` in turn sets its bit."""

    pivots: Ints  # each row's last bit; they ascend
    rows: Words  # independent, and free of the `solved` bits; 64 bits a word
    checks: Ints
    solved: Ints

    @classmethod
    def of(cls, of_bit: list[list[int]], of_check: list[list[int]]) -> "Encoder":
        small = len(of_bit) * len(of_check) <= _SMALL
        solves = {} if small else _triangle(of_bit, of_check)
        pivots, rows = _echelon(_gap_rows(of_check, solves, len(of_bit)), len(of_bit))
        checks, solved = np.array([*reversed(solves.items())], np.int64).reshape(-1, 2).T
        return cls(pivots, rows, checks.copy(), solved.copy())

    @property
    def rank(self) -> int:
        return len(self.pivots) + len(self.checks)


def _triangle(of_bit: list[list[int]], of_check: list[list[int]]) -> dict[int, int]:
    """Checks, each with a bit that is in none of the later ones.

    The bit in the fewest open checks takes one of them, and leaves the others to the gap.
    """
    degrees, is_open = [*map(len, of_bit)], [True] * len(of_check)
    waiting: list[list[int]] = [[] for _ in range(max(degrees) + 1)]  # by the degree that they had
    for bit, degree in enumerate(degrees):
        waiting[degree].append(bit)
    solves, fewest = {}, 1
    while fewest < len(waiting):
        if not waiting[fewest]:
            fewest += 1
        elif degrees[bit := waiting[fewest].pop()] == fewest:
            checks = [check for check in of_bit[bit] if is_open[check]]
            solves[checks[0]], fewest = bit, 1
            for check in checks:
                is_open[check] = False
                for other in of_check[check]:
                    degrees[other] -= 1
                    waiting[degrees[other]].append(other)
    return solves


def _gap_rows(of_check: list[list[int]], solves: dict[int, int], bits: int) -> Iterator[int]:
    """The other checks as binary numbers, with each solved bit replaced by what it sums."""
    gap = [members for check, members in enumerate(of_check) if check not in solves]
    columns = [0] * bits
    for row, members in enumerate(gap):
        for bit in members:
            columns[bit] |= 1 << row
    for check, solved in solves.items():
        column = columns[solved]
        for bit in of_check[check]:
            columns[bit] ^= column
    packed = np.empty((bits, ceil_div(len(gap), 8)), np.uint8)
    for octets in packed[::-1]:
        octets[:] = np.frombuffer(columns.pop().to_bytes(len(octets), "little"), np.uint8)
    for octets in map(np.ascontiguousarray, packed.T):
        for shift in range(8):
            row_bytes = np.packbits(octets >> shift & 1, bitorder="little").tobytes()
            yield int.from_bytes(row_bytes, "little")


def _echelon(rows: Iterable[int], bits: int) -> tuple[Ints, Words]:
    by_length: dict[int, int] = {}
    for row in rows:
        while other := by_length.get(row.bit_length()):
            row ^= other
        if row:
            by_length[row.bit_length()] = row
    lengths = sorted(by_length)
    packed = np.empty((len(lengths), ceil_div(bits, 64)), np.uint64)
    for words, length in zip(packed, lengths, strict=True):
        words[:] = np.frombuffer(by_length.pop(length).to_bytes(words.nbytes, "little"), "<u8")
    return np.array(lengths, np.int64) - 1, packed
