"""How runs of the clustering chain are judged."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from itertools import combinations
from typing import Self

import numpy as np

from coopmc.golden.formats import Floats, Ints
from coopmc.golden.workloads.cluster.partitions import adjusted_rand_index
from coopmc.workloads.cluster_result import ClusterResult
from coopmc.workloads.judging import ComparingJudge, Outcome, Quality, Verdict
from coopmc.workloads.workload import Setting

_SETTLED = 1.05  # times the mean error of a chain's second half


@dataclass(frozen=True, kw_only=True)
class PartitionJudge(ComparingJudge):
    """The paper's mean squared error is only the curve, since spurious clusters lower it."""

    step_unit = "sweeps"
    quality = Quality("ARI with float", higher_is_better=True)
    curve_name = "mean squared error of the chain's state"
    default_runs = 20

    sample: Callable[[Setting], ClusterResult]
    max_loss: float = 0.05
    partitions: Sequence[Ints] = ()
    standard: float = np.nan  # how well the references agree with each other

    @property
    def criterion(self) -> str:
        lowest = self.standard - self.max_loss
        return f"its adjusted Rand index with a fault-free float run is at least {lowest:.3g}"

    def reference(self, setting: Setting) -> Ints:
        return _partition(self.sample(setting))

    def against(self, references: Sequence[Ints]) -> Self:
        standard = min(adjusted_rand_index(*pair) for pair in combinations(references, 2))
        return replace(self, partitions=references, standard=standard)

    def _run(self, setting: Setting) -> Outcome:
        result = self.sample(setting)
        index = max(adjusted_rand_index(_partition(result), each) for each in self.partitions)
        errors = result.mean_squared_errors[1:]
        scores = {"clusters": result.clusters, "mean_squared_error": result.mean_squared_error}
        if result.adjusted_rand_index is not None:
            scores["adjusted_rand_index"] = result.adjusted_rand_index
        verdict = Verdict.RIGHT if index >= self.standard - self.max_loss else Verdict.WRONG
        return Outcome(verdict, sweeps_to_settle(errors), index, errors, scores)


def sweeps_to_settle(errors: Floats) -> int:
    """From the mean squared error after each sweep."""
    return int((errors <= _SETTLED * errors[len(errors) // 2 :].mean()).argmax()) + 1


def _partition(result: ClusterResult) -> Ints:
    return result.assignments[result.points.complete]
