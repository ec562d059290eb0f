"""McWBF against its definition, and the channel against closed forms."""

import numpy as np
import pytest
from scipy import sparse, special, stats

import chi_square
from codes import HAMMING, array_code
from coopmc.formats.alist import read_code
from coopmc.golden.backends import Backend, FixedBackend
from coopmc.golden.workloads.ldpc import encoder
from coopmc.golden.workloads.ldpc.channel import transmit
from coopmc.golden.workloads.ldpc.frames import Decoder
from coopmc.golden.workloads.ldpc.mcwbf import CLIP, Energy, normalised
from coopmc.golden.workloads.ldpc.rates import bit_error_rate, frame_error_rate

CHANNEL, PAPER = Energy(True, 0.6, 0.8), Energy(False, 0.0, 0.3)


def exact_law(matrix, soft, energy, flips, fault_rate=0.0):
    """The chance of each word after that many flips, straight from Fig. 5."""
    least = np.where(matrix, np.abs(soft), np.inf).min(axis=1)
    weights = np.full(len(matrix), energy.check_weight) if energy.keeps_channel else least
    law = {(soft < 0).astype(np.int8).tobytes(): 1.0}
    for _ in range(flips):
        before, law = law, {}
        for key, chance in before.items():
            word = np.frombuffer(key, np.int8)
            if not (failing := matrix @ word % 2).any():
                law[key] = law.get(key, 0) + chance
                continue
            energies = ((2 * failing - 1) * weights) @ matrix
            energies -= energy.keeps_channel * (1 - 2 * word) * soft
            moves = special.softmax(energies / energy.beta) * (1 - fault_rate)
            for bit, move in enumerate(moves + fault_rate / len(word)):
                after = word.copy()
                after[bit] ^= 1
                law[after.tobytes()] = law.get(after.tobytes(), 0) + chance * move
    return law


def sampled(matrix, energy, flips, backend, frames):
    """Each frame's last word, as an index into the exact law, and that law."""
    code = read_code(matrix)
    soft = normalised(np.random.default_rng(3).normal(0.6, 1, (1, code.bits)))
    law = exact_law(matrix, soft[0], energy, flips, backend.fault_rate)
    settings = {"backend": backend, "seed": 1, "threads": 1, "progress": lambda done: None}
    decoder = Decoder(code=code, energy=energy, most_flips=flips, **settings)
    outcomes, words = decoder.decode(np.repeat(soft, frames, axis=0))
    assert (outcomes.decoded == ~(words @ matrix.T.astype("f4") % 2).any(axis=1)).all()
    index = {key: n for n, key in enumerate(law)}
    return np.array([index[word.tobytes()] for word in words]), np.array(list(law.values()))


@pytest.mark.parametrize(
    ("matrix", "energy", "flips", "fault_rate"),
    [
        (HAMMING, CHANNEL, 7, 0.0),
        (HAMMING, PAPER, 7, 0.0),
        (HAMMING, CHANNEL, 4, 0.3),
        (array_code(7), CHANNEL, 3, 0.0),  # two levels of draws
        (array_code(7), PAPER, 2, 0.2),
        (np.tile(HAMMING, 150), CHANNEL._replace(beta=0.2), 1, 0.0),  # three levels
    ],
)
def test_the_chain_has_the_law_of_its_energy(matrix, energy, flips, fault_rate):
    words, law = sampled(matrix, energy, flips, Backend(fault_rate=fault_rate), 20_000)
    assert np.count_nonzero(law * len(words) > 20) > 5
    assert chi_square.fit(words, law) > chi_square.ALPHA


def test_the_default_core_keeps_close_to_that_law():
    words, law = sampled(array_code(7), CHANNEL, 1, FixedBackend(), 100_000)
    assert np.abs(np.bincount(words, minlength=len(law)) / len(words) - law).sum() / 2 < 0.02


@pytest.fixture(params=["eliminated", "triangular"])
def either_encoder(request, monkeypatch):
    if request.param == "triangular":
        monkeypatch.setattr(encoder, "_SMALL", 0)


@pytest.mark.usefixtures("either_encoder")
def test_the_encoder_of_any_matrix_spans_its_code():
    generator, words = np.random.default_rng(1), np.array([*np.ndindex((2,) * 9)])
    for checks in generator.integers(2, 12, 60):
        matrix = (generator.random((checks, 9)) < generator.uniform(0.2, 0.6)).astype(int)
        code, codewords = read_code(matrix), words[~(words @ matrix.T % 2).any(axis=1)]
        assert 2**code.message_bits == len(codewords)
        if code.message_bits:
            sent, _ = transmit(code, 0.0, 20 * len(codewords), generator)
            assert np.unique(sent, axis=0).tolist() == codewords.tolist()


def test_a_large_code_leaves_few_checks_to_eliminate():
    rows = np.random.default_rng(1).permutation(np.arange(24_000) // 6)
    matrix = sparse.csr_array((np.ones(24_000, int), (rows, np.arange(24_000) // 3))).sign()
    code = read_code(matrix)
    sent, _ = transmit(code, 0.0, 5, np.random.default_rng(1))
    assert len(code.encoder.pivots) < 0.025 * code.bits
    assert sent.any() and not (matrix @ sent.T % 2).any()


@pytest.mark.usefixtures("either_encoder")
def test_codewords_are_uniform_though_checks_are_redundant():
    code = read_code(HAMMING)
    sent, _ = transmit(code, 0.0, 4000, np.random.default_rng(1))
    assert (code.message_bits, code.rate) == (4, 4 / 7)
    assert not (sent @ HAMMING.T % 2).any()
    labels = np.unique(sent, axis=0, return_inverse=True)[1]
    assert chi_square.fit(labels, np.full(16, 1 / 16)) > chi_square.ALPHA


def test_the_noise_gives_bpsks_error_rate_at_the_true_rate():
    matrix = array_code(23)
    code = read_code(matrix)
    sent, received = transmit(code, 2.0, 8000, np.random.default_rng(1))
    assert code.message_bits == 3 * 23 + 2
    assert not (sent @ matrix.T % 2).any()
    expected = stats.norm.sf(np.sqrt(2 * 71 / 138 * 10**0.2))
    assert ((received < 0) != sent).mean() == pytest.approx(expected, rel=0.01)


def test_punctured_and_known_bits_do_not_set_the_scale():
    soft = np.array([[0, 0, 0, 0, 10, -20, 30, np.inf, -np.inf], [0] * 9])
    assert normalised(soft).tolist() == [[0, 0, 0, 0, 0.5, -1, 1.5, CLIP, -CLIP], [0] * 9]


@pytest.mark.parametrize("lost", [0, 3, 50])
def test_the_frame_interval_is_clopper_and_pearsons(lost):
    expected = stats.binomtest(lost, 50).proportion_ci()
    assert frame_error_rate(5 * (np.arange(50) < lost)) == pytest.approx((lost / 50, *expected))


def test_the_bit_interval_allows_for_bursts():
    generator = np.random.default_rng(1)
    runs = (generator.random((400, 2000)) < 0.01) * generator.integers(1, 30, (400, 2000))
    rates = [bit_error_rate(errors, 100) for errors in runs]
    assert 0.93 < np.mean([low < 0.01 * 15 / 100 < high for _, low, high in rates]) < 0.995
