"""Uniform numbers from the host's own generator, SFC64, which are the same on every backend."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from coopmc.golden.jit import inlined

HostState = NDArray[np.uint64]


def host_state(seed: int, stream: int) -> HostState:
    """Padded to its own cache line, so that threads do not slow each other."""
    state = np.zeros(16, np.uint64)
    state[:4] = np.random.SFC64([seed, stream]).state["state"]["state"]
    return state


@inlined
def random_word(state: HostState) -> np.uint64:
    word: np.uint64 = state[0] + state[1] + state[3]
    state[0] = state[1] ^ (state[1] >> np.uint64(11))
    state[1] = state[2] + (state[2] << np.uint64(3))
    state[2] = ((state[2] << np.uint64(24)) | (state[2] >> np.uint64(40))) + word
    state[3] += np.uint64(1)
    return word


@inlined
def uniform(stream: Any) -> float:
    """In [0, 1)."""
    return float(np.int64(random_word(stream.host) >> np.uint64(11))) * 2.0**-53


@inlined
def uniform_int(stream: Any, count: int) -> int:
    """From 0 to `count` - 1."""
    return int(uniform(stream) * count)
