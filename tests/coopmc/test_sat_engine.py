"""`sat-engine` through the commands. One Verilated engine takes every formula."""

import json
import re

import pytest

from coopmc.api import generate, run, verify
from coopmc.errors import InputError
from coopmc.golden.engines.backend import EngineBackend
from coopmc.golden.engines.sat.spec import SatEngineSpec
from coopmc.golden.workloads.sat.formula import Formula
from coopmc.workloads.sat import Sat
from coopmc.workloads.workload import Setting

SPEC = SatEngineSpec()


def on_engine(formula, **options):
    capacity = {name: getattr(SPEC, name) for name in SPEC.needs(Sat().engine_model([[1]]), {})}
    return run("sat", formula, backend="engine", clock_mhz=100.0, **capacity, **options)


def on_model(formula, **options):
    return Sat(**options).run([formula], Setting(EngineBackend(SPEC), 1, 1))


@pytest.mark.signoff
@pytest.mark.parametrize("name", ["uf100-01", "uf100-02", "uf100-03"])
def test_uf100_is_solved_within_60_cycles_a_flip(data, name):
    path = data(f"sat/{name}.cnf")
    result, modelled = on_engine(path), on_model(path)
    assert result.status == "SATISFIABLE"
    assert result.engine.cycles <= 60 * result.updates
    assert result.trace == modelled.trace
    assert (result.assignment == modelled.assignment).all()


@pytest.mark.signoff
def test_a_formula_with_no_solution_ends_as_unknown(data):
    result = on_engine(data("sat/uuf50-01.cnf"))
    assert (result.status, result.updates, result.fewest_unsatisfied) == ("UNKNOWN", 10**6, 1)


@pytest.mark.signoff
def test_a_formula_that_fills_every_memory_runs_as_on_the_model():
    formula = Formula.random(SPEC.variables, SPEC.clauses, SPEC.literals // SPEC.clauses, seed=1)
    options = {"max_flips": 20_000, "beta": 1.0, "alpha": 20.0}
    result, modelled = on_engine(formula, **options), on_model(formula, **options)
    assert result.trace == modelled.trace
    assert result.fewest_unsatisfied == modelled.fewest_unsatisfied


@pytest.mark.signoff
def test_a_flip_takes_the_cycles_that_the_datasheet_gives():
    """Each variable is in 8 clauses, and no assignment satisfies them all."""
    clauses = [[a, 2 * b, 3 * c] for a in (1, -1) for b in (1, -1) for c in (1, -1)]
    result = on_engine(clauses, max_flips=20_000, beta=0.01)
    assert (result.status, result.updates, result.fewest_unsatisfied) == ("UNKNOWN", 20_000, 1)
    assert result.engine.cycles / result.updates == pytest.approx(SPEC.flip_cycles(3, 8), abs=0.02)


@pytest.mark.signoff
@pytest.mark.parametrize(
    "formula",
    [
        Formula.of([]),
        Formula.of([[1, -1], [2, 3, -2]], 5),
        Formula.of([[1, 1, 1, 1, 1, -2], [2, 2], [3, -3, 4, 5, 6], [-256, -1], [256, 200, 200]]),
        Formula.of([[n if n % 3 else -n] for n in range(1, 257)]),
        Formula.of([[-1, n] for n in range(2, 34)] + [[1, n] for n in range(34, 66)]),
    ],
    ids=["no clauses", "tautologies", "repeats and gaps", "units", "the most occurrences"],
)
def test_awkward_formulas_are_solved(formula):
    result = on_engine(formula)
    assert result.status == "SATISFIABLE"
    assert result.trace == on_model(formula).trace


def test_what_an_engine_cannot_do_is_refused(tmp_path):
    with pytest.raises(InputError, match="no --no-terminate"):
        on_engine([[1, 2]], terminate=False)
    with pytest.raises(InputError, match="unsatisfiable: clause 2 is empty"):
        generate("sat-engine", model=[[1], []], output=tmp_path)
    with pytest.raises(InputError, match="--clause-length 1025, and no sat-engine has more"):
        generate("sat-engine", model=[range(1, 1026)], output=tmp_path)
    assert on_engine([[1], [-1]]).status == "UNSATISFIABLE"


def test_temperatures_change_only_the_settings(cli, tmp_path):
    (tmp_path / "f.cnf").write_text("p cnf 3 2\n1 -2 0\n2 3 0\n")
    for name, flags in (("a", ["--alpha", 2, "--k", 1]), ("b", ["--alpha", 0.5, "--k", 0])):
        command = ["generate", "sat-engine", "--model", tmp_path / "f.cnf", "-o", tmp_path / name]
        assert cli(*command, *flags)[0] == 0
    for same in ("sat_engine.v", "sat_engine.image.hex"):
        assert (tmp_path / "a" / same).read_text() == (tmp_path / "b" / same).read_text()
    legends = [json.loads((tmp_path / n / "sat_engine.model.json").read_text()) for n in "ab"]
    assert [legend["settings"]["break_cost"] for legend in legends] == [256, 512]


@pytest.mark.signoff
@pytest.mark.parametrize(
    "options",
    [
        {"sampler": "sequential", "clause_length": 3, "reset": "async"},
        {"sampler": "tree", "clause_length": 2, "clauses": 16, "literals": 64, "occurrences": 4},
        {"table_size": 32, "table_bits": 8, "dynorm": False},
        {"variables": 100, "clauses": 430, "literals": 1290, "clause_length": 11, "occurrences": 7},
        {"max_error": 0.3, "reach": 0.0},
    ],
    ids=lambda options: "-".join(f"{key}={value}" for key, value in options.items()),
)
def test_other_samplers_and_capacities_match_the_model(options):
    assert verify("sat-engine", sim="icarus", **options).failed == 0


@pytest.mark.signoff
@pytest.mark.parametrize("write", ["last", "this"])
@pytest.mark.parametrize("memory", ["breaks", "listed", "place"])
def test_verify_notices_a_write_that_is_not_forwarded(memory, write, tmp_path):
    generated = generate("sat-engine", output=tmp_path)
    forwarding = rf"(assign {memory}_forward_{write} =) .*;"
    verilog, changes = re.subn(forwarding, r"\1 1'b0;", generated.verilog.read_text())
    generated.verilog.write_text(verilog)
    assert changes == 1
    assert verify(generated.manifest, sim="icarus").failed
