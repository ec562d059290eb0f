"""Faults in a Verilated core under a compiled loop, and the figures that come of them."""

import numpy as np
import pytest

from coopmc.golden.backends import Demand, FixedBackend, draw_batch
from coopmc.golden.jit import kernel
from coopmc.sim.fault_bench import _compare
from coopmc.sim.flip_flops import CONTROL, DATA_PATH, GENERATOR
from coopmc.sim.injection import CoreHung, Damage, FaultyBackend, _injectable

# These give the two builds that test_hardening.py makes.
CORE = {"lanes": 2, "id_bits": 2}
DEMAND = Demand(labels=5, span=8)
WEIGHTS = np.array([0.5, 0.25, 0.15, 0.1, 0])


@kernel
def draw_in_batches(stream, log_weights, labels):
    for batch in labels:
        draw_batch(stream, log_weights, len(batch), batch)


def labels_from(backend, count=20_000, batch=1, seed=3):
    labels = np.empty((count // batch, batch), np.int64)
    with np.errstate(divide="ignore"), backend.streams(DEMAND, seed, 1) as (stream,):
        draw_in_batches(stream, np.tile(np.log(WEIGHTS), (batch, 1)), labels)
    return labels.ravel()


def damage_of(backend, **run):
    labels_from(backend, **run)
    return backend.damage


@pytest.mark.parametrize("harden", [False, True])
@pytest.mark.parametrize("batch", [1, 50])
def test_without_a_fault_it_draws_what_fixed_draws(harden, batch):
    backend = FaultyBackend(harden=harden, **CORE)
    assert (labels_from(backend, batch=batch) == labels_from(FixedBackend(**CORE))).all()
    damage = backend.damage
    assert damage == Damage(cycles=damage.cycles, draws=20_000, uniform_loss=damage.uniform_loss)
    cycles = backend.core.cycles_per_sample + backend.core.latency / batch
    assert damage.cycles / damage.draws == pytest.approx(cycles, rel=0.01)


def test_generator_upsets_change_the_labels_but_not_their_distribution():
    backend = FaultyBackend(group=GENERATOR, upset_rate=0.1, **CORE)
    labels, damage = labels_from(backend), backend.damage
    assert damage.faults / damage.cycles == pytest.approx(0.1, rel=0.03)
    assert damage.differing / damage.draws == pytest.approx(1 - WEIGHTS @ WEIGHTS, abs=0.02)
    assert np.bincount(labels, minlength=5) / len(labels) == pytest.approx(WEIGHTS, abs=0.02)
    rate, error = damage.error_rate
    assert abs(rate) < 3 * error < 0.06


def test_data_path_upsets_spoil_draws_and_more_of_them_in_a_full_pipeline():
    backend = FaultyBackend(group=DATA_PATH, upset_rate=0.1, **CORE)
    labels, waiting = labels_from(backend), backend.damage
    assert (labels != labels_from(FixedBackend(**CORE))).sum() == pytest.approx(
        waiting.differing, abs=waiting.impossible_labels
    )
    assert waiting.impossible_labels > 0
    assert labels.max() == 3
    assert (waiting.hangs, waiting.extra_labels) == (0, 0)
    rate, error = waiting.error_rate
    assert rate > 5 * error

    full = damage_of(FaultyBackend(group=DATA_PATH, upset_rate=0.1, **CORE), batch=50)
    assert full.differing / full.faults > 1.5 * waiting.differing / waiting.faults


def test_the_error_rate_recovers_the_papers_from_labels_spoilt_its_way():
    rng, spec = np.random.default_rng(1), FixedBackend(**CORE).core_for(DEMAND)
    codes = np.array([0, -20, -45, -90, spec.design.impossible])
    fair, twins = (spec.draw(np.tile(codes, (20_000, 1)), seed) for seed in (1, 2))
    spoilt = np.where(rng.random(len(fair)) < 0.2, rng.integers(0, 4, len(fair)), fair)
    with _injectable(spec, True).bench(0) as bench:
        bench.nats_per_code = spec.log.nats_per_code
        for label, twin in zip(spoilt, twins, strict=True):
            _compare(bench, codes, label, twin)
    sums = {key: bench[key] for key in ("draws", "loss", "squared_loss", "uniform_loss")}
    rate, error = Damage(**sums).error_rate
    assert rate == pytest.approx(0.2, abs=3 * error)
    assert error < 0.02


def test_control_upsets_end_a_plain_run_and_not_a_hardened_one():
    plain = FaultyBackend(group=CONTROL, upset_rate=0.01, **CORE)
    with pytest.raises(CoreHung):  # in one run, extra labels may happen to make up for lost ones
        for seed in range(10):
            labels_from(plain, batch=50, seed=seed)
    assert plain.damage.hangs == 1

    hardened = damage_of(FaultyBackend(group=CONTROL, upset_rate=0.5, harden=True, **CORE))
    assert (hardened.hangs, hardened.extra_labels, hardened.draws) == (0, 0, 20_000)


@pytest.mark.parametrize("model", ["upset_rate", "stuck_rate"])
def test_any_fault_is_recorded_and_crashes_nothing(model):
    total = Damage()
    for seed in range(40):
        backend = FaultyBackend(**{model: (0.01, 0.05, 1.0)[seed % 3]}, **CORE)
        try:
            assert set(labels_from(backend, count=300, seed=seed)) <= {0, 1, 2, 3}
        except CoreHung:
            assert backend.damage.hangs == 1
        total += backend.damage
    assert min(total.hangs, total.extra_labels, total.impossible_labels) > 0


def test_a_generator_that_is_all_stuck_always_draws_one_label():
    backend = FaultyBackend(group=GENERATOR, stuck_rate=1.0, **CORE)
    assert len(set(labels_from(backend, count=500))) == 1
    assert (
        backend.damage.faults == backend.flip_flops[GENERATOR] == backend.core.generator.state_bits
    )


def test_one_seed_gives_the_same_faults():
    damages = [
        damage_of(FaultyBackend(group=DATA_PATH, upset_rate=0.1, **CORE), count=2000, seed=seed)
        for seed in (1, 1, 2)
    ]
    assert damages[0] == damages[1] != damages[2]
