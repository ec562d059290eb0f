"""Whether several chains agree, and how much they have told us."""

from typing import NamedTuple

import numpy as np

from coopmc.golden.formats import Floats


class Diagnosis(NamedTuple):
    r_hat: float
    effective_samples: float


def diagnose(traces: Floats) -> Diagnosis | None:
    """Rank-normalised R-hat and bulk ESS of chains × draws; None if they are too few to tell."""
    if traces.shape[0] < 2 or traces.shape[1] < 4 or np.ptp(traces) == 0:
        return None
    from arviz_stats.base import array_stats

    r_hat, samples = float(array_stats.rhat(traces)), float(array_stats.ess(traces))
    return Diagnosis(r_hat, samples) if np.isfinite([r_hat, samples]).all() else None
