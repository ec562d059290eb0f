"""Gibbs sampling on a checkerboard.

Pixels of one colour do not depend on each other, so a row of them is one batch of draws, and a
pipelined core takes a pixel every cycle. Each band of rows of each chain owns a stream, and threads
share the bands.
"""

import time
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from coopmc.golden.backends import Backend, Demand, Stream, draw_batch, or_fault
from coopmc.golden.formats import Floats, ceil_div
from coopmc.golden.jit import hot, inlined, kernel
from coopmc.golden.workloads.grid.marginals import LabelCounts
from coopmc.golden.workloads.grid.model import ACROSS, DOWN, Costs, GridModel, Labels

_PIXELS_PER_BAND = 16384


@dataclass(frozen=True)
class Plan:
    temperatures: Floats  # one for each sweep
    burn_in: int | None = None  # the labels of every later sweep are counted; None counts nothing


@dataclass(frozen=True)
class Run:
    labels: Labels  # chains × rows × columns, after the last sweep
    energies: Floats  # chains × sweeps
    marginals: NDArray[np.float32] | None  # rows × columns × labels, over all chains
    seconds: float


def run_chains(
    model: GridModel,
    starts: Sequence[Labels],
    plan: Plan,
    backend: Backend,
    seed: int,
    threads: int = 1,
    watch: Callable[[int, Labels], None] = lambda sweep, labels: None,
) -> Run:
    """A chain from each start. `watch` sees them all after each sweep, and is not timed."""
    rows, columns, count = model.data.shape
    padded = np.array([np.pad(start, 1) for start in starts], np.int32)
    labels, edges = padded[:, 1:-1, 1:-1], model.padded_edges()
    band_count = min(rows, ceil_div(rows * columns, _PIXELS_PER_BAND))
    cuts = [rows * band // band_count for band in range(band_count + 1)]
    bands = [(chain, *band) for chain in padded for band in pairwise(cuts)]
    threads = min(threads, len(bands))
    changes = np.zeros(len(bands))  # in energy; summed in one order, whatever the threads do
    energies = np.empty((len(starts), len(plan.temperatures)))
    counts = LabelCounts(model.data.shape, plan.burn_in)
    demand = Demand(count, model.highest_local_cost / float(plan.temperatures.min()))
    costs, seconds = (model.data, model.smoothness, edges), 0.0

    with backend.streams(demand, seed, len(bands)) as streams, ThreadPoolExecutor(threads) as pool:

        def update(share: int, colour: int, beta: float) -> None:
            for band in range(share, len(bands), threads):
                changes[band] += _update_band(streams[band], *costs, *bands[band], colour, beta)

        _update_band(streams[0], *costs, padded[0], 0, 0, 0, 1.0)  # compiles it
        for sweep, temperature in enumerate(plan.temperatures):
            started = time.perf_counter()
            for colour in (0, 1):
                others = [
                    pool.submit(update, n, colour, 1 / temperature) for n in range(1, threads)
                ]
                update(0, colour, 1 / temperature)
                for other in others:
                    other.result()
            energies[:, sweep] = changes.reshape(len(starts), -1).sum(axis=1)
            seconds += time.perf_counter() - started
            counts.add(sweep, labels)
            watch(sweep, labels)
    energies += [[model.energy(start)] for start in starts]
    return Run(labels.copy(), energies, counts.marginals(), seconds)


@kernel
def _update_band(
    stream: Stream,
    data: Costs,
    smoothness: Costs,
    edges: Costs,
    padded: Labels,
    first: int,
    end: int,
    colour: int,
    beta: float,
) -> float:
    """Redraw the pixels of one colour in some rows, and return the change in energy."""
    columns, count = data.shape[1:]
    log_weights = np.empty((columns // 2 + 1, count), np.float32)
    drawn = np.empty(len(log_weights), np.int64)
    change = 0.0
    for row in range(first, end):
        start = (row + colour) & 1
        pixels = (columns - start + 1) // 2
        _weigh_row(data, smoothness, edges, padded, row, start, np.float32(-beta), log_weights)
        draw_batch(stream, log_weights, pixels, drawn)
        for pixel in range(pixels):
            drawn[pixel] = or_fault(stream, drawn[pixel], count)
        change += _move_row(data, smoothness, edges, padded, row, start, drawn)
    return change


@hot
def _weigh_row(
    data: Costs,
    smoothness: Costs,
    edges: Costs,
    padded: Labels,
    row: int,
    start: int,
    scale: np.float32,
    log_weights: Costs,
) -> None:
    for pixel, column in enumerate(range(start, data.shape[1], 2)):
        (a, b, c, d), (wa, wb, wc, wd) = _neighbours(edges, padded, row, column)
        own, out = data[row, np.uint32(column)], log_weights[np.uint32(pixel)]
        for label in range(len(own)):
            around = wa * smoothness[a, label] + wb * smoothness[b, label]
            around += wc * smoothness[c, label] + wd * smoothness[d, label]
            out[label] = scale * (own[label] + around)


@hot
def _move_row(
    data: Costs,
    smoothness: Costs,
    edges: Costs,
    padded: Labels,
    row: int,
    start: int,
    drawn: NDArray[np.int64],
) -> float:
    change = 0.0
    for pixel, column in enumerate(range(start, data.shape[1], 2)):
        old, new = padded[row + 1, column + 1], drawn[pixel]
        if new != old and data[row, column, new] < np.inf:
            padded[row + 1, column + 1] = new
            change += np.float64(data[row, column, new]) - data[row, column, old]
            labels, weights = _neighbours(edges, padded, row, column)
            for side in range(4):
                costs = smoothness[labels[side]]
                change += weights[side] * (np.float64(costs[new]) - costs[old])
    return change


@inlined
def _neighbours(
    edges: Costs, padded: Labels, row: int, column: int
) -> tuple[tuple[np.uint32, ...], tuple[np.float32, ...]]:
    """The labels above, below, left and right, and the weights of the edges to them."""
    y, x, one = np.uint64(row + 1), np.uint64(column + 1), np.uint64(1)
    up, down = np.uint32(padded[y - one, x]), np.uint32(padded[y + one, x])
    left, right = np.uint32(padded[y, x - one]), np.uint32(padded[y, x + one])
    return (up, down, left, right), (
        edges[DOWN, y - one, x],
        edges[DOWN, y, x],
        edges[ACROSS, y, x - one],
        edges[ACROSS, y, x],
    )
