"""Clustering by a Dirichlet-process mixture of Gaussians (Deka et al., section 4d)."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from coopmc.errors import InputError
from coopmc.formats.points import (
    Points,
    read_points,
    read_truth,
    truth_in_column,
)
from coopmc.golden.cores.options import option
from coopmc.golden.formats import Ints
from coopmc.golden.workloads.cluster.partitions import adjusted_rand_index
from coopmc.plots import PLOT_FORMATS
from coopmc.progress import progress_bar
from coopmc.workloads.cluster_judge import PartitionJudge
from coopmc.workloads.cluster_result import ClusterResult
from coopmc.workloads.workload import Setting, Workload

if TYPE_CHECKING:
    from coopmc.golden.workloads.cluster.model import Model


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

    def output_paths(self, output: Path) -> list[Path]:
        if output.suffix.lower() not in (kinds := (".csv", ".npy", *PLOT_FORMATS)):
            raise InputError(f"{output}: -o must end in one of {', '.join(kinds)}")
        return [output]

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
