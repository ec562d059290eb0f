"""The sweep of the `float` backend: the same draws as `by_logs`, with no log and no exp."""

import numpy as np

from coopmc.golden.backends import Stream, or_fault, uniform
from coopmc.golden.backends.memory import prefetch
from coopmc.golden.jit import hot, inlined
from coopmc.golden.workloads.lda import lanes
from coopmc.golden.workloads.lda.lanes import LANES
from coopmc.golden.workloads.lda.model import Counts
from coopmc.golden.workloads.lda.state import Index, State, recount, word_to_prefetch


@hot
def sweep_by_products(stream: Stream, state: State, first: int, end: int) -> None:
    """Draw a topic for every token of the documents from `first` to `end`.

    A draw that had to wait for the one before would leave the processor idle. So it is made with
    the previous token still out of the counts. Putting that back changes one topic's weight, and
    that topic takes the draw over in proportion to its gain, which makes the draw exact.
    """
    for document in range(first, end):
        in_document = state.in_document[document]
        for topic in range(state.topics):
            _set_share(state, in_document, topic)
        start, stop = state.starts[document], state.starts[document + 1]
        previous_word, previous = np.uint32(0), np.uint64(0)
        for token in range(start, stop):
            word, soon = state.words[np.uint64(token)], word_to_prefetch(state, token)
            _count(state, in_document, word, state.assigned[np.uint64(token)], -1)
            drawn, total = _draw_topic(stream, state, word, soon)
            if token > start:
                before = _weight(state, word, previous)
                _count(state, in_document, previous_word, previous, 1)
                gain = _weight(state, word, previous) - before
                if gain < 0:  # rare: it takes α > βV
                    drawn, total = _draw_topic(stream, state, word, soon)
                elif np.float32(uniform(stream)) * (total + gain) < gain:
                    drawn = previous
            drawn = np.uint64(or_fault(stream, int(drawn), state.topics))
            state.assigned[np.uint64(token)] = drawn
            previous_word, previous = word, drawn
        if stop > start:
            _count(state, in_document, previous_word, previous, 1)


@inlined
def _count(state: State, in_document: Counts, word: Index, topic: Index, change: int) -> None:
    recount(state, in_document, word, topic, change)
    _set_share(state, in_document, topic)


@inlined
def _set_share(state: State, in_document: Counts, topic: Index) -> None:
    count, total = np.float32(in_document[topic]), np.float32(state.total[topic])
    state.shares[topic] = (count + state.alpha) / (total + state.total_prior)


@inlined
def _weight(state: State, word: Index, topic: Index) -> np.float32:
    return state.shares[topic] * (np.float32(state.of_word[word, topic]) + state.beta)


@inlined
def _draw_topic(
    stream: Stream, state: State, word: Index, soon: Index
) -> tuple[np.uint64, np.float32]:
    """A topic, and the sum of the weights. Word `soon`'s counts are fetched meanwhile.

    The topics lie in rows of lanes. One number picks a lane by its sum, and another its row.
    """
    of_word, sums, width = state.of_word[word], state.weights, len(state.shares)
    beta, by_lane = lanes.fill(state.beta), lanes.fill(np.float32(0))
    for first in range(0, width, LANES):
        prefetch(state.of_word[soon], first)
        counts = lanes.add(lanes.load(of_word, first), beta)
        by_lane = lanes.add(by_lane, lanes.multiply(counts, lanes.load(state.shares, first)))
        lanes.store(sums, first, by_lane)
    across = lanes.running_sums(by_lane)
    lanes.store(sums, width, across)
    total = sums[np.uint64(width + LANES - 1)]
    while True:
        lane = lanes.count_up_to(across, total * np.float32(uniform(stream)))
        thresholds = lanes.multiply(by_lane, lanes.fill(np.float32(uniform(stream))))
        rows = lanes.fill(np.float32(0))
        for first in range(0, width - LANES, LANES):
            rows = lanes.add(rows, lanes.up_to(lanes.load(sums, first), thresholds))
        lanes.store(sums, width, rows)
        topic = lane + LANES * int(sums[np.uint64(width + lane)])
        # Once in millions of draws, rounding carries a threshold past the last topic.
        if lane < LANES and topic < state.topics:
            return np.uint64(topic), total
