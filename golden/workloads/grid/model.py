"""The energy that every grid workload minimises, or samples from."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

Costs = NDArray[np.float32]
Labels = NDArray[np.int32]

SMOOTHNESS_POWERS = {"potts": 0, "linear": 1, "quadratic": 2}
ACROSS, DOWN = 0, 1


def smoothness_table(kind: str, labels: int, weight: float, cap: float, step: float = 1) -> Costs:
    """weight × min(distance, cap) ^ power for labels that differ, which lie `step` apart."""
    distance = step * np.abs(np.subtract.outer(np.arange(labels), np.arange(labels)))
    growth = np.minimum(distance, cap) ** SMOOTHNESS_POWERS[kind]
    return (weight * growth * (distance > 0)).astype(np.float32)


@dataclass(frozen=True)
class GridModel:
    """Eq. 3 and 4: a labelling's energy is its data costs plus the smoothness cost of each edge."""

    data: Costs  # rows × columns × labels; infinity forbids a label
    smoothness: Costs  # labels × labels, symmetric
    edges: Costs | None = None  # 2 × rows × columns: factors of each pixel's edge ACROSS and DOWN

    def padded_edges(self) -> Costs:
        """With a row above and a column to the left; edges that leave the grid weigh nothing."""
        rows, columns, _ = self.data.shape
        padded = np.zeros((2, rows + 1, columns + 1), np.float32)
        padded[:, 1:, 1:] = 1 if self.edges is None else self.edges
        padded[ACROSS, :, -1] = padded[DOWN, -1] = 0
        return padded

    @property
    def highest_local_cost(self) -> float:
        """No allowed label's cost at one pixel is further from zero."""
        data = max(np.abs(row).max(where=row < np.inf, initial=0) for row in self.data)
        return float(data + 4 * np.abs(self.padded_edges()).max() * np.abs(self.smoothness).max())

    @cached_property
    def cost_scale(self) -> float:
        """What it costs to differ from one neighbour; temperatures are set by it.

        With no smoothness to go by, it is the median lead of a pixel's cheapest label.
        """
        extra = np.abs(self.smoothness - self.smoothness.diagonal()[:, None])
        edge = 1 if self.edges is None else float(np.abs(self.edges).mean())
        if extra.any() and edge:
            return edge * float(extra[extra > 0].min())
        leads = np.diff(np.partition(self.data, 1, axis=2)[..., :2])
        leads = leads[(leads > 0) & (leads < np.inf)]
        return float(np.median(leads)) if leads.size else 1.0

    def energy(self, labels: Labels) -> float:
        across, down = self.padded_edges()[:, 1:, 1:].astype(np.float64)
        terms = (
            np.take_along_axis(self.data, labels[..., None], axis=2),
            across[:, :-1] * self.smoothness[labels[:, 1:], labels[:, :-1]],
            down[:-1] * self.smoothness[labels[1:], labels[:-1]],
        )
        return float(sum(term.sum(dtype=np.float64) for term in terms))

    def cheapest_labels(self) -> Labels:
        return self.data.argmin(axis=2).astype(np.int32)

    def random_labels(self, rng: np.random.Generator) -> Labels:
        """Uniform among those that each pixel allows."""
        scores = (rng.random(row.shape, np.float32) + (row < np.inf) for row in self.data)
        return np.array([row.argmax(axis=1) for row in scores], np.int32)
