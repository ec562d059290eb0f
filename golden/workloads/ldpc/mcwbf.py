"""The chain of Fig. 5: flip bit n with a chance in proportion to exp(E_n / β), until Hz = 0.

E_n = Σ w_m (2 s_m - 1) - c (1 - 2 z_n) y_n, over the checks m of bit n. The paper's energy has
w_m = min |y| over the check and c = 0. The channel energy has one w for all checks, and c = 1.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from coopmc.golden.backends import Stream, or_fault
from coopmc.golden.formats import Floats
from coopmc.golden.jit import hot, inlined
from coopmc.golden.workloads.ldpc.channel import Bits
from coopmc.golden.workloads.ldpc.code import Code, Lists
from coopmc.golden.workloads.ldpc.tree import (
    LARGEST_LOG_WEIGHT,
    Tree,
    draw_item,
    fill,
    refresh,
    scale,
)

CLIP = 4.0  # of soft values, in units of their frame's median magnitude


class Energy(NamedTuple):
    keeps_channel: bool
    check_weight: float  # of the channel energy
    beta: float

    def span(self, code: Code) -> float:
        """A bound on E_n / β."""
        checks = code.most_checks_on_a_bit
        largest = checks * self.check_weight + CLIP if self.keeps_channel else checks * CLIP
        return largest / self.beta

    def lowest_beta(self, code: Code) -> float:
        """Below it, a weight or a factor of one could overflow. Rounded up to a thousandth."""
        largest = max(self.span(code) * self.beta, 2 * CLIP)
        return math.ceil(1000 * largest / LARGEST_LOG_WEIGHT) / 1000


class Chain(NamedTuple):
    """One thread's working space."""

    of_bit: Lists
    of_check: Lists
    energy: Energy
    tree: Tree
    failing: NDArray[np.bool_]  # the syndrome, s
    # What a check's next change adds to its bits' log-weights, and the exponential of that.
    steps: Floats
    factors: Floats

    @classmethod
    def of(cls, code: Code, energy: Energy) -> "Chain":
        failing = np.empty(code.checks, np.bool_)
        steps, factors = np.empty((2, code.checks))
        return cls(code.of_bit, code.of_check, energy, Tree.of(code.bits), failing, steps, factors)


def normalised(soft: Floats) -> Floats:
    """Each row over its median magnitude, not counting zeros (punctured) and infinities (known)."""
    sizes = np.abs(soft, dtype=np.float64, order="C")
    sizes[sizes == 0] = np.inf
    sizes.sort(axis=1)
    middles = np.isfinite(sizes).sum(axis=1, keepdims=True) // 2
    medians = np.take_along_axis(sizes, middles, axis=1)
    with np.errstate(over="ignore"):
        np.divide(soft, np.where(medians < np.inf, medians, 1), out=sizes)
    return sizes.clip(-CLIP, CLIP, out=sizes)


@inlined
def _harden(chain: Chain, soft: Floats, word: Bits) -> int:
    """Start from the hard decisions. Returns the number of failing checks."""
    for bit in range(len(word)):
        word[bit] = soft[bit] < 0
    starts, members = chain.of_check
    failing = 0
    for check in range(len(chain.failing)):
        parity = 0
        for bit in members[starts[check] : starts[check + 1]]:
            parity ^= word[bit]
        chain.failing[check] = parity
        failing += parity
    return failing


@inlined
def _weigh(chain: Chain, soft: Floats) -> None:
    """The weights at the hard decisions, as if every check held, and then for those that fail."""
    energy, tree, logs = chain.energy, chain.tree, chain.tree.logs[chain.tree.first_leaf :]
    coldness, (starts, members) = 1 / energy.beta, chain.of_check
    term = energy.check_weight * coldness
    factor = math.exp(2 * term)
    for bit in range(len(soft)):
        checks = chain.of_bit.starts[bit + 1] - chain.of_bit.starts[bit]
        logs[bit] = (
            -abs(soft[bit]) * coldness - np.int64(checks) * term if energy.keeps_channel else 0
        )
    for check, fails in enumerate(chain.failing):
        bits = members[starts[check] : starts[check + 1]]
        if not energy.keeps_channel:
            term = CLIP * coldness
            for bit in bits:
                term = min(term, abs(soft[bit]) * coldness)
            factor = math.exp(2 * term)
            for bit in bits:
                logs[bit] -= term
        chain.steps[check], chain.factors[check] = 2 * term, factor
        if fails:
            chain.steps[check], chain.factors[check] = -2 * term, 1 / factor
            for bit in bits:
                logs[bit] += 2 * term
    fill(tree, len(soft))


@inlined
def _flip(chain: Chain, soft: Floats, word: Bits, bit: int) -> int:
    """Returns the change in the number of failing checks."""
    tree, bits, checks = chain.tree, chain.of_bit, chain.of_check
    change = queued = 0
    word[bit] ^= 1
    if chain.energy.keeps_channel:
        step = (2 if word[bit] else -2) * soft[bit] / chain.energy.beta
        queued = scale(tree, bit, step, math.exp(step), queued)
    for check in bits.members[bits.starts[bit] : bits.starts[bit + 1]]:
        step, factor = chain.steps[check], chain.factors[check]
        for other in checks.members[checks.starts[check] : checks.starts[check + 1]]:
            queued = scale(tree, other, step, factor, queued)
        chain.steps[check], chain.factors[check] = -step, 1 / factor
        change += -1 if chain.failing[check] else 1
        chain.failing[check] = not chain.failing[check]
    refresh(tree, queued)
    return change


@hot
def decode(
    stream: Stream,
    chain: Chain,
    soft: Floats,
    most_flips: int,
    words: Bits,
    flips: NDArray[np.int32],
    decoded: NDArray[np.bool_],
    stop: NDArray[np.bool_],
) -> None:
    """Each row of normalised `soft`, into its row of the results. Another thread may set `stop`."""
    for frame in range(len(soft)):
        values, word = soft[frame], words[frame]
        failing, done = _harden(chain, values, word), 0
        if failing:
            _weigh(chain, values)
        while failing and done < most_flips and not stop[0]:
            bit = or_fault(stream, draw_item(stream, chain.tree), len(word))
            failing += _flip(chain, values, word, bit)
            done += 1
        flips[frame], decoded[frame] = done, not failing
