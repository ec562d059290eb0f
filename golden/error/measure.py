"""A design's error: total variation (TV) from the softmax of its input codes, computed exactly."""

import numpy as np
from msgspec import Struct

from coopmc.golden.designs.design import SoftmaxDesign
from coopmc.golden.error.suite import standard_suite
from coopmc.golden.formats import Floats, Ints


class Accuracy(Struct, frozen=True):
    mean_tv: float
    worst_tv: float
    reach: float  # nats


def total_variation(design: SoftmaxDesign, codes: Ints, ideal: Floats | None = None) -> float:
    """From `ideal`, which is the codes' softmax unless it is given.

    A draw that yields no label, because every weight rounded to zero, counts as wrong.
    """
    ideal = design.log.softmax(codes) if ideal is None else ideal
    return float(np.maximum(ideal - design.probabilities(codes), 0).sum())


def measure(design: SoftmaxDesign, seed: int = 0) -> Accuracy:
    suite = standard_suite(design.labels, design.log, design.ceiling, seed)
    return summarise(design, [total_variation(design, codes) for codes in suite])


def summarise(design: SoftmaxDesign, errors: list[float]) -> Accuracy:
    # Rounded, so that the last bits of a sum cannot change a generated file.
    figures = (np.mean(errors), max(errors), design.reach)
    return Accuracy(*(float(f"{figure:.4g}") for figure in figures))
