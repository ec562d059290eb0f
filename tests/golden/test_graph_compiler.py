"""Compiled graphs on the engine's model, against marginals from the whole joint table."""

from contextlib import suppress
from dataclasses import replace
from itertools import combinations

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.sparse.csgraph import connected_components

from coopmc.errors import InputError, NoAnswerError
from coopmc.golden.engines.backend import EngineBackend
from coopmc.golden.engines.graph.compiler import Linker
from coopmc.golden.engines.graph.host import infer
from coopmc.golden.engines.graph.schedule import Problem, Schedule
from coopmc.golden.engines.graph.spec import GraphEngineSpec
from coopmc.golden.engines.graph.words import OVERFLOWED
from coopmc.golden.workloads.bn.builtin import built_in
from coopmc.golden.workloads.bn.convergence import Goal
from coopmc.golden.workloads.bn.graph import Graph
from coopmc.golden.workloads.bn.starts import Starts
from networks import (
    exact_marginals,
    joint_table,
    network_of,
    opposed_network,
    random_network,
    worst_error,
)

SINGLE = "single-site"
ASIA = built_in("asia").given(("xray", "yes"), ("dysp", "yes"))
ROOMY = GraphEngineSpec(labels=64, links=4096, offsets=4096, rows=16384)


def problem_of(network, limit=None):
    return Problem(Graph.of(network), limit == SINGLE, None if limit == SINGLE else limit)


def sample(network, limit=None, engine=None, tolerance=0.01, max_sweeps=None, **options):
    goal = Goal(tolerance, max_sweeps, progress=lambda *_: None)
    options = {"seed": 1, "threads": 1} | options
    return infer(problem_of(network, limit), EngineBackend(engine), goal, **options)


def run_image(spec, image, sweeps):
    model = spec.model()
    model.load(image)
    model.run(sweeps)
    return model.report()


@pytest.mark.parametrize(("limit", "blocks"), [(None, 1), (2, 4)])
def test_asia_is_right_because_its_deterministic_group_is_one_variable(limit, blocks):
    sites = [draw.site for draw in Schedule(problem_of(ASIA, limit), 8).draws]
    [group] = [site for site in sites if len(site.members) > 1]
    assert [ASIA.variables[member] for member in group.members] == ["tub", "lung", "either"]
    assert group.states.tolist() == [[0, 0, 0], [0, 1, 0], [1, 0, 0], [1, 1, 1]]
    posterior = sample(ASIA, limit)
    assert posterior.blocks == blocks and worst_error(ASIA, posterior) < 0.01


@pytest.mark.parametrize("one_mode", [False, True])
def test_single_sites_get_no_answer_on_asia(monkeypatch, one_mode):
    if one_mode:
        scattered = Starts.scattered
        monkeypatch.setattr(Starts, "scattered", lambda self, n: scattered(self, 1)[[0] * n])
    for seed in range(4):
        with pytest.raises(NoAnswerError):
            sample(ASIA, SINGLE, seed=seed, tolerance=0.05, max_sweeps=1024)


def test_nearly_deterministic_pairs_are_merged_as_far_as_the_labels_allow():
    ring = [((n, (n + 1) % 6), np.eye(2) + (1e-6 if n % 3 < 2 else 1)) for n in range(6)]
    network = network_of([2] * 6, *ring, ((0,), [1, 3]))
    assert [Schedule(problem_of(network, 2), labels).blocks for labels in (4, 8)] == [4, 2]
    assert worst_error(network, sample(network, 2, tolerance=0.02)) < 0.02


@pytest.mark.parametrize("limit", [None, 2, 18, SINGLE])
def test_random_networks_are_right_or_refused(limit):
    answered = 0
    for seed in range(12):
        network = random_network(seed, zeros=0.15 * (seed % 2), strength=0.8)
        with suppress(InputError, NoAnswerError):
            posterior = sample(network, limit, ROOMY, tolerance=0.03, max_sweeps=2048)
            assert worst_error(network, posterior) < 0.03
            answered += 1
    assert answered >= 8


@given(st.integers(0, 10**6))
def test_the_draws_can_reach_every_possible_state(seed):
    network = random_network(seed, zeros=0.25)
    with suppress(InputError):
        schedule = Schedule(problem_of(network, 2), 4)
        states = np.argwhere(joint_table(network))[:, schedule.graph.free]
        differs = states[:, None] != states
        moves = np.zeros(differs.shape[:2], bool)
        for site, *_ in schedule.draws:
            moves |= ~np.delete(differs, site.members, axis=2).any(axis=2)
        assert connected_components(moves)[0] <= 1


def test_zeros_that_cannot_trap_a_chain_need_no_labels():
    exclusions = [(pair, [[1, 1], [1, 0]]) for pair in combinations(range(16), 2)]
    network = network_of([2] * 16, *exclusions)
    assert GraphEngineSpec.sized_for(problem_of(network)).labels == 8
    assert np.array(sample(network).marginals)[:, 1] == pytest.approx(1 / 17, abs=0.01)


def test_a_forbidden_label_loses_to_the_lightest_allowed_one():
    problem = problem_of(network_of([3], ((0,), [np.exp(-127.99), 1, 1])))
    spec = GraphEngineSpec.sized_for(problem)
    linker, model = Linker(spec, problem), spec.model()
    model.load(spec.compile(problem).image)
    model.load(linker.patch(tables=[spec.log.highest, 1 << 15, 1 << 15, 1 << 15]))
    model.run(1000)
    assert linker.tables().tolist() == [spec.log.highest - 2, 0, 0, 1 << 15]
    assert model.report().tolist() == [1000, 0, 0] * linker.chains + [0]


def test_a_deep_sum_widens_the_engine_or_is_refused():
    # The sum for x0 is 20 times 92 nats down, whichever label it is for.
    network = opposed_network(20, 1e-40)
    assert GraphEngineSpec.sized_for(problem_of(network, SINGLE)).input_bits == 21
    assert sample(network, SINGLE).marginals[0] == pytest.approx([0.75, 0.25], abs=0.01)
    with pytest.raises(InputError, match="needs --input-bits 21, and this graph-engine has 16"):
        sample(network, SINGLE, GraphEngineSpec())


@pytest.mark.parametrize("name", ["labels", "variables", "counters", "links", "offsets", "rows"])
def test_each_capacity_is_enough_to_the_word(name):
    network = random_network(2, zeros=0, strength=0.3)
    network = network_of(
        [*network.sizes, 7], *network.factors, ((0, 8), np.ones((network.sizes[0], 7)))
    )
    problem = problem_of(network, SINGLE)
    need = GraphEngineSpec.needs(problem, vars(ROOMY))[name]
    assert (
        worst_error(network, sample(network, SINGLE, replace(ROOMY, **{name: need}), 0.05)) < 0.05
    )
    with pytest.raises(InputError, match=f"needs --{name} {need}, and this graph-engine has"):
        GraphEngineSpec.sized_for(problem, **{name: need - 1})


def test_a_deterministic_group_that_fits_no_engine_is_refused():
    even = np.indices([2] * 3).sum(axis=0) % 2 == 0
    parities = [((2 * n, 2 * n + 1, 2 * n + 2), even) for n in range(12)]
    unbarren = [((n,), [1, 1]) for n in range(25)]
    network = network_of([2] * 25, *parities, *unbarren)
    with pytest.raises(InputError, match=r"group around x\d+ needs more than --labels 1024"):
        sample(network, 2)
    assert np.abs(np.array(sample(network, tolerance=0.03).marginals) - 0.5).max() < 0.03


@pytest.mark.parametrize("limit", [None, 2, 8, SINGLE])
def test_a_contradiction_that_no_one_factor_shows_is_an_error(limit):
    odd_cycle = [((n, (n + 1) % 5), 1 - np.eye(2)) for n in range(5)]
    with pytest.raises(InputError, match="weight of 0"):
        sample(network_of([2] * 5, *odd_cycle), limit)


def test_a_mode_that_every_chain_misses_is_found_by_a_scout():
    children = [((0, child), [[0.5, 0.5], [1e-9, 1]]) for child in range(1, 41)]
    with pytest.raises(NoAnswerError, match="seldom reach x0=1"):
        sample(network_of([2] * 41, *children), SINGLE, tolerance=0.03, max_sweeps=1024)


@pytest.mark.parametrize("limit", [None, 2, 8])
@pytest.mark.parametrize("name", ["asia", "lung", "bronc"])
def test_holding_a_scout_is_like_evidence_even_on_a_folded_variable(limit, name):
    spec, problem, sweeps = GraphEngineSpec(), problem_of(ASIA, limit), 2000
    linker, held = Linker(spec, problem), ASIA.variables.index(name)
    model = spec.model()
    model.load(linker.whole(Starts(problem.graph, {}, 1).having(held, 0, linker.chains)))
    model.load(linker.patch(tables=linker.tables((held, 0))))
    model.run(sweeps)
    shares = model.report()[:-1].reshape(linker.chains, -1).mean(axis=0) / sweeps
    marginals = np.zeros((len(problem.graph.sizes), 2))
    for variable, state, counter in linker.counted():
        marginals[variable, state] += shares[counter]
    exact = exact_marginals(ASIA.given((name, "yes")))[: len(marginals)]
    assert marginals[held, 1] == 0 and np.abs(marginals - exact).max() < 0.02


def test_a_counter_that_overflows_is_flagged_and_a_run_avoids_it():
    spec = GraphEngineSpec(counter_bits=6)
    image = spec.compile(problem_of(ASIA)).image
    assert [run_image(spec, image, sweeps)[-1] for sweeps in (63, 128)] == [0, OVERFLOWED]
    assert sample(ASIA, engine=spec).checks == sample(ASIA).checks


def test_weights_that_all_round_to_zero_give_no_answer():
    coarse = GraphEngineSpec(table_size=32, table_bits=8, dynorm=False)
    with pytest.raises(NoAnswerError, match="rounded to zero"):
        sample(opposed_network(1, 1e-9), SINGLE, coarse)


def test_threads_change_nothing_and_the_seed_does():
    first, second, other = (
        sample(ASIA, 2, tolerance=0.05, **options)[1:4]
        for options in ({}, {"threads": 3}, {"seed": 2})
    )
    assert first == second != other


def test_a_long_thin_graph_gets_room_for_more_chains_than_a_wide_one():
    bond = 1 + np.eye(2)
    thin = problem_of(network_of([2] * 400, *(((n, n + 1), bond) for n in range(399))))
    wide = thin._replace(single_site=True)
    assert [Linker(GraphEngineSpec.sized_for(p), p).chains for p in (thin, wide)] == [8, 1]


def test_the_sampler_is_as_fine_as_bn_asks_unless_the_user_says_otherwise():
    assert GraphEngineSpec().gibbs.accuracy.worst_tv <= 0.001
    assert GraphEngineSpec(max_error=0.02).gibbs.accuracy.worst_tv > 0.001
