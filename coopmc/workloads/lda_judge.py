"""Judging a topic model by its log-likelihood."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

from coopmc.golden.workloads.diagnostics import Diagnosis, diagnose_labels, watched
from coopmc.workloads.judging import CurveJudge, Measured, Quality
from coopmc.workloads.workload import Setting

if TYPE_CHECKING:
    from coopmc.workloads.lda import Lda, LdaProblem


@dataclass(frozen=True, kw_only=True)
class LikelihoodJudge(CurveJudge):
    quality = Quality("log-likelihood per token", higher_is_better=True)
    default_runs = 5

    workload: "Lda"
    problem: "LdaProblem"

    def measure(self, setting: Setting) -> Measured:
        result = self.workload.fit(self.problem, setting)
        return Measured(result.log_likelihood_per_token, result.model.curves[:, 1:].max(axis=0), {})

    def diagnose(self, setting: Setting) -> Diagnosis | None:
        """Of one chain, since two would number their topics differently."""
        from coopmc.golden.workloads.lda.chains import Chains

        chains = Chains(self.problem.model, setting.backend, setting.seed)
        snapshots = chains.advance(chains.start(1), self.workload.sweeps, setting.threads)
        return diagnose_labels([watched(snapshot.assigned) for snapshot in snapshots])
