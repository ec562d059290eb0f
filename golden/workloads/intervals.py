"""Confidence intervals, at 95 %."""

TAIL = 0.025


def share_interval(hits: int, trials: int) -> tuple[float, float]:
    """Clopper and Pearson's exact interval."""
    from scipy.special import betaincinv

    misses = trials - hits
    low = betaincinv(hits, misses + 1, TAIL) if hits else 0
    high = betaincinv(hits + 1, misses, 1 - TAIL) if misses else 1
    return float(low), float(high)
