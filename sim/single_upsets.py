"""Every single upset: each flip-flop of a core, struck in each cycle of one scripted exchange."""

from enum import IntEnum
from typing import Any

import numpy as np

from coopmc.golden.cores.sampling import SamplingSpec
from coopmc.golden.formats import Ints
from coopmc.golden.jit import kernel
from coopmc.sim.fault_bench import can_be_drawn, exchange, flush, read_bit, restart
from coopmc.sim.flip_flops import CONTROL, GENERATOR, FlipFlop
from coopmc.sim.injection import InjectableCore


class Effect(IntEnum):
    """In rising order of harm. From `SEED_LOST` on, it lasts until a reset or a new seed."""

    NONE = 0
    OTHER_LABELS = 1  # or other tids
    IMPOSSIBLE_LABEL = 2
    SEED_LOST = 3  # the core now draws the same numbers as any other that was struck so
    GENERATOR_LOCKED = 4
    OUT_OF_FRAME = 5
    EXTRA_LABEL = 6
    LOST_LABEL = 7
    HANG = 8


# Seed 0 starts each bank one upset away from zero.
_SEED, _OTHER_SEED = 0, 0x5EED

# A part of the script is a row of these. The last two parts are never struck: one lets a passing
# error out, and in the other each distribution allows one label only, whatever the generator does.
_ROWS, _COUNT, _OMIT_LAST, _IDLE_PERIOD, _STALL_CYCLES = range(5)


def strike_all(core: InjectableCore) -> dict[FlipFlop, Ints]:
    """For each flip-flop, the `Effect` of an upset in each cycle from the seed's loading on."""
    script, codes = _script(core.spec)
    generator = core.members(GENERATOR)
    banks = [index for index, each in enumerate(generator) if each.bit == 0]
    labels, expected = np.zeros((2, len(script), script[:, _ROWS].max()), np.int64)
    with core.bench(_SEED) as bench:
        generator_bits = core.locate(bench, generator)
        restart(bench, _SEED)
        cycles = _play(bench, script, codes, expected)

        def strike(seed: int) -> tuple[Ints, Ints]:
            effects, states = np.zeros(cycles, np.int64), np.zeros((cycles, len(generator)), int)
            _strike(bench, seed, script, codes, expected, labels, generator_bits, effects, states)
            return effects, states

        found = {}
        for flip_flop in core.flip_flops:
            target = core.locate(bench, [flip_flop])
            bench.targets, bench.target_count = target.ctypes.data, 1
            effects, states = strike(_SEED)
            locked = ~np.add.reduceat(states, banks, axis=1).all(axis=1)
            effects = np.maximum(effects, locked * Effect.GENERATOR_LOCKED)
            if flip_flop.group == CONTROL:  # no other can reach the generator's controls
                forgotten = (states == strike(_OTHER_SEED)[1]).all(axis=1)
                effects = np.maximum(effects, forgotten * Effect.SEED_LOST)
            found[flip_flop] = effects
    return found


def _script(spec: SamplingSpec) -> tuple[Ints, Ints]:
    """The parts, and each one's codes, row after row."""
    labels, design = spec.labels, spec.design
    stall = spec.latency + spec.cycles_per_sample + 2  # long enough to fill the queues
    script = np.array(
        [
            (3, labels, True, 0, 0),  # full rate, framed by counting alone
            (3 * spec.queue_depth + 3, 1, False, 0, stall),  # the shortest, into a full queue
            (2, labels, False, 3, 0),  # with gaps, and then an empty pipeline
            (1, labels, False, 0, 0),
            (4, labels, True, 0, 0),
        ]
    )
    bits = design.values.bits
    # Log-weights lie close together, so that every label has a chance.
    low, high = (-(1 << 2 * bits // 3) + 1, 1) if design.values.signed else (1, 1 << bits)
    shape = (len(script), script[:, _ROWS].max(), labels)
    codes = np.random.default_rng(0).integers(low, high, shape)
    only = np.linspace(0, labels - 1, 4).astype(int)[:, None] == np.arange(labels)
    codes[-1, :4] = np.where(only, codes[-1, :4], design.impossible)
    return script, codes.reshape(len(script), -1)


@kernel
def _play(bench: Any, script: Ints, codes: Ints, labels: Ints) -> int:
    """Returns the cycles to be struck."""
    exposed = 0
    for part in range(len(script)):
        rows, count = script[part, _ROWS], script[part, _COUNT]
        bench.omit_last, bench.idle_period = script[part, _OMIT_LAST], script[part, _IDLE_PERIOD]
        bench.stall_cycles = script[part, _STALL_CYCLES]
        if part == len(script) - 2:
            exposed = bench.cycles
        if not exchange(bench, int(np.int64(codes[part].ctypes.data)), count, labels[part, :rows]):
            return exposed
    flush(bench)
    return exposed


@kernel
def _strike(
    bench: Any,
    seed: int,
    script: Ints,
    codes: Ints,
    expected: Ints,
    labels: Ints,
    generator: Ints,
    effects: Ints,
    states: Ints,
) -> None:
    for cycle in range(len(effects)):
        restart(bench, seed)
        bench.strike_cycle = cycle
        _play(bench, script, codes, labels)
        effects[cycle] = _effect(bench, script, codes, expected, labels)
        for index in range(len(generator)):
            states[cycle, index] = read_bit(generator[index])


@kernel
def _effect(bench: Any, script: Ints, codes: Ints, expected: Ints, labels: Ints) -> int:
    if bench.hung or bench.lost:
        return Effect.HANG.value if bench.hung else Effect.LOST_LABEL.value
    if bench.extra_labels:
        return Effect.EXTRA_LABEL.value
    worst = Effect.NONE.value
    for part in range(len(script)):
        for row in range(script[part, _ROWS]):
            if labels[part, row] == expected[part, row]:
                continue
            if part == len(script) - 1:
                return Effect.OUT_OF_FRAME.value
            count, label = script[part, _COUNT], int(np.int32(labels[part, row]))
            possible = can_be_drawn(bench, codes[part, row * count : (row + 1) * count], label)
            worst = max(worst, (Effect.OTHER_LABELS if possible else Effect.IMPOSSIBLE_LABEL).value)
    return worst
