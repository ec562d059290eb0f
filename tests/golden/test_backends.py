import numba
import numpy as np
import pytest
from scipy.special import softmax

import chi_square
from coopmc.errors import InputError
from coopmc.golden.backends import (
    Backend,
    Demand,
    Factors,
    FixedBackend,
    draw,
    draw_batch,
    log_products,
    or_fault,
    uniform,
    uniform_int,
)
from coopmc.golden.backends.host import host_state, random_word
from coopmc.sim.cosim import RtlBackend

DEMAND = Demand(labels=16, span=12.0, factors=Factors(largest=1000, most=3))
LOG_WEIGHTS = np.array([0.0, -1.5, -np.inf, 2.0, 1.25, -9.0, 0.5])
FACTORS = np.array(
    [[0.1, 3.1, 0.0, 250.0, 1e-3], [2.0, 0.01, 5.0, 1.0, 1.0], [900.0, 4.5, 1.0, 0.0, 1.0]]
)


@numba.njit
def exercise(stream, rows, factors):
    """Every call of the interface: a batch, single draws of a shorter length, and products."""
    batch, singles = np.empty(len(rows), np.int64), np.empty(min(len(rows), 3000), np.int64)
    draw_batch(stream, rows, len(rows), batch)
    for row in range(len(singles)):
        singles[row] = draw(stream, rows[row], rows.shape[1] - 2)
    logs = np.empty(factors.shape[1])
    log_products(stream, factors, 2, len(logs), logs)
    return batch, singles, logs


def results(backend, log_weights=LOG_WEIGHTS, count=200_000, factors=FACTORS, seed=1):
    with backend.streams(DEMAND, seed, 2) as streams:
        return exercise(streams[1], np.tile(log_weights, (count, 1)), factors)


@pytest.mark.parametrize("offset", [0.0, -5000.0])
def test_float_draws_the_softmax(offset):
    batch, singles, _ = results(Backend(), LOG_WEIGHTS + offset, count=2_000_000)
    assert chi_square.fit(batch, softmax(LOG_WEIGHTS)) > chi_square.ALPHA
    assert chi_square.fit(singles, softmax(LOG_WEIGHTS[:-2])) > chi_square.ALPHA


def test_fixed_draws_its_cores_exact_distribution():
    backend = FixedBackend()
    batch, _, _ = results(backend)
    exact = backend.core.probabilities(backend.core.log.encode(LOG_WEIGHTS))
    assert chi_square.fit(batch, exact) > chi_square.ALPHA


@pytest.mark.parametrize(
    ("backend", "tolerance"), [(Backend, 1e-12), (FixedBackend, 3 * 1.25 / 32)]
)
def test_products_and_zero_factors(backend, tolerance):
    logs = results(backend(), count=1)[2]
    expected = [np.log(0.2 / 900), np.log(0.031 / 4.5), -np.inf, -np.inf, np.log(1e-3)]
    assert np.allclose(logs, expected, rtol=0, atol=tolerance)


@pytest.mark.parametrize("backend", [Backend, FixedBackend])
def test_any_label_is_taken_if_all_are_forbidden(backend):
    batch, singles, _ = results(backend(), np.full(5, -np.inf), count=3000)
    assert chi_square.fit(batch, np.full(5, 1 / 5)) > chi_square.ALPHA
    assert chi_square.fit(singles, np.full(3, 1 / 3)) > chi_square.ALPHA


def test_any_allowed_label_is_taken_if_every_weight_rounds_to_zero():
    backend = FixedBackend(dynorm=False, table_size=32, table_bits=4)
    batch, _, _ = results(backend, np.array([-11.0, -np.inf, -10.0, -12.0]), count=3000)
    assert chi_square.fit(batch, np.array([1, 0, 1, 1]) / 3) > chi_square.ALPHA


@pytest.mark.parametrize("rate", [0.0, 0.2, 1.0])
def test_a_fault_is_a_uniform_move(rate):
    with Backend(fault_rate=rate).streams(DEMAND, 1, 1) as (stream,):
        moves = np.array([or_fault(stream, 1, 4) for _ in range(5000)])
    expected = rate / 4 + (1 - rate) * (np.arange(4) == 1)
    assert chi_square.fit(moves, expected) > chi_square.ALPHA if rate else (moves == 1).all()


@pytest.mark.parametrize(
    "options",
    [
        {},
        pytest.param(
            {"sampler": "sequential", "lanes": 3, "unit": "log2"}, marks=pytest.mark.signoff
        ),
        pytest.param(
            {"lanes": 5, "reset": "async", "reset_polarity": "low"}, marks=pytest.mark.signoff
        ),
    ],
    ids=str,
)
def test_rtl_equals_fixed(options):
    fixed, rtl = (
        results(backend(**options), count=20_000) for backend in (FixedBackend, RtlBackend)
    )
    for ours, theirs in zip(fixed, rtl, strict=True):
        assert np.array_equal(ours, theirs)


@pytest.mark.parametrize("backend", [Backend, FixedBackend])
def test_the_seed_decides_the_draws(backend):
    first, again, other = (results(backend(), count=100, seed=seed)[0] for seed in (1, 1, 2))
    assert first.tolist() == again.tolist() != other.tolist()


@pytest.mark.parametrize("log_weight", [40.0, -40.0, np.nan, np.inf])
def test_a_log_weight_out_of_range_is_an_error(log_weight):
    with pytest.raises(InputError, match="outside the range"):
        results(FixedBackend(), np.array([0.0, log_weight, 0.0, 0.0]), count=1)


@pytest.mark.parametrize("factor", [2000.0, -1.0, np.nan])
def test_a_factor_out_of_range_is_an_error(factor):
    with pytest.raises(InputError, match="outside the range"):
        results(FixedBackend(), count=1, factors=np.full((3, 1), factor))


def test_the_input_is_sized_for_the_workload():
    assert FixedBackend().core_for(Demand(4, 100.0)).log.bits == 13
    with pytest.raises(InputError, match="need --input-bits 13"):
        FixedBackend(input_bits=10).core_for(Demand(4, 100.0))


def test_too_many_labels_are_called_what_the_user_calls_them():
    with pytest.raises(InputError, match=r"^--topics must be from 2 to 1024 with --sampler tree"):
        FixedBackend(sampler="tree").core_for(Demand(2000, 9.0, labels_name="--topics"))


def test_the_host_generator_is_numpys_sfc64():
    state = host_state(7, 3)
    assert [random_word(state) for _ in range(5)] == np.random.SFC64([7, 3]).random_raw(5).tolist()


def test_uniform_numbers():
    with Backend().streams(DEMAND, 1, 1) as (stream,):
        integers = np.array([uniform_int(stream, 7) for _ in range(5000)])
        tenths = np.array([int(10 * uniform(stream)) for _ in range(5000)])
    assert chi_square.fit(integers, np.full(7, 1 / 7)) > chi_square.ALPHA
    assert chi_square.fit(tenths, np.full(10, 0.1)) > chi_square.ALPHA
