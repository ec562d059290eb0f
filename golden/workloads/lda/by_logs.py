"""The sweep that a core can run, as can any backend.

LogFusion gives the log of each possible count once, and a weight is then a sum of three of them.
"""

import math
from typing import NamedTuple, Self

import numpy as np

from coopmc.golden.backends import Demand, Factors, Stream, draw, log_products, or_fault
from coopmc.golden.backends.floating import Singles
from coopmc.golden.backends.memory import prefetch
from coopmc.golden.jit import hot, inlined, kernel
from coopmc.golden.workloads.lda import lanes
from coopmc.golden.workloads.lda.lanes import LANES
from coopmc.golden.workloads.lda.model import Counts, LdaModel
from coopmc.golden.workloads.lda.state import Index, State, recount, word_to_prefetch

_SCALED_BITS = 30
_LOGS_AT_ONCE = 1024


def demand_of(model: LdaModel) -> Demand:
    longest, commonest, total = model.highest_counts
    lightest = model.alpha * model.beta / (total + model.total_prior)
    heaviest = (longest + model.alpha) * (commonest + model.beta) / model.total_prior
    span = max(-math.log(lightest), math.log(heaviest))
    # A weight is three counts, each of them a quotient of two factors.
    factors = Factors(largest=2.0 ** (_SCALED_BITS + 1), most=6)
    return Demand(model.topics, span, factors, labels_name="--topics")


class CountLogs(NamedTuple):
    """log(count + prior), for each count that can occur."""

    in_document: Singles
    of_word: Singles
    total: Singles

    @classmethod
    def of(cls, model: LdaModel, stream: Stream) -> Self:
        priors = model.alpha, model.beta, model.total_prior
        pairs = zip(model.highest_counts, priors, strict=True)
        return cls(*(_logs_of_counts(stream, highest, prior) for highest, prior in pairs))


@kernel
def _logs_of_counts(stream: Stream, highest: int, prior: float) -> Singles:
    """No one binary point suits both a small prior and a corpus's size in LogFusion's 32 bits.

    So each number goes in as a large integer over a power of two.
    """
    logs = np.empty(highest + 1, np.float32)
    factors = np.empty((2, _LOGS_AT_ONCE))
    for first in range(0, len(logs), _LOGS_AT_ONCE):
        size = min(_LOGS_AT_ONCE, len(logs) - first)
        for at in range(size):
            value = first + at + prior
            scale = 1 << min(max(_SCALED_BITS - math.frexp(value)[1], 0), _SCALED_BITS)
            factors[0, at], factors[1, at] = value * scale, scale
        log_products(stream, factors, 1, size, logs[first:])
    return logs


@hot
def sweep_by_logs(stream: Stream, state: State, logs: CountLogs, first: int, end: int) -> None:
    """Draw a topic for every token of the documents from `first` to `end`."""
    for document in range(first, end):
        in_document = state.in_document[document]
        for topic in range(state.topics):
            _set_share(state, logs, in_document, topic)
        for token in range(state.starts[document], state.starts[document + 1]):
            word, soon = state.words[token], word_to_prefetch(state, token)
            _count(state, logs, in_document, word, state.assigned[token], -1)
            state.assigned[token] = _draw_topic(stream, state, word, soon)
            _count(state, logs, in_document, word, state.assigned[token], 1)


@inlined
def _count(
    state: State, logs: CountLogs, in_document: Counts, word: Index, topic: Index, change: int
) -> None:
    recount(state, in_document, word, topic, change)
    state.word_logs[word, topic] = logs.of_word[np.uint32(state.of_word[word, topic])]
    _set_share(state, logs, in_document, topic)


@inlined
def _set_share(state: State, logs: CountLogs, in_document: Counts, topic: Index) -> None:
    count, total = np.uint32(in_document[topic]), np.uint32(state.total[topic])
    state.shares[topic] = logs.in_document[count] - logs.total[total]


@inlined
def _draw_topic(stream: Stream, state: State, word: Index, soon: Index) -> int:
    word_logs = state.word_logs[word]
    for first in range(0, state.topics, LANES):
        prefetch(state.word_logs[soon], first)
        prefetch(state.of_word[soon], first)
        sums = lanes.add(lanes.load(state.shares, first), lanes.load(word_logs, first))
        lanes.store(state.weights, first, sums)
    return or_fault(stream, draw(stream, state.weights, state.topics), state.topics)
