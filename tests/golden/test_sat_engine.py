"""The model of `sat-engine`, against the paper's equations and the software."""

import numpy as np
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st
from scipy import stats

import chi_square
from coopmc.errors import InputError
from coopmc.golden.backends import Backend
from coopmc.golden.engines.backend import EngineBackend
from coopmc.golden.engines.sat.driver import mcsat_on_engine
from coopmc.golden.engines.sat.problem import Problem, Report
from coopmc.golden.engines.sat.spec import SatEngineSpec
from coopmc.golden.workloads.sat.chain import mcsat
from coopmc.golden.workloads.sat.formula import Formula
from coopmc.golden.workloads.sat.parameters import Parameters
from mcsat_reference import break_count, holds, transition_matrix

SPEC = SatEngineSpec()
UNSATISFIABLE = [[1, 2], [1, -2, 3], [-1, 3], [-3, 4], [-4], [2, 3, 4, -1], [-2, -4], [1, -3, 2]]
literals = st.integers(-6, 6).filter(bool)


def loaded(clauses, parameters, variables=None):
    model = SPEC.model()
    model.install(SPEC.compile(Problem(Formula.of(clauses, variables), parameters)))
    return model


def path_of(model, flips):
    """The assignments met, as binary numbers."""
    path = [model.report()[0]]
    for _ in range(flips):
        assert model.run(1) == 1
        path.append(model.report()[0])
    return np.array(path, np.int64)


@pytest.mark.parametrize(
    ("alpha", "beta", "k", "flips"),
    [(1.7, 0.6, 0.4, 30_000), (0.002, 1e6, 1000.0, 5000), (1e6, 0.002, 0.0, 5000)],
    ids=["warm", "greedy in any clause", "any variable of an unsatisfied clause"],
)
def test_each_flip_follows_the_papers_equations(alpha, beta, k, flips):
    path = path_of(loaded(UNSATISFIABLE, Parameters(alpha, beta, k)), flips)
    # The same chain as far as any test can tell, with weights that a double can hold.
    exact = transition_matrix(UNSATISFIABLE, 4, max(alpha, 0.03), beta, min(k, 1.0), 0.0)
    for number in np.flatnonzero(np.bincount(path[:-1]) > 200):
        row, following = exact[number].round(12), path[1:][path[:-1] == number]
        if np.count_nonzero(row) == 1:
            assert (following == row.argmax()).all()
        else:
            assert chi_square.fit(following, row / row.sum()) > chi_square.ALPHA


@given(st.lists(st.lists(literals, min_size=1, max_size=4), max_size=30))
def test_break_counts_and_the_list_stay_true(clauses):
    formula = Formula.of(clauses, 7)
    assume(not formula.contradiction)
    model, reduced = loaded(clauses, Parameters(5.0, 1.0, 1.0), 7), formula.reduced.clauses()
    met = []
    for _ in range(20):
        report = Report.of(model.report())
        values = report.assignment[:7].tolist()
        false = [n for n, clause in enumerate(reduced) if not holds(clause, values)]
        met.append(len(false))
        assert report[1:] == (len(false), min(met))
        assert sorted(model.memories.unsatisfied[: len(false)]) == false
        assert model.memories.breaks.tolist() == [break_count(clauses, values, n) for n in range(7)]
        assert model.solved == (not false)
        assert model.run(1) == bool(false)


def test_flips_to_a_solution_are_distributed_like_the_softwares():
    formula, runs = Formula.random(40, 165, seed=2), range(300)
    parameters = Parameters.of(formula)
    software, engine = (
        [search(formula, parameters, backend, seed=first + n, max_flips=10**6) for n in runs]
        for search, backend, first in (
            (mcsat, Backend(), 0),
            (mcsat_on_engine, EngineBackend(SPEC), len(runs)),
        )
    )
    assert all(formula.is_satisfied_by(walk.solution) for walk in engine)
    flips = [[walk.flips for walk in walks] for walks in (software, engine)]
    assert stats.ks_2samp(*flips).pvalue > 0.001


@pytest.mark.parametrize(
    ("clauses", "need"),
    [
        ([[257]], "--variables 257"),
        ([[1 + n % 200] for n in range(2049)], "--clauses 2049"),
        (Formula.random(256, 1400, seed=1).clauses(), "--literals 4200"),
        ([[1, 2, 3, 4, 5]], "--clause-length 5"),
        ([[1, n] for n in range(2, 35)], "--occurrences 33"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_formula_that_does_not_fit_is_refused(clauses, need):
    problem = Problem(Formula.of(clauses), Parameters(1.0, 1.0, 1.0))
    with pytest.raises(InputError, match=f"needs {need}, and this sat-engine has"):
        SPEC.check_fit(problem)
    SatEngineSpec.sized_for(problem).check_fit(problem)
