"""What is left to sample once the evidence is in."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Self

import numpy as np

from coopmc.golden.formats import Floats
from coopmc.golden.workloads.bn.feasible import Constraints, Domain
from coopmc.golden.workloads.bn.network import Factor, Network

Hold = tuple[int, int]  # a variable, and the one state that it may take


@dataclass(frozen=True, eq=False)
class Graph:
    """The variables that are still free, numbered afresh, as are their remaining states."""

    network: Network
    domains: list[Domain]  # of each of the network's variables
    free: list[int]  # the network's number for each variable here
    sizes: list[int]
    factors: list[Factor]

    @classmethod
    def of(cls, network: Network) -> Self:
        domains = Constraints(network.sizes, network.factors).narrowed(network.evidence)
        if domains is None:
            raise network.impossible()
        free = [variable for variable, domain in enumerate(domains) if len(domain) > 1]
        numbers = {variable: number for number, variable in enumerate(free)}
        factors = [
            Factor(kept, table[np.ix_(*(domains[variable] for variable in scope))].squeeze())
            for scope, table in network.factors
            if (kept := tuple(numbers[variable] for variable in scope if variable in numbers))
        ]
        return cls(network, domains, free, [len(domains[variable]) for variable in free], factors)

    def entries(self, variables: Iterable[int]) -> int:
        """The joint states of some variables."""
        return math.prod(self.sizes[variable] for variable in variables)

    def labels(self) -> list[tuple[int, int]]:
        """Every variable and state, in the order in which visits are counted."""
        return [(v, state) for v, size in enumerate(self.sizes) for state in range(size)]

    def name(self, variable: int, state: int) -> str:
        original = self.free[variable]
        states = self.network.states[original]
        return f"{self.network.variables[original]}={states[self.domains[original][state]]}"

    def marginals(self, shares: Floats) -> list[Floats]:
        """For all of the network's variables and states, from a share for each of `labels`."""
        marginals, remaining = [], iter(shares)
        for size, domain in zip(self.network.sizes, self.domains, strict=True):
            marginal = np.zeros(size)
            marginal[list(domain)] = [next(remaining) for _ in domain] if len(domain) > 1 else 1
            marginals.append(marginal)
        return marginals
