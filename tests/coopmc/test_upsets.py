"""`coopmc faults --fault upset|stuck`."""

import csv
import json

import numpy as np
import pytest

from codes import array_code
from coopmc.api import faults

NUMBERS = np.random.default_rng(1).permutation(40)

pytestmark = pytest.mark.usefixtures("journals")


def by_group(campaign):
    return {name: rates[-1] for name, rates in campaign.summary()["groups"].items()}


@pytest.mark.signoff
def test_without_faults_the_runs_are_those_of_fixed():
    struck = faults("sort", NUMBERS, fault="upset", rates=0, runs=5)
    fixed = faults("sort", NUMBERS, backend="fixed", rates=0, runs=5)
    steps = [[run.steps for run in each.rates[0].outcomes] for each in (struck, fixed)]
    assert steps[0] == steps[1]
    sizes = {name: figures["flip_flops"] for name, figures in by_group(struck).items()}
    assert sizes["all"] == sizes["generator"] + sizes["data-path"] + sizes["control"] > 0


def test_only_control_upsets_hang_a_run_whatever_the_workers(journals):
    def campaign(workers):
        return faults("sort", NUMBERS, fault="upset", rates=0.005, runs=30, workers=workers)

    first = campaign(2)
    groups = by_group(first)
    assert groups["control"]["hung"] == groups["control"]["crashed"] > 0
    assert groups["generator"]["success_rate"] == groups["data-path"]["success_rate"] == 1
    assert groups["generator"]["differing_draws"] > 0
    assert groups["data-path"]["wrong_draws_per_fault"] > 0

    journals.rename(journals.with_name("forgotten"))
    assert campaign(1).summary() == first.summary()


@pytest.mark.signoff
def test_a_hardened_core_finishes_every_run():
    campaign = faults("sort", NUMBERS, fault="upset", rates=0.05, runs=8, harden=True)
    for figures in by_group(campaign).values():
        assert (figures["success_rate"], figures["with_extra_labels"]) == (1, 0)
    assert "hardened" in campaign.text()


@pytest.mark.signoff
def test_a_hang_in_one_of_a_workloads_threads_ends_only_its_run():
    campaign = faults("ldpc", array_code(17), ebn0=4, frames=20, fault="upset", rates=0.05, runs=3)
    groups = by_group(campaign)
    assert groups["control"]["hung"] == groups["control"]["crashed"] > 0
    assert groups["data-path"]["hung"] == 0 < groups["data-path"]["wrong_draws_per_fault"]


def test_the_command_prints_and_saves_each_group(cli, tmp_path):
    np.savetxt(tmp_path / "numbers.txt", NUMBERS)
    command = ["faults", "sort", tmp_path / "numbers.txt", "--fault", "stuck", "--runs", 3]
    command += ["--rates", "0,50%", "--groups", "Control,data_path"]
    status, text, _ = cli(*command, "-o", tmp_path / "runs.csv", "--plot", tmp_path / "plot.png")
    assert status == 0
    assert "data-path" in text
    assert (tmp_path / "plot.png").exists()
    with (tmp_path / "runs.csv").open() as saved:
        rows = list(csv.DictReader(saved))
    assert [row["group"] for row in rows] == ["control"] * 6 + ["data-path"] * 6
    assert [int(row["faults"]) > 0 for row in rows] == ([False] * 3 + [True] * 3) * 2

    summary = json.loads(cli(*command, "--json")[1])
    assert summary["rates"] == summary["groups"]["control"]
    clean, stuck = summary["rates"]
    assert (clean["rate"], stuck["rate"]) == (0, 0.5)
    assert clean["success_rate"] == 1 > stuck["success_rate"]
    assert clean["median_steps"] > 0


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--fault", "upset", "--backend", "fixed"], "drop --backend"),
        (["--fault", "upset", "--groups", "controls"], "did you mean 'control'"),
        (["--fault", "flip"], "one of move, upset, stuck"),
        (["--groups", "control"], "add --fault upset"),
    ],
)
def test_bad_options_are_named(cli, options, message):
    status, _, error = cli("faults", "bn", "asia", *options)
    assert status == 2
    assert message in error
