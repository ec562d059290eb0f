"""Stereo matching: a label is how far a pixel of the left picture has moved in the right one."""

import numpy as np
from numpy.typing import NDArray
from scipy import ndimage

from coopmc.golden.formats import Floats
from coopmc.golden.workloads.grid.model import Costs, Labels

_WINDOWS = (5, 15, 45)


def matching_costs(
    left: NDArray[np.uint8], right: NDArray[np.uint8], labels: int, cap: float
) -> Costs:
    """min(|ΔR| + |ΔG| + |ΔB|, cap); a disparity that points outside the picture costs the cap."""
    rows, columns, _ = left.shape
    costs = np.empty((rows, columns, labels), np.float32)
    sources = np.arange(columns)[:, None] - np.arange(labels)
    outside, inside = sources < 0, np.maximum(sources, 0)
    for row in range(rows):  # a row at a time stays in the cache, whatever the picture's size
        ours, theirs = left[row].T.astype(np.int16), right[row].T.astype(np.int16)
        difference = np.abs(ours[..., None] - theirs.take(inside, axis=1))
        np.minimum(difference.sum(axis=0, dtype=np.int16), np.float32(cap), out=costs[row])
        costs[row][outside] = cap
    return costs


def match_windows(costs: Costs) -> Labels:
    """Where the chain starts: block matching, which carries texture into plain regions."""
    best, lowest = np.zeros(costs.shape[:2], np.int32), np.full(costs.shape[:2], np.inf, np.float32)
    for disparity in range(costs.shape[2]):
        plane = np.ascontiguousarray(costs[..., disparity])
        around = sum(ndimage.uniform_filter(plane, size) for size in _WINDOWS)
        best[around < lowest] = disparity
        np.minimum(lowest, around, out=lowest)
    return best


def disparity_scores(labels: Labels, truth: Floats) -> dict[str, float]:
    """Middlebury's two, over the pixels whose true disparity is a number."""
    error = np.abs(labels - truth)[~np.isnan(truth)]
    return {"bad_pixels": float((error > 1).mean()), "rms_error": float(np.sqrt((error**2).mean()))}
