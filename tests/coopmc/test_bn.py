import json
import subprocess
import sys
from contextlib import suppress

import numpy as np
import pytest

from coopmc.api import run
from coopmc.errors import NoAnswerError
from coopmc.formats.networks import read_network
from coopmc.golden.workloads.bn.builtin import BUILT_IN, built_in
from coopmc.golden.workloads.bn.starts import Starts

SYMPTOMS = {"xray": "yes", "dysp": "yes"}
SMALL = ["asia", "earthquake", "survey", "cancer", "sachs", "child", "alarm"]
LARGE = ["insurance", "hepar2", "win95pts", "andes"]
UAI_MODELS = ["Grids_12", "Promedus_24", "Segmentation_11", "ObjectDetection_11"]
PAIR = "MARKOV 2 2 2 1 2 0 1 4 9 1 2 8"


@pytest.fixture
def against_exact(data):
    """Run a public network with its evidence: the result, and its worst error."""
    cases = json.loads(data("bn/exact-marginals.json").read_text())

    def measure(name, **options):
        case = cases[f"{name}.bif"]
        result = run("bn", data(f"bn/{name}.bif"), evidence=case["evidence"], **options)
        return result, max(
            abs(result.marginals[variable][state] - exact)
            for variable, marginal in case["marginals"].items()
            for state, exact in marginal.items()
        )

    return measure


def test_the_command_prints_json_and_saves_and_plots(cli, tmp_path):
    evidence = ["--evidence", "xray=yes", "--evidence", "dysp = yes"]
    saved, plot = tmp_path / "asia.json", tmp_path / "asia.png"
    status, out, err = cli("run", "bn", "asia", *evidence, "--json", "-o", saved, "--plot", plot)
    answer = json.loads(out)
    assert (status, err) == (0, "")
    assert answer["marginals"]["lung"]["yes"] == pytest.approx(0.6213, abs=0.01)
    assert answer["marginals"]["xray"] == {"yes": 1, "no": 0}
    assert answer["marginals"] == run("bn", "ASIA", evidence=SYMPTOMS).marginals
    assert answer["r_hat"] < 1.01 and answer["effective_samples"] > 10_000
    assert json.loads(saved.read_text()) == {"format": 1, **answer}
    assert plot.read_bytes().startswith(b"\x89PNG")


def test_no_answer_is_exit_3_with_nothing_shown_or_saved(cli, tmp_path):
    saved = tmp_path / "asia.json"
    status, out, err = cli("run", "bn", "asia", "--schedule", "single-site", "--json", "-o", saved)
    assert (status, out, saved.exists()) == (3, "", False)
    assert "no trustworthy answer" in err


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("asia --evidence either=no --evidence lung=yes", "impossible: either=no, lung=yes"),
        ("asia --evidence xrya=yes", "did you mean 'xray'"),
        ("asia --evidence xray=yess", "xray: unknown state 'yess' (did you mean 'yes'"),
        ("asia --evidence xray", "must be VARIABLE=STATE"),
        ("asia --evidence xray=yes --evidence xray=no", "both xray=yes and xray=no"),
        ("asia --schedule single-site --block-limit 8", "takes no --block-limit"),
        ("asia -o marginals.txt", ".json or .MAR"),
        ("asai", "did you mean 'asia'"),
        ("missing.bif", "No such file"),
        ("network.dsl", "must end in"),
    ],
)
def test_bad_input_is_one_message(cli, arguments, message):
    status, out, err = cli("run", "bn", *arguments.split())
    assert (status, out, err.count("\n")) == (2, "", 1)
    assert message in err


def test_evidence_may_settle_everything(cli, tmp_path):
    (tmp_path / "n.bif").write_text(
        "variable CO2 { type discrete [2] { <7.5, >=7.5 }; } probability (CO2) { table .5 .5; }"
    )
    status, out, _ = cli("run", "bn", tmp_path / "n.bif", "--evidence", "CO2=>=7.5")
    assert (status, out.splitlines()[0]) == (0, "CO2  >=7.5 (evidence)")


def test_uai_evidence_is_read_from_beside_the_model(tmp_path):
    model, other, saved = (tmp_path / name for name in ("n.uai", "other.evid", "n.MAR"))
    model.write_text(PAIR)
    other.write_text("1 0 0")
    (tmp_path / "n.uai.evid").write_text("1 0 1")
    results = (
        run("bn", model, output=saved),
        run("bn", model, other),
        run("bn", model, evid_beside=False),
        run("bn", model, evid_beside=False, evidence={0: 0}),
    )
    ones = [result.marginals["1"]["1"] for result in results]
    assert ones == pytest.approx([0.8, 0.1, 0.45, 0.1], abs=0.01)
    kind, *numbers = saved.read_text().split()
    assert kind == "MAR"
    assert list(map(float, numbers)) == pytest.approx([2, 2, 0, 1, 2, 0.2, 0.8], abs=0.01)


@pytest.mark.parametrize(
    ("options", "fraction_bits", "is_fine"),
    [
        ({}, 8, True),
        ({"fraction_bits": 3}, 3, True),
        ({"fraction_bits": 0}, 0, False),
        ({"table_size": 32, "table_bits": 8}, 8, False),
        ({"table_size": 32, "table_bits": 4, "dynorm": False}, 8, False),
        ({"input_bits": 10}, 5, True),
        ({"input_bits": 6}, 3, True),
        ({"max_error": 0.05}, 8, False),
    ],
)
def test_the_fine_core_gives_way_to_the_users_options(options, fraction_bits, is_fine):
    result = run("bn", "asia", evidence=SYMPTOMS, backend="fixed", tolerance=0.05, **options)
    assert result.core.log.fraction_bits == fraction_bits
    assert (result.core.accuracy.worst_tv <= 0.001) == is_fine


def test_a_coarse_core_shows_in_the_answer(against_exact):
    assert against_exact("win95pts", backend="fixed", fraction_bits=2)[1] > 0.02


def test_a_run_does_not_load_the_slow_libraries():
    script = "import sys, coopmc.cli.main as m; m.main(['run', 'bn', 'asia']); print(*sys.modules)"
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, check=True)
    slow = {b"arviz_stats", b"scipy.stats", b"matplotlib", b"amaranth"}
    assert not slow & set(done.stdout.split())


@pytest.mark.parametrize("name", BUILT_IN)
def test_built_in_networks_are_the_published_ones(data, name):
    ours, theirs = built_in(name), read_network(data(f"bn/{name}.bif"))
    assert (ours.variables, ours.states) == (theirs.variables, theirs.states)
    for mine, published in zip(ours.factors, theirs.factors, strict=True):
        assert mine.scope == published.scope
        np.testing.assert_allclose(mine.table, published.table)


def test_javabayes_xml(data):
    result = run("bn", data("bn/dog-problem.xml"), evidence={"light-on": "true"})
    exact = 0.15 * 0.6 / (0.15 * 0.6 + 0.85 * 0.05)
    assert result.marginals["family-out"]["true"] == pytest.approx(exact, abs=0.01)


@pytest.mark.parametrize("backend", ["float", "fixed"])
@pytest.mark.parametrize(
    "name", [*SMALL, *(pytest.param(name, marks=pytest.mark.signoff) for name in LARGE)]
)
def test_defaults_are_within_a_hundredth(against_exact, name, backend):
    assert max(against_exact(name, backend=backend, seed=seed)[1] for seed in range(5)) < 0.01


@pytest.mark.signoff
@pytest.mark.parametrize("backend", ["float", "fixed"])
@pytest.mark.parametrize("name", UAI_MODELS)
def test_uai_models_match_their_marginals(data, tmp_path, name, backend):
    run("bn", data(f"uai/{name}.uai"), backend=backend, output=tmp_path / "ours.MAR")
    ours, exact = (
        np.array(path.read_text().split()[1:], float)
        for path in (tmp_path / "ours.MAR", data(f"uai/{name}.uai.MAR"))
    )
    assert np.abs(ours - exact).max() < 0.02


@pytest.mark.signoff
@pytest.mark.parametrize(
    ("name", "limit"), [("alarm", 64), ("insurance", 256), ("win95pts", 256), ("andes", 256)]
)
def test_several_blocks_are_right(against_exact, name, limit):
    result, error = against_exact(name, block_limit=limit, tolerance=0.04)
    assert result.blocks > 1 and error < 0.04


@pytest.mark.signoff
@pytest.mark.parametrize("name", ["win95pts", "andes"])
@pytest.mark.parametrize(
    "options", [{"schedule": "single-site"}, {"block_limit": 4}, {"block_limit": 16}], ids=str
)
def test_chains_that_may_be_stuck_never_give_a_wrong_answer(against_exact, name, options):
    for seed in range(2):
        with suppress(NoAnswerError):
            _, error = against_exact(name, seed=seed, tolerance=0.1, max_sweeps=512, **options)
            assert error < 0.1


@pytest.mark.parametrize(
    "name", ["asia", *(pytest.param(name, marks=pytest.mark.signoff) for name in LARGE[2:])]
)
@pytest.mark.parametrize("options", [{"schedule": "single-site"}, {"block_limit": 2}], ids=str)
def test_chains_that_all_start_in_one_mode_get_no_answer(against_exact, monkeypatch, name, options):
    scattered = Starts.scattered
    monkeypatch.setattr(Starts, "scattered", lambda self, count: scattered(self, 1)[[0] * count])
    for seed in range(4):
        with pytest.raises(NoAnswerError):
            against_exact(name, seed=seed, tolerance=0.05, max_sweeps=1024, **options)


@pytest.mark.signoff
@pytest.mark.parametrize("sampler", ["gumbel", "pipe-tree"])
@pytest.mark.parametrize(
    ("name", "options"), [("alarm", {}), ("sachs", {"block_limit": 27})], ids=["one", "several"]
)
def test_rtl_is_identical_to_fixed(against_exact, sampler, name, options):
    fixed, rtl = (
        against_exact(name, backend=backend, sampler=sampler, tolerance=0.05, **options)[0]
        for backend in ("fixed", "rtl")
    )
    assert (fixed.blocks > 1) == bool(options)
    assert (rtl.marginals, rtl.checks) == (fixed.marginals, fixed.checks)
