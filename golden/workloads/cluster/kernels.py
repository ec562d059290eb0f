"""Neal's algorithm 3: a point leaves its cluster, and joins one or a new one by its predictive."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from coopmc.golden.backends import Stream, draw, or_fault
from coopmc.golden.formats import Floats, Ints
from coopmc.golden.jit import hot, inlined, kernel
from coopmc.golden.workloads.cluster.model import Model, Prior

SPAN = 31.0  # a cluster further than this many nats below the likeliest counts as just that far

Labels = NDArray[np.uint8]

_TINY = 1e-300


class State(NamedTuple):
    """Each cluster has a slot. Those not in use hold the prior, and so stand for a new cluster."""

    points: Floats
    prior: Prior
    gains: Floats
    slot_of: Labels  # each point's
    slots: Ints  # those in use come first; a draw's labels index this
    used: Ints  # [0] is how many are in use
    counts: Ints
    means: Floats  # posterior
    scales: Floats  # posterior Ψ, lower triangle
    whiteners: Floats  # the inverse of Ψ's Cholesky factor
    log_determinants: Floats
    offset: Floats  # working space
    log_weights: Floats

    @classmethod
    def of(cls, model: Model) -> "State":
        points, prior, most, labels, _ = model
        dimensions = points.shape[1]
        return cls(
            points=points,
            prior=prior,
            gains=prior.gains(len(points)),
            slot_of=labels.astype(np.uint8),
            slots=np.argsort(np.bincount(labels, minlength=most) == 0, kind="stable"),
            used=np.array([len(np.unique(labels))]),
            counts=np.zeros(most, np.int64),
            means=np.zeros((most, dimensions)),
            scales=np.zeros((most, dimensions, dimensions)),
            whiteners=np.zeros((most, dimensions, dimensions)),
            log_determinants=np.zeros(most),
            offset=np.zeros(dimensions),
            log_weights=np.zeros(most),
        )


@hot
def _clear(state: State, slot: int) -> None:
    state.counts[slot] = 0
    for row in range(len(state.offset)):
        state.means[slot, row] = 0
        for column in range(row):
            state.scales[slot, row, column] = 0
        state.scales[slot, row, row] = state.prior.nu


@hot
def _count(state: State, slot: int, point: Floats, change: int) -> None:
    """Add a point to a cluster, or with a change of -1 take it out."""
    kappa = state.prior.kappa + state.counts[slot]
    share, offset = change / (kappa + change), state.offset
    for row in range(len(point)):
        offset[row] = point[row] - state.means[slot, row]
        state.means[slot, row] += share * offset[row]
        for column in range(row + 1):
            state.scales[slot, row, column] += kappa * share * offset[row] * offset[column]
    state.counts[slot] += change


@hot
def _factor(state: State, slot: int) -> None:
    """Gram-Schmidt under Ψ: row r of the whitener is orthonormal to the rows before it."""
    scale, whitener, dots = state.scales[slot], state.whiteners[slot], state.offset
    state.log_determinants[slot] = 0
    for row in range(len(scale)):
        pivot = scale[row, row]
        for earlier in range(row):
            dot = 0.0
            for column in range(earlier + 1):
                dot += whitener[earlier, column] * scale[row, column]
            dots[earlier] = dot
            pivot -= dot * dot
        # The prior alone guarantees this much, whatever rounding has done.
        pivot = max(pivot, state.prior.nu)
        state.log_determinants[slot] += math.log(pivot)
        whitener[row, row] = inverse = 1 / math.sqrt(pivot)
        for column in range(row):
            total = 0.0
            for earlier in range(column, row):
                total += dots[earlier] * whitener[earlier, column]
            whitener[row, column] = -total * inverse


@hot
def recount(state: State) -> None:
    """Work out every slot from its points, which also sheds any rounding error."""
    for slot in range(len(state.slots)):
        _clear(state, slot)
    for index in range(len(state.points)):
        _count(state, int(np.int64(state.slot_of[index])), state.points[index], int(np.int64(1)))
    for slot in range(len(state.slots)):
        _factor(state, slot)


@inlined
def _log_weight(state: State, slot: int, point: Floats, is_member: bool) -> float:
    """The cluster's size times its Student-t predictive, both without the point."""
    whitener, mean, offset = state.whiteners[slot], state.means[slot], state.offset
    distance = 0.0
    for row in range(len(point)):
        offset[row] = point[row] - mean[row]
        along = 0.0
        for column in range(row + 1):
            along += whitener[row, column] * offset[column]
        distance += along * along
    count = state.counts[slot]
    kappa, nu = state.prior.kappa + count, state.prior.nu + count
    if is_member:  # by the determinant lemma, so that a point that stays costs no update
        shrinkage = max(1 - distance * kappa / (kappa - 1), _TINY)
        fit = state.gains[count - 1] + (nu - 1) / 2 * math.log(shrinkage)
    else:
        fit = state.gains[count] - (nu + 1) / 2 * math.log(1 + distance * kappa / (kappa + 1))
    return fit - state.log_determinants[slot] / 2


@inlined
def _release(state: State, slot: int) -> None:
    _clear(state, slot)
    _factor(state, slot)
    state.used[0] -= 1
    for label in range(state.used[0]):
        if state.slots[label] == slot:
            state.slots[label], state.slots[state.used[0]] = state.slots[state.used[0]], slot


@hot
def update(stream: Stream, state: State, first: int, end: int) -> None:
    """Each of those points in turn."""
    log_weights = state.log_weights
    for index in range(first, end):
        point, old = state.points[index], int(np.int64(state.slot_of[index]))
        if state.counts[old] == 1:
            _release(state, old)
            old = -1
        choices, top = min(state.used[0] + 1, len(state.slots)), -np.inf
        for label in range(choices):
            slot = state.slots[label]
            log_weights[label] = _log_weight(state, slot, point, slot == old)
            top = max(top, log_weights[label])
        for label in range(choices):
            log_weights[label] = max(log_weights[label] - top, -SPAN)
        label = or_fault(stream, draw(stream, log_weights, choices), choices)
        new = state.slot_of[index] = state.slots[label]
        state.used[0] += label == state.used[0]
        if new != old:
            for slot, change in ((old, -1), (new, 1)):
                if slot >= 0:
                    _count(state, slot, point, change)
                    _factor(state, slot)


@kernel
def mean_squared_error(columns: Floats, labels: Labels) -> float:
    """The mean squared distance of the points from their clusters' centroids."""
    clusters, dimensions = np.int64(labels.max()) + 1, columns.shape[1]
    sums, counts = np.zeros((clusters, dimensions)), np.zeros(clusters)
    for index, label in enumerate(labels):
        counts[label] += 1
        for column in range(dimensions):
            sums[label, column] += columns[index, column]
    total = 0.0
    for index, label in enumerate(labels):
        for column in range(dimensions):
            total += (columns[index, column] - sums[label, column] / counts[label]) ** 2
    return total / len(labels)
