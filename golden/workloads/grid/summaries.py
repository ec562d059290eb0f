"""What is read off a run."""

import math

import numpy as np
from numpy.typing import NDArray

from coopmc.golden.formats import Floats
from coopmc.golden.workloads.grid.model import Labels


def uncertainty(marginals: NDArray[np.float32]) -> NDArray[np.float32]:
    """Each pixel's entropy: 0 if its label is certain, 1 if all are equally likely."""
    entropy = [-(row * np.log(row + (row == 0))).sum(axis=-1) for row in marginals]
    return np.divide(np.abs(entropy), math.log(marginals.shape[-1]), dtype=np.float32)


class NormalisedError:
    """Section II-B: the MSE from a golden result, over that of an untrained model.

    Untrained labels are uniformly random, and their MSE is taken as its expectation.
    """

    def __init__(self, golden: Labels, count: int) -> None:
        self._golden = golden
        self._untrained = (count**2 - 1) / 12 + np.mean((golden - (count - 1) / 2) ** 2)

    def __call__(self, labels: Labels) -> Floats:
        """Of one labelling, or of each in a stack."""
        return ((labels - self._golden) ** 2).mean(axis=(-2, -1)) / self._untrained
