"""Parity-check matrices: MacKay's alist files, and arrays of zeros and ones."""

import re
from typing import Any

import numpy as np

from coopmc.errors import InputError
from coopmc.formats.arrays import is_array, name_of, read_array
from coopmc.formats.text import excerpt, read_text
from coopmc.golden.formats import Ints
from coopmc.golden.workloads.ldpc.code import MOST_BITS, MOST_ONES, Code

MOST_BYTES = 32 << 20
MOST_LINES = 8 * MOST_BITS

_KINDS = ("column", "row")
_NOT_A_NUMBER = re.compile(r"[^\s0-9]|[0-9]{19}")
_LOWEST_PLAUSIBLE_RATE = 0.05


def read_code(source: Any) -> Code:
    """An alist file, a `Code`, or a checks × bits matrix: dense, in a .npy file or SciPy's."""
    if isinstance(source, Code):
        return source
    name = name_of(source, "CODE")
    if is_array(source):
        return _from_matrix(name, source if hasattr(source, "tocoo") else read_array(source, name))
    code = _Alist(name, read_text(source, MOST_BYTES)).code()
    # Some programs write the rows first. Read as columns, they leave hardly any codewords.
    if code.checks > code.bits and code.rate < _LOWEST_PLAUSIBLE_RATE:
        return Code(of_bit=code.of_check, of_check=code.of_bit)
    return code


def _check_size(place: str, bits: int, checks: int, ones: int = 1) -> None:
    if not (1 <= bits <= MOST_BITS and 1 <= checks <= MOST_BITS):
        raise InputError(
            f"{place}: has {bits:,} bits and {checks:,} checks; each must be 1 to {MOST_BITS:,}"
        )
    if not 1 <= ones <= MOST_ONES:
        raise InputError(f"{place}: has {ones:,} ones; there must be from 1 to {MOST_ONES:,}")


def _from_matrix(name: str, matrix: Any) -> Code:
    if matrix.ndim != 2:
        raise InputError(f"{name}: must be a checks × bits matrix, not of shape {matrix.shape}")
    sparse = hasattr(matrix, "tocoo")
    height, width = matrix.shape
    _check_size(name, width, height)
    matrix = matrix.tocoo().tocsr() if sparse else matrix  # which adds up repeated entries
    _check_size(name, width, height, matrix.nnz if sparse else int(np.count_nonzero(matrix)))
    checks, bits = matrix.nonzero()
    if np.any(matrix[checks, bits] != 1):
        raise InputError(f"{name}: a parity-check matrix holds only zeros and ones")
    return Code.from_ones(checks, bits, matrix.shape)


class _Alist:
    """Sizes, largest weights, each column's and row's weight, then each one's list, from 1.

    Zeros in the lists are padding. Line ends matter only to the messages.
    """

    def __init__(self, name: str, text: str) -> None:
        self._name = name
        if text.count("\n") > MOST_LINES:
            raise InputError(f"{name}: has more than the limit of {MOST_LINES:,} lines")
        lines = [line.partition("#")[0] for line in text.split("\n")]
        for number, line in enumerate(lines, 1):
            if _NOT_A_NUMBER.search(line):
                word = next(filter(_NOT_A_NUMBER.search, line.split()))
                raise InputError(f"{name}:{number}: {excerpt(word)} is not an alist's whole number")
        self._numbers = np.array(" ".join(lines).split(), np.int64)
        counts = [len(line.split()) for line in lines]
        self._lines = np.repeat(np.arange(1, len(lines) + 1, dtype=np.int32), counts)

    def _error(self, position: int, cause: str) -> InputError:
        return InputError(f"{self._name}:{self._lines[position]}: {cause}")

    def code(self) -> Code:
        numbers = self._numbers
        if len(numbers) < 4:
            raise InputError(f"{self._name}: ends before an alist's sizes and largest weights")
        bits, checks = sizes = numbers[:2].tolist()
        _check_size(f"{self._name}:{self._lines[0]}", bits, checks)
        body = 4 + bits + checks
        weights = numbers[4:body]
        listed = body + np.flatnonzero(numbers[body:])
        if len(numbers) < body or len(listed) != weights.sum(dtype=float):
            raise self._disagreement(sizes, listed)
        ones = int(weights[:bits].sum())
        if 2 * ones != len(listed):
            raise self._disagreement(sizes, listed)
        _check_size(self._name, bits, checks, ones)

        columns, rows = self._side(0, 4, listed[:ones]), self._side(1, 4 + bits, listed[ones:])
        by_columns, by_rows = columns[1] * bits + columns[0], rows[0] * bits + rows[1]
        for position in np.flatnonzero(~np.isin(by_columns, by_rows))[:1]:
            column, row = columns[0][position] + 1, columns[1][position] + 1
            cause = f"column {column} lists row {row}, but that row does not list the column"
            raise self._error(listed[position], cause)
        return Code.from_ones(*rows, (checks, bits))

    def _side(self, side: int, first_weight: int, listed: Ints) -> tuple[Ints, Ints]:
        """For each one in the columns' or the rows' lists: its list and its entry, from 0."""
        kind, other = _KINDS[side], _KINDS[1 - side]
        count, others, largest = self._numbers[[side, 1 - side, 2 + side]]
        weights = self._numbers[first_weight : first_weight + count]
        if weights.max() > largest:
            cause = f"the header's largest {kind} weight is {largest}, but one is {weights.max()}"
            raise self._error(2 + side, cause)
        owners, entries = np.repeat(np.arange(count), weights), self._numbers[listed] - 1
        if entries.max() >= others:
            cause = f"lists {other} {entries.max() + 1}, but the header has {others} {other}s"
            raise self._error(listed[entries.argmax()], cause)
        _, firsts, repeats = np.unique(owners * others + entries, True, return_counts=True)
        for position in firsts[repeats > 1][:1]:
            raise self._error(listed[position], f"lists {other} {entries[position] + 1} twice")
        return owners, entries

    def _disagreement(self, sizes: list[int], listed: Ints) -> InputError:
        """Where the weights and the lists part ways, if the file has a line for each list."""
        lines, firsts, lengths = np.unique(self._lines, return_index=True, return_counts=True)
        for kind, size, first, length in zip(_KINDS, sizes, firsts[2:], lengths[2:], strict=False):
            if length != size:
                cause = f"has {length:,} {kind} weights, but the header has {size:,} {kind}s"
                return self._error(first, cause)
        found = np.bincount(self._lines[listed], minlength=lines[-1] + 1)[lines[4:]]
        if len(found) == sum(sizes):
            weights = self._numbers[4 : 4 + len(found)]
            for index in np.flatnonzero(found != weights)[:1]:
                cause = (
                    f"lists {found[index]} ones, but its weight in the header is {weights[index]}"
                )
                return self._error(firsts[4 + index], cause)
            return self._error(4, "the columns' weights and the rows' have different totals")
        cause = f"the header promises {sum(sizes):,} lists, but the file has {len(found):,}"
        return self._error(-1, cause)
