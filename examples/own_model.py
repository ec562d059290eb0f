"""What a precision or a fault does to a model of your own.

The model is a three-state Potts magnet on a small ring, whose exact answer is a sum over every
state. The Gibbs loop is plain NumPy; only its draws come from coopmc.
"""

from itertools import product

import numpy as np

from coopmc.api import Sampler

SITES, STATES, COUPLING = 8, 3, 0.7
CHAINS, BURN_IN, SWEEPS = 500, 20, 200
FIELD = np.random.default_rng(0).normal(0, 1, (SITES, STATES))  # each site's taste, in nats


def exact_marginals() -> np.ndarray:
    spins = np.array(list(product(range(STATES), repeat=SITES)))
    agreements = spins == np.roll(spins, 1, axis=1)
    weights = np.exp((FIELD[range(SITES), spins] + COUPLING * agreements).sum(axis=1))
    return np.average(np.eye(STATES)[spins], axis=0, weights=weights)


def sampled_marginals(sampler: Sampler) -> np.ndarray:
    spins = np.zeros((CHAINS, SITES, STATES))  # one-hot
    counts = np.zeros((SITES, STATES))
    for sweep in range(BURN_IN + SWEEPS):
        for site in range(SITES):
            neighbours = spins[:, site - 1] + spins[:, (site + 1) % SITES]
            labels = sampler.draw(FIELD[site] + COUPLING * neighbours)  # one for each chain
            spins[:, site] = np.eye(STATES)[labels]
        if sweep >= BURN_IN:
            counts += spins.sum(axis=0)
    return counts / (CHAINS * SWEEPS)


SETTINGS = {
    "float": {},
    "fixed": {"backend": "fixed"},
    "rtl": {"backend": "rtl"},
    "fixed, 2 fraction bits": {"backend": "fixed", "fraction_bits": 2},
    "fixed, 0 fraction bits": {"backend": "fixed", "fraction_bits": 0},
    "fixed, 1 % faults": {"backend": "fixed", "fault_rate": 0.01},
    "fixed, 10 % faults": {"backend": "fixed", "fault_rate": 0.1},
}

exact, found = exact_marginals(), {}
print(f"{'draws from':24}worst error of a marginal")
for name, setting in SETTINGS.items():
    found[name] = sampled_marginals(Sampler(STATES, **setting))
    print(f"{name:24}{np.abs(found[name] - exact).max():.4f}")

np.testing.assert_allclose(found["float"], exact, atol=0.01)
np.testing.assert_allclose(found["fixed"], exact, atol=0.02)
np.testing.assert_array_equal(found["rtl"], found["fixed"])  # the Verilog makes the same chain
