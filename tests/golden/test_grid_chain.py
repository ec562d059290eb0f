"""The chain against exact enumeration, and its independence from the threads."""

import itertools

import numpy as np
import pytest

from coopmc.golden.backends import Backend, FixedBackend
from coopmc.golden.engines.backend import EngineBackend
from coopmc.golden.engines.mrf.chains import run_on_engines
from coopmc.golden.workloads.grid.chain import Plan, run_chains
from coopmc.golden.workloads.grid.model import GridModel, smoothness_table
from coopmc.golden.workloads.grid.summaries import NormalisedError, uncertainty


def random_model(shape, kind="linear"):
    rng = np.random.default_rng(0)
    data = rng.uniform(0, 3, shape).astype(np.float32)
    edges = rng.uniform(0.2, 1.5, (2, *shape[:2])).astype(np.float32)
    return GridModel(data, smoothness_table(kind, shape[2], 0.8, 1.5), edges)


def plain_energy(model, labels):
    rows, columns = labels.shape
    total = 0.0
    for y, x in np.ndindex(rows, columns):
        total += float(model.data[y, x, labels[y, x]])
        if x + 1 < columns:
            total += float(model.edges[0, y, x] * model.smoothness[labels[y, x], labels[y, x + 1]])
        if y + 1 < rows:
            total += float(model.edges[1, y, x] * model.smoothness[labels[y, x], labels[y + 1, x]])
    return total


def enumerated(model):
    rows, columns, count = model.data.shape
    states = np.reshape(
        [*itertools.product(range(count), repeat=rows * columns)], (-1, rows, columns)
    )
    return states, np.array([plain_energy(model, state) for state in states])


@pytest.mark.parametrize(
    ("kind", "first_row"),
    [("potts", [0, 2, 2, 2]), ("linear", [0, 2, 4, 5]), ("quadratic", [0, 2, 8, 12.5])],
)
def test_smoothness_is_truncated_at_the_cap(kind, first_row):
    table = smoothness_table(kind, 4, weight=2, cap=2.5)
    assert table[0].tolist() == first_row
    assert np.array_equal(table, table.T)


@pytest.mark.parametrize(
    ("backend", "kind", "shape"),
    [
        (Backend, "potts", (2, 3, 3)),
        (Backend, "linear", (3, 2, 3)),
        (Backend, "quadratic", (1, 4, 4)),
        (Backend, "potts", (3, 3, 2)),
        (FixedBackend, "linear", (2, 3, 3)),
    ],
)
def test_samples_follow_the_exact_posterior(backend, kind, shape):
    plan = Plan(np.full(6000, 1.3), burn_in=100)
    check_posterior(random_model(shape, kind), plan, run_chains, backend())


@pytest.mark.parametrize(
    ("shape", "edges", "options"),
    [
        ((3, 2, 3), lambda edges: edges * [[[1]], [[-1]]], {"elements": 1}),
        ((1, 7, 3), lambda edges: edges**0, {"elements": 2, "lanes": 2, "sampler": "tree"}),
    ],
    ids=["signed edges", "plain edges"],
)
def test_the_engine_follows_the_exact_posterior(shape, edges, options):
    model = random_model(shape)
    model.edges[:] = edges(model.edges)
    plan = Plan(np.full(3000, 1.3), burn_in=100)
    check_posterior(model, plan, run_on_engines, EngineBackend(**options))


def check_posterior(model, plan, run_on, backend):
    model.data[0, 1, 0] = np.inf
    shape, temperature = model.data.shape, plan.temperatures[0]
    states, energies = enumerated(model)
    chances = np.exp(-energies / temperature) / np.exp(-energies / temperature).sum()
    exact = np.einsum("s,syxl->yxl", chances, np.eye(shape[2])[states])

    run = run_on(model, [model.cheapest_labels()] * 4, plan, backend, seed=1)

    assert np.abs(run.marginals - exact).max() < 0.02
    assert run.marginals[0, 1, 0] == 0
    # Marginals alone would not notice neighbours drawn at once; the mean energy does.
    mean_energy = chances[chances > 0] @ energies[chances > 0]
    assert run.energies[:, 100:].mean() == pytest.approx(mean_energy, abs=0.07)


def test_annealing_finds_the_exact_minimum():
    model = random_model((2, 3, 4))
    states, energies = enumerated(model)
    assert not np.array_equal(states[energies.argmin()], model.cheapest_labels())
    plan = Plan(np.geomspace(2, 0.01, 1500))
    run = run_chains(model, [model.cheapest_labels()], plan, Backend(), seed=1)
    assert np.array_equal(run.labels[0], states[energies.argmin()])


@pytest.mark.parametrize("shape", [(1, 1, 2), (1, 7, 3), (7, 1, 3), (131, 129, 5)])
def test_the_running_energy_is_that_of_the_labels(shape):
    model, rng = random_model(shape), np.random.default_rng(1)
    starts = [model.random_labels(rng) for _ in range(2)]
    run = run_chains(model, starts, Plan(np.ones(5)), Backend(), seed=1)
    for labels, energies in zip(run.labels, run.energies, strict=True):
        assert energies[-1] == pytest.approx(plain_energy(model, labels))
        assert model.energy(labels) == pytest.approx(energies[-1])


@pytest.mark.parametrize("backend", [Backend, FixedBackend])
def test_results_depend_on_the_seed_and_not_on_the_threads(backend):
    model = random_model((201, 199, 3))

    def outcome(seed, threads):
        plan = Plan(np.full(4, 1.3), burn_in=1)
        return run_chains(model, [model.cheapest_labels()] * 2, plan, backend(), seed, threads)

    alone = outcome(1, 1)
    for shared in (outcome(1, 2), outcome(1, 5), outcome(1, 64)):
        assert np.array_equal(shared.labels, alone.labels)
        assert np.array_equal(shared.energies, alone.energies)
        assert np.array_equal(shared.marginals, alone.marginals)
    assert not np.array_equal(alone.labels[0], alone.labels[1])
    assert not np.array_equal(outcome(2, 1).labels, alone.labels)


def test_without_dynorm_lost_weights_give_any_allowed_label():
    data = np.full((30, 30, 3), 25, np.float32)
    data[..., 2] = np.inf
    model = GridModel(data, smoothness_table("potts", 3, 1, 1))
    backend = FixedBackend(dynorm=False, table_size=32, table_bits=8)
    run = run_chains(model, [model.cheapest_labels()], Plan(np.ones(10)), backend, seed=1)
    assert np.bincount(run.labels.ravel(), minlength=3) / 900 == pytest.approx(
        [0.5, 0.5, 0], abs=0.06
    )
    assert run.labels.max() == 1


def test_normalised_error_is_one_for_untrained_labels():
    rng = np.random.default_rng(0)
    golden = rng.integers(2, 6, (300, 300))
    errors = NormalisedError(golden, 16)(np.array([golden, rng.integers(0, 16, golden.shape)]))
    assert errors == pytest.approx([0, 1], abs=0.01)


def test_uncertainty_is_entropy_out_of_its_most():
    marginals = np.float32([[[1, 0, 0, 0], [0.5, 0.5, 0, 0], [0.25] * 4]])
    assert uncertainty(marginals)[0] == pytest.approx([0, 0.5, 1])
