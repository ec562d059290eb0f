"""Stereo matching (CoopMC section II-B)."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from coopmc.errors import InputError
from coopmc.formats.pictures import Picture, check_label_map_name, encode_label_map, read_rgb
from coopmc.golden.cores.options import option
from coopmc.plots import Curves
from coopmc.progress import progress_bar
from coopmc.workloads.workload import Result, Setting, Workload

MOST_COSTS = 1 << 31


@dataclass(frozen=True, kw_only=True)
class GridResult(Result):
    labels: NDArray[np.int32]
    label_count: int
    energy: float

    def figures(self) -> dict[str, Any]:
        return {"energy": self.energy}

    def convergence(self) -> Curves:
        return Curves("stereo", "", "energy", [0], {"energy": [self.energy]})

    def files(self, output: Path) -> dict[Path, bytes]:
        return {output: encode_label_map(self.labels, self.label_count, output)}


@dataclass(frozen=True, kw_only=True)
class Stereo(Workload):
    """The disparity of each pixel of the left picture, by annealing a Potts model."""

    inputs = ("LEFT", "RIGHT")

    labels: int = option(16, "number of disparities, from 0", (2, 1024))
    sweeps: int = option(200, "times that every pixel is updated", (1, 10**9))
    data_cap: float = option(60.0, "highest cost of a mismatch, |ΔR| + |ΔG| + |ΔB|", (0.001, 765.0))
    weight: float = option(20.0, "cost of two neighbours that differ", (0.0, 1e4))
    start_temperature: float = option(16.0, "of the first sweep, in units of cost", (0.001, 1e6))
    end_temperature: float = option(2.0, "of the last sweep", (0.001, 1e6))

    def check_output(self, output: Path) -> None:
        check_label_map_name(output)

    def run(self, inputs: Sequence[Any], setting: Setting) -> GridResult:
        from coopmc.golden.workloads.grid.chain import GridModel, anneal

        left, right = map(read_rgb, inputs)
        if left.shape != right.shape:
            sizes = (f"{picture.shape[1]}×{picture.shape[0]}" for picture in (left, right))
            raise InputError("the two pictures must be the same size, not {} and {}".format(*sizes))
        if left.size // 3 * self.labels > MOST_COSTS:
            raise InputError(
                f"pixels × labels must be at most {MOST_COSTS:,}; use smaller pictures"
            )
        potts = self.weight * (1 - np.eye(self.labels, dtype=np.float32))
        model = GridModel(self._data_costs(left, right), potts)
        temperatures = np.geomspace(self.start_temperature, self.end_temperature, self.sweeps)
        with progress_bar("stereo", "sweep") as progress:
            labels, seconds = anneal(
                model, temperatures, setting.backend, setting.seed, setting.threads, progress
            )
        return GridResult(
            **setting.provenance(),
            updates=labels.size * self.sweeps,
            seconds=seconds,
            labels=labels,
            label_count=self.labels,
            energy=model.energy(labels),
        )

    def _data_costs(self, left: Picture, right: Picture) -> NDArray[np.float32]:
        """A disparity that points outside the right picture costs the cap."""
        costs = np.full((*left.shape[:2], self.labels), self.data_cap, np.float32)
        columns, colours = left.shape[1], left.astype(np.int16)
        for disparity in range(min(self.labels, columns)):
            difference = np.abs(colours[:, disparity:] - right[:, : columns - disparity])
            costs[:, disparity:, disparity] = np.minimum(difference.sum(axis=2), self.data_cap)
        return costs
