"""Image restoration (CoopMC section II-B)."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from coopmc.errors import InputError
from coopmc.formats.pictures import Picture, read_picture
from coopmc.golden.cores.options import option
from coopmc.golden.workloads.grid.model import DOWN, GridModel, Labels
from coopmc.golden.workloads.grid.restoration import (
    estimate_noise,
    fill_holes,
    grey_step,
    noise_costs,
    psnr,
)
from coopmc.workloads.grid import GridProblem, GridWorkload, check_size, scored, stacked, tuned
from coopmc.workloads.grid_result import GridResult


@dataclass(frozen=True, kw_only=True)
class Restore(GridWorkload):
    """A picture without its noise, and with its holes filled: those are where MASK is black."""

    inputs = ("PICTURE", "[MASK]")

    labels: int = option(64, "number of grey levels", (2, 256))
    noise: float | None = option(
        None, "its standard deviation, out of 255 (default: estimated)", (0.1, 255.0)
    )
    data_cap: float = option(12.0, "highest cost of one pixel's noise, in nats", (0.001, 1e6))
    truth: Any = option(None, "the clean picture, to score against", metavar="FILE")
    smoothness: str = tuned("smoothness", "linear")
    weight: float = tuned("weight", 0.7)
    smoothness_cap: float = tuned("smoothness_cap", 6.0)
    start_temperature: float = tuned("start_temperature", 0.3)
    end_temperature: float = tuned("end_temperature", 0.02)
    temperature: float = tuned("temperature", 0.5)

    def problem(self, inputs: Sequence[Any]) -> GridProblem:
        picture = read_picture(inputs[0], "the picture")
        observed = self._observed(picture, *inputs[1:])
        truth = None if self.truth is None else read_picture(self.truth, "the truth", picture).rgb()
        channels, step = picture.eight_bits(), grey_step(self.labels)
        check_size(channels.size, self.labels)

        # Colours are restored each by itself, as planes that no edge joins.
        planes = np.moveaxis(channels, 2, 0)
        grey, known = stacked(channels), np.tile(observed, (len(planes), 1))
        edges = np.ones((2, *grey.shape), np.float32)
        edges[DOWN, len(observed) - 1 :: len(observed)] = 0
        # Rounding to a label is noise too, and all that a clean picture has.
        noise = self.noise or max(estimate_noise(grey, known), step / 2)
        costs = noise_costs(grey, known, self.labels, noise, self.data_cap)
        model = GridModel(costs, self.pair_costs(self.labels, step / noise), edges)
        filled = [np.rint(fill_holes(plane, observed) / step).astype(np.int32) for plane in planes]
        guess = np.dstack(filled) if len(filled) > 1 else filled[0]
        return GridProblem(model, guess, partial(_score, noise, channels, truth))

    def estimate(self, marginals: NDArray[np.float32]) -> Labels:
        """Grey levels are ordered, so their mean has the least error."""
        return np.rint(marginals @ np.arange(self.labels, dtype=np.float32)).astype(np.int32)

    def _observed(self, picture: Picture, mask_source: Any = None) -> NDArray[np.bool_]:
        observed, culprit = picture.visible, picture
        if mask_source is not None:
            culprit = read_picture(mask_source, "the mask", like=picture)
            observed = observed & culprit.mask()
        if not observed.any():
            raise InputError(
                f"{culprit.name}: every pixel is missing; a mask is black or transparent only "
                "where the picture is to be filled in"
            )
        return observed


def _score(
    noise: float, noisy: NDArray[Any], truth: NDArray[Any] | None, result: GridResult
) -> GridResult:
    scores = {"noise": noise}
    if truth is not None:
        scores["psnr_db"] = psnr(np.atleast_3d(result.picture), truth)
        scores["input_psnr_db"] = psnr(noisy, truth)
    return scored(result, scores)
