"""Tables that turn uniform random bits into noise.

A table is a falling list of thresholds, and the noise is the number of them that the random word
is below. Thresholds keep only a few significant bits, which makes each a handful of gates.
"""

import math
from collections.abc import Callable
from itertools import count


def thresholds(
    chance_of_at_least: Callable[[int], float], bits: int, mantissa_bits: int, tail_bits: int = 0
) -> tuple[int, ...]:
    """The table for a word of `bits`, without the levels that it always or never reaches.

    A threshold looks either at the word's lowest `tail_bits` or at the others, never at both.
    """
    table = []
    for level in count():
        ideal = chance_of_at_least(level) * 2**bits
        if ideal < 0.6:
            break
        octave = math.floor(math.log2(ideal))
        grain = 1 << max(0, octave + 1 - mantissa_bits, tail_bits * (octave >= tail_bits))
        threshold = round(ideal / grain) * grain
        if threshold < 1 << bits:
            table.append(threshold)
    return tuple(table)


def gumbel_tail(step: float, phase: float, narrowing: float) -> Callable[[int], float]:
    """The chance that Gumbel noise reaches each multiple of `step` nats.

    Dither and tie-breaking add noise of their own. `narrowing` takes about as much out, by bending
    the exponential waiting time behind the Gumbel a little towards a uniform one.
    """
    lowest = -math.ceil(2.5 / step)

    def chance(level: int) -> float:
        time = math.exp(-step * (lowest + level + phase))
        if narrowing * time >= 1:
            return 1.0
        return -math.expm1(math.log1p(-narrowing * time) / narrowing if narrowing else -time)

    return chance


def logistic_tail(step: float) -> Callable[[int], float]:
    """The chance that the size of logistic noise reaches 1, 2, ... times `step` nats.

    The hardware interpolates linearly between levels, and a chord lies above this convex curve, so
    each level is lowered by half the chord's height.
    """

    def chance(level: int) -> float:
        p = 1 / (1 + math.exp(step * (level + 1)))
        return 2 * (p - p * (1 - p) * (1 - 2 * p) * step**2 / 16)

    return chance
