"""Random factor graphs for the benches."""

from contextlib import suppress
from typing import TYPE_CHECKING

import numpy as np

from coopmc.errors import InputError
from coopmc.golden.engines.graph.schedule import Problem
from coopmc.golden.workloads.bn.graph import Graph
from coopmc.golden.workloads.bn.network import Factor, Network

if TYPE_CHECKING:
    from coopmc.golden.engines.graph.spec import GraphEngineSpec

_MOST_VARIABLES = 12


def random_problem(spec: "GraphEngineSpec", rng: np.random.Generator) -> Problem:
    """Smaller and flatter ones are tried until one fits."""
    scale = 1.0
    while True:
        with suppress(InputError):
            graph = Graph.of(_random_network(spec.labels, scale, rng))
            problem = Problem(graph, bool(rng.random() < 0.3), int(rng.choice([2, 16, 64])))
            spec.check_fit(problem)
            if graph.free:
                return problem
        scale *= 0.9


def _random_network(labels: int, scale: float, rng: np.random.Generator) -> Network:
    sizes = rng.choice([2, 2, 3, 4], 1 + int(_MOST_VARIABLES * scale * rng.uniform(0.3, 1)))
    sizes[0] = max(2, int(labels * min(1, 2 * scale)))
    factors = []
    for width in rng.integers(1, 4, len(sizes) + 2):
        scope = rng.permutation(len(sizes))[:width]
        table = np.exp(rng.normal(0, scale * rng.choice([0.5, 1, 4]), sizes[scope]))
        allowed = rng.random(table.shape) >= rng.choice([0, 0, 0.3])
        factors.append(Factor(tuple(scope.tolist()), table * allowed))
    states = tuple(tuple(map(str, range(size))) for size in sizes)
    return Network(tuple(map(str, range(len(sizes)))), states, tuple(factors))
