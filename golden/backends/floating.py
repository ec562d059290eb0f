"""The reference backend: a floating-point softmax."""

import math
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from coopmc.golden.backends.host import HostState, uniform
from coopmc.golden.cores.sampling import NO_LABEL
from coopmc.golden.formats import Floats, Ints
from coopmc.golden.jit import inlined

Singles = NDArray[np.float32]

_LOG2_E = np.float32(1 / math.log(2))
_LOWEST_POWER = np.float32(-127)  # whose float has an exponent field of 0, and so is zero
_C1, _C2, _C3, _C4, _C5, _C6 = (
    np.float32(math.log(2) ** n / math.factorial(n)) for n in range(1, 7)
)


@inlined
def weight_of(nats: np.float32) -> np.float32:
    """exp(nats) for nats <= 0, to single precision. Unlike libm, it lets a loop be vectorised."""
    power = max(nats * _LOG2_E, _LOWEST_POWER)
    whole = np.floor(power + np.float32(0.5))
    x = power - whole
    series = x * (_C1 + x * (_C2 + x * (_C3 + x * (_C4 + x * (_C5 + x * _C6)))))
    scale = np.int32((np.int32(whole) + np.int32(127)) << np.int32(23)).view(np.float32)
    return np.float32((np.float32(1) + series) * scale)


@inlined
def _write_gaps(log_weights: Floats, count: int, gaps: Singles, start: int) -> None:
    top = log_weights[0]
    for label in range(1, count):
        top = max(top, log_weights[label])
    top = top if top > -np.inf else 0
    for label in range(count):
        gaps[np.uint64(start + label)] = log_weights[label] - top


@inlined
def _exponentiate(values: Singles, count: int) -> None:
    for i in range(count):
        values[i] = weight_of(values[i])


@inlined
def draw_by_sums(stream: Any, sums: Floats, count: int) -> int:
    """A label from the running sums of its weights, of which the last is above zero."""
    threshold, passed = sums[np.uint64(count - 1)] * uniform(stream), 0
    for label in range(count):
        passed += sums[label] <= threshold
    return passed


@inlined
def _pick(stream: "FloatStream", start: int, count: int) -> int:
    sums, total = stream.sums, 0.0
    for label in range(count):
        total += stream.weights[np.uint64(start + label)]
        sums[label] = total
    drawn = draw_by_sums(stream, sums, count)
    return drawn if total > 0 else NO_LABEL


@inlined
def _draw_of_three(stream: "FloatStream", first: float, second: float, third: float) -> int:
    """The label that the loops would give, with every value kept in a register."""
    top = max(first, second, third)
    if top == -np.inf:
        return NO_LABEL
    one = np.float64(weight_of(np.float32(first - top)))
    two = one + weight_of(np.float32(second - top))
    threshold = (two + weight_of(np.float32(third - top))) * uniform(stream)
    return int(one <= threshold) + int(two <= threshold)


@inlined
def _draw_of_two(stream: "FloatStream", first: float, second: float) -> int:
    """The same label as the general way gives, with one exponential and no loop."""
    lesser = np.float64(weight_of(np.float32(min(first, second) - max(first, second))))
    weight = 1.0 if first >= second else lesser
    return int(weight <= (1.0 + lesser) * uniform(stream))


class FloatStream(NamedTuple):
    """Its methods are the implementations of the functions in `calls`."""

    host: HostState
    weights: Singles
    sums: Floats

    def has_core(self) -> bool:
        return False

    def draw(self, log_weights: Floats, count: int) -> int:
        if count == 2 and max(log_weights[0], log_weights[1]) > -np.inf:
            return _draw_of_two(self, log_weights[0], log_weights[1])
        if count == 3:  # common in a network, and too few to pay for the loops
            return _draw_of_three(self, log_weights[0], log_weights[1], log_weights[2])
        _write_gaps(log_weights, count, self.weights, 0)
        _exponentiate(self.weights, count)
        return _pick(self, 0, count)

    def draw_batch(self, log_weights: Floats, rows: int, labels: Ints) -> None:
        count = log_weights.shape[1]
        at_once = len(self.weights) // count
        for first in range(0, rows, at_once):
            size = min(at_once, rows - first)
            for row in range(size):
                _write_gaps(log_weights[first + row], count, self.weights, row * count)
            _exponentiate(self.weights, size * count)
            for row in range(size):
                labels[first + row] = _pick(self, row * count, count)

    def log_products(self, factors: Floats, numerators: int, count: int, logs: Floats) -> None:
        for label in range(count):
            total = 0.0
            for row in range(len(factors)):
                factor = factors[row, label]
                if factor > 0:
                    total += math.log(factor) if row < numerators else -math.log(factor)
                else:
                    total = -np.inf
            logs[label] = total
