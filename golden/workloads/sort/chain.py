"""McSort (Deka et al., Fig. 6): swap neighbours, most likely ones that are out of order."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from coopmc.golden.backends import Backend, Demand, Stream, or_fault
from coopmc.golden.backends.classes import TwoClasses, draw_item, favour, unfavour
from coopmc.golden.formats import Ints
from coopmc.golden.jit import hot, inlined
from coopmc.golden.workloads.search import Search
from coopmc.golden.workloads.sort.ranks import ranks_of

# At a fault rate p, a swap removes at least 1 - 2p inversions on average; this allows for 0.45.
_SWAPS_PER_INVERSION, _SPARE_SWAPS = 20, 10_000
DESCENTS, INVERSIONS = range(2)  # the places in `State.counters`


class Sorting(NamedTuple):
    order: Ints | None  # the permutation that sorts the numbers, if it was reached
    swaps: int
    seconds: float
    trace: list[tuple[int, int]]  # swaps, and the inversions then left

    @property
    def inversions(self) -> int:
        """Pairs left in the wrong order, whether neighbours or not."""
        return self.trace[-1][1]


class State(NamedTuple):
    keys: Ints
    order: Ints
    classes: TwoClasses  # pair i is places i and i + 1; those out of order are the favoured ones
    counters: Ints

    @classmethod
    def of(cls, keys: Ints, beta: float) -> "State":
        classes = TwoClasses.of(len(keys) - 1, 1 / beta)
        state = cls(keys, np.arange(len(keys)), classes, np.zeros(2, np.int64))
        _count_disorder(state, np.zeros(len(keys) + 1, np.int64))
        return state


def mcsort(
    numbers: NDArray[Any],
    backend: Backend,
    *,
    beta: float,
    seed: int,
    max_swaps: int | None = None,
    progress: Callable[[int, int], None] = lambda done, total: None,
) -> Sorting:
    state = State.of(ranks_of(numbers), beta)
    inversions = int(state.counters[INVERSIONS])
    if max_swaps is None:
        max_swaps = _SWAPS_PER_INVERSION * inversions + _SPARE_SWAPS
    search = Search(inversions, max_swaps)
    with backend.streams(Demand(labels=2, span=state.classes.span), seed, 1) as (stream,):
        search.run(
            lambda most: advance(stream, state, most),
            lambda: progress(max(inversions - search.distance, 0), inversions),
        )
    order = None if search.distance else state.order
    return Sorting(order, search.steps, search.seconds, search.trace)


@hot
def _count_disorder(state: State, tree: Ints) -> None:
    """`tree` is a Fenwick tree of the ranks met so far."""
    descents = inversions = 0
    for place, key in enumerate(state.keys):
        descents = _classify(state, descents, place)
        inversions += place
        node = key + 1
        while node:
            inversions -= tree[node]
            node &= node - 1
        node = key + 1
        while node < len(tree):
            tree[node] += 1
            node += node & -node
    state.counters[DESCENTS], state.counters[INVERSIONS] = descents, inversions


@inlined
def _classify(state: State, descents: int, pair: int) -> int:
    """Put a pair, if there is such a one, in its class. Equal neighbours are in order."""
    if not 0 <= pair < len(state.classes.items):
        return descents
    descends = state.keys[pair] > state.keys[pair + 1]
    if descends == (state.classes.places[pair] < descents):
        return descents
    if descends:
        return favour(state.classes, descents, pair)
    return unfavour(state.classes, descents, pair)


@hot
def advance(stream: Stream, state: State, most: int) -> tuple[int, int]:
    """Up to `most` swaps, ending when sorted; returns how many, and the inversions left."""
    keys, order = state.keys, state.order
    descents, inversions = state.counters[DESCENTS], state.counters[INVERSIONS]
    swaps = 0
    while swaps < most and descents:
        pair = or_fault(stream, draw_item(stream, state.classes, descents), len(keys) - 1)
        inversions += np.sign(keys[pair + 1] - keys[pair])
        keys[pair], keys[pair + 1] = keys[pair + 1], keys[pair]
        order[pair], order[pair + 1] = order[pair + 1], order[pair]
        for touched in range(pair - 1, pair + 2):
            descents = _classify(state, descents, touched)
        swaps += 1
    state.counters[DESCENTS], state.counters[INVERSIONS] = descents, inversions
    return swaps, inversions
