"""Only comparisons matter to a sort, so its kernels work on ranks, whatever the numbers."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from coopmc.golden.formats import Ints


def ranks_of(numbers: NDArray[Any]) -> Ints:
    """Whole numbers from 0 that compare just as the numbers do."""
    return np.unique(numbers, return_inverse=True)[1].astype(np.int64, copy=False)
