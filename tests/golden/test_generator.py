"""The generator's period, and the independence of its bits and of the labels that they draw."""

import numpy as np
import pytest
import sympy
from msgspec.structs import replace
from sympy.polys import galoistools

import chi_square
from coopmc.golden.cores.gibbs import GibbsSpec
from coopmc.golden.designs.generator import PERIOD_FACTORS, design_generator
from coopmc.golden.jit import hot
from coopmc.golden.models.constants import seeded_model
from coopmc.golden.models.generator import bank_table, step

WIDE = design_generator([3] * 200)


@hot
def record(state, banks, history):
    """Fill each row of `history` with the state that one beat sees."""
    for row in range(len(history)):
        for bank in range(len(state)):
            history[row, bank] = state[bank]
        step(state, banks)


def stepped(design, bank, word, warming=0):
    state = np.array([word])
    step(state, bank_table(design)[bank : bank + 1], warming)
    return int(state[0])


def characteristic_polynomial(design, bank):
    """From the first linear dependence among 1, T(1), T(T(1)), ...; highest power first."""
    basis, word, power = {}, 1, 0
    while True:
        reduced, polynomial = word, 1 << power
        while reduced.bit_length() in basis:
            other, its_polynomial = basis[reduced.bit_length()]
            reduced, polynomial = reduced ^ other, polynomial ^ its_polynomial
        if not reduced:
            return [int(digit) for digit in f"{polynomial:b}"]
        basis[reduced.bit_length()] = reduced, polynomial
        word, power = stepped(design, bank, word), power + 1


@pytest.mark.parametrize("width", PERIOD_FACTORS)
def test_a_bank_has_a_primitive_characteristic_polynomial(width):
    design, period = design_generator([width - 1]), 2**width - 1
    assert design.banks[0].width == width
    polynomial = characteristic_polynomial(design, 0)
    assert len(polynomial) == width + 1

    def x_to_the(exponent):
        return galoistools.gf_pow_mod([1, 0], exponent, polynomial, 2, sympy.ZZ)

    assert sympy.primefactors(period) == list(PERIOD_FACTORS[width])
    assert x_to_the(period) == [1]
    assert all(x_to_the(period // prime) != [1] for prime in PERIOD_FACTORS[width])


def test_no_two_banks_share_a_polynomial_and_no_two_consumers_a_bit():
    polynomials = {tuple(characteristic_polynomial(WIDE, bank)) for bank in range(len(WIDE.banks))}
    assert len(polynomials) == len(WIDE.banks) > 5
    bits = {(s.bank, s.offset + bit) for s in WIDE.slices for bit in range(s.bits)}
    assert len(bits) == 600
    assert all(bit < WIDE.banks[bank].width - 1 for bank, bit in bits)


def test_every_consumed_bit_mixes_at_least_five_of_the_step_before():
    for number, bank in enumerate(WIDE.banks):
        columns = [stepped(WIDE, number, 1 << bit) for bit in range(bank.width)]
        taps = [sum(column >> bit & 1 for column in columns) for bit in range(bank.width - 1)]
        assert min(taps) >= 5
        assert np.mean(taps) > 7.5


def pairs_that_nearly_cancel(design, number):
    """How many pairs of new bits have an XOR that depends on fewer than six old ones."""
    width = design.banks[number].width
    columns = np.array([stepped(design, number, 1 << bit) for bit in range(width)])
    rows = columns >> np.arange(width - 1)[:, None] & 1
    return ((rows[:, None] ^ rows).sum(axis=2)[np.triu_indices(width - 1, 1)] < 6).sum()


@pytest.mark.parametrize("width", PERIOD_FACTORS)
def test_taps_nearly_cancel_only_beside_the_holes(width):
    design = design_generator([width - 1] * 4)
    assert max(pairs_that_nearly_cancel(design, number) for number in range(4)) < width / 4
    evenly_spaced = replace(design, banks=(replace(design.banks[0], rotations=(1, 2, 4)),))
    assert pairs_that_nearly_cancel(evenly_spaced, 0) > width / 2


def test_a_warm_up_step_is_one_to_one_so_no_seed_locks_up():
    bank = replace(WIDE.banks[0], width=11, rotations=(3, 5, 9), holes=(4, 7, 10))
    small = replace(WIDE, banks=(bank,))
    images = [stepped(small, 0, word, warming=1) for word in range(1 << 11)]
    assert images[0] == 0
    assert len(set(images)) == 1 << 11
    assert images != [stepped(small, 0, word) for word in range(1 << 11)]


def test_four_neighbouring_seeds_do_not_cancel():
    spec = GibbsSpec(labels=2)
    states = np.array([seeded_model(spec, seed).state for seed in range(2000)])
    assert np.bitwise_xor.reduce(states.reshape(-1, 4), axis=1).all()


@pytest.mark.parametrize("lag", [0, 1, 2])
def test_no_two_bits_are_correlated(lag):
    spec, beats = GibbsSpec(labels=16), 200_000
    core = seeded_model(spec, 0)
    history = np.empty((beats + lag, len(core.state)), np.int64)
    record(core.state, core.banks, history)
    bits = [
        history[:, s.bank] >> (s.offset + bit) & 1
        for s in spec.generator.slices
        for bit in range(s.bits)
    ]
    signs = 1 - 2 * np.array(bits, np.float32)
    scores = signs[:, :beats] @ signs[:, lag:].T / np.sqrt(beats)
    if lag == 0:
        np.fill_diagonal(scores, 0)
    assert np.abs(scores).max() < 5.5


def contest(spec, lanes):
    """Codes under which only `lanes` can win, and their exact distribution."""
    codes = np.full(spec.labels, spec.log.forbidden)
    codes[lanes] = np.random.default_rng(len(lanes)).integers(-20, 20, len(lanes))
    return codes, spec.probabilities(codes)


def drawn(spec, codes, count, seed=1):
    return spec.draw(np.tile(codes, (count, 1)), seed)


def worst_p_of_runs(spec, count):
    """Few likely labels are the hard case, since then a few bits decide every draw."""
    rng, p_values = np.random.default_rng(0), []
    for size in (2, 2, 3, 3, 4, 4, 5, 6, spec.labels):
        codes, exact = contest(spec, rng.permutation(spec.labels)[:size])
        labels = drawn(spec, codes, count)
        p_values += [chi_square.in_runs(labels, exact, length) for length in (2, 3)]
    return min(p_values)


@pytest.mark.parametrize(
    "options",
    [
        {"labels": 16},
        {"labels": 2},
        {"labels": 16, "lanes": 1},
        {"labels": 16, "sampler": "pipe-tree"},
    ],
)
def test_successive_labels_are_independent(options):
    assert worst_p_of_runs(GibbsSpec(**options), 600_000) > chi_square.ALPHA


@pytest.mark.parametrize(
    "rotations", [(1, 1, 2), (1, 1, 1)], ids=["two taps", "four adjacent taps"]
)
def test_those_tests_catch_a_weak_generator(rotations):
    spec = GibbsSpec(labels=16)
    banks = tuple(replace(bank, rotations=rotations) for bank in spec.generator.banks)
    vars(spec)["generator"] = replace(spec.generator, banks=banks)
    assert worst_p_of_runs(spec, 600_000) < 1e-12


def test_every_pair_of_lanes_draws_its_exact_distribution():
    spec = GibbsSpec(labels=16)
    pairs = [contest(spec, [a, b]) for a in range(16) for b in range(a)]
    p_values = [
        chi_square.fit(drawn(spec, codes, 40_000, seed), exact)
        for seed, (codes, exact) in enumerate(pairs)
    ]
    assert min(p_values) > chi_square.ALPHA


@pytest.mark.parametrize("labels", [2, 16])
def test_cores_with_neighbouring_seeds_are_independent(labels):
    spec = GibbsSpec(labels=labels)
    codes, exact = contest(spec, list(range(labels))[:4])
    streams = [drawn(spec, codes, 300_000, seed) for seed in range(4)]
    assert chi_square.jointly(streams, exact) > chi_square.ALPHA

    first_draws = np.array([drawn(spec, codes, 1, seed)[0] for seed in range(4000)])
    assert chi_square.in_runs(first_draws, exact, 2) > chi_square.ALPHA
