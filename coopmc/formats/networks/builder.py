"""What the three formats share: the limits, and the checks on variables and tables."""

import math
from collections import Counter
from collections.abc import Sequence
from graphlib import CycleError, TopologicalSorter

import numpy as np

from coopmc.errors import InputError
from coopmc.files import PathLike
from coopmc.formats.text import excerpt
from coopmc.golden.cores.options import unknown_name
from coopmc.golden.formats import Floats
from coopmc.golden.workloads.bn.network import Factor, Network

MOST_BYTES = 64 << 20
MOST_VARIABLES = 20_000
MOST_STATES, MOST_STATES_IN_ALL = 1024, 100_000
LONGEST_NAME = 1000
MOST_FACTORS = 200_000
MOST_IN_SCOPE = 32
MOST_ENTRIES = 1 << 24  # in all the tables


class Builder:
    """Collects a network. A reader keeps `line` up to date, for the errors."""

    def __init__(self, path: PathLike) -> None:
        self.line = 1
        self.states: list[tuple[str, ...]] = []
        self.factors: list[Factor] = []
        self._path = path
        self._numbers: dict[str, int] = {}
        self._lines: list[int] = []  # where each variable was declared
        self._parents: dict[int, tuple[int, ...]] = {}
        self._labels = self._entries = 0

    def error(self, cause: object) -> InputError:
        return InputError(f"{self._path}:{self.line}: {cause}")

    def check_limit(self, count: int, limit: int, things: str) -> None:
        if count > limit:
            raise self.error(f"{count:,} {things}; the limit is {limit:,}")

    def add_variable(self, name: str, states: Sequence[str]) -> None:
        self._labels += len(states)
        self.check_limit(max(map(len, [name, *states])), LONGEST_NAME, "characters in a name")
        self.check_limit(len(self.states) + 1, MOST_VARIABLES, "variables")
        self.check_limit(len(states), MOST_STATES, f"states of {name}")
        self.check_limit(self._labels, MOST_STATES_IN_ALL, "states in all")
        if name in self._numbers:
            raise self.error(f"the variable {name} is declared twice")
        if not (name and states and all(states)):
            raise self.error(f"the variable {name!r} needs a name, and states with names")
        if len(set(states)) < len(states):
            raise self.error(f"{name} has the state {Counter(states).most_common(1)[0][0]} twice")
        self._numbers[name] = len(self.states)
        self._lines.append(self.line)
        self.states.append(tuple(states))

    def scope(self, names: Sequence[str]) -> tuple[int, ...]:
        """The variables of a new table, which is counted against the limits before it is made."""
        self.check_limit(len(names), MOST_IN_SCOPE, "variables in one table")
        for name in names:
            if name not in self._numbers:
                raise self.error(unknown_name("variable", name[:LONGEST_NAME], self._numbers))
            if names.count(name) > 1:
                raise self.error(f"one table names the variable {name} twice")
        scope = tuple(self._numbers[name] for name in names)
        self._entries += math.prod(self.shape(scope))
        self.check_limit(self._entries, MOST_ENTRIES, "table entries")
        return scope

    def shape(self, scope: Sequence[int]) -> list[int]:
        return [len(self.states[variable]) for variable in scope]

    def weights(self, words: Sequence[str], count: int, subject: str) -> Floats:
        if len(words) != count:
            raise self.error(f"{subject} needs {count:,} numbers, and has {len(words):,}")
        weights = np.empty(count)
        for place, word in enumerate(words):
            try:
                weights[place] = weight = float(word)
            except ValueError:
                weight = math.nan
            if not 0 <= weight < math.inf:
                raise self.error(f"{subject} has {excerpt(word)}, not a number from 0 up")
        return weights

    def add_conditional(self, scope: tuple[int, ...], table: Floats, hint: str = "") -> None:
        """The last variable's chances given the others. A row may miss 1 by rounding."""
        *parents, child = scope
        if child in self._parents:
            raise self.error(f"{self._name(child)} has two tables")
        sums = table.sum(axis=-1, keepdims=True)
        # As far as rounding each entry to two places could move the sum.
        wrong = np.abs(sums - 1) > min(0.005 * table.shape[-1], 0.05) + 1e-9
        if wrong.any():
            row = np.unravel_index(wrong.argmax(), wrong.shape)
            chances = f"the probabilities of {self.describe(scope, row)}"
            raise self.error(f"{chances} add up to {sums[row]:.6g}, not 1{hint}")
        self._parents[child] = tuple(parents)
        self.factors.append(Factor(scope, table / sums))

    def describe(self, scope: tuple[int, ...], row: Sequence[int | np.integer]) -> str:
        given = [
            f"{self._name(parent)}={self.states[parent][state]}"
            for parent, state in zip(scope[:-1], row, strict=False)
        ]
        return self._name(scope[-1]) + f" given {', '.join(given)}" * bool(given)

    def bayesian_network(self) -> Network:
        for variable, line in enumerate(self._lines):
            if variable not in self._parents:
                self.line = line
                raise self.error(f"{self._name(variable)} has no table; is the file cut short?")
        try:
            TopologicalSorter(self._parents).prepare()
        except CycleError as error:
            cycle = error.args[1]
            self.line = self._lines[cycle[0]]
            arcs = " -> ".join(map(self._name, cycle))
            raise self.error(f"the arcs form a cycle: {arcs}") from None
        return self.network()

    def network(self) -> Network:
        if not self.states:
            raise self.error("the file declares no variables")
        return Network(tuple(self._numbers), tuple(self.states), tuple(self.factors))

    def _name(self, variable: int) -> str:
        return list(self._numbers)[variable]
