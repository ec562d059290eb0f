from itertools import product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import chi_square
from coopmc.errors import InputError
from coopmc.golden.backends import Backend, Demand, FixedBackend
from coopmc.golden.workloads.outcome import Outcome, Verdict
from coopmc.golden.workloads.sat.chain import mcsat
from coopmc.golden.workloads.sat.dpll import dpll, is_found_satisfiable
from coopmc.golden.workloads.sat.formula import Formula
from coopmc.golden.workloads.sat.kernels import NUMBER, State, advance
from coopmc.golden.workloads.sat.parameters import Parameters
from mcsat_reference import break_count, holds, transition_matrix

TINY = [[1, 2, -3], [-1, 3], [2, 3, 4, -1], [-2, -4], [-4], [1, -2, 3], [-3, 4, 2]]
NO_VISITS = np.zeros(0, np.int64)
literals = st.integers(-6, 6).filter(bool)
clause_lists = st.lists(st.lists(literals, min_size=1, max_size=5), min_size=1, max_size=30)


@given(clause_lists)
def test_a_formula_and_its_reduction_agree_with_the_definition(clauses):
    formula = Formula.of(clauses, 6)
    assert formula.clauses() == clauses
    assert all(len(set(np.abs(clause))) == len(clause) for clause in formula.reduced.clauses())
    solutions = []
    for number in range(64):
        values = [number >> n & 1 for n in range(6)]
        false = sum(not holds(clause, values) for clause in clauses)
        assert formula.unsatisfied(values) == formula.reduced.unsatisfied(values) == false
        solutions += [number] * (not false)
    assert formula.solutions_among(np.arange(64)).tolist() == solutions
    assert not (formula.contradiction and solutions)


def test_random_clauses_are_uniform_and_seeded():
    formula = Formula.random(5, 20_000, seed=3)
    rows = formula.literals.reshape(-1, 3)
    _, kinds = np.unique(np.sort(rows, axis=1), axis=0, return_inverse=True)
    assert formula.reduced is formula
    assert chi_square.fit(kinds.ravel(), np.full(80, 1 / 80)) > chi_square.ALPHA
    assert formula.clauses() == Formula.random(5, 20_000, seed=3).clauses()


@pytest.mark.parametrize(
    "clauses", [[[1, 0]], [[1.5]], [["1"]], [1, 2], None, [[True]], [[10**12]], [[-(2**63)]]]
)
def test_bad_clauses_are_refused(clauses):
    with pytest.raises(InputError):
        Formula.of(clauses)


@given(clause_lists, st.sampled_from([0.0, 0.5]))
def test_break_counts_and_classes_stay_true(clauses, fault_rate):
    clauses = [*clauses, [1, 2]]
    formula = Formula.of(clauses, 7)
    state = State.of(formula.incidence, np.zeros(7, np.uint8), Parameters(2.0, 1.0, 1.0))
    with Backend(fault_rate=fault_rate).streams(Demand(5, 99.0), 1, 1) as (stream,):
        for flips in (0, 1, 50):
            _, unsatisfied = advance(stream, formula.incidence, state, NO_VISITS, False, flips)
            values = state.values.tolist()
            false = {n for n, c in enumerate(formula.reduced.clauses()) if not holds(c, values)}
            assert set(state.classes.items[:unsatisfied]) == false
            assert state.breaks.tolist() == [break_count(clauses, values, n) for n in range(8)]


@pytest.mark.parametrize("fault_rate", [0.0, 0.3])
def test_each_step_follows_the_papers_equations(fault_rate):
    parameters, incidence = Parameters(alpha=1.7, beta=0.6, k=0.4), Formula.of(TINY).incidence
    state = State.of(incidence, np.zeros(4, np.uint8), parameters)
    visits, path = np.zeros(16, np.int64), [0]
    with Backend(fault_rate=fault_rate).streams(Demand(4, 99.0), 1, 1) as (stream,):
        for _ in range(60_000):
            advance(stream, incidence, state, visits, False, 1)
            path.append(state.counters[NUMBER])
    path = np.array(path)
    for number, row in enumerate(transition_matrix(TINY, 4, *parameters, fault_rate)):
        assert chi_square.fit(path[1:][path[:-1] == number], row) > chi_square.ALPHA


@pytest.mark.parametrize(("backend", "tolerance"), [(Backend, 0.003), (FixedBackend, 0.015)])
def test_visits_follow_the_exact_stationary_distribution(backend, tolerance):
    formula = Formula.of(TINY)
    parameters = Parameters.of(formula)
    eigenvalues, vectors = np.linalg.eig(transition_matrix(TINY, 4, *parameters, 0.0).T)
    exact = vectors[:, eigenvalues.real.argmax()].real
    walk = mcsat(formula, parameters, backend(), seed=2, max_flips=10**6, terminate=False)
    assert walk.visits.sum() == walk.flips == 10**6
    assert np.abs(walk.visits / walk.flips - exact / exact.sum()).sum() / 2 < tolerance


def test_dpll_agrees_with_brute_force():
    rng, answers = np.random.default_rng(1), []
    for seed in range(300):
        mixed = [Formula.random(8, rng.integers(most), width, seed=seed + width).clauses()
                 for width, most in ((1, 3), (2, 8), (3, 40))]  # fmt: skip
        clauses = [[1, -1], [2, 2, 3], *(clause for part in mixed for clause in part)]
        formula = Formula.of(clauses, 8)
        answers.append(
            any(all(holds(c, values) for c in clauses) for values in product((0, 1), repeat=8))
        )
        assert is_found_satisfiable(formula) == answers[-1]
        assert dpll(formula, Backend(), seed).verdict == "right"
    assert 60 < sum(answers) < 240
    assert is_found_satisfiable(Formula.of([])) and not is_found_satisfiable(Formula.of([[1], []]))


def test_dpll_propagates_units_without_search():
    chain = Formula.of([[-n, n + 1] for n in range(1, 200)] + [[1]])
    assert dpll(chain, Backend(), 1) == Outcome(Verdict.RIGHT, 200)


def test_dpll_fails_under_faults_in_each_way():
    formula = Formula.random(40, 165, seed=2)
    assert is_found_satisfiable(formula)
    outcomes = [dpll(formula, Backend(fault_rate=0.05), seed) for seed in range(200)]
    assert {outcome.verdict for outcome in outcomes} == {"right", "wrong", "crashed"}
    assert outcomes[:20] == [dpll(formula, FixedBackend(fault_rate=0.05), n) for n in range(20)]


def test_dpll_crashes_only_by_its_trail_and_not_by_its_budget():
    formula, faulty = Formula.random(100, 400, seed=2), Backend(fault_rate=0.1)
    assert dpll(formula, Backend(), 1, max_steps=5).verdict == "unfinished"
    assert sum(dpll(formula, faulty, seed).verdict == "crashed" for seed in range(20)) > 15
    roomy = [dpll(formula, faulty, seed, 10**5, spare_trail=10**5).verdict for seed in range(20)]
    assert roomy == ["right"] * 20


def test_a_long_dpll_reports_its_progress_and_ends(monkeypatch):
    monkeypatch.setattr("coopmc.golden.workloads.sat.dpll._DEFAULT_WORK", 1 << 28)
    formula, reports = Formula.random(20_000, 85_000, seed=1), []
    outcome = dpll(formula, Backend(), 1, progress=lambda *report: reports.append(report))
    assert outcome.verdict == "unfinished" and len(reports) == 3
