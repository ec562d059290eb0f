"""The four MRF workloads, scored as in CoopMC's section II-B."""

from collections.abc import Mapping
from dataclasses import replace
from functools import partial
from typing import Any

from coopmc.backend_choice import BackendChoice
from coopmc.golden.formats import Floats
from coopmc.golden.workloads.grid.model import Labels
from coopmc.prose import listed
from coopmc.studies.reproduce.inputs import Grid
from coopmc.studies.reproduce.lab import Lab
from coopmc.studies.reproduce.parity import CORE_METHOD, Chain, Measure, Runs, compare
from coopmc.studies.trials import setting_for
from coopmc.workloads.judging import Quality
from coopmc.workloads.workload import Setting

MEASURE = Measure(Quality("normalised MSE"), 0.02)

_GOLDEN_LENGTH = 10  # times a run's


class MrfChains:
    def __init__(self, lab: Lab) -> None:
        self._lab, self._grids = lab, lab.inputs.grids
        self._sweeps, self._seeds = lab.sized(quick=40, full=100), lab.seeds(quick=1, full=3)
        anneal = partial(_anneal, _GOLDEN_LENGTH * self._sweeps)
        labels = lab.runner.map(anneal, self._grids.values(), "golden results")
        self.golden = dict(zip(self._grids, labels, strict=True))

    def compare(self, cores: Mapping[Any, Mapping[str, Any]]) -> dict[str, Runs]:
        chains: dict[str, Chain] = {}
        for name, (workload, problem) in self._grids.items():
            held = replace(
                workload,
                sweeps=self._sweeps,
                start="random",
                start_temperature=workload.temperature,
                end_temperature=workload.temperature,
            )
            scored = replace(problem, reference=self.golden[name])
            chains[name] = partial(_errors, Grid(held, scored))
        return compare(self._lab, MEASURE, chains, cores, self._seeds)

    @property
    def method(self) -> str:
        temperatures = (f"{g.workload.temperature:g} for {name}" for name, g in self._grids.items())
        return (
            f"Each chain starts from random labels and makes {self._sweeps} sweeps; seeds: "
            f"{len(self._seeds)}. The paper gives no costs and no β, so they are each workload's "
            f"defaults for sampling: a constant temperature of {listed(temperatures)}. The score "
            f"is the MSE from a golden result, {_GOLDEN_LENGTH * self._sweeps:,} annealed sweeps "
            f"on float, over that of random labels. A kernel that drops unlikely labels acts as if "
            f"colder, and so can score better than float. {CORE_METHOD}"
        )


def _anneal(sweeps: int, grid: Grid) -> Labels:
    setting = setting_for(BackendChoice(), 0.0, 0)
    return replace(grid.workload, sweeps=sweeps).infer(grid.problem, setting).labels


def _errors(grid: Grid, setting: Setting) -> Floats:
    errors = grid.workload.infer(grid.problem, setting).errors
    assert errors is not None
    return errors[0]
