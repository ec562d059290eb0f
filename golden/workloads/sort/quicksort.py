"""QuickSort, the deterministic baseline: Hoare's partition about a median of three.

Each step is a swap. A fault is McSort's: any adjacent pair is swapped instead.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from coopmc.golden.backends import Backend, Stream, or_fault
from coopmc.golden.formats import Ints
from coopmc.golden.jit import hot, inlined
from coopmc.golden.workloads.baseline import fault_stream
from coopmc.golden.workloads.outcome import Outcome, Verdict
from coopmc.golden.workloads.sort.ranks import ranks_of

_AS_CHOSEN = -1


def quicksort(numbers: NDArray[Any], backend: Backend, seed: int) -> Outcome:
    """One run at the backend's fault rate. Without faults, the seed does not matter."""
    keys = ranks_of(numbers)
    # The larger part waits, so each part on the stack at least halves the one in hand.
    stack = np.empty((len(keys).bit_length() + 1, 2), np.int64)
    with fault_stream(backend, seed) as stream:
        finished, steps = sort_in_place(stream, keys, stack)
    if not finished:
        return Outcome(Verdict.CRASHED)  # a scan ran off the end of the array
    return Outcome(Verdict.WRONG if (np.diff(keys) < 0).any() else Verdict.RIGHT, steps)


@hot
def sort_in_place(stream: Stream, keys: Ints, stack: Ints) -> tuple[bool, int]:
    """Whether it finished, and its swaps. Parts shrink whatever is swapped, so it always ends."""
    stack[0, 0], stack[0, 1] = 0, len(keys) - 1
    depth, steps = 1, 0
    while depth:
        depth -= 1
        low, high = stack[depth, 0], stack[depth, 1]
        while low < high:
            first, middle, last = keys[low], keys[(low + high) // 2], keys[high]
            pivot = max(min(first, middle), min(max(first, middle), last))
            left, right = low, high
            while left <= right:
                # Each scan relies on the last swap to have left it a key to stop at.
                while left < len(keys) and keys[left] < pivot:
                    left += 1
                while right >= 0 and keys[right] > pivot:
                    right -= 1
                if left == len(keys) or right < 0:
                    return False, steps
                if left < right:
                    _swap(stream, keys, left, right)
                    steps += 1
                if left <= right:
                    left, right = left + 1, right - 1
            if right - low < high - left:
                stack[depth, 0], stack[depth, 1], high = left, high, right
            else:
                stack[depth, 0], stack[depth, 1], low = low, right, left
            depth += 1
    return True, steps


@inlined
def _swap(stream: Stream, keys: Ints, left: int, right: int) -> None:
    pair = or_fault(stream, _AS_CHOSEN, len(keys) - 1)
    if pair != _AS_CHOSEN:
        left, right = pair, pair + 1
    keys[left], keys[right] = keys[right], keys[left]
