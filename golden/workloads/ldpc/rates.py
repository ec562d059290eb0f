"""Error rates, with 95 % confidence intervals."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from coopmc.golden.workloads.intervals import TAIL, share_interval


class Rate(NamedTuple):
    value: float
    low: float
    high: float


def frame_error_rate(wrong_bits: NDArray[np.int32]) -> Rate:
    lost = int(np.count_nonzero(wrong_bits))
    return Rate(lost / len(wrong_bits), *share_interval(lost, len(wrong_bits)))


def bit_error_rate(wrong_bits: NDArray[np.int32], bits: int) -> Rate:
    """Wrong bits come in bursts, so the interval is a Poisson count's with the same spread."""
    from scipy.special import gammaincinv

    bursts = wrong_bits[wrong_bits > 0].astype(np.float64)
    if not len(bursts):
        return frame_error_rate(wrong_bits)  # which bounds it
    rate = float(bursts.sum()) / (len(wrong_bits) * bits)
    count = bursts.sum() ** 2 / (bursts**2).sum()
    low, high = gammaincinv([count, count + 1], [TAIL, 1 - TAIL]) * rate / count
    return Rate(rate, float(low), min(float(high), 1.0))
