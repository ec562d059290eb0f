"""Clustering by a Dirichlet-process mixture of Gaussians (Deka et al., section 4d)."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from coopmc.errors import InputError
from coopmc.formats.arrays import encode_array
from coopmc.formats.points import (
    Points,
    encode_assignments,
    read_points,
    read_truth,
    truth_in_column,
)
from coopmc.golden.cores.options import option
from coopmc.golden.formats import Floats, Ints
from coopmc.golden.workloads.cluster.coordinates import principal_components
from coopmc.golden.workloads.cluster.partitions import adjusted_rand_index
from coopmc.plots import PLOT_FORMATS, Curves, Scatter, encode_plot
from coopmc.progress import progress_bar
from coopmc.workloads.cluster_judge import PartitionJudge
from coopmc.workloads.workload import Result, Setting, Workload

if TYPE_CHECKING:
    from coopmc.golden.workloads.cluster.model import Model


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


@dataclass(frozen=True, kw_only=True)
class Cluster(Workload):
    """Clusters points without being told how many clusters there are, by collapsed Gibbs sampling.

    POINTS is a CSV or .npy table with a point on each row. TRUE_LABELS, one on each line, give an
    adjusted Rand index. -o saves the assignments (.csv, .npy) or a picture (.png, .svg, .pdf).
    """

    inputs = ("POINTS", "[TRUE_LABELS]")

    columns: Any = option(
        None, "names or positions of the columns to use (default: all numbers)", metavar="A,B"
    )
    truth: Any = option(None, "the column of POINTS that holds true labels", metavar="COLUMN")
    sweeps: int = option(100, "times that every point is updated", (1, 10**6))
    alpha: float = option(1.0, "concentration; more favours more clusters", (1e-6, 1e6))
    max_clusters: int = option(64, "most clusters at one time", (2, 256))
    components: int = option(
        24, "more columns than this are projected on as many principal components", (1, 128)
    )
    start: str = option(
        "fitted",
        "the chain's first partition: one fitted to the data, or a single cluster",
        choices=("fitted", "single"),
    )

    def check_inputs(self, inputs: Sequence[Any]) -> None:
        super().check_inputs(inputs)
        if len(inputs) == 2 and self.truth is not None:
            raise InputError("--truth cannot go with TRUE_LABELS")

    def check_output(self, output: Path) -> None:
        if output.suffix.lower() not in (kinds := (".csv", ".npy", *PLOT_FORMATS)):
            raise InputError(f"{output}: -o must end in one of {', '.join(kinds)}")

    def run(self, inputs: Sequence[Any], setting: Setting) -> ClusterResult:
        return self._sample(*self._prepared(inputs), setting)

    def judge(self, inputs: Sequence[Any]) -> PartitionJudge:
        return PartitionJudge(sample=partial(self._sample, *self._prepared(inputs)))

    def _prepared(self, inputs: Sequence[Any]) -> tuple[Points, Any, "Model"]:
        """The points, their true labels if any, and the model of them."""
        points = read_points(inputs[0], self.columns, self.truth)
        truth, values = self._truth(inputs, points), points.values

        from coopmc.golden.workloads.cluster.start import prepare

        model = prepare(values, self.components, self.alpha, self.max_clusters)
        if self.start == "single":
            model = model._replace(start=np.zeros_like(model.start))
        return points, truth, model

    def _sample(
        self, points: Points, truth: Any, model: "Model", setting: Setting
    ) -> ClusterResult:
        from coopmc.golden.workloads.cluster.chain import run_chain
        from coopmc.golden.workloads.cluster.kernels import mean_squared_error

        values = points.values
        with progress_bar("cluster", "sweep") as progress:
            run = run_chain(model, values, self.sweeps, setting.backend, setting.seed, progress)
        labels = run.consensus
        return ClusterResult(
            **setting.provenance(),
            updates=len(values) * self.sweeps,
            seconds=run.seconds,
            points=points,
            components=model.points.shape[1] if model.projected else None,
            assignments=points.aligned(labels),
            last_sample=points.aligned(run.last_sample),
            mean_squared_error=mean_squared_error(values, labels.astype(np.uint8)),
            mean_squared_errors=run.mean_squared_errors,
            cluster_counts=run.cluster_counts,
            at_limit=self.max_clusters in run.cluster_counts,
            adjusted_rand_index=None if truth is None else _agreement(labels, truth),
        )

    def _truth(self, inputs: Sequence[Any], points: Points) -> Any:
        if self.truth is not None:
            return truth_in_column(points.table, self.truth)[points.complete]
        return read_truth(inputs[1], len(points.complete))[points.complete] if inputs[1:] else None


def _agreement(labels: Ints, truth: Any) -> float | None:
    """Over the points whose true label is not empty or NaN."""
    texts = np.array([str(label) for label in truth.tolist()], object)
    known = ~np.isin(texts, ("", "nan", "NA", "None"))
    return adjusted_rand_index(labels[known], texts[known]) if known.any() else None
