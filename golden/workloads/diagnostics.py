"""Whether several chains agree, and how much they have told us."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from coopmc.golden.formats import Floats

_WATCHED = 2000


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


def watched(labels: NDArray[np.integer]) -> NDArray[np.integer]:
    """A copy of some of a state's variables, the same ones each time, for `diagnose_labels`."""
    return labels.flat[np.random.default_rng(0).integers(labels.size, size=_WATCHED)]


def diagnose_labels(states: Sequence[NDArray[np.integer]]) -> Diagnosis | None:
    """From one chain's labels after each sweep, of which the first half is warm-up.

    A variable's trace is whether it has its commonest label. ESS is the mean for 100 sweeps, where
    a variable that never moves has none. R-hat is the upper quartile among those that do move.
    """
    from arviz_stats.base import array_stats
    from scipy.stats import mode

    length = len(states) // 4
    if length < 4:
        return None
    kept = np.array(states[-2 * length :])
    traces = (kept == mode(kept).mode).T.reshape(-1, 2, length)
    moving = traces[~traces.all(axis=(1, 2))].astype(float)
    if not len(moving):
        return None
    with np.errstate(divide="ignore", invalid="ignore"):
        r_hats = np.nan_to_num(array_stats.rhat(moving, method="split"), nan=np.inf, posinf=np.inf)
        samples = np.nansum(array_stats.ess(moving, method="mean")) / len(traces)
    return Diagnosis(float(np.quantile(r_hats, 0.75, method="lower")), float(50 * samples / length))


class Shares(NamedTuple):
    """How often each of many states is visited, and the worst diagnosis of any."""

    means: Floats
    errors: Floats  # one standard error
    r_hat: float
    effective_samples: float


def diagnose_visits(visits: NDArray[np.integer], length: int) -> Shares:
    """From the visits of batches × chains × states, in four or more batches of `length` draws.

    Counts are enough, since ranking changes nothing in a trace of zeros and ones: R-hat is the
    rank-normalised split R-hat. The first batch or two are warm-up, left out of the means.
    """
    batches, chains, states = visits.shape
    half = (batches - 1) // 2
    draws = half * length
    halves = visits[-2 * half :].reshape(2, half, chains, states).sum(axis=1) / draws
    means = halves.mean(axis=(0, 1))
    within = (halves * (1 - halves)).mean(axis=(0, 1)) * draws / (draws - 1)
    between = halves.var(axis=(0, 1), ddof=1)
    spread, total = means * (1 - means), 2 * draws * chains

    variances = [
        halves.mean(axis=0).var(axis=0, ddof=1) / chains,
        between / (2 * chains),
        spread / total,  # no luck may claim more than independent draws would give
    ]
    variance = np.max(variances, axis=0)
    # A start that was slow to fade is a mode that is slow to enter, so here the warm-up counts.
    whole = (visits.sum(axis=0) / (batches * length)).var(axis=0, ddof=1) / chains

    varied = spread > 0
    with np.errstate(divide="ignore"):
        ratio = (between[varied] / within[varied]).max(initial=1 / draws)
    return Shares(
        means=means,
        errors=np.sqrt(np.maximum(variance, whole)),
        r_hat=float(np.sqrt((draws - 1) / draws + ratio)),
        effective_samples=float((spread[varied] / variance[varied]).min(initial=total)),
    )
