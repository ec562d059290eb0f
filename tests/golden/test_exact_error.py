"""The exact output distributions against brute force, and the models against them."""

from dataclasses import replace
from itertools import product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import chi_square
from coopmc.errors import InputError
from coopmc.golden.cores.gibbs import GibbsSpec
from coopmc.golden.cores.sampling import TreeSamplerSpec
from coopmc.golden.designs.dither import Dither
from coopmc.golden.designs.gumbel import GumbelDesign
from coopmc.golden.designs.sampler import SamplerDesign
from coopmc.golden.error.argmax import ABSENT, win_chances
from coopmc.golden.formats import LogFormat

LOG = LogFormat(5, 2, "log2")
TINY = GumbelDesign(
    labels=4,
    lanes=4,
    log=LOG,
    dither=Dither(LOG, 2, 1),
    private_bits=1,
    group_size=2,
    head_bits=1,
    tail_bits=1,
    thresholds=(6, 4, 2, 1),
)
SAMPLERS = [
    {"labels": 2},
    {"labels": 16},
    {"labels": 27, "lanes": 4},
    {"labels": 16, "lanes": 1},
    {"labels": 16, "sampler": "pipe-tree"},
    {"labels": 5, "table_size": 32, "table_bits": 8, "index": "floor"},
    {"labels": 5, "table_size": 32, "table_bits": 8, "dynorm": False},
    {"labels": 5, "exp": "approx"},
]


def every_outcome(design, codes):
    """The label for each value of all the random bits, by playing the tournament as written."""
    beats, depth = -(-len(codes) // design.lanes), (design.lanes - 1).bit_length()
    unused = np.arange(1 << (sum(design.draw_bits) + beats * sum(design.beat_bits)))

    def take(bits):
        nonlocal unused
        taken, unused = unused & ((1 << bits) - 1), unused >> bits
        return taken

    def tournament(players, coins, levels):
        for level in range(levels):
            half = 1 << (levels - 1 - level)
            for i in range(half, min(2 * half, len(players))):
                (low, low_label), (high, high_label) = players[i - half], players[i]
                wins = (high > low) | ((high == low) & (coins >> level & 1 == 1))
                players[i - half] = np.maximum(low, high), np.where(wins, high_label, low_label)
        return players[0]

    (dither, beat_coins), winners = map(take, design.draw_bits), []
    for beat in range(beats):
        lane_coins, *words = map(take, design.beat_bits)
        players = []
        for label in range(beat * design.lanes, min((beat + 1) * design.lanes, len(codes))):
            lane = label % design.lanes
            shared = words[design.lanes + lane % design.groups] ^ (lane // design.groups << 1)
            noise = sum((words[lane] << 2 | shared) < threshold for threshold in design.thresholds)
            key = (codes[label] // 2 + dither) // 2 + noise
            players.append((key - 100 * (codes[label] == LOG.forbidden), label))
        winners.append(tournament(players, lane_coins, depth))
    return tournament(winners, beat_coins, (design.beats - 1).bit_length())[1]


@pytest.mark.parametrize(("labels", "lanes"), [(4, 4), (3, 3), (5, 2)])
@given(
    st.lists(st.sampled_from([LOG.forbidden, *range(-7, 8)]), min_size=5, max_size=5),
    st.integers(2, 5),
)
def test_gumbel_probabilities_equal_brute_force(labels, lanes, codes, length):
    design = replace(TINY, labels=labels, lanes=lanes)
    codes = np.array([3, *codes][: min(length, labels)])
    outcomes = every_outcome(design, codes)
    counted = np.bincount(outcomes, minlength=len(codes)) / len(outcomes)
    assert np.allclose(design.probabilities(codes), counted, rtol=0, atol=1e-12)


def plain_win_chances(keys, noise):
    """For one dither: every leaf, head and key, level by level. `noise` is [member, k, head]."""
    leaf, groups = np.arange(len(keys)), len(keys) // len(noise)
    columns = np.minimum(keys.max() - keys[:, None] + np.arange(noise.shape[1]), noise.shape[1] - 1)
    at_most = noise[leaf[:, None] // groups, columns]
    wins = np.diff(at_most, axis=1)
    while (width := len(at_most)) > 1:
        if width == groups:  # above here, heads are independent
            at_most, wins = (each.mean(axis=2, keepdims=True) for each in (at_most, wins))
        sibling = at_most[leaf % width ^ width // 2]
        wins = wins * (sibling[:, 1:] + sibling[:, :-1]) / 2
        at_most = at_most[: width // 2] * at_most[width // 2 :]
    return wins.sum(axis=1).mean(axis=1)


@pytest.mark.parametrize(
    ("leaves", "members", "heads", "dither_bits"),
    [(64, 8, 16, 4), (16, 16, 16, 6), (512, 1, 1, 3), (32, 2, 4, 0), (2, 1, 1, 5)],
)
def test_sharing_work_between_dithers_changes_no_chance(leaves, members, heads, dither_bits):
    rng = np.random.default_rng(leaves)
    noise = np.sort(rng.random((members, 9, heads)), axis=1)
    noise[:, :2], noise[:, -1] = 0, 1
    values = rng.integers(-6 << dither_bits, 6 << dither_bits, leaves)
    values[1::5] = ABSENT
    keys = [(values + dither) >> dither_bits for dither in range(1 << dither_bits)]
    expected = np.mean([plain_win_chances(row, noise) for row in keys], axis=0)
    chances = win_chances(values, dither_bits, noise.reshape(members, -1), heads)
    assert np.allclose(chances, expected, rtol=0, atol=1e-14)
    assert chances.sum() == pytest.approx(1)


@given(st.lists(st.integers(0, 300), min_size=2, max_size=9).filter(any), st.integers(2, 11))
def test_sampler_probabilities_equal_brute_force(weights, bits):
    design = SamplerDesign(labels=9, lanes=9, method="tree", weight_bits=9, threshold_bits=bits)
    thresholds = sum(weights) * np.arange(1 << bits) >> bits
    labels = np.searchsorted(np.cumsum(weights), thresholds, side="right")
    counted = np.bincount(labels, minlength=len(weights)) / (1 << bits)
    assert design.probabilities(np.array(weights)).tolist() == counted.tolist()


def test_the_widest_sampler_does_not_overflow():
    spec = TreeSamplerSpec(labels=1024, input_bits=32)
    weights = np.full(1024, 2**32 - 1)
    assert np.allclose(spec.probabilities(weights), 1 / 1024, rtol=1e-6)
    labels = spec.draw(np.tile(weights, (30_000, 1)))
    assert chi_square.fit(labels, np.full(1024, 1 / 1024)) > chi_square.ALPHA


@pytest.mark.parametrize("options", SAMPLERS, ids=str)
def test_the_model_draws_the_exact_distribution(options):
    spec, rng = GibbsSpec(**options), np.random.default_rng(1)
    for length in {spec.labels, spec.labels // 2 + 1}:
        codes = spec.log.encode(np.clip(rng.normal(-3, 1.5, length), -15, 0))
        codes[1] = codes[1] if length == 2 else spec.log.forbidden
        labels = spec.draw(np.tile(codes, (400_000, 1)))
        assert chi_square.fit(labels, spec.probabilities(codes)) > chi_square.ALPHA


@pytest.mark.parametrize("options", SAMPLERS, ids=str)
def test_reach_is_where_a_label_stops_being_drawn(options):
    spec = GibbsSpec(**options)
    gap = round(spec.design.reach / spec.log.nats_per_code)
    tops = range(spec.design.ceiling, spec.design.ceiling - (4 if spec.dynorm else 1), -1)

    def least_chance(gap):
        chances = []
        for other, top in ((other, top) for other in range(1, spec.labels) for top in tops):
            for (best, rival), rest in product(((0, other), (other, 0)), (spec.log.forbidden, top)):
                codes = np.full(spec.labels, rest)
                codes[[best, rival]] = top, top - gap
                chances.append(spec.probabilities(codes)[rival])
        return min(chances)

    assert least_chance(gap) > 0
    assert least_chance(gap + 40) == 0


@pytest.mark.parametrize("options", SAMPLERS, ids=str)
def test_nothing_is_drawn_when_every_label_is_forbidden(options):
    spec = GibbsSpec(**options)
    codes = np.full(spec.labels, spec.log.forbidden)
    assert spec.draw([codes]).tolist() == [-1]
    assert not spec.probabilities(codes).any()


@pytest.mark.parametrize("codes", [[512, 0], [0, -513], [0.5, 1], [0, 0, 0], [], [[0], [0, 0]]])
def test_codes_that_the_core_cannot_take_are_refused(codes):
    spec = GibbsSpec(labels=2)
    for use in (lambda: spec.draw([codes]), lambda: spec.probabilities(codes)):
        with pytest.raises(InputError, match="codes"):
            use()


def test_a_flat_list_is_one_distribution():
    spec = GibbsSpec(labels=2)
    assert spec.draw([-500, 500]).tolist() == spec.draw(np.array([-500, 500])).tolist() == [1]


def test_encoding_refuses_what_does_not_fit():
    assert LOG.encode([np.log(2), -np.inf]).tolist() == [4, -16]
    for nats in (3.0, np.nan, np.inf):
        with pytest.raises(InputError, match="--input-bits"):
            LOG.encode([nats])
