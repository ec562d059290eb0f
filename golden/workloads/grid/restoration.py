"""Image restoration: a label is a grey level. Costs are in nats, and distances in noise σ."""

import numpy as np
from numpy.typing import NDArray

from coopmc.golden.formats import Floats
from coopmc.golden.workloads.grid.model import Costs

Grey = NDArray[np.uint8]
Mask = NDArray[np.bool_]

WHITE = 255
_MEDIAN_OF_HALF_NORMAL = 0.6745


def grey_step(labels: int) -> float:
    return WHITE / (labels - 1)


def estimate_noise(grey: Grey, observed: Mask) -> float:
    """σ from the median diagonal detail of 2 × 2 blocks, which edges hardly move (Donoho)."""
    detail = np.diff(np.diff(grey.astype(np.float32), axis=0), axis=1) / 2
    # Blocks that are clipped to black or white have lost their noise.
    usable = observed & (grey > 0) & (grey < WHITE)
    whole = usable[1:, 1:] & usable[1:, :-1] & usable[:-1, 1:] & usable[:-1, :-1]
    return float(np.median(np.abs(detail[whole]))) / _MEDIAN_OF_HALF_NORMAL if whole.any() else 0


def noise_costs(grey: Grey, observed: Mask, labels: int, noise: float, cap: float) -> Costs:
    """Gaussian noise, up to a cap that lets outliers go. A missing pixel costs nothing."""
    gaps = np.subtract.outer(np.arange(WHITE + 1), np.arange(labels) * grey_step(labels))
    table = np.vstack([np.minimum((gaps / noise) ** 2 / 2, cap), np.zeros(labels)])
    return table.astype(np.float32)[np.where(observed, grey, np.int16(WHITE + 1))]


def fill_holes(grey: Grey, observed: Mask) -> Floats:
    """Where the chain starts, since by itself it needs width² sweeps to cross a hole.

    A missing pixel is a mean of the nearest known ones in its row and its column. The nearer count
    for much more, so that an edge is carried straight across a scratch.
    """
    filled, known = grey.astype(np.float64), observed
    while not known.all():  # twice at most
        total, weights = np.zeros(grey.shape), np.zeros(grey.shape)
        for turns in range(4):
            values, sources = np.rot90(filled, turns), np.rot90(known, turns)
            places = np.arange(values.shape[1])
            nearest = np.maximum.accumulate(np.where(sources, places, -1), axis=1)
            weight = (nearest >= 0) / np.maximum(places - nearest, 1) ** 2
            total += np.rot90(weight * np.take_along_axis(values, nearest, axis=1), -turns)
            weights += np.rot90(weight, -turns)
        known = weights > 0
        np.divide(total, weights, out=filled, where=known)
    return filled


def psnr(picture: NDArray[np.number], truth: NDArray[np.number]) -> float:
    """In dB. An exact match counts as the error of rounding to 8 bits, so that it is finite."""
    error = float(np.mean((picture.astype(np.float64) - truth) ** 2))
    return float(10 * np.log10(WHITE**2 / max(error, 1 / 12)))
