import csv
import json
import shlex
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
import pytest

from coopmc.api import explore, make_spec, read_manifest, run, synth, verify
from coopmc.golden.workloads.diagnostics import Diagnosis, diagnose_labels
from coopmc.studies.explore import space
from coopmc.studies.explore.estimate import estimate
from coopmc.studies.explore.goal import Goal
from coopmc.studies.explore.jobs import error_with_rounding
from coopmc.studies.explore.quality import Assessor
from coopmc.studies.runner import Runner
from coopmc.workloads.judging import CurveJudge, Measured, Quality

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
        ("sterio a b", "did you mean 'stereo'"),
        ("stereo missing.png missing.png", "missing.png"),
    ],
)
def test_a_mistake_gets_one_message(tmp_path, cli, arguments, message):
    status, output, error = cli("explore", *arguments.split(), "-o", tmp_path / "out")
    assert (status, output) == (2, "")
    assert message in error
    assert not list(tmp_path.iterdir())
