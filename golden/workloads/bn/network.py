"""The model alone: variables, states, factors and evidence."""

import math
import operator
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from typing import NamedTuple, Self

import numpy as np

from coopmc.errors import InputError
from coopmc.golden.cores.options import unknown_name
from coopmc.golden.formats import Floats


class Factor(NamedTuple):
    """A table with an axis for each variable of `scope`. A child comes after its parents."""

    scope: tuple[int, ...]
    table: Floats


@dataclass(frozen=True, eq=False)
class Network:
    """A joint state that fits the evidence is as likely as the product of its factors' entries."""

    variables: tuple[str, ...]
    states: tuple[tuple[str, ...], ...]
    factors: tuple[Factor, ...]
    evidence: Mapping[int, int] = field(default_factory=dict)  # variable to state, by number

    def __post_init__(self) -> None:
        self._make_plain()
        sizes = self.sizes
        if not 0 < len(set(self.variables)) == len(self.variables) == len(sizes) or 0 in sizes:
            raise InputError("a network needs variables, each with its own name and some states")
        for variable, states in zip(self.variables, self.states, strict=True):
            if len(set(states)) < len(states):
                raise InputError(f"{variable} has two states of one name")
        for number, (scope, table) in enumerate(self.factors):
            shape = tuple(sizes[variable] for variable in scope if 0 <= variable < len(sizes))
            if not len(set(scope)) == len(scope) == len(shape) or table.shape != shape:
                raise InputError(f"factor {number} needs an axis for each variable of its scope")
            if not 0 <= table.min() <= table.max() < math.inf:
                raise InputError(f"factor {number} has an entry that is not a number from 0 up")
        if not all(0 <= v < len(sizes) and 0 <= s < sizes[v] for v, s in self.evidence.items()):
            raise InputError("the evidence numbers a variable or a state that the network lacks")

    def _make_plain(self) -> None:
        """Users may give lists for tuples and for tables, and numbers for names."""
        index = operator.index
        try:
            vars(self).update(
                variables=tuple(map(str, self.variables)),
                states=tuple(tuple(map(str, names)) for names in self.states),
                factors=tuple(
                    Factor(tuple(map(index, scope)), np.asarray(table, np.float64))
                    for scope, table in self.factors
                ),
                evidence={index(v): index(state) for v, state in dict(self.evidence).items()},
            )
        except (TypeError, ValueError):
            raise InputError(
                "a network takes its variables' names, a list of states for each, and factors that "
                "are each a scope and a table; scopes and its own evidence go by number, not name"
            ) from None

    @property
    def sizes(self) -> list[int]:
        return [len(states) for states in self.states]

    @property
    def named_evidence(self) -> dict[str, str]:
        return {self.variables[v]: self.states[v][state] for v, state in self.evidence.items()}

    def given(self, *observations: tuple[str, str]) -> Self:
        """The network with more evidence, each piece the name of a variable and of its state."""
        evidence = dict(self.evidence)
        numbers = {name: number for number, name in enumerate(self.variables)}
        for name, state in observations:
            if name not in numbers:
                raise unknown_name("variable", name, numbers)
            variable = numbers[name]
            states = self.states[variable]
            if state not in states:
                raise InputError(f"{name}: {unknown_name('state', state, states)}")
            earlier = states[evidence.setdefault(variable, states.index(state))]
            if earlier != state:
                raise InputError(f"the evidence has both {name}={earlier} and {name}={state}")
        return replace(self, evidence=evidence)

    def impossible(self) -> InputError:
        """The error for when no joint state has any weight."""
        if not self.evidence:
            return InputError("the network's factors give every joint state a weight of 0")
        pieces = [f"{name}={state}" for name, state in self.named_evidence.items()]
        shown = ", ".join(pieces[:8]) + ", ..." * (len(pieces) > 8)
        return InputError(f"the evidence is impossible: {shown} has probability 0")


def factors_by_variable(count: int, factors: Iterable[Factor]) -> list[list[int]]:
    """For each of `count` variables, the numbers of the factors that have it."""
    touching: list[list[int]] = [[] for _ in range(count)]
    for number, factor in enumerate(factors):
        for variable in factor.scope:
            touching[variable].append(number)
    return touching
