"""The grid workloads through the API and the command line, on inputs made here."""

import json
import subprocess
import sys

import numpy as np
import pytest
from PIL import Image
from scipy.io import wavfile

from coopmc.api import run
from coopmc.errors import InputError

RNG = np.random.default_rng(0)
RIGHT = RNG.integers(0, 256, (24, 40, 3), np.uint8)
DISPARITY = np.repeat([2, 5], 12)[:, None] * np.ones(40, int)
LEFT = np.take_along_axis(RIGHT, (np.arange(40) - DISPARITY)[..., None], axis=1)
COSTS = RNG.uniform(0, 2, (6, 7, 3))
BLOCKS = np.kron(RNG.integers(40, 216, (3, 3, 3)), np.ones((16, 16, 1))).astype(np.uint8)
NOISY = RNG.normal(BLOCKS, 15).clip(0, 255).astype(np.uint8)
TONES = 0.3 * np.sin(np.outer([0.2, 0.9], np.arange(4000)))
MIXTURE = (8000, ([[1, 0.4], [0.4, 1]] @ TONES).T)


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    pictures = {"left": LEFT, "right": RIGHT, "noisy": NOISY, "truth": np.uint8(8 * DISPARITY)}
    for name, picture in (pictures | {"black": 0 * NOISY}).items():
        Image.fromarray(picture).save(f"{name}.png")
    wavfile.write("mix.wav", *MIXTURE)
    wavfile.write("mono.wav", 8000, TONES[0])
    wavfile.write("doubled.wav", 8000, TONES[[0, 0]].T)
    wavfile.write("fast.wav", 16000, TONES[1])
    np.save("costs.npy", COSTS)
    return tmp_path


COMMANDS = {
    "stereo": "stereo left.png right.png",
    "restore": "restore noisy.png",
    "segment": "segment noisy.png",
    "separate": "separate mix.wav",
    "mrf": "mrf costs.npy",
}


@pytest.mark.parametrize("workload", COMMANDS)
def test_every_workload_saves_a_picture_or_the_labels(cli, folder, workload):
    command = ["run", *COMMANDS[workload].split(), "--sweeps", 12, "--mode", "sample"]
    status, out, err = cli(*command, "-o", "out.npy", "--json")
    assert (status, err) == (0, "")
    assert {"backend", "seed", "updates", "seconds", "energy", "r_hat"} <= json.loads(out).keys()
    assert "energy: " in cli(*command, "-o", "out.png")[1]

    labels, doubt = np.load("out.npy"), np.load("out.uncertainty.npy")
    top = {"stereo": 15, "restore": 63, "mrf": 2}.get(workload, 1)
    assert json.loads(out)["updates"] == labels.size * 12 * 4
    assert np.array_equal(Image.open("out.png"), np.rint(labels * 255 / top))
    assert np.array_equal(Image.open("out.uncertainty.png"), np.rint(doubt * 255))


@pytest.mark.parametrize("smoothness", ["potts", "linear", "quadratic"])
@pytest.mark.parametrize("start", ["guess", "random"])
def test_stereo_finds_a_known_shift(smoothness, start):
    result = run("stereo", LEFT, RIGHT, smoothness=smoothness, start=start, truth=DISPARITY)
    assert (result.labels == DISPARITY)[:, 5:].mean() > 0.97
    assert result.scores["bad_pixels"] == (abs(result.labels - DISPARITY) > 1).mean()


def test_a_truth_picture_is_scaled(folder):
    scores = run("stereo", LEFT, RIGHT, truth="truth.png", truth_scale=8).scores
    assert scores == run("stereo", LEFT, RIGHT, truth=DISPARITY).scores


@pytest.mark.parametrize("mode", ["anneal", "sample"])
def test_restore_keeps_colour_and_fills_holes(mode):
    observed = np.ones(NOISY.shape[:2], bool)
    observed[20:26, 4:44] = False
    options = {"truth": BLOCKS, "sweeps": 60, "mode": mode}
    result = run("restore", NOISY * observed[..., None], observed, **options)
    assert result.picture.shape == BLOCKS.shape
    assert result.scores["psnr_db"] > 30
    assert result.scores["noise"] == pytest.approx(15, rel=0.1)
    if mode == "sample":
        assert result.uncertainty[~observed].mean() > result.uncertainty[observed].mean()

    # Neither the colour in a hole nor the way that it is marked matters.
    transparent = np.dstack([NOISY, np.uint8(255) * observed])
    assert np.array_equal(run("restore", transparent, **options).labels, result.labels)


def test_restore_leaves_a_clean_picture_alone():
    assert np.abs(run("restore", BLOCKS, sweeps=40).picture.astype(int) - BLOCKS).max() <= 4


@pytest.mark.parametrize("workload", ["stereo", "restore", "segment"])
@pytest.mark.parametrize("shape", [(1, 1), (1, 9), (9, 1), (12, 12)])
@pytest.mark.filterwarnings("error")
def test_tiny_and_blank_pictures_run(workload, shape):
    pictures = [np.zeros(shape, np.uint8)] * (2 if workload == "stereo" else 1)
    result = run(workload, *pictures, sweeps=20)
    assert result.labels.shape == shape and np.isfinite(result.energy)


@pytest.mark.parametrize(("output", "others"), [("v.wav", set()), ("v.png", {"v.png"})])
def test_separate_writes_one_wav_a_source(tmp_path, output, others):
    run("separate", MIXTURE, sweeps=20, output=tmp_path / output)
    assert {path.name for path in tmp_path.iterdir()} == {"v.source1.wav", "v.source2.wav", *others}
    for number, tone in enumerate(TONES, 1):
        rate, samples = wavfile.read(tmp_path / f"v.source{number}.wav")
        assert rate == 8000
        assert np.std(samples / 2**15 - tone) < 0.05 * np.std(tone)


def test_own_costs_give_the_energy_that_they_state():
    pairs, edges = np.array([[0, 1, 3], [1, 0.5, 1], [3, 1, 0]]), RNG.uniform(0, 1, (2, 6, 7))
    result = run("mrf", COSTS, pairs, edges=edges)
    labels = result.labels
    across = edges[0, :, :-1] * pairs[labels[:, :-1], labels[:, 1:]]
    down = edges[1, :-1] * pairs[labels[:-1], labels[1:]]
    own = np.take_along_axis(COSTS, labels[..., None], axis=2)
    assert result.energy == pytest.approx(own.sum() + across.sum() + down.sum())
    assert result.energy == pytest.approx(result.energies[0, -1])


@pytest.mark.parametrize("weight", [0, 0.01, 1])
def test_default_temperatures_suit_any_unit_of_cost(weight):
    small, large = (run("mrf", COSTS * unit, weight=weight * unit) for unit in (1 / 1024, 1024))
    assert np.array_equal(small.labels, large.labels)
    if weight == 0:
        assert (small.labels == COSTS.argmin(axis=2)).mean() > 0.85


def test_sampling_without_smoothness_gives_the_softmax():
    result = run("mrf", COSTS, weight=0, chains=4, sweeps=3000, burn_in=0, temperature=0.7)
    weights = np.exp(-COSTS / 0.7)
    assert np.abs(result.marginals - weights / weights.sum(axis=2, keepdims=True)).max() < 0.02
    assert result.diagnosis.r_hat < 1.01
    assert result.diagnosis.effective_samples == pytest.approx(12000, rel=0.15)
    assert "do not agree" not in result.text()


def test_chains_that_are_stuck_apart_are_reported():
    costs = np.zeros((12, 12, 2)) + np.array([0, 0.02])
    result = run("mrf", costs, weight=3, chains=8, start="random", sweeps=400)
    assert result.diagnosis.r_hat > 1.2
    assert "do not agree" in result.text()


def test_annealing_keeps_the_best_of_several_chains():
    result = run("mrf", COSTS, mode="anneal", chains=6, sweeps=4, start="random")
    finals = result.summary()["chain_energies"]
    assert result.energy == pytest.approx(min(finals)) and max(finals) > min(finals)


def test_normalised_error_falls_from_a_random_start(tmp_path):
    plot, saved = tmp_path / "error.svg", tmp_path / "golden.png"
    options = {"start": "random", "start_temperature": 1000, "sweeps": 100}
    result = run("stereo", LEFT, RIGHT, reference_sweeps=300, plot=plot, **options)
    assert result.errors[0, 0] == pytest.approx(1, abs=0.15)
    assert result.scores["normalised_mse"] == result.errors[0, -1] < 0.2
    assert "normalised MSE" in plot.read_text()

    run("stereo", LEFT, RIGHT, sweeps=300, seed=2, output=saved)
    assert run("stereo", LEFT, RIGHT, reference=saved, **options).scores == result.scores


@pytest.mark.parametrize(
    ("command", "cause"),
    [
        ("stereo left.png noisy.png", "noisy.png is 48×48 pixels and left.png is 40×24"),
        ("stereo left.png right.png --truth truth.png", "give --truth-scale"),
        ("stereo left.png right.png --truth left.png --truth-scale 8", "must be grey"),
        ("stereo left.png right.png --reference truth.png --labels 4", "not an exact map"),
        ("stereo left.png right.png -o out.txt", "must end in .npy or a picture's"),
        ("stereo left.png right.png -o out.wav", "must end in .npy or a picture's"),
        ("stereo left.png right.png --temperature 3", "no effect without --mode sample"),
        ("stereo left.png right.png --chains 2 --end-temperature 3", "without --mode anneal"),
        ("stereo left.png right.png --burn-in 200", "less than --sweeps"),
        ("stereo left.png right.png --start-temperature 1 --end-temperature 2", "above"),
        ("restore noisy.png left.png", "must be the same size"),
        ("restore noisy.png black.png", "black.png: every pixel is missing"),
        ("segment noisy.png black.png", "black.png: scribbles need two colours"),
        ("segment noisy.png --foreground red", "none were given"),
        ("separate mono.wav", "must have 2 channels, not 1"),
        ("separate doubled.wav", "hold the same sound"),
        ("separate mix.wav --truth mono.wav", "given twice"),
        ("separate mix.wav --truth mono.wav --truth mono.wav", "two different sounds"),
        ("separate mix.wav --truth mono.wav --truth fast.wav", "fast.wav: its rate is 16000"),
        ("mrf left.png", "left.png: truncated, or not a NumPy array"),
    ],
)
def test_bad_input_gets_one_message_and_writes_nothing(cli, folder, command, cause):
    before = set(folder.iterdir())
    workload, *rest = command.split()
    status, out, err = cli("run", workload, "-o", "out.png", *rest)
    assert (status, out, err.count("\n")) == (2, "", 1)
    assert cause in err
    assert set(folder.iterdir()) == before


@pytest.mark.parametrize(
    ("inputs", "options", "cause"),
    [
        ([COSTS[0]], {}, "rows × columns × labels"),
        ([np.where(COSTS[2, 3, 1] == COSTS, np.nan, COSTS)], {}, "row 2, column 3"),
        ([np.full((2, 2, 2), np.inf)], {}, "one label must be allowed"),
        ([np.broadcast_to(0.0, (4000, 4000, 100))], {}, "over the limit"),
        ([np.zeros((2100, 2100, 2), np.float32)], {"chains": 64}, "use fewer --chains"),
        ([COSTS, np.eye(2)], {}, r"shape must be \(3, 3\)"),
        ([COSTS, np.tri(3)], {}, "symmetric"),
        ([COSTS, np.eye(3)], {"weight": 2}, "--weight has no effect"),
        ([COSTS], {"edges": np.ones((6, 7, 2))}, r"shape must be \(2, 6, 7\)"),
    ],
)
def test_bad_costs_are_refused(inputs, options, cause):
    with pytest.raises(InputError, match=cause):
        run("mrf", *inputs, **options)


def test_importing_the_workloads_loads_nothing_slow():
    modules = ", ".join(f"coopmc.workloads.{name}" for name in COMMANDS)
    script = f"import sys, {modules}; print({{'numba', 'scipy', 'matplotlib'}} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "set()\n"
