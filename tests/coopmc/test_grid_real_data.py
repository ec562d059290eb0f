"""The grid workloads on public data: their quality, and that the backends agree."""

import json

import numpy as np
import pytest
from PIL import Image
from scipy import signal
from scipy.io import wavfile

from coopmc.api import run

GRAPH_CUT_ENERGY = 1_018_261  # of Tsukuba under the default costs, by alpha-expansion
WORKLOADS = ("stereo", "restore", "segment", "separate")
VOICES = ("audio/cmu_arctic_us_aew_a0001.wav", "audio/cmu_arctic_us_axb_a0004.wav")
FILES = {
    "stereo": ("stereo/tsukuba-imL.png", "stereo/tsukuba-imR.png"),
    "restore": ("image/penguin-input.png", "image/penguin-mask.png"),
    "segment": ("image/llama.jpg", "image/llama-anno.png"),
}
signoff = pytest.mark.signoff


def voices_at_microphones(data, gains=(0.7, 1.4), delays=(2, -1)):
    """Voices × time × channels."""
    voices = [wavfile.read(data(name))[1] / 2**16 for name in VOICES]
    voices = [np.pad(voice, (0, max(map(len, voices)) - len(voice))) for voice in voices]
    places = zip(voices, gains, delays, strict=True)
    return np.array([np.c_[voice, gain * np.roll(voice, lag)] for voice, gain, lag in places])


@pytest.fixture
def inputs(data):
    def of(workload):
        if workload == "separate":
            return [(16000, voices_at_microphones(data).sum(axis=0))]
        return [*map(data, FILES[workload])]

    return of


@pytest.mark.parametrize(
    ("workload", "sampler"),
    [
        pytest.param(*case, marks=() if case == ("segment", "gumbel") else signoff)
        for case in ((name, sampler) for name in WORKLOADS for sampler in ("gumbel", "pipe-tree"))
    ],
)
def test_the_verilog_draws_the_same_chain_as_its_model(inputs, workload, sampler):
    model, verilog = (
        run(workload, *inputs(workload), backend=backend, sampler=sampler, sweeps=6)
        for backend in ("fixed", "rtl")
    )
    assert np.array_equal(model.labels, verilog.labels)
    assert np.array_equal(model.energies, verilog.energies)
    assert len(np.unique(model.energies)) == 6


@pytest.mark.parametrize(
    "workload", ["stereo", *(pytest.param(w, marks=signoff) for w in WORKLOADS[1:])]
)
def test_the_default_core_reaches_the_energy_of_floating_point(inputs, workload):
    exact, core = (run(workload, *inputs(workload), backend=name) for name in ("float", "fixed"))
    assert core.energy == pytest.approx(exact.energy, rel=0.01)


def thousand_sweeps(cli, inputs, backend, output):
    options = ("--labels", 16, "--sweeps", 1000, "--backend", backend, "-o", output, "--json")
    return json.loads(cli("run", "stereo", *inputs("stereo"), *options)[1])["energy"]


def test_tsukuba_ends_within_two_percent_of_graph_cuts(cli, inputs, tmp_path):
    energy = thousand_sweeps(cli, inputs, "fixed", tmp_path / "map.npy")
    assert energy == pytest.approx(GRAPH_CUT_ENERGY, rel=0.02)

    labels = np.load(tmp_path / "map.npy")
    left, right = (np.asarray(Image.open(path), int) for path in inputs("stereo"))
    rows, columns = np.indices(labels.shape)
    mismatch = np.abs(left - right[rows, columns - labels]).sum(axis=2).clip(max=60)
    cuts = sum(np.count_nonzero(np.diff(labels, axis=axis)) for axis in (0, 1))
    assert energy == np.where(columns < labels, 60, mismatch).sum() + 20 * cuts


@signoff
def test_a_thousand_sweeps_on_the_verilog_give_the_same_map(cli, inputs, tmp_path):
    for backend in ("fixed", "rtl"):
        thousand_sweeps(cli, inputs, backend, tmp_path / f"{backend}.npy")
    assert np.array_equal(np.load(tmp_path / "fixed.npy"), np.load(tmp_path / "rtl.npy"))


@signoff
def test_the_engine_ends_within_two_percent_of_graph_cuts(inputs):
    options = {"backend": "engine", "elements": 4, "clock_mhz": 80, "sweeps": 1000}
    energy = run("stereo", *inputs("stereo"), **options).energy
    assert energy == pytest.approx(GRAPH_CUT_ENERGY, rel=0.02)


@pytest.mark.parametrize(("scene", "labels", "scale"), [("tsukuba", 16, 16), ("venus", 20, 8)])
def test_stereo_is_near_the_truth(data, scene, labels, scale):
    *pair, truth = (data(f"stereo/{scene}-{part}.png") for part in ("imL", "imR", "truedispL"))
    result = run("stereo", *pair, labels=labels, truth=truth, truth_scale=scale)
    assert result.scores["bad_pixels"] < 0.075


def test_restore_gains_on_a_noisy_photograph(data):
    clean = np.asarray(Image.open(data("stereo/venus-imL.png")).convert("L"))[100:250, 100:250]
    noisy = np.random.default_rng(0).normal(clean, 20).clip(0, 255)
    scores = run("restore", noisy, truth=clean).scores
    assert scores["psnr_db"] > scores["input_psnr_db"] + 5


def test_restore_carries_the_penguin_across_its_hole(inputs):
    picture = run("restore", *inputs("restore")).picture
    row = int(np.nonzero(np.asarray(Image.open(inputs("restore")[1])) == 0)[0].mean())
    assert picture[row, 36] > 170 and picture[row, 65] < 70


@pytest.mark.parametrize(("files", "overlap"), [(2, 0.85), (1, 0.55)], ids=["scribbles", "none"])
def test_segment_finds_the_llama(data, inputs, files, overlap):
    result = run("segment", *inputs("segment")[:files], truth=data("image/llama-truth.png"))
    assert result.scores["intersection_over_union"] > overlap


@pytest.mark.parametrize(
    ("backend", "gains", "delays"),
    [("float", (0.5, 2), (0, 0)), ("float", (1, 1), (1, -1)), ("fixed", (0.7, 1.4), (2, -1))],
)
def test_separation_gains_eight_decibels(data, backend, gains, delays):
    heard = voices_at_microphones(data, gains, delays)
    truth = [*map(data, VOICES)]
    result = run("separate", (16000, heard.sum(axis=0)), backend=backend, truth=truth)
    assert result.scores["sir_gain_db"] > 8

    # The same by another method: what the mask lets through of each voice by itself.
    transform = signal.ShortTimeFFT(signal.windows.hann(1024, sym=False), 256, 16000)
    powers = np.abs(transform.stft(heard.transpose(0, 2, 1))) ** 2
    for voice in (0, 1):
        before = powers.sum(axis=(2, 3))
        after = (powers * (result.labels[::-1] == voice)).sum(axis=(2, 3))
        gain = (after[voice] / after[1 - voice]) / (before[voice] / before[1 - voice])
        assert 10 * np.log10(gain.min()) > 8
