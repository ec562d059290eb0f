"""Stereo matching (CoopMC section II-B)."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from coopmc.errors import InputError
from coopmc.formats.arrays import is_array
from coopmc.formats.pictures import Picture, read_picture
from coopmc.golden.cores.options import option
from coopmc.golden.formats import Floats
from coopmc.golden.workloads.grid.model import GridModel
from coopmc.workloads.grid import MOST_LABELS, GridProblem, GridWorkload, check_size, scored, tuned
from coopmc.workloads.grid_result import GridResult


@dataclass(frozen=True, kw_only=True)
class Stereo(GridWorkload):
    """The disparity of each pixel of the left picture of a rectified pair."""

    inputs = ("LEFT", "RIGHT")

    labels: int = option(16, "number of disparities, from 0", (2, MOST_LABELS))
    data_cap: float = option(60.0, "highest cost of a mismatch, |ΔR| + |ΔG| + |ΔB|", (0.001, 765.0))
    truth: Any = option(None, "true disparities to score against; 0 is unknown", metavar="FILE")
    truth_scale: float | None = option(None, "the truth's grey levels per disparity", (0.001, 1e6))
    weight: float = tuned("weight", 20.0)
    temperature: float = tuned("temperature", 10.0)

    def problem(self, inputs: Sequence[Any]) -> GridProblem:
        from coopmc.golden.workloads.grid import stereo

        left = read_picture(inputs[0], "the left picture")
        right = read_picture(inputs[1], "the right picture", like=left)
        truth = None if self.truth is None else self._true_disparities(left)
        check_size(left.visible.size, self.labels)
        costs = stereo.matching_costs(left.rgb(), right.rgb(), self.labels, self.data_cap)
        model = GridModel(costs, self.pair_costs(self.labels))
        finish = None if truth is None else partial(_score, truth)
        return GridProblem(model, stereo.match_windows(costs), finish)

    def _true_disparities(self, left: Picture) -> Floats:
        """Not a number where they are unknown."""
        truth = read_picture(self.truth, "the truth", like=left)
        values = truth.values()
        if self.truth_scale is None and not is_array(self.truth) and values.dtype.kind != "f":
            raise InputError(
                f"{truth.name}: a picture does not say how many grey levels make one disparity; "
                "give --truth-scale (16 for Tsukuba, 8 for Venus, 256 for KITTI)"
            )
        known = truth.visible & np.isfinite(values) & (values != 0)
        if not known.any():
            raise InputError(f"{truth.name}: no disparity in it is known")
        return np.where(known, values / (self.truth_scale or 1), np.nan)


def _score(truth: Floats, result: GridResult) -> GridResult:
    from coopmc.golden.workloads.grid.stereo import disparity_scores

    return scored(result, disparity_scores(result.labels, truth))
