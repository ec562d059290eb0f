"""Gibbs sampling on a checkerboard.

Pixels of one colour do not depend on each other, so a row of them is one batch of draws, and a
pipelined core takes a pixel every cycle. Bands of rows own their streams, and threads share them.
"""

import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from coopmc.golden.backends import Backend, Demand, Stream, draw_batch, uniform_int
from coopmc.golden.formats import Floats, ceil_div
from coopmc.golden.jit import kernel

Costs = NDArray[np.float32]
Labels = NDArray[np.int32]

_PIXELS_PER_BAND = 16384


@dataclass(frozen=True)
class GridModel:
    """Eq. 3 and 4: a labelling's energy is its data costs plus the smoothness cost of each edge."""

    data: Costs  # rows × columns × labels
    smoothness: Costs  # labels × labels, symmetric

    @property
    def highest_local_cost(self) -> float:
        return float(np.abs(self.data).max() + 4 * np.abs(self.smoothness).max())

    def energy(self, labels: Labels) -> float:
        terms = (
            np.take_along_axis(self.data, labels[..., None], axis=2),
            self.smoothness[labels[1:], labels[:-1]],
            self.smoothness[labels[:, 1:], labels[:, :-1]],
        )
        return float(sum(term.sum(dtype=np.float64) for term in terms))


def anneal(
    model: GridModel,
    temperatures: Floats,
    backend: Backend,
    seed: int,
    threads: int,
    progress: Callable[[int, int], None],
) -> tuple[Labels, float]:
    """One sweep at each temperature, from each pixel's cheapest label; also gives the seconds."""
    rows, columns, count = model.data.shape
    # The border has a label of its own, which costs its neighbours nothing.
    padded = np.pad(model.data.argmin(axis=2).astype(np.int32), 1, constant_values=count)
    smoothness = np.pad(model.smoothness, ((0, 1), (0, 0)))
    band = ceil_div(_PIXELS_PER_BAND, columns)
    bands = ceil_div(rows, band)
    demand = Demand(count, model.highest_local_cost / float(temperatures.min()))

    with backend.streams(demand, seed, bands) as streams, ThreadPoolExecutor(threads) as pool:

        def update(share: int, colour: int, beta: float) -> None:
            for number in range(share, bands, threads):
                first, end = number * band, min((number + 1) * band, rows)
                _update_band(
                    streams[number], model.data, smoothness, padded, first, end, colour, beta
                )

        _update_band(streams[0], model.data, smoothness, padded, 0, 0, 0, 1.0)  # compiles it
        started = time.perf_counter()
        for sweep, temperature in enumerate(temperatures, 1):
            for colour in (0, 1):
                shares = [
                    pool.submit(update, share, colour, 1 / temperature)
                    for share in range(min(threads, bands))
                ]
                for share in shares:
                    share.result()
            progress(sweep, len(temperatures))
        seconds = time.perf_counter() - started
    return padded[1:-1, 1:-1].copy(), seconds


@kernel
def _update_band(
    stream: Stream,
    data: Costs,
    smoothness: Costs,
    padded: Labels,
    first: int,
    end: int,
    colour: int,
    beta: float,
) -> None:
    columns, count = data.shape[1:]
    log_weights = np.empty((columns // 2 + 1, count), np.float32)
    drawn = np.empty(len(log_weights), np.int64)
    scale = np.float32(-beta)
    for row in range(first, end):
        start = (row + colour) & 1
        pixels = (columns - start + 1) // 2
        for pixel in range(pixels):
            column = start + 2 * pixel
            up, down = np.uint32(padded[row, column + 1]), np.uint32(padded[row + 2, column + 1])
            left, right = np.uint32(padded[row + 1, column]), np.uint32(padded[row + 1, column + 2])
            for label in range(count):
                around = smoothness[up, label] + smoothness[down, label]
                around += smoothness[left, label] + smoothness[right, label]
                log_weights[pixel, label] = scale * (data[row, np.uint32(column), label] + around)
        draw_batch(stream, log_weights, pixels, drawn)
        for pixel in range(pixels):
            # Without DyNorm every weight can round to zero; the paper then takes any label.
            label = drawn[pixel] if drawn[pixel] >= 0 else uniform_int(stream, count)
            padded[row + 1, start + 2 * pixel + 1] = label
