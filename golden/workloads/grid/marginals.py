"""How often each pixel has had each label, wherever the chains run."""

import numpy as np
from numpy.typing import NDArray

from coopmc.golden.jit import hot
from coopmc.golden.workloads.grid.model import Labels


class LabelCounts:
    """Of every sweep from `burn_in` on, or of none if that is None."""

    def __init__(self, shape: tuple[int, ...], burn_in: int | None) -> None:
        self._burn_in = burn_in
        self._counts = np.zeros((0, 0, 0) if burn_in is None else shape, np.uint32)

    def add(self, sweep: int, labels: Labels) -> None:
        """`labels` is chains × rows × columns."""
        if self._burn_in is not None and sweep >= self._burn_in:
            _count(labels, self._counts)

    def marginals(self) -> NDArray[np.float32] | None:
        if self._burn_in is None:
            return None
        return np.divide(self._counts, self._counts[0, 0].sum(), dtype=np.float32)


@hot
def _count(labels: Labels, counts: NDArray[np.uint32]) -> None:
    for row in range(counts.shape[0]):
        for chain in range(len(labels)):
            for column in range(counts.shape[1]):
                counts[row, column, labels[chain, row, column]] += 1
