"""Ten million draws from the Verilog itself."""

import numpy as np
import pytest

import chi_square
from coopmc.golden.cores.gibbs import GibbsSpec
from coopmc.sim.cosim import CompiledCore


@pytest.mark.signoff
@pytest.mark.parametrize(
    "options",
    [
        {"labels": 2},
        {"labels": 16},
        {"labels": 64},
        {"labels": 64, "unit": "log2", "max_error": 0.024, "reach": 0},
    ],
    ids=str,
)
def test_the_draws_fit_the_exact_distribution_singly_in_pairs_and_in_triples(options):
    spec = GibbsSpec(**options)
    codes = spec.log.encode(np.random.default_rng(0).normal(0, 1, spec.labels))
    compiled, rows = CompiledCore(spec), np.tile(codes, (100_000, 1))
    with compiled.instance(seed=1) as instance:
        labels = np.concatenate([compiled.draw(instance, rows) for _ in range(100)])
    exact = spec.probabilities(codes)
    assert np.array_equal(labels[: len(rows)], spec.draw(rows, seed=1))
    for length in (1, 2, 3):
        assert chi_square.in_runs(labels, exact, length) > chi_square.ALPHA
    # With this many draws, the same test tells the core from the softmax that it approximates.
    assert chi_square.fit(labels, spec.log.softmax(codes)) < chi_square.ALPHA
