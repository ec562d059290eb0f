import csv
import json
import shlex
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
import pytest

from coopmc.api import explore, make_spec, read_manifest, run, synth, verify
from coopmc.errors import NoAnswerError
from coopmc.golden.workloads.diagnostics import Diagnosis, diagnose_labels
from coopmc.studies.explore import jobs, space
from coopmc.studies.explore.estimate import estimate
from coopmc.studies.explore.goal import Goal
from coopmc.studies.explore.jobs import error_with_rounding
from coopmc.studies.explore.quality import Assessor
from coopmc.studies.runner import Runner
from coopmc.workloads.judging import CurveJudge, Judge, Measured, Outcome, Quality, Verdict

SMALL = ("--labels", 3, "--max-error", 0.05, "--sampler", "gumbel")


def test_the_chosen_core_is_the_smallest_that_is_quick_enough(tmp_path, cli):
    status, output, _ = cli("explore", *SMALL, "--min-throughput", 9e8, "-o", tmp_path, "--json")
    found = json.loads(output)
    chosen, front = found["chosen"], found["front"]
    assert status == 0
    assert all(point["verified"] and point["error"] <= 0.05 for point in front)
    for smaller, larger in pairwise(front):
        assert smaller["area"] < larger["area"]
        assert smaller["samples_per_second"] < larger["samples_per_second"]
    assert front[0]["samples_per_second"] < 9e8
    assert chosen == next(point for point in front if point["samples_per_second"] >= 9e8)

    assert json.loads((tmp_path / "front.json").read_text()) == {"format": 1, **found}
    rows = csv.DictReader((tmp_path / "front.csv").read_text().splitlines())
    assert [float(row["area"]) for row in rows] == [point["area"] for point in front]
    assert chosen["command"] in (tmp_path / "report.html").read_text()
    assert cli(*shlex.split(chosen["command"])[1:-1], tmp_path / "again")[0] == 0
    assert (tmp_path / "again" / "gibbs_3.v").read_text() == (tmp_path / "gibbs_3.v").read_text()


@pytest.mark.signoff
@pytest.mark.parametrize(
    ("constraints", "binding"),
    [
        ({"min_throughput": 1e11}, "min_throughput"),
        ({"max_area": 100}, "max_area"),
        ({"max_error": 1e-5}, "max_error"),
    ],
)
def test_it_names_the_constraint_that_binds(tmp_path, constraints, binding):
    asked = {"labels": 3, "max_error": 0.05, "sampler": "gumbel"} | constraints
    found = explore(output=tmp_path, **asked)
    assert (found.chosen, found.exit_status) == (None, 1)
    assert [miss.constraint for miss in found.binding] == [binding]
    assert f"--{binding.replace('_', '-')} binds" in found.text()
    assert found.nearest is found.front[-1 if binding == "min_throughput" else 0]
    assert {path.name for path in tmp_path.iterdir()} == {"front.csv", "front.json", "report.html"}


@pytest.mark.signoff
def test_a_workloads_core_keeps_its_result_on_other_seeds(tmp_path):
    rng = np.random.default_rng(0)
    truth = np.kron(rng.integers(3, size=(6, 6)), np.ones((12, 12), int))
    costs = tmp_path / "<b>x.npy"
    np.save(costs, 3 + rng.normal(0, 0.6, (72, 72, 3)) - (truth[..., None] == np.arange(3)))
    found = explore("mrf", costs, max_loss=0.005, output=tmp_path / "out")
    manifest = tmp_path / "out" / "gibbs_3.json"
    assert not verify(manifest, sim="icarus").failed

    options = dict(found.chosen.options)
    floating = np.mean([run("mrf", costs, seed=seed).energy for seed in range(10, 15)])
    for seed in range(20, 25):
        result = run("mrf", costs, seed=seed, backend="fixed", **options)
        assert result.energy <= 1.005 * floating
    assert result.core == read_manifest(manifest).spec
    report = (tmp_path / "out" / "report.html").read_text()
    assert "&lt;b&gt;x.npy" in report
    assert "<figcaption>float</figcaption>" in report


@pytest.mark.signoff
@pytest.mark.parametrize(
    "options",
    [
        {"labels": 12, "max_error": 0.05},
        {"labels": 40, "lanes": 5, "max_error": 0.003},
        {"labels": 12, "sampler": "pipe-tree"},
        {"labels": 12, "lanes": 1, "sampler": "sequential"},
    ],
    ids=str,
)
def test_estimates_are_near_synthesis_on_cores_that_they_were_not_fitted_to(options):
    spec = make_spec(**options)
    report, (area, rate) = synth(spec, blocks=False), estimate(spec, "nangate45")
    assert area == pytest.approx(report.area_um2, rel=0.3)
    assert rate == pytest.approx(report.samples_per_second, rel=0.3)


def estimated(target, device, spec):
    return estimate(spec, target)


def no_failures(download, job):
    return []


def too_large(target, device, spec):
    return "candidate does not fit the part"


@pytest.fixture
def unbuilt(monkeypatch):
    """For tests of the search alone."""
    monkeypatch.setattr(jobs, "synthesize", estimated)
    monkeypatch.setattr(jobs, "failures", no_failures)


def test_fixing_one_part_of_a_table_leaves_the_rest_to_meet_the_error(unbuilt):
    fixed = {"labels": 4, "lanes": 4, "sampler": "tree", "index": "round"}
    fine, coarse = (explore(max_error=error, **fixed).chosen for error in (0.004, 0.08))
    assert fine.error <= 0.004 < 0.01 < coarse.spec.accuracy.worst_tv <= 0.08


def test_a_fixed_table_that_is_too_coarse_is_shown_as_the_nearest(unbuilt):
    found = explore(labels=4, lanes=4, table_size=8, table_bits=4, max_error=0.002)
    assert [miss.constraint for miss in found.binding] == ["max_error"]
    assert found.nearest.spec.table_size == 8


@pytest.mark.signoff
def test_a_fixed_width_is_split_to_suit_the_workload(unbuilt):
    found = explore("sort", np.arange(9)[::-1], input_bits=6, seeds=10)
    assert found.chosen.spec.log.bits == 6
    assert len(found.chosen.quality.outcomes) == 10


def test_a_part_that_nothing_fits_is_named(unbuilt, monkeypatch, cli):
    monkeypatch.setattr(jobs, "synthesize", too_large)
    status, _, error = cli("explore", *SMALL, "--target", "ice40")
    assert status == 2
    assert "--device binds: even the smallest candidate does not fit" in error


def test_a_core_may_be_named_after_a_workload(unbuilt, cli):
    status, output, _ = cli("explore", "--name", "stereo", *SMALL)
    assert (status, "--name stereo" in output) == (0, True)


def test_an_input_is_never_overwritten(tmp_path, cli):
    (points := tmp_path / "front.csv").write_text("1,2\n3,4\n")
    status, _, error = cli("explore", "cluster", points, "-o", tmp_path)
    assert (status, "will not be overwritten" in error) == (2, True)


def test_the_error_counts_the_inputs_rounding():
    # Two labels, each rounded by up to half a nat: TV can reach 2 σ(1/2) - 1, or 0.245.
    coarse = make_spec(labels=2, fraction_bits=0, max_error=0.02)
    assert 0.15 < error_with_rounding(coarse) < 0.245 + 0.02
    assert error_with_rounding(make_spec(labels=2, fraction_bits=9, max_error=0.005)) < 0.006


@pytest.mark.parametrize("limit", [None, 0.3, 0.024, 0.0001])
@pytest.mark.parametrize("has_workload", [False, True])
def test_each_rung_is_at_least_as_fine_as_the_one_before(limit, has_workload):
    for coarse, fine in pairwise(
        space.ladder(limit or (None if has_workload else 0.01), has_workload)
    ):
        assert fine["max_error"] <= coarse["max_error"] <= (limit or 1)
        assert fine["fraction_bits"] >= coarse["fraction_bits"]


@dataclass(frozen=True, kw_only=True)
class ScriptedJudge(CurveJudge):
    """Its energy is 100 with a spread of 0.1. A core's options say what it does to the chain."""

    quality = Quality("energy")
    default_runs = 5

    def measure(self, setting):
        harm = getattr(setting.backend, "core_options", {})
        energy = 100 + harm.get("bias", 0) + np.random.default_rng(setting.seed).normal(0, 0.1)
        return Measured(energy, np.array([energy]), {})

    def diagnose(self, setting):
        harm = getattr(setting.backend, "core_options", {})
        return Diagnosis(harm.get("r_hat", 1.0), harm.get("ess", 40.0))


@pytest.mark.parametrize(
    ("goal", "harm", "missed"),
    [
        ({}, {"bias": 0.4}, []),
        ({}, {"bias": 0.9}, ["max_loss"]),  # within 1 % on average, but not on every seed
        ({"max_loss": 0.02}, {"bias": 0.9}, []),
        ({"max_loss": 0.0}, {"bias": 0.01}, []),  # cannot be told from float
        ({"max_loss": 0.0}, {"bias": 0.3}, ["max_loss"]),
        ({}, {"ess": 20.0}, ["min_ess"]),
        ({}, {"r_hat": 1.2}, ["min_ess"]),
        ({"min_ess": 0}, {"ess": 20.0, "r_hat": 1.2}, []),
    ],
)
def test_quality_is_judged_against_floats_spread(tmp_path, monkeypatch, goal, harm, missed):
    monkeypatch.setenv("COOPMC_CACHE", str(tmp_path))
    with Runner() as runner:
        assessor = Assessor(ScriptedJudge(), Goal(**goal), runner, seed=1, seeds=30)
        (assessment,) = assessor.assess([tuple(harm.items())])
    assert [constraint for constraint, *_ in assessment.misses] == missed


@dataclass(frozen=True, kw_only=True)
class CheckedJudge(Judge):
    """A run fails with the chance that a core's options give, or else with `failing`."""

    step_unit, quality, default_runs, criterion = "flips", Quality("clauses"), 400, "it solves"
    failing: float

    def _run(self, setting):
        chance = getattr(setting.backend, "core_options", {}).get("failing", self.failing)
        failed = np.random.default_rng(setting.seed).random() < chance
        return Outcome(Verdict.UNFINISHED if failed else Verdict.RIGHT, 10)


def test_a_checked_loss_counts_from_floats_own_failures(tmp_path, monkeypatch):
    monkeypatch.setenv("COOPMC_CACHE", str(tmp_path))
    with Runner() as runner:
        assessor = Assessor(CheckedJudge(failing=0.2), Goal(max_loss=0.2), runner, 1, None)
        within, beyond = assessor.assess([(("failing", 0.35),), (("failing", 0.48),)])
        assert (len(within.misses), len(beyond.misses)) == (0, 1)
        with pytest.raises(NoAnswerError, match="float itself fails"):
            Assessor(CheckedJudge(failing=1), Goal(), runner, 1, 5)


def test_a_chains_diagnosis_agrees_with_theory():
    rng = np.random.default_rng(0)
    # Two states, left with chance q: a sweep is worth q / (1 - q) of a sample.
    sticky = np.cumsum(rng.random((1600, 100)) < 0.1, axis=0) % 2
    assert diagnose_labels(list(sticky)).effective_samples == pytest.approx(100 / 9, rel=0.15)
    assert diagnose_labels(list(sticky)).r_hat < 1.05
    half_frozen = diagnose_labels(list(np.hstack([sticky, 0 * sticky])))
    assert half_frozen.effective_samples == pytest.approx(50 / 9, rel=0.15)
    drifting = rng.binomial(1, np.linspace(-1, 1, 400).clip(0)[:, None], (400, 100))
    assert diagnose_labels(list(drifting)).r_hat > 1.1


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("", "a WORKLOAD with its files, or --labels"),
        ("--labels 1", "--labels must be"),
        ("--labels 4 --max-loss 0.01", "needs a WORKLOAD"),
        ("--labels 4 --lanes 5", "--lanes must be from 1 to 4"),
        ("--labels 4 --name front", "--name cannot be front"),
        ("--labels 4 --device LFE5U-85F-6", "needs --target"),
        ("stereo a.png b.png --target ecp5 --device 86F", "--device for ecp5 must be one of"),
        ("sterio a b", "did you mean 'stereo'"),
        ("stereo missing.png missing.png", "missing.png"),
    ],
)
def test_a_mistake_gets_one_message(tmp_path, cli, arguments, message):
    status, output, error = cli("explore", *arguments.split(), "-o", tmp_path / "out")
    assert (status, output) == (2, "")
    assert message in error
    assert not list(tmp_path.iterdir())
