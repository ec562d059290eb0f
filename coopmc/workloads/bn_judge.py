"""Judging a network's marginals by their distance from `float`'s."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Self

import numpy as np

from coopmc.errors import NoAnswerError
from coopmc.golden.formats import Floats
from coopmc.golden.workloads.bn.blocks import Plan
from coopmc.golden.workloads.bn.graph import Graph
from coopmc.golden.workloads.diagnostics import Diagnosis
from coopmc.workloads.bn_result import NetworkResult
from coopmc.workloads.judging import ComparingJudge, Outcome, Quality, Verdict
from coopmc.workloads.workload import Setting

if TYPE_CHECKING:
    from coopmc.workloads.bn import BayesianNetwork


@dataclass(frozen=True, kw_only=True)
class MarginalJudge(ComparingJudge):
    """Faulted chains can agree with each other on wrong marginals, so diagnostics are no judge."""

    step_unit = "sweeps"
    quality = Quality("worst marginal error")
    default_runs = 20

    workload: "BayesianNetwork"
    graph: Graph
    plan: Plan
    standard: Floats | None = None

    @property
    def criterion(self) -> str:
        return f"it converges with every marginal within {self.max_loss:g} of fault-free float's"

    def reference(self, setting: Setting) -> Floats:
        return _chances(self.workload.infer(self.graph, self.plan, setting))

    def against(self, references: Sequence[Floats]) -> Self:
        return replace(self, standard=np.mean(references, axis=0))

    def _run(self, setting: Setting) -> Outcome:
        assert self.standard is not None
        result = self.workload.infer(self.graph, self.plan, setting)
        error = float(np.abs(_chances(result) - self.standard).max())
        verdict = Verdict.RIGHT if error <= self.max_loss else Verdict.WRONG
        return Outcome(verdict, result.sweeps, error)

    def loss(self, qualities: Floats, usual: float) -> Floats:
        return qualities

    def diagnose(self, setting: Setting) -> Diagnosis | None:
        try:
            result = self.workload.infer(self.graph, self.plan, setting)
        except NoAnswerError:
            return None
        sweeps = result.chains * result.sweeps
        return Diagnosis(result.r_hat, 100 * result.effective_samples / sweeps) if sweeps else None


def _chances(result: NetworkResult) -> Floats:
    return np.array([p for marginal in result.marginals.values() for p in marginal.values()])
