"""The sampler against marginals from the whole joint table, or from closed forms."""

import math
from contextlib import suppress
from itertools import combinations

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from coopmc.errors import InputError, NoAnswerError
from coopmc.golden.backends import Backend, FixedBackend
from coopmc.golden.workloads.bn import feasible
from coopmc.golden.workloads.bn.blocks import blocked, single_sites
from coopmc.golden.workloads.bn.builtin import built_in
from coopmc.golden.workloads.bn.convergence import Goal
from coopmc.golden.workloads.bn.feasible import Constraints
from coopmc.golden.workloads.bn.graph import Graph
from coopmc.golden.workloads.bn.inference import infer
from coopmc.golden.workloads.bn.network import Network
from coopmc.golden.workloads.diagnostics import diagnose, diagnose_visits
from networks import joint_table, network_of, random_network, worst_error

SINGLE = "single-site"
ASIA = built_in("asia").given(("xray", "yes"), ("dysp", "yes"))


def sample(network, limit=None, backend=None, tolerance=0.01, max_sweeps=None, **options):
    graph = Graph.of(network)
    plan = single_sites(graph) if limit == SINGLE else blocked(graph, limit)
    goal = Goal(tolerance, max_sweeps, progress=lambda *_: None)
    return infer(graph, plan, backend or Backend(), goal, **{"seed": 1, "threads": 1} | options)


@pytest.mark.parametrize("backend", [Backend, FixedBackend])
@pytest.mark.parametrize("limit", [None, 4])
def test_asia_is_right_in_one_block_and_in_several(backend, limit):
    assert blocked(Graph.of(ASIA), limit).is_exact == (limit is None)
    posterior = sample(ASIA, limit, backend())
    assert posterior.marginals[3][0] == pytest.approx(0.6213, abs=0.01)
    assert worst_error(ASIA, posterior) < 0.01


@pytest.mark.parametrize("limit", [None, 9, SINGLE])
def test_random_networks_are_right_or_refused(limit):
    answered = 0
    for seed in range(12):
        network = random_network(seed, zeros=0.2 * (seed % 2), strength=0.8)
        if not joint_table(network).any():
            with pytest.raises(InputError, match="weight of 0"):
                sample(network, limit)
            continue
        with suppress(NoAnswerError):
            posterior = sample(network, limit, tolerance=0.02, max_sweeps=4096)
            assert worst_error(network, posterior) < 0.02
            answered += 1
    assert answered >= 6


@pytest.mark.parametrize("limit", [SINGLE, 2])
@pytest.mark.parametrize("seed", range(5))
def test_single_sites_get_no_answer_on_asia(limit, seed):
    with pytest.raises(NoAnswerError, match="disagree"):
        sample(ASIA, limit, seed=seed, tolerance=0.1, max_sweeps=2048)


def test_a_mode_that_every_chain_misses_is_found_by_a_scout():
    # x0=1 has half the weight, but needs all of 40 children to be 1, and nothing leads there.
    children = [((0, child), [[0.5, 0.5], [1e-9, 1]]) for child in range(1, 41)]
    network = network_of([2] * 41, *children)
    with pytest.raises(NoAnswerError, match="seldom reach x0=1"):
        sample(network, SINGLE, tolerance=0.03, max_sweeps=1024)
    assert sample(network).marginals[0] == pytest.approx([0.5, 0.5], abs=0.01)


@pytest.mark.signoff
def test_a_deep_mode_with_no_rare_state_is_found_by_a_quench():
    # In this Potts model order outweighs disorder, but a scattered chain stays disordered.
    count, size, rng = 300, 10, np.random.default_rng(1)
    rings = [rng.permutation(count).tolist() for _ in range(6)]
    bonds = [
        ((ring[n - 1], ring[n]), 1 + 0.57 * np.eye(size)) for ring in rings for n in range(count)
    ]
    field = [((n,), 1 + 0.03 * np.eye(size)[0]) for n in range(count)]
    with pytest.raises(NoAnswerError, match="disagree"):
        sample(network_of([size] * count, *bonds, *field), SINGLE, tolerance=0.1, max_sweeps=256)


@pytest.mark.parametrize("backend", [Backend, FixedBackend])
@pytest.mark.parametrize("limit", [None, SINGLE])
def test_weights_far_outside_log_fusions_range_keep_their_ratio(backend, limit):
    opposed = [((0,), [1, 1e-40]), ((0,), [1e-40, 1])] * 20
    network = network_of([2], ((0,), [3e200, 1e200]), *opposed)
    marginal = sample(network, limit, backend()).marginals[0]
    assert marginal == pytest.approx([0.75, 0.25], abs=0.01)


def test_a_variable_with_the_most_states_gets_a_fine_core():
    network = network_of([1024], ((0,), np.random.default_rng(1).dirichlet([0.01] * 1024)))
    backend = FixedBackend()
    assert worst_error(network, sample(network, backend=backend)) < 0.01
    assert backend.core.accuracy.worst_tv <= 0.001


def test_progress_is_heard_from_the_first_sweep():
    heard, graph = [], Graph.of(ASIA)
    goal = Goal(0.1, None, progress=lambda done, _: heard.append(done))
    infer(graph, blocked(graph, None), Backend(), goal, seed=1, threads=1)
    assert heard[:3] == [0, 32, 64]


def test_a_wide_network_without_evidence_is_one_block():
    rng, count = np.random.default_rng(1), 120
    tables = [((n,), [0.3, 0.7]) for n in range(count // 2)]
    for child in range(count // 2, count):
        parents = rng.choice(count // 2, 6, replace=False).tolist()
        chance = np.indices([2] * 6).mean(axis=0)
        tables.append(((*parents, child), np.stack([1 - chance, chance], axis=-1)))
    network = network_of([2] * count, *tables)
    assert not blocked(Graph.of(network), 1 << 24).is_exact
    assert blocked(Graph.of(network), None).is_exact
    assert np.abs(np.array(sample(network, tolerance=0.02).marginals) - [0.3, 0.7]).max() < 0.02


@pytest.mark.signoff
def test_a_network_too_wide_for_one_block_is_right_by_default():
    count, bond, field = 26, 0.04, 0.1
    pairs = [(pair, np.exp(bond * np.eye(2))) for pair in combinations(range(count), 2)]
    fields = [((n,), [1, math.exp(field)]) for n in range(count)]
    network = network_of([2] * (count + 1), *pairs, *fields, ((0, count), [[1, 0], [0.5, 0.5]]))
    assert len(blocked(Graph.of(network), None).blocks) > 2
    weights = [
        math.comb(count, k) * math.exp(field * k - bond * k * (count - k)) for k in range(count + 1)
    ]
    exact = np.average(np.arange(count + 1), weights=weights) / count
    ones = [marginal[1] for marginal in sample(network, tolerance=0.04).marginals]
    assert ones == pytest.approx([exact] * count + [exact / 2], abs=0.04)


@pytest.mark.parametrize("limit", [None, 4])
def test_threads_change_nothing_and_the_seed_does(limit):
    first, second, other = (
        np.concatenate(sample(ASIA, limit, tolerance=0.05, **options).marginals).tolist()
        for options in ({}, {"threads": 3}, {"seed": 2})
    )
    assert first == second != other


@pytest.mark.parametrize("limit", [None, 4, SINGLE])
def test_a_contradiction_that_no_one_factor_shows_is_an_error(limit):
    odd_cycle = [((n, (n + 1) % 5), 1 - np.eye(2)) for n in range(5)]
    with pytest.raises(InputError, match="weight of 0"):
        sample(network_of([2] * 5, *odd_cycle), limit)


def test_a_search_that_cannot_finish_gives_up(monkeypatch):
    monkeypatch.setattr(feasible, "_MOST_DEAD_ENDS", 100)
    pigeons = [(pair, 1 - np.eye(9)) for pair in combinations(range(10), 2)]
    with pytest.raises(NoAnswerError, match="gave up"):
        sample(network_of([9] * 10, *pigeons), SINGLE)


@given(st.integers(0, 10**6))
def test_a_start_is_found_exactly_when_there_is_one(seed):
    network = random_network(seed, zeros=0.3)
    joint = joint_table(network)
    start = Constraints(network.sizes, network.factors).solve(np.random.default_rng(seed), {0: 1})
    assert not joint[1].any() if start is None else start[0] == 1 and joint[tuple(start)] > 0


@given(st.integers(0, 10**6), st.integers(3, 40))
def test_blocks_cover_every_variable_within_the_limit(seed, limit):
    graph = Graph.of(random_network(seed, zeros=0))
    buckets = [bucket for block in blocked(graph, limit).blocks for bucket in block]
    assert {bucket.variable for bucket in buckets} == set(range(8))
    assert max(graph.entries([bucket.variable, *bucket.message]) for bucket in buckets) <= limit


@pytest.mark.parametrize(
    ("factor", "cause"),
    [(((0,), [1, 1, 1]), "axis"), (((0, 0), np.eye(2)), "axis"), (((0,), [1, np.nan]), "number")],
)
def test_a_network_checks_its_factors(factor, cause):
    with pytest.raises(InputError, match=cause):
        network_of([2], factor)


def test_diagnosis_from_counts_agrees_with_arviz_and_with_theory():
    flip, length = 0.05, 400
    traces = np.cumsum(np.random.default_rng(1).random((32, 10 * length)) < flip, axis=1) % 2
    visits = traces.reshape(32, 10, length).sum(axis=2).T[..., None]
    ours, theirs = diagnose_visits(visits, length), diagnose(traces[:, 2 * length :] * 1.0)
    assert ours.r_hat == pytest.approx(theirs.r_hat, abs=1e-9)
    assert ours.effective_samples == pytest.approx(theirs.effective_samples, rel=0.4)
    assert ours.effective_samples == pytest.approx(32 * 8 * length * flip / (1 - flip), rel=0.4)


COIN = {"variables": ["coin"], "states": [[0, 1]], "factors": [([0], [1, 3])]}


def test_a_network_may_be_written_in_lists():
    network = Network(**COIN)
    assert network.states == (("0", "1"),)
    assert sample(network).marginals[0] == pytest.approx([0.25, 0.75], abs=0.01)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"states": [["a", "a"]]}, "coin has two states of one name"),
        ({"factors": [(["coin"], [1, 3])]}, "by number"),
        ({"evidence": {"coin": "1"}}, "by number"),
        ({"evidence": {0: 2}}, "that the network lacks"),
    ],
)
def test_a_malformed_network_is_refused(change, message):
    with pytest.raises(InputError, match=message):
        Network(**COIN | change)
