"""The paper's three networks, from their published tables."""

import numpy as np

from coopmc.golden.workloads.bn.network import Factor, Network

# Each variable's states, its parents, and the chance of each state but the last. The chances run
# through the parents' states with the last parent changing fastest.
_Tables = dict[str, tuple[str, str, list[float]]]

BUILT_IN: dict[str, _Tables] = {
    # Lauritzen and Spiegelhalter, 1988
    "asia": {
        "asia": ("yes no", "", [0.01]),
        "tub": ("yes no", "asia", [0.05, 0.01]),
        "smoke": ("yes no", "", [0.5]),
        "lung": ("yes no", "smoke", [0.1, 0.01]),
        "bronc": ("yes no", "smoke", [0.6, 0.3]),
        "either": ("yes no", "lung tub", [1, 1, 1, 0]),
        "xray": ("yes no", "either", [0.98, 0.05]),
        "dysp": ("yes no", "bronc either", [0.9, 0.8, 0.7, 0.1]),
    },
    # Korb and Nicholson, 2010
    "earthquake": {
        "Burglary": ("True False", "", [0.01]),
        "Earthquake": ("True False", "", [0.02]),
        "Alarm": ("True False", "Burglary Earthquake", [0.95, 0.94, 0.29, 0.001]),
        "JohnCalls": ("True False", "Alarm", [0.9, 0.05]),
        "MaryCalls": ("True False", "Alarm", [0.7, 0.01]),
    },
    # Scutari and Denis, 2014
    "survey": {
        "A": ("young adult old", "", [0.3, 0.5]),
        "S": ("M F", "", [0.6]),
        "E": ("high uni", "A S", [0.75, 0.64, 0.72, 0.7, 0.88, 0.9]),
        "O": ("emp self", "E", [0.96, 0.92]),
        "R": ("small big", "E", [0.25, 0.2]),
        "T": ("car train other", "O R", [0.48, 0.42, 0.58, 0.24, 0.56, 0.36, 0.7, 0.21]),
    },
}


def built_in(name: str) -> Network:
    tables = BUILT_IN[name]
    variables = tuple(tables)
    states = tuple(tuple(names.split()) for names, _, _ in tables.values())
    factors = []
    for child, (_, parents, chances) in tables.items():
        scope = tuple(map(variables.index, [*parents.split(), child]))
        leading = np.reshape(chances, [*(len(states[parent]) for parent in scope[:-1]), -1])
        last = 1.0 - leading.sum(axis=-1, keepdims=True)
        factors.append(Factor(scope, np.concatenate([leading, last], axis=-1)))
    return Network(variables, states, tuple(factors))
