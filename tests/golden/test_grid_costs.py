"""How each grid workload makes its costs and scores, on inputs whose answer is known."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from scipy import signal

from coopmc.golden.workloads.grid import restoration, segmentation, separation, stereo

RATE = 16000


@given(arrays(np.uint8, (2, 2, 4, 3)), st.integers(2, 6))
def test_matching_costs_follow_their_formula(pair, labels):
    left, right = pair
    costs = stereo.matching_costs(left, right, labels, 60)
    for y, x, d in np.ndindex(costs.shape):
        mismatch = np.abs(left[y, x].astype(int) - right[y, x - d]).sum() if x >= d else 60
        assert costs[y, x, d] == min(mismatch, 60)


def test_disparity_scores_skip_the_unknown_and_allow_one_off():
    scores = stereo.disparity_scores(np.array([[9, 5, 6, 8]]), np.array([[np.nan, 5, 5, 5]]))
    assert scores == pytest.approx({"bad_pixels": 1 / 3, "rms_error": (10 / 3) ** 0.5})


@pytest.mark.parametrize("noise", [5, 20])
def test_noise_is_estimated_despite_edges_and_holes(noise):
    clean = np.where(np.indices((150, 150)).sum(axis=0) % 70 < 35, 80, 170)
    grey = np.rint(np.random.default_rng(0).normal(clean, noise)).clip(0, 255).astype(np.uint8)
    observed = np.ones(grey.shape, bool)
    observed[:70], grey[:70] = False, 128
    assert restoration.estimate_noise(grey, observed) == pytest.approx(noise, rel=0.1)


def test_an_edge_is_carried_across_a_scratch():
    clean = np.tile(np.repeat(np.uint8([40, 200]), 30), (20, 1))
    observed = np.ones(clean.shape, bool)
    observed[8:12] = False
    assert restoration.fill_holes(clean * observed, observed) == pytest.approx(clean)


def test_one_known_pixel_fills_the_picture():
    observed = np.arange(20).reshape(4, 5) == 7
    assert restoration.fill_holes(observed * np.uint8(90), observed) == pytest.approx(90)


def noisy(shape_mask, inside=(190, 90, 60), outside=(70, 120, 90)):
    colours = np.where(shape_mask[..., None], inside, outside)
    return np.random.default_rng(0).normal(colours, 12).clip(0, 255).astype(np.uint8)


def test_scribbles_choose_between_two_objects_of_one_colour():
    y, x = np.indices((60, 120))
    near, far = (np.hypot(y - 30, x - middle) < 15 for middle in (30, 90))
    background = (y == 3) | (y == 30) & (abs(x - 90) < 5)
    foreground = (y == 30) & (abs(x - 30) < 5)
    costs = segmentation.region_costs(noisy(near | far), (background, foreground))
    assert (costs.argmin(axis=2) != near).mean() < 0.01
    assert np.isinf(costs[foreground, 0]).all() and np.isinf(costs[background, 1]).all()


@pytest.mark.parametrize("scene", ["disc", "dark disc", "horizon"])
def test_regions_are_found_without_scribbles(scene):
    y, x = np.indices((90, 120))
    truth = y < 45 if scene == "horizon" else np.hypot(y - 40, x - 70) < 25
    picture = noisy(truth, (20, 20, 30)) if scene == "dark disc" else noisy(truth)
    assert (segmentation.region_costs(picture, None).argmin(axis=2) != truth).mean() < 0.01


@pytest.fixture(scope="module")
def voices():
    """Two buzzes of gliding pitch, which share as few cells as voices do."""
    time = np.arange(RATE) / RATE
    phases = [
        2 * np.pi * (pitch * time + glide * time**2) for pitch, glide in ((130, 30), (290, -40))
    ]
    buzzes = [sum(np.sin(n * phase) / n for n in range(1, 20)) for phase in phases]
    return np.array(buzzes) * signal.windows.tukey(RATE, 0.2) / 5


def delayed(sound, samples):
    turns = np.fft.rfftfreq(len(sound)) * samples
    return np.fft.irfft(np.fft.rfft(sound) * np.exp(-2j * np.pi * turns), len(sound))


@pytest.mark.parametrize(
    "places",
    [
        [(0.5, 0), (2, 0)],
        [(1, 0.5), (1, -0.75)],
        [(0.7, 9), (1.4, -14)],
        [(0.6, 0), (-1, 0)],
    ],
    ids=["panned", "close microphones", "wide microphones", "inverted"],
)
def test_balances_and_delays_are_recovered(voices, places):
    right = sum(
        gain * delayed(voice, lag) for voice, (gain, lag) in zip(voices, places, strict=True)
    )
    mixture = separation.Mixture(np.float32([voices.sum(axis=0), right]).T, RATE)
    found = [(np.tan(angle), delay * 1024) for angle, delay in mixture.directions]
    assert np.array(found) == pytest.approx(np.array(places), abs=0.1)


def test_a_full_mask_gives_the_channel_back(voices):
    channels = np.float32([[1, 0.4], [0.4, 1]] @ voices)
    mixture = separation.Mixture(channels.T, RATE)
    first, second = mixture.sources(np.zeros(mixture.costs().shape[:2], np.int32))
    assert np.abs(first - channels[0]).max() < 1e-5
    assert not second.any()


def test_interference_ratio_forgives_filters_and_noise():
    target, other, hiss = np.random.default_rng(0).normal(size=(3, 100_000))
    filtered = signal.lfilter([0.6, 0, 0.8], 1, np.roll(target, -20))
    sound = filtered + 0.1 * np.roll(other, 7) + 0.1 * hiss
    ratios = separation.interference_ratios(sound[None], np.array([target, other]))
    assert ratios[0, 0] == pytest.approx(20, abs=0.3)
    assert ratios[0, 1] < -15
