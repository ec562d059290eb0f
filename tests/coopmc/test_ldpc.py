"""`coopmc run ldpc`."""

import json

import numpy as np
import pytest

from codes import alist, array_code
from coopmc.api import run
from coopmc.errors import InputError
from coopmc.formats.alist import read_code
from coopmc.golden.workloads.ldpc import frames
from coopmc.golden.workloads.ldpc.channel import transmit

MATRIX = array_code(17)
CODE = read_code(MATRIX)
SENT, SOFT = transmit(CODE, 6.0, 8, np.random.default_rng(1))


@pytest.fixture
def code_file(tmp_path):
    (tmp_path / "h.alist").write_text(alist(MATRIX))
    return tmp_path / "h.alist"


def test_one_point_gives_numbers_and_several_a_curve(cli, code_file, tmp_path):
    one = json.loads(cli("run", "ldpc", code_file, "--ebn0", 2, "--frames", 200, "--json")[1])
    low, high = one["frame_error_interval"]
    assert 0 < one["bit_error_rate"] < low < one["frame_error_rate"] < high < 1

    table, plot = tmp_path / "rates.csv", tmp_path / "rates.svg"
    arguments = ("--ebn0", "2:3:0.5", "--ebn0", "9,4", "--frames", 200, "-o", table, "--plot", plot)
    status, out, _ = cli("run", "ldpc", code_file, *arguments, "--json")
    curve, saved = json.loads(out), np.genfromtxt(table, delimiter=",", names=True)
    assert (status, curve["ebn0"]) == (0, [2, 2.5, 3, 9, 4])
    assert curve["frame_error_rate"][0::3] == [one["frame_error_rate"], 0]
    assert saved["frame_error_rate"].tolist() == curve["frame_error_rate"]
    assert "bit errors" in plot.read_text()
    assert "rate 0.5196" in cli("run", "ldpc", code_file, "--ebn0", -1, "--frames", 2)[1]


@pytest.mark.parametrize("scale", [1, 1e-200, 37.5])
def test_soft_values_on_any_scale_and_of_either_sign(scale):
    result = run("ldpc", CODE, SOFT * scale)
    assert (result.words == SENT).all()
    assert result.changed_bits.sum() == ((SOFT < 0) != SENT).sum() > 0
    assert (run("ldpc", CODE, -SOFT.ravel() * scale, positive_means=1).words == SENT).all()


def test_a_clean_frame_of_zeros_is_not_taken_for_unsigned():
    assert not run("ldpc", CODE, np.abs(SOFT[0]) * 9).words.any()


@pytest.mark.parametrize(("name", "separator"), [("decoded", ""), ("decoded.csv", ",")])
def test_a_lost_frame_is_not_given_as_decoded(cli, code_file, tmp_path, name, separator):
    soft = np.vstack([SOFT[0], np.random.default_rng(1).normal(size=102), np.zeros(102), SOFT[1]])
    np.savetxt(tmp_path / "soft.csv", soft, delimiter=",")
    status, out, _ = cli("run", "ldpc", code_file, tmp_path / "soft.csv", "-o", tmp_path / name)
    expected = [separator.join(map(str, word)) for word in (SENT[0], *["?" * 102] * 2, SENT[1])]
    assert (status, (tmp_path / name).read_text().splitlines()) == (3, expected)
    assert "not decoded: frame 2, 3" in out
    run("ldpc", CODE, soft, output=tmp_path / "words.npy", plot=tmp_path / "flips.svg")
    assert (np.load(tmp_path / "words.npy")[1:3] == -1).all()


@pytest.mark.parametrize(
    ("inputs", "options", "message"),
    [
        ((), {}, "needs SOFT_VALUES to decode, or --ebn0"),
        ((SOFT,), {"ebn0": 3}, "--ebn0 cannot go with SOFT_VALUES"),
        ((), {"ebn0": "5dB"}, "--ebn0 takes decibels"),
        ((), {"ebn0": "1:2:0"}, "--ebn0 takes decibels"),
        ((), {"ebn0": "0:9:1e-12"}, "from 1 to 100 values"),
        ((), {"ebn0": "nan"}, "--ebn0 must be a number from -20 to 40"),
        ((), {"ebn0": [1, 2], "frames": 10**8}, "the limit is 100,000,000"),
        ((), {"ebn0": 3, "energy": "paper", "beta": 0.01}, "--beta must be at least 0.018"),
        ((), {"ebn0": 3, "output": "rates.png"}, "--plot draws them"),
        ((SOFT.T,), {}, "102 rows of 8 numbers.*transpose it"),
        ((SOFT[0, 1:],), {}, "a frame of this code is a row of 102"),
        ((SENT,), {}, "looks like bits, probabilities"),
        ((1 / (1 + np.exp(4 * SOFT)),), {}, "looks like bits, probabilities"),
        (((2 * SOFT + 3.5).round().clip(0, 7),), {}, "or unsigned levels"),
        (((64 * SOFT + 128).round().clip(0, 255),), {}, "or unsigned levels"),
        ((np.where(np.eye(8, 102, 4), np.nan, SOFT),), {}, "row 1: column 5 has no value"),
    ],
)
def test_bad_input(inputs, options, message):
    with pytest.raises(InputError, match=message):
        run("ldpc", CODE, *inputs, **options)


def test_results_do_not_depend_on_threads(monkeypatch):
    monkeypatch.setattr(frames, "_BITS_PER_BLOCK", 500)  # so that streams serve several blocks
    one, three, other = (
        run("ldpc", CODE, ebn0=4, fault_rate=0.1, threads=threads, seed=seed).flips.tolist()
        for threads, seed in ((1, 1), (3, 1), (1, 2))
    )
    assert one == three != other


def test_an_interrupt_ends_a_frame_that_would_run_for_minutes(monkeypatch):
    def interrupt(*arguments):
        raise KeyboardInterrupt

    monkeypatch.setattr(frames, "wait", interrupt)
    with pytest.raises(KeyboardInterrupt):
        run("ldpc", CODE, ebn0=0, beta=100, max_flips=10**9)


@pytest.mark.signoff
def test_fixed_and_rtl_agree():
    fixed, rtl = (
        run("ldpc", CODE, ebn0=4, frames=700, fault_rate=0.05, backend=backend)
        for backend in ("fixed", "rtl")
    )
    assert fixed.updates > 5000
    assert fixed.flips.tolist() == rtl.flips.tolist()
    assert fixed.bit_errors.tolist() == rtl.bit_errors.tolist()


@pytest.mark.parametrize("backend", ["float", "fixed"])
@pytest.mark.parametrize(
    ("name", "ebn0", "count"),
    [
        ("273.82.3.353", 5, 5000),
        ("96.33.964", 5, 5000),
        ("MACKAY_504_1008", 4, 1000),
        ("WIMAX_288_576", 4.5, 1000),
    ],
)
def test_the_defaults_hold_on_published_codes(data, name, ebn0, count, backend):
    result = run("ldpc", data(f"ldpc/{name}.alist"), ebn0=ebn0, frames=count, backend=backend)
    assert result.frame_error_rate <= 0.005


def test_the_papers_energy_loses_far_more(data):
    result = run("ldpc", data("ldpc/273.82.3.353.alist"), ebn0=5, frames=300, energy="paper")
    assert 0.04 < result.frame_error_rate < 0.2
