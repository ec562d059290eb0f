"""Uniform numbers and faults, from the host's own generator, SFC64, alike on every backend."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from coopmc.golden.jit import inlined

HostState = NDArray[np.uint64]

_FAULT_RATE = 4  # where it is kept, after the generator's own words, as a 53-bit fraction


def host_state(seed: int, stream: int, fault_rate: float = 0.0) -> HostState:
    """Padded to its own cache line, so that threads do not slow each other."""
    state = np.zeros(16, np.uint64)
    state[:4] = np.random.SFC64([seed, stream]).state["state"]["state"]
    state[_FAULT_RATE] = round(fault_rate * 2**53)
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


@inlined
def has_faults(stream: Any) -> bool:
    return bool(stream.host[_FAULT_RATE])


@inlined
def or_fault(stream: Any, move: int, moves: int) -> int:
    """Deka et al.'s fault: at the backend's rate, any of the `moves` in place of the chosen one."""
    if has_faults(stream) and random_word(stream.host) >> np.uint64(11) < stream.host[_FAULT_RATE]:
        return uniform_int(stream, moves)
    return int(np.int64(move))
