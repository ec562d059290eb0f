"""Image segmentation (CoopMC section II-B)."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from coopmc.errors import InputError
from coopmc.formats.pictures import Picture, read_picture
from coopmc.formats.scribbles import read_scribbles
from coopmc.golden.cores.options import option
from coopmc.golden.workloads.grid.model import GridModel
from coopmc.workloads.grid import GridProblem, GridWorkload, scored, tuned
from coopmc.workloads.grid_result import GridResult

Regions = tuple[NDArray[np.bool_], NDArray[np.bool_]]

_UNSURE = 128  # GrabCut's truths have a band of this grey along the outline


@dataclass(frozen=True, kw_only=True)
class Segment(GridWorkload):
    """Foreground (label 1, white) against background, from two-colour SCRIBBLES or none."""

    inputs = ("PICTURE", "[SCRIBBLES]")

    foreground: str | None = option(
        None, "colour of the foreground's scribbles (default: the lighter)", metavar="COLOUR"
    )
    truth: Any = option(None, "the true foreground, in white, to score against", metavar="FILE")
    weight: float = tuned("weight", 8.0)
    start_temperature: float = tuned("start_temperature", 4.0)
    end_temperature: float = tuned("end_temperature", 0.5)
    temperature: float = tuned("temperature", 4.0)

    def problem(self, inputs: Sequence[Any]) -> GridProblem:
        from coopmc.golden.workloads.grid import segmentation

        picture = read_picture(inputs[0], "the picture")
        truth = None if self.truth is None else self._true_regions(picture)
        marks, scores = None, dict[str, Any]()
        if len(inputs) > 1 and inputs[1] is not None:
            sheet = read_picture(inputs[1], "the scribbles", like=picture)
            scribbles = read_scribbles(sheet, picture, self.foreground)
            marks = scribbles.background, scribbles.foreground
            scores["foreground_pen"] = scribbles.foreground_pen
        elif self.foreground is not None:
            raise InputError("--foreground names a colour of the scribbles, and none were given")

        colours = picture.rgb()
        costs = segmentation.region_costs(colours, marks)
        model = GridModel(costs, self.pair_costs(2), segmentation.contrast_edges(colours))
        return GridProblem(model, segmentation.broad_regions(costs), partial(_score, scores, truth))

    def _true_regions(self, picture: Picture) -> Regions:
        """The foreground, and the pixels that are scored."""
        truth = read_picture(self.truth, "the truth", like=picture)
        grey = truth.samples.max(axis=2) * truth.visible
        brightest = grey.max()
        return grey > brightest / 2, (grey != _UNSURE) | (brightest == _UNSURE)


def _score(pens: dict[str, Any], truth: Regions | None, result: GridResult) -> GridResult:
    from coopmc.golden.workloads.grid.segmentation import overlap_scores

    scores = pens | {"foreground_share": float(result.labels.mean())}
    if truth is not None:
        scores |= overlap_scores(result.labels == 1, *truth)
    return scored(result, scores)
