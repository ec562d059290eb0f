"""Where chains and scouts begin."""

from collections.abc import Mapping

import numpy as np

from coopmc.golden.workloads.bn.feasible import Constraints
from coopmc.golden.workloads.bn.graph import Graph
from coopmc.golden.workloads.bn.program import Indices


class Starts:
    """Joint states that are possible, likely or not."""

    def __init__(self, graph: Graph, barren: Mapping[int, int], seed: int) -> None:
        left_out = set(barren.values())
        factors = [each for number, each in enumerate(graph.factors) if number not in left_out]
        self._constraints = Constraints(graph.sizes, factors)
        self._network, self._rng = graph.network, np.random.default_rng(seed)
        self._known = np.empty((0, len(graph.sizes)), np.uint32)

    def scattered(self, count: int) -> Indices:
        for _ in range(count):
            if not self._add({}):
                raise self._network.impossible()
        return self._known[-count:].copy()

    def having(self, variable: int, state: int, count: int) -> Indices:
        """That many with one variable in a given state, or none if the state is impossible."""
        if state not in self._known[:, variable] and not self._add({variable: state}):
            return self._known[:0]
        rows = np.flatnonzero(self._known[:, variable] == state)
        return self._known[self._rng.choice(rows, count)]

    def _add(self, fixed: dict[int, int]) -> bool:
        start = self._constraints.solve(self._rng, fixed)
        if start is not None:
            self._known = np.vstack([self._known, start.astype(np.uint32)])
        return start is not None
