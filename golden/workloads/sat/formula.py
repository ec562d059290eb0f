"""Formulas in conjunctive normal form. A literal is as in DIMACS: 3 is x₃, and -3 its negation."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from numbers import Integral
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from coopmc.errors import InputError

MAX_VARIABLES, MAX_CLAUSES = 10_000_000, 50_000_000

Indices = NDArray[np.uint32]  # unsigned, so that a kernel makes no test for a negative index


class Incidence(NamedTuple):
    """Both ways between clauses and literals, for kernels. Variables count from 0 here.

    A literal's code is twice its variable, plus the value that makes it true.
    """

    starts: Indices
    codes: Indices  # clause c holds codes[starts[c] : starts[c + 1]]
    holder_starts: Indices
    holders: Indices  # code l is in the clauses holders[holder_starts[l] : holder_starts[l + 1]]


@dataclass(frozen=True, eq=False)
class Formula:
    """Clause c is `literals[starts[c] : starts[c + 1]]`, just as it was given."""

    variables: int
    starts: NDArray[np.int64]
    literals: NDArray[np.int32]

    def __post_init__(self) -> None:
        starts, literals = self.starts, self.literals
        check_size("the formula has", self.variables, self.clause_count)
        if not len(starts) or starts[0] or starts[-1] != len(literals) or (self.lengths < 0).any():
            raise InputError("a formula's starts must rise from 0 to its number of literals")
        stray = (literals == 0) | (literals > self.variables) | (literals < -self.variables)
        if stray.any():
            raise InputError(
                f"a literal must be from ±1 to ±{self.variables}, not {literals[stray.argmax()]}"
            )

    @classmethod
    def of(cls, clauses: Iterable[Iterable[int]], variables: int | None = None) -> "Formula":
        """From lists of literals. Unless told, the highest variable named is the last."""
        try:
            rows = [list(clause) for clause in clauses]
        except TypeError:
            raise InputError("expected clauses, each a list of literals such as [1, -3]") from None
        literals = [literal for row in rows for literal in row]
        for literal in literals:
            if isinstance(literal, bool) or not isinstance(literal, Integral):
                raise InputError(f"a literal must be a whole number, not {literal!r}")
        highest = max((abs(int(literal)) for literal in literals), default=0)
        check_size("the formula has", highest, len(rows))
        starts = np.cumsum([0, *map(len, rows)])
        return cls(highest if variables is None else variables, starts, np.array(literals, "i4"))

    @classmethod
    def random(cls, variables: int, clauses: int, width: int = 3, *, seed: int) -> "Formula":
        """Uniform random k-CNF: `width` distinct variables a clause, with fair signs."""
        if not 1 <= width <= variables:
            raise InputError(f"a clause cannot hold {width} of {variables} variables")
        check_size("the formula would have", variables, clauses)
        generator = np.random.default_rng(seed)
        chosen = np.empty((clauses, width), np.int32)
        for column, top in enumerate(range(variables - width + 1, variables + 1)):  # Floyd's method
            drawn = generator.integers(1, top + 1, clauses)
            chosen[:, column] = np.where((drawn == chosen[:, :column].T).any(axis=0), top, drawn)
        chosen *= generator.choice(np.array([-1, 1], np.int32), chosen.shape)
        return cls(variables, np.arange(clauses + 1) * width, chosen.ravel())

    @property
    def clause_count(self) -> int:
        return len(self.starts) - 1

    @property
    def lengths(self) -> NDArray[np.int64]:
        return np.diff(self.starts)

    def clauses(self) -> list[list[int]]:
        return [self.literals[start:end].tolist() for start, end in pairwise(self.starts)]

    def unsatisfied(self, assignment: ArrayLike) -> int:
        """How many clauses are false, given a truth value for each variable from the first."""
        true = np.asarray(assignment, bool)[np.abs(self.literals) - 1] == (self.literals > 0)
        true_before = np.concatenate([[0], np.cumsum(true)])
        return int(np.count_nonzero(np.diff(true_before[self.starts]) == 0))

    def is_satisfied_by(self, assignment: ArrayLike) -> bool:
        return not self.unsatisfied(assignment)

    def solutions_among(self, numbers: NDArray[np.int64]) -> NDArray[np.int64]:
        """Of assignments written as binary numbers, whose lowest bit is the first variable."""
        for clause in self.reduced.clauses():
            named = sum(1 << abs(literal) - 1 for literal in clause)
            falsifying = sum(1 << -literal - 1 for literal in clause if literal < 0)
            numbers = numbers[numbers & named != falsifying]
        return numbers

    @cached_property
    def contradiction(self) -> str | None:
        """Why the formula is unsatisfiable on its face, if it is."""
        if not self.lengths.all():
            return f"clause {self.lengths.argmin() + 1} is empty"
        reduced = self.reduced
        units = reduced.literals[reduced.starts[:-1][reduced.lengths == 1]]
        both = np.intersect1d(units[units > 0], -units)
        return f"both {both[0]} and -{both[0]} are unit clauses" if len(both) else None

    @cached_property
    def reduced(self) -> "Formula":
        """With the same solutions, and no variable twice in a clause: no repeat, no tautology."""
        keys = self._owners() << 32 | self._codes()
        keys.sort()
        if (np.diff(keys >> 1) != 0).all():
            return self
        keys = keys[np.diff(keys, prepend=-1) != 0]
        kept = np.ones(self.clause_count, bool)
        kept[keys[1:][np.diff(keys >> 1) == 0] >> 32] = False
        keys = keys[kept[keys >> 32]]
        lengths = np.bincount(keys >> 32, minlength=self.clause_count)[kept]
        codes = keys.astype(np.int32)
        literals = ((codes >> 1) + 1) * (2 * (codes & 1) - 1)
        return Formula(self.variables, np.concatenate([[0], np.cumsum(lengths)]), literals)

    @cached_property
    def incidence(self) -> Incidence:
        """Of the reduced formula."""
        reduced = self.reduced
        codes = reduced._codes()
        keys = codes.astype(np.int64) << 32 | reduced._owners()
        keys.sort()
        holder_starts = np.cumsum(np.bincount(codes + 1, minlength=2 * self.variables + 1))
        tables = reduced.starts, codes, holder_starts, keys  # whose low words are the clauses
        return Incidence(*(table.astype(np.uint32) for table in tables))

    def _owners(self) -> NDArray[np.int64]:
        return np.repeat(np.arange(self.clause_count), self.lengths)

    def _codes(self) -> NDArray[np.int32]:
        return 2 * (np.abs(self.literals) - 1) + (self.literals > 0)


def check_size(subject: str, variables: int, clauses: int) -> None:
    for count, limit, things in (
        (variables, MAX_VARIABLES, "variables"),
        (clauses, MAX_CLAUSES, "clauses"),
    ):
        if count > limit:
            raise InputError(f"{subject} {count:,} {things}, and the limit is {limit:,}")
