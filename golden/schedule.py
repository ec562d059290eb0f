"""Where the registers of a pipeline go.

A data path is a list of steps, each with an estimated delay. Its schedule has one flag a step:
whether a register follows it. The estimates only balance the stages; `synth` measures the clock.
"""

import math
from collections.abc import Sequence
from itertools import accumulate, combinations
from typing import NamedTuple

from coopmc.errors import InputError

Cuts = tuple[bool, ...]


class Step(NamedTuple):
    block: str
    delay: float  # nanoseconds on Nangate45
    stateful: bool = False  # ends in a register of its own, such as an accumulator


def add_delay(bits: int) -> float:
    return 0.2 + 0.01 * bits


def select_delay(bits: int) -> float:
    """A comparison, and the multiplexer that it steers."""
    return add_delay(bits) + 0.03


def table_delay(entries: int) -> float:
    return 0.04 * math.log2(max(entries, 2))


def carry_save_delay(rows: int) -> float:
    return 0.16 * math.log2(rows + 1)


def multiply_delay(bits: int, other_bits: int) -> float:
    return carry_save_delay(min(bits, other_bits)) + add_delay(bits + other_bits)


def cuts_within(steps: Sequence[Step], budget: float) -> Cuts:
    """The fewest registers that keep each stage within `budget`, as late as they can be.

    Late is cheap, since trees narrow as they go.
    """
    cuts, elapsed = [], 0.0
    for step, following in zip(steps, [*steps[1:], None], strict=True):
        elapsed += step.delay
        cut = step.stateful or following is None or elapsed + following.delay > budget + 1e-9
        cuts.append(cut)
        if cut:
            elapsed = 0.0
    return tuple(cuts)


def cuts_of_depth(steps: Sequence[Step], depth: int) -> Cuts:
    """Exactly `depth` registers, placed to make the slowest stage as quick as it can be."""
    fewest = sum(cuts_within(steps, math.inf))
    if not fewest <= depth <= len(steps):
        allowed = f"from {fewest} to {len(steps)}" if fewest < len(steps) else fewest
        raise InputError(f"--pipeline-depth must be {allowed} for this core, not {depth}")
    times = accumulate((step.delay for step in steps), initial=0.0)
    budgets = sorted(end - start for start, end in combinations(times, 2))
    schedules = (cuts_within(steps, budget) for budget in budgets)
    cuts = list(next(schedule for schedule in schedules if sum(schedule) <= depth))
    for position in reversed(range(len(cuts))):
        if sum(cuts) < depth:
            cuts[position] = True
    return tuple(cuts)


def cuts_of_blocks(steps: Sequence[Step], cuts: Cuts, *blocks: str) -> Cuts:
    """The part of a schedule that falls in the named blocks."""
    return tuple(cut for step, cut in zip(steps, cuts, strict=True) if step.block in blocks)
