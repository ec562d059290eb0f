"""Judging a grid workload's run by its energy."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from coopmc.golden.workloads.diagnostics import Diagnosis, diagnose_labels, watched
from coopmc.workloads.judging import CurveJudge, Measured, Quality
from coopmc.workloads.workload import Setting

if TYPE_CHECKING:
    from coopmc.workloads.grid import GridProblem, GridWorkload


_DIAGNOSED_SWEEPS = 100


@dataclass(frozen=True, kw_only=True)
class EnergyJudge(CurveJudge):
    quality = Quality("energy")
    default_runs = 5

    workload: "GridWorkload"
    problem: "GridProblem"

    def measure(self, setting: Setting) -> Measured:
        result = self.workload.infer(self.problem, setting)
        scores = {name: value for name, value in result.scores.items() if isinstance(value, float)}
        return Measured(result.energy, result.energies.min(axis=0), scores)

    def diagnose(self, setting: Setting) -> Diagnosis | None:
        """Annealing is not meant to mix, so its chain is held at its first temperature."""
        from coopmc.golden.workloads.grid.chain import Plan, run_chains

        starts, temperatures = self.workload.schedule(self.problem, setting.seed)
        held = np.full(_DIAGNOSED_SWEEPS, temperatures[-1 if self.workload.samples else 0])
        held[0] = temperatures.min()  # which asks the backend for the very core that the run has
        states: list[Any] = []
        run_chains(
            self.problem.model,
            starts[:1],
            Plan(held),
            setting.backend,
            setting.seed,
            watch=lambda sweep, labels: states.append(watched(labels)),
        )
        return diagnose_labels(states)

    def picture(self, setting: Setting) -> NDArray[np.uint8]:
        return self.workload.infer(self.problem, setting).picture
