"""What `cluster` returns."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from coopmc.formats.arrays import encode_array
from coopmc.formats.points import (
    Points,
    encode_assignments,
)
from coopmc.golden.formats import Floats, Ints
from coopmc.golden.workloads.cluster.coordinates import principal_components
from coopmc.plots import Curves, Scatter, encode_plot
from coopmc.workloads.workload import Result

_SHOWN = 12  # clusters, columns or notes in the text


@dataclass(frozen=True, kw_only=True)
class ClusterResult(Result):
    """Labels come for every row of the input: 0 is the largest cluster, and -1 a row left out."""

    points: Points
    components: int | None  # if the columns were projected on that many
    assignments: Ints  # the consensus of the second half of the sweeps
    last_sample: Ints
    mean_squared_error: float  # of the assignments, from their centroids, in the input's units
    # These two are of the chain's state: at the start, and after each sweep.
    mean_squared_errors: Floats
    cluster_counts: Ints
    at_limit: bool  # whether the chain ran into --max-clusters
    adjusted_rand_index: float | None  # given true labels

    @property
    def sizes(self) -> Ints:
        return np.bincount(self.assignments[self.points.complete])

    @property
    def clusters(self) -> int:
        return len(self.sizes)

    @property
    def centroids(self) -> Floats:
        labels = self.assignments[self.points.complete]
        return np.array([self.points.values[labels == k].mean(0) for k in range(self.clusters)])

    def figures(self) -> dict[str, Any]:
        index = self.adjusted_rand_index
        return {
            "points": len(self.points.values),
            "columns": self.points.names,
            "left_out": self.points.notes(),
            "components": self.components,
            "clusters": self.clusters,
            "sizes": self.sizes.tolist(),
            "centroids": self.centroids.tolist(),
            "at_limit": self.at_limit,
            "mean_squared_error": self.mean_squared_error,
            **({} if index is None else {"adjusted_rand_index": index}),
        }

    def lines(self) -> list[str]:
        points = self.points
        lines = [f"{len(points.values):,} points in {_some(list(map(repr, points.names)))}"]
        if self.components:
            lines[0] += f", projected on {self.components} principal components"
        if notes := points.notes():
            lines.append(f"left out: {_some(notes)}")
        for label, (size, centroid) in enumerate(zip(self.sizes, self.centroids, strict=True)):
            centre = _some([f"{value:.5g}" for value in centroid])
            lines.append(f"cluster {label}: {size:,} point{'s' * int(size > 1)} around ({centre})")
        if self.at_limit:
            lines.append("the chain reached --max-clusters, so there may be more clusters")
        lines.append(f"mean squared error: {self.mean_squared_error:.6g}")
        if self.adjusted_rand_index is not None:
            lines.append(f"adjusted Rand index: {self.adjusted_rand_index:.4f}")
        return lines

    def files(self, output: Path) -> dict[Path, bytes]:
        if output.suffix.lower() == ".npy":
            return {output: encode_array(self.assignments)}
        if output.suffix.lower() == ".csv":
            return {output: encode_assignments(self.points.table, self.assignments)}
        return {output: encode_plot(self.picture(), output)}

    def picture(self) -> Scatter:
        """One column against the row, two as they are, and more by their principal components."""
        values, names = self.points.values, self.points.names
        if len(names) > 2 and (varying := np.ptp(values, axis=0) > 0).any():
            values = values[:, varying] / np.abs(values[:, varying]).max(axis=0)
            values = principal_components((values - values.mean(axis=0)) / values.std(axis=0), 2)[1]
            names = ["first principal component", "second principal component"]
        if values.shape[1] == 1:
            values, names = (
                np.c_[values, np.flatnonzero(self.points.complete) + 1],
                [names[0], "row"],
            )
        labels = self.assignments[self.points.complete]
        groups: dict[str, Any] = {
            f"cluster {label} ({size:,})": values[labels == label, :2]
            for label, size in enumerate(self.sizes)
        }
        return Scatter(Path(self.points.table.name).name, names[0], names[1], groups)

    def convergence(self) -> Curves:
        errors = self.mean_squared_errors
        return Curves("cluster", "sweep", "mean squared error", range(len(errors)), {"": errors})


def _some(items: list[str]) -> str:
    more = len(items) - _SHOWN
    return ", ".join(items[:_SHOWN]) + f" and {more:,} more" * (more > 0)
