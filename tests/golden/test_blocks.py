"""The blocks' models against closed forms."""

import math
from fractions import Fraction

import numpy as np
import pytest

from coopmc.golden.cores.divider import DividerSpec
from coopmc.golden.cores.exp import ApproxExpSpec, TableExpSpec
from coopmc.golden.cores.log import ApproxLogSpec, TableLogSpec
from coopmc.golden.cores.log_fusion import LogFusionSpec
from coopmc.golden.cores.norm import DyNormSpec

UNITS = [("nat", 1.0), ("log2", math.log(2))]


def factors(bits):
    rng = np.random.default_rng(0)
    return np.maximum(rng.integers(1 << bits, size=20000) >> rng.integers(bits, size=20000), 1)


def test_dynorm_measures_from_the_largest_and_marks_forbidden_labels():
    spec = DyNormSpec(labels=4, input_bits=8)
    assert spec.gaps(np.array([5, -127, 127, -128])).tolist() == [122, 254, 0, 255]
    assert spec.gaps(np.full(4, -128)).tolist() == [255] * 4


def test_a_narrow_gap_saturates():
    spec = DyNormSpec(labels=3, gap_bits=4)
    assert spec.gaps(np.array([0, -14, -16])).tolist() == [0, 14, 15]


@pytest.mark.parametrize(("size", "bits"), [(128, 16), (32, 8), (1024, 32), (4, 3)])
def test_table_exp_is_equation_10(size, bits):
    spec, step = TableExpSpec(table_size=size, table_bits=bits), 16 / size
    gaps = np.arange(1023)
    k = np.floor(gaps / 32 / step)
    expected = np.where(k < size, np.exp(-k * step), 0) * (2**bits - 1)
    assert np.abs(spec.weights(gaps) - expected).max() <= 0.5


def test_a_dithered_index_is_right_on_average():
    spec = TableExpSpec(index="dither", table_size=64)
    gaps = np.arange(200)
    mean = np.mean([spec.weights(gaps, dither) for dither in range(1 << spec.shift)], axis=0)
    assert np.allclose(mean / 65535, np.exp(-gaps / 32), rtol=0.01)


def test_the_gap_of_a_forbidden_label_has_no_weight_even_inside_the_table():
    spec = TableExpSpec(input_bits=6)
    assert spec.weights(np.array([62]))[0] > 0
    assert spec.weights(np.array([63]))[0] == 0


@pytest.mark.parametrize(("unit", "nats"), UNITS)
def test_approx_exp_is_within_its_last_bit(unit, nats):
    codes = np.arange(-14 << 16, 10 << 16, 37)
    exact = np.exp(codes / 2**16 * nats) * 2**16
    error = np.abs(ApproxExpSpec(unit=unit).weights(codes) - exact)
    assert (error <= 1 + exact * 2.0**-16).all()


def test_approx_exp_saturates():
    weights = ApproxExpSpec().weights(np.array([0, 12 << 16, 2**31 - 1, -(2**31) + 1]))
    assert weights.tolist() == [1 << 16, 2**32 - 1, 2**32 - 1, 0]


@pytest.mark.parametrize(("unit", "nats"), UNITS)
@pytest.mark.parametrize(
    ("owner", "options", "last_bits"),
    [
        (TableLogSpec, {}, 1.25),
        (TableLogSpec, {"output_fraction_bits": 10, "fraction_bits": 31}, 1.25),
        (TableLogSpec, {"input_bits": 6, "fraction_bits": 0}, 1.0),
        (ApproxLogSpec, {}, 1.1),
    ],
)
def test_logs_are_as_near_as_stated(owner, options, last_bits, unit, nats):
    spec = owner(unit=unit, **options)
    x = np.append(factors(spec.input_bits), [1, (1 << spec.input_bits) - 1])
    exact = np.log(x / 2**spec.fraction_bits) / nats * 2**spec.output_fraction_bits
    logs = spec.logs(x)
    assert np.abs(logs - exact).max() <= last_bits
    assert np.abs(logs).max() <= spec.output.highest
    assert spec.logs(np.array([0, 1 << spec.fraction_bits])).tolist() == [spec.output.forbidden, 0]


def test_the_divider_rounds_down_and_saturates():
    a, b = factors(32)[:500], np.append(factors(32)[500:999], 0)
    quotients = DividerSpec().model({"dividends": a, "divisors": b})["quotients"]
    exact = [
        math.floor(Fraction(int(x), int(y)) * 2**16) if y else 2**32
        for x, y in zip(a, b, strict=True)
    ]
    assert quotients.tolist() == [min(quotient, 2**32 - 1) for quotient in exact]


@pytest.mark.parametrize("kernels", [{}, {"log": "approx", "exp": "approx"}])
def test_log_fusion_gives_equation_6_up_to_a_constant(kernels):
    in_document, of_word, of_topic = np.array(
        [[3.1, 0.1, 7.1, 0], [0.01, 12.01, 2.01, 5], [900, 450, 1200, 70]]
    )
    beats = {
        "factors": np.rint(np.array([in_document, of_word, of_topic]) * 2**16).astype(np.int64),
        "divide": np.array([[0], [0], [1]]),
        "last": np.array([[0], [0], [1]]),
    }
    (weights,) = LogFusionSpec(labels=4, **kernels).model(beats)["weights"]
    exact = in_document * of_word / of_topic
    assert np.allclose(weights / weights.sum(), exact / exact.sum(), rtol=0.025, atol=0)


def test_a_product_past_max_factors_saturates_and_does_not_wrap():
    spec = LogFusionSpec(labels=1, exp="none", max_factors=2)
    last = (np.arange(30) == 29)[:, None]
    beats = {"factors": np.full((30, 1), 2**32 - 1), "divide": 0 * last, "last": last}
    assert spec.model(beats)["log_weights"].tolist() == [[spec.sums.highest]]
