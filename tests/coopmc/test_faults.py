"""`coopmc faults`: its statistics, its judging of each workload, its outputs and its errors."""

import csv
import json
import pickle

import numpy as np
import pytest
from PIL import Image
from scipy.io import wavfile
from scipy.stats import binomtest

from coopmc import api
from coopmc.errors import InputError, NoAnswerError
from coopmc.golden.workloads.sat.formula import Formula
from coopmc.studies import trials
from coopmc.studies.faults import read_rates
from coopmc.studies.tally import Tally
from coopmc.workloads import WORKLOADS, workload_class
from coopmc.workloads.judging import REFERENCE_RUNS, Outcome, Verdict

pytestmark = pytest.mark.usefixtures("journals")

FORMULA = Formula.random(100, 400, seed=2)  # the first seed that gives a satisfiable one
NUMBERS = np.random.default_rng(1).permutation(100)
# An array code: three rows of seven shifted identity matrices.
CODE = np.block([[np.roll(np.eye(7), row * n, axis=1) for n in range(7)] for row in range(3)])
HALVES = np.repeat(np.eye(2), 8, axis=0)[None].repeat(16, axis=0)  # each half prefers a label


def write_formula(path, formula=FORMULA):
    clauses = [" ".join(map(str, [*clause, 0])) for clause in formula.clauses()]
    path.write_text("\n".join([f"p cnf {formula.variables} {len(clauses)}", *clauses]))
    return path


@pytest.fixture
def cnf(tmp_path):
    return write_formula(tmp_path / "formula.cnf")


@pytest.fixture
def seeds_run(monkeypatch):
    """The seed of every run that is computed, whether a chain's, a baseline's or a reference."""
    seeds, real = [], trials.Setting

    def counted(backend, seed, threads):
        seeds.append(seed)
        return real(backend, seed, threads)

    monkeypatch.setattr(trials, "Setting", counted)
    return seeds


def test_failed_runs_count_as_slower_than_any_other():
    right = [Outcome(Verdict.RIGHT, steps) for steps in (10, 20, 30, 40, 50, 60)]
    failed = [Outcome(Verdict.UNFINISHED), Outcome(Verdict.WRONG, 1)] * 2
    steps = Tally(failed + right).steps
    assert [steps[name] for name in ("min", "q1", "median", "q3")] == [10, 30, 50, None]
    assert Tally(failed + right[:3]).median_steps is None


@pytest.mark.parametrize("right", [0, 7, 20])
def test_the_interval_of_success_is_scipys(right):
    tally = Tally([Outcome(Verdict.RIGHT, 1)] * right + [Outcome(Verdict.CRASHED)] * (20 - right))
    assert tally.success_rate == right / 20
    assert tally.success_interval == pytest.approx(tuple(binomtest(right, 20).proportion_ci()))


def test_rates_are_read_from_text_and_numbers():
    assert read_rates("0.1, 0,1e-3,10%,0.1%") == [0.1, 0, 0.001]
    assert read_rates(np.array([0, 0.5])) == [0, 0.5]
    assert read_rates(1) == [1]


def test_mcsat_always_succeeds_at_a_fifth_faults_and_dpll_does_not():
    clean, faulty = api.faults("sat", FORMULA, rates=[0, 0.2], runs=1000).rates
    assert (clean.counts["right"], faulty.counts["right"]) == (1000, 1000)
    assert faulty.median_steps > clean.median_steps
    assert clean.baseline.success_rate == 1
    assert faulty.baseline.success_rate < 0.1


def test_mcsort_outlasts_quicksort():
    clean, faulty, hopeless = api.faults("sort", NUMBERS, rates="0,0.2,1", runs=10).rates
    inversions = np.triu(NUMBERS[:, None] > NUMBERS).sum()
    assert inversions <= clean.median_steps < 1.05 * inversions < faulty.median_steps
    assert [each.success_rate for each in (clean, faulty, hopeless)] == [1, 1, 0]
    assert (clean.baseline.success_rate, faulty.baseline.success_rate) == (1, 0)
    assert hopeless.counts["unfinished"] == 10 and hopeless.quality["min"] > 0


def test_an_unsatisfiable_formula_leaves_the_chain_unfinished_and_dpll_right():
    (runs,) = api.faults("sat", Formula.random(10, 200, seed=1), rates=0).rates
    assert runs.counts["unfinished"] == runs.baseline.counts["right"] == 100
    assert runs.median_steps is None and runs.quality["min"] >= 1


def test_a_baseline_out_of_steps_is_shown_as_unfinished(monkeypatch):
    monkeypatch.setattr("coopmc.golden.workloads.sat.dpll._MOST_DEFAULT_STEPS", 5)
    campaign = api.faults("sat", FORMULA, rates=0, runs=3)
    assert campaign.rates[0].baseline.counts["unfinished"] == 3
    assert campaign.text().splitlines()[-1].split()[-4:] == ["0", "0", "3", "0"]


def test_a_network_can_converge_on_a_wrong_answer():
    clean, faulty = api.faults("bn", "asia", rates=[0, 0.2], runs=2).rates
    assert clean.success_rate == 1 and clean.quality["max"] < 0.01
    assert faulty.counts["wrong"] == 2 and faulty.quality["min"] > 0.09  # Asia alone is off by that
    (lenient,) = api.faults("bn", "asia", rates=0.2, runs=2, max_loss=0.9).rates
    assert lenient.success_rate == 1


def test_a_run_without_an_answer_fails_and_the_campaign_goes_on():
    # Nearly certain marginals need few sweeps, until faults spread them out.
    campaign = api.faults("bn", "earthquake", rates=[0, 1], runs=1, max_sweeps=1024)
    assert [each.outcomes[0].verdict for each in campaign.rates] == ["right", "unfinished"]
    assert campaign.summary()["rates"][1]["quality"] is None


def test_a_grid_is_judged_by_its_energy(tmp_path):
    options = {"sweeps": 30, "start": "random"}
    plot = tmp_path / "plot.png"
    campaign = api.faults("mrf", 4 * HALVES, rates=[0, 0.2], runs=4, plot=plot, **options)
    clean, faulty = campaign.rates
    assert (clean.success_rate, faulty.counts["wrong"]) == (1, 4)
    assert clean.quality["mean"] == 16  # the edges between the halves
    for run in clean.outcomes:
        assert run.curve[run.steps - 1] == 16 < run.curve[: run.steps - 1].min(initial=np.inf)
    assert Image.open(plot).size == (1300, 1040)


def test_a_judge_needs_no_file_once_it_is_made(tmp_path):
    left = np.random.default_rng(1).integers(256, size=(12, 20, 3), dtype=np.uint8)
    paths = [tmp_path / name for name in ("left.png", "right.png", "truth.npy", "reference.npy")]
    Image.fromarray(left).save(paths[0])
    Image.fromarray(np.roll(left, -2, axis=1)).save(paths[1])
    for path in paths[2:]:
        np.save(path, np.full((12, 20), 2))
    stereo = workload_class("stereo")(labels=4, sweeps=5, truth=paths[2], reference=paths[3])
    sent = pickle.dumps(stereo.judge(paths[:2]))
    for path in paths:
        path.unlink()
    outcome = pickle.loads(sent).run(trials.Setting(trials.BackendChoice().open(), 1, 1))
    assert outcome.scores["normalised_mse"] < 0.2 and outcome.scores["rms_error"] < 1


def test_topics_are_judged_by_their_likelihood():
    counts = np.kron(np.eye(2, dtype=int), np.full((10, 10), 5))
    clean, faulty = api.faults("lda", counts, topics=2, rates=[0, 0.3], runs=3).rates
    assert (clean.success_rate, faulty.success_rate) == (1, 0)
    assert faulty.quality["max"] < clean.quality["min"] and len(clean.curve) == 100


def test_a_frame_must_be_the_one_that_was_sent():
    clean, faulty = api.faults("ldpc", CODE, ebn0=6, rates=[0, 0.9], runs=100).rates
    assert clean.success_rate > 0.9 and clean.quality["mean"] < 0.01
    assert faulty.counts["unfinished"] > 10 and faulty.quality["mean"] > 0.05
    (noisy,) = api.faults("ldpc", np.ones((1, 4)), ebn0=-10, rates=0, runs=20, frames=3).rates
    assert noisy.counts["wrong"] > 10  # which are codewords too
    with pytest.raises(InputError, match="one --ebn0"):
        api.faults("ldpc", CODE, ebn0="3,4")


def test_soft_values_are_judged_on_the_frames_that_decode_without_faults():
    soft = np.ones((3, 49))
    soft[0, 5], soft[1] = -0.3, 0
    clean, faulty = api.faults("ldpc", CODE, soft, rates=[0, 1], runs=10).rates
    assert clean.success_rate == 1 and faulty.quality["median"] == 0.5
    with pytest.raises(NoAnswerError, match="no frame decodes"):
        api.faults("ldpc", CODE, np.zeros((2, 49)), rates=0)


@pytest.mark.signoff
def test_clusters_are_judged_by_their_agreement():
    truth = np.arange(120) % 3
    points = 20 * np.eye(3)[truth] + np.random.default_rng(1).normal(size=(120, 3))
    clean, faulty = api.faults("cluster", points, truth, rates=[0, 1], runs=3, sweeps=20).rates
    assert clean.success_rate == clean.scores["adjusted_rand_index"] == 1
    assert faulty.success_rate == 0 and faulty.curve[-1] > 10 * clean.curve[-1]


def test_a_run_can_be_replayed_from_its_seed(cli, cnf, tmp_path):
    cli("faults", "sat", cnf, "--rates", "0,0.1", "--runs", 5, "-o", tmp_path / "runs.csv")
    rows = list(csv.DictReader((tmp_path / "runs.csv").read_text().splitlines()))
    assert len(rows) == 10 and rows[0]["baseline"] == "right"
    for row in rows[3::4]:
        replayed = api.run("sat", cnf, seed=int(row["seed"]), fault_rate=float(row["rate"]))
        assert replayed.updates == int(row["steps"])


def test_no_result_depends_on_where_it_was_computed(cnf, cluster, monkeypatch, tmp_path):
    summaries = []
    for place, where in enumerate([{"workers": 1}, {"workers": 5}, {"scheduler": cluster}]):
        monkeypatch.setattr("coopmc.studies.journal.cache_root", lambda n=place: tmp_path / str(n))
        summaries.append(api.faults("sat", cnf, rates="0,0.05", runs=30, **where).summary())
    assert summaries[0] == summaries[1] == summaries[2]
    assert (
        api.faults("sat", cnf, rates="0,0.05", runs=30, seed=2).summary()["rates"]
        != (summaries[0]["rates"])
    )


def test_only_new_runs_are_computed(cnf, seeds_run, tmp_path):
    def computed(source, **options):
        seeds_run.clear()
        api.faults("sat", source, **{"rates": [0.1], "runs": 5} | options)
        return len(seeds_run) // 2  # each is a chain's run and DPLL's; the one reference is odd

    assert computed(cnf) == 5
    assert computed(write_formula(tmp_path / "copy.cnf")) == 0
    assert computed(cnf, runs=8) == 3
    assert computed(cnf, rates=[0.05, 0.1]) == 5
    assert computed(cnf, alpha=2.0) == 5
    assert computed(write_formula(cnf, Formula.random(100, 300, seed=2))) == 5


@pytest.mark.parametrize("workload", ["bn", "mrf", "separate", "lda"])
def test_a_repeat_computes_not_even_its_references(workload, seeds_run, tmp_path):
    noise = np.random.default_rng(1).random((1000, 2), np.float32) - 0.5
    wavfile.write(tmp_path / "noise.wav", 8000, noise)
    inputs = {"bn": "asia", "mrf": HALVES, "separate": tmp_path / "noise.wav"}
    arguments = workload, inputs.get(workload, np.eye(3, dtype=int))
    first = api.faults(*arguments, rates=0, runs=1)
    assert len(set(seeds_run)) == 1 + REFERENCE_RUNS
    seeds_run.clear()
    assert api.faults(*arguments, rates=0, runs=1).summary() == first.summary()
    assert seeds_run == []


def test_the_table_the_json_and_the_plot_agree(cli, cnf, tmp_path):
    command = ("faults", "sat", cnf, "--rates", "0,0.1,0.9", "--runs", 20, "--max-flips", 10**5)
    status, out, err = cli(*command, "--json", "-o", tmp_path / "a.json")
    summary = json.loads(out)
    assert (status, err) == (0, "")
    assert json.loads((tmp_path / "a.json").read_text()) == {"format": 1} | summary
    assert [each["rate"] for each in summary["rates"]] == [0, 0.1, 0.9]
    assert (summary["rates"][2]["success_rate"], summary["rates"][2]["median_steps"]) == (0, None)

    table = cli(*command, "--plot", tmp_path / "a.svg")[1]
    row = next(line.split() for line in table.splitlines() if line.split()[:1] == ["10%"])
    assert f"{summary['rates'][1]['median_steps']:,}" in row
    assert "DPLL" in table and "DPLL: outcomes" in (tmp_path / "a.svg").read_text()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--rates", "0,1.5"], "--rates must be a number from 0 to 1, not 1.5"),
        (["--rates", "0;0.1"], "not '0;0.1'"),
        (["--rates", "nan"], "not nan"),
        (["--runs", "0"], "--runs must be a whole number from 1"),
        (["--runs", "1000000"], "5,000,000 runs in all"),
        (["--workers", "0"], "--workers must be"),
        (["--max-loss", "0.1"], "takes no --max-loss"),
        (["--no-terminate"], "takes no --no-terminate"),
        (["--table-size", "32"], "add --backend fixed"),
        (["--backend", "fixed", "--input-bits", "4"], "need --input-bits"),
        (["-o", "out.txt"], "as .json, or every run as .csv"),
        (["--plot", "out.gif"], "--plot must end in"),
    ],
)
def test_bad_options_get_one_message(cli, cnf, arguments, message):
    status, out, err = cli("faults", "sat", cnf, *arguments)
    assert (status, out, err.count("\n")) == (2, "", 1)
    assert message in err


@pytest.mark.parametrize("workload", WORKLOADS)
def test_every_workloads_flags_fit_beside_the_campaigns(cli, workload):
    status, _, err = cli("faults", workload, "--runs", 1)
    assert status == 2 and "this workload takes" in err


def test_an_input_is_never_overwritten(cli, tmp_path):
    numbers = tmp_path / "numbers.csv"
    numbers.write_text("3\n1\n2\n")
    assert cli("faults", "sort", numbers, "-o", numbers)[0] == 2
    assert numbers.read_text() == "3\n1\n2\n"


@pytest.mark.signoff
def test_fixed_and_rtl_give_the_same_campaign():
    fixed, rtl, floating = (
        api.faults("sort", NUMBERS, rates=[0, 0.1], runs=8, workers=4, backend=backend, beta=0.2)
        for backend in ("fixed", "rtl", "float")
    )
    assert fixed.summary()["rates"] == rtl.summary()["rates"] != floating.summary()["rates"]
