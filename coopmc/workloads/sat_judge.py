"""How runs of McSAT are judged, beside DPLL."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Self

from coopmc.golden.workloads.sat.formula import Formula
from coopmc.progress import progress_bar
from coopmc.workloads.judging import Judge, Outcome, Quality, Verdict, affordable_runs
from coopmc.workloads.workload import Setting

if TYPE_CHECKING:
    from coopmc.workloads.sat import Sat

_HOPELESS_FLIPS = 10_000


@dataclass(frozen=True, kw_only=True)
class SatJudge(Judge):
    step_unit = "flips"
    quality = Quality("unsatisfied clauses")
    baseline = "DPLL"
    reference_runs = 1

    workload: "Sat"
    formula: Formula
    refuted: bool = False

    @property
    def default_runs(self) -> int:
        return affordable_runs(self.workload.budget(self.formula))

    @property
    def criterion(self) -> str:
        budget, hopeless = self.workload.budget(self.formula), ", but there is none" * self.refuted
        return f"it finds a solution within {budget:,} flips{hopeless}"

    def reference(self, setting: Setting) -> bool:
        from coopmc.golden.workloads.sat.dpll import is_soon_refuted

        return is_soon_refuted(self.formula)

    def against(self, references: Sequence[bool]) -> Self:
        """Every run on a formula with no solution spends its budget, so the default is cut."""
        (refuted,), workload = references, self.workload
        if refuted and workload.max_flips is None:
            workload = replace(workload, max_flips=_HOPELESS_FLIPS)
        return replace(self, workload=workload, refuted=refuted)

    def _run(self, setting: Setting) -> Outcome:
        result = self.workload.solve(self.formula, setting)
        verdict = Verdict.UNFINISHED if result.status == "UNKNOWN" else Verdict.RIGHT
        return Outcome(verdict, result.updates, result.fewest_unsatisfied)

    def run_baseline(self, setting: Setting) -> Outcome:
        from coopmc.golden.workloads.sat.dpll import dpll

        with progress_bar("DPLL", "step") as progress:
            return dpll(self.formula, setting.backend, setting.seed, progress=progress)
