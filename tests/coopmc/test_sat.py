import json
import signal
from dataclasses import replace

import numpy as np
import pytest

from coopmc.api import run
from coopmc.formats.dimacs import encode_dimacs, read_dimacs
from coopmc.golden.workloads.sat.formula import Formula

SATLIB = [
    *(f"uf{size}-0{n}" for size in (20, 100, 250) for n in (1, 2, 3)),
    *("flat30-1", "flat50-1", "flat100-1", "ais6", "ais8"),
    *("anomaly", "medium", "bw_large.a", "logistics.a"),
]
RANDOM = Formula.random(100, 400, seed=7)
IMPOSSIBLE = [[1, 2], [1, -2], [-1, 2], [-1, -2]]


@pytest.fixture
def cnf(tmp_path):
    def save(formula):
        path = tmp_path / "formula.cnf"
        path.write_bytes(encode_dimacs(formula))
        return path

    return save


def solves(literals, formula):
    assert [abs(literal) for literal in literals] == list(range(1, formula.variables + 1))
    true = set(literals)
    return all(true.intersection(clause) for clause in formula.clauses())


def test_the_command_answers_as_a_solver_does(cli, cnf, tmp_path):
    saved, plot = tmp_path / "answer.txt", tmp_path / "walk.png"
    status, out, err = cli("run", "sat", cnf(RANDOM), "-o", saved, "--plot", plot)
    lines = [line for line in out.splitlines() if not line.startswith("c ")]
    assert (status, err, lines[0]) == (10, "", "s SATISFIABLE")
    assert all(line.startswith("v ") for line in lines[1:])
    *literals, end = (int(word) for line in lines[1:] for word in line.split()[1:])
    assert end == 0 and solves(literals, RANDOM)
    assert saved.read_text() == out and plot.read_bytes().startswith(b"\x89PNG")

    status, out, _ = cli("run", "sat", cnf(RANDOM), "--json", "-o", tmp_path / "answer.json")
    assert (status, json.loads(out)["assignment"]) == (10, literals)
    assert json.loads((tmp_path / "answer.json").read_text()) == {"format": 1, **json.loads(out)}

    status, _, err = cli("run", "sat", cnf(RANDOM), "-o", tmp_path / "answer.gz")
    assert status == 2 and "plain text or .json" in err


@pytest.mark.parametrize(
    ("clauses", "status", "answer"),
    [
        ([[1, 2], []], 20, "s UNSATISFIABLE"),
        ([[2, 2], [1, 3], [-2]], 20, "s UNSATISFIABLE"),
        (IMPOSSIBLE, 0, "s UNKNOWN"),
        ([], 10, "s SATISFIABLE\nv 0"),
        ([[1, -1], [1, 1]], 10, "s SATISFIABLE\nv 1 0"),
    ],
)
@pytest.mark.parametrize("flags", [(), ("--no-terminate",)])
def test_each_kind_of_answer(cli, cnf, tmp_path, clauses, status, answer, flags):
    plot = ("--plot", tmp_path / "plot.svg") if status == 20 or not clauses else ()
    given = cli("run", "sat", cnf(Formula.of(clauses)), *flags, *plot)
    assert given[0] == status and given[1].endswith(f"\n{answer}\n")


def test_unused_variables_get_values():
    formula = Formula.of([[2, -2], [-3]], variables=25)
    assert solves(run("sat", formula).figures()["assignment"], formula)


def test_a_wrong_assignment_cannot_be_given_out():
    result = run("sat", [[1], [-2]])
    with pytest.raises(RuntimeError):
        replace(result, assignment=~result.assignment)


def test_the_budget_and_the_seed():
    flips = run("sat", RANDOM, seed=5).updates
    enough, short = (run("sat", RANDOM, seed=5, max_flips=most) for most in (flips, flips - 1))
    assert (enough.succeeded, short.succeeded, short.updates) == (True, False, flips - 1)
    assert short.fewest_unsatisfied > 0 and short.trace[-1][0] == flips - 1
    assert run("sat", RANDOM, seed=6).updates != flips


def test_without_termination_the_first_solution_is_kept():
    endless = run("sat", RANDOM, terminate=False, max_flips=500_000)
    assert (endless.updates, endless.visits) == (500_000, None)
    assert (endless.assignment == run("sat", RANDOM).assignment).all()


def test_a_fifth_of_the_moves_may_be_faults():
    results = [run("sat", RANDOM, fault_rate=0.2, seed=seed) for seed in range(1000)]
    assert all(result.succeeded for result in results)
    assert not run("sat", RANDOM, fault_rate=1.0, max_flips=100_000).succeeded


@pytest.mark.parametrize("backend", ["float", "fixed"])
@pytest.mark.parametrize("name", SATLIB)
def test_satlib_is_solved_with_the_defaults(data, name, backend):
    path = data(f"sat/{name}.cnf")
    assert solves(run("sat", path, backend=backend).figures()["assignment"], read_dimacs(path))


def test_an_unsatisfiable_formula_is_given_up(cli, data):
    status, out, _ = cli("run", "sat", data("sat/uuf50-01.cnf"))
    assert status == 0 and out.endswith("\ns UNKNOWN\n")


@pytest.mark.parametrize("name", SATLIB[:3])
def test_visits_peak_at_the_solutions(data, name, tmp_path):
    plot = tmp_path / "visits.png"
    result = run("sat", data(f"sat/{name}.cnf"), terminate=False, max_flips=10**6, plot=plot)
    solutions = result.formula.solutions_among(np.arange(2**20))
    assert result.visits.argmax() in solutions and result.figures()["most_visited"][0]["solution"]
    assert result.visits[solutions].min() > 1000 * result.visits.mean()
    assert plot.read_bytes().startswith(b"\x89PNG")


@pytest.mark.signoff
@pytest.mark.parametrize("options", [{}, {"fault_rate": 0.2, "sampler": "sequential"}])
def test_rtl_is_identical_to_fixed(options):
    formula = Formula.of([*RANDOM.clauses(), [101], [-101, 102], [1, 2, 3, 4, -102]])
    fixed, rtl = (run("sat", formula, backend=name, **options) for name in ("fixed", "rtl"))
    assert fixed.succeeded and fixed.updates > 500
    assert (rtl.figures(), rtl.trace) == (fixed.figures(), fixed.trace)


def test_a_long_run_answers_an_interrupt():
    run("sat", IMPOSSIBLE, max_flips=1)
    handler = signal.signal(signal.SIGALRM, signal.default_int_handler)
    try:
        with pytest.raises(KeyboardInterrupt):
            signal.setitimer(signal.ITIMER_REAL, 0.2)
            run("sat", IMPOSSIBLE, max_flips=10**15)
    finally:
        signal.signal(signal.SIGALRM, handler)
