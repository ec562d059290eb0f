"""What a sweep reads and changes.

With a token taken out of the counts, its topic k weighs (CoopMC eq. 6)

    (in_document[k] + α) / (total[k] + βV) × (of_word[k] + β).

The quotient is the topic's *share* of the document. A move changes only two, so they are kept.
"""

import math
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from coopmc.golden.backends.floating import Singles
from coopmc.golden.formats import Ints, ceil_div
from coopmc.golden.jit import hot, inlined
from coopmc.golden.workloads.lda.lanes import LANES
from coopmc.golden.workloads.lda.model import Counts, LdaModel, Topics

Index = int | np.unsignedinteger  # Numba checks a signed one for counting from the end

_CACHE_LINE = 64
_PREFETCH_DISTANCE = 2  # tokens


class State(NamedTuple):
    """One chain. Its tables have whole groups of lanes for columns; the spare ones stay zero."""

    starts: Ints
    words: NDArray[np.uint32]
    assigned: Topics
    topics: int
    alpha: np.float32
    beta: np.float32
    total_prior: np.float32
    learning: bool  # False if only the documents' counts may change
    in_document: Counts  # the paper's DT
    of_word: Counts  # the paper's VT
    total: Counts
    word_logs: Singles  # of `of_word`, if the chain takes logs
    shares: Singles  # of the document in hand
    weights: Singles  # working space

    @classmethod
    def of(cls, model: LdaModel, assigned: Topics, logs: Singles | None = None) -> Self:
        """`logs` has log(count + β) for each count."""
        corpus, width = model.corpus, ceil_div(model.topics, LANES) * LANES
        in_document = _aligned(np.int32, corpus.document_count, width)
        of_word = _aligned(np.int32, corpus.word_count, width)
        _tally(corpus.starts, corpus.words, assigned, in_document, of_word)
        if model.trained is not None:
            of_word[:, : model.topics] = model.trained
        total = _aligned(np.int32, width)
        of_word.sum(axis=0, out=total)
        return cls(
            starts=corpus.starts,
            words=corpus.words,
            assigned=assigned,
            topics=model.topics,
            alpha=np.float32(model.alpha),
            beta=np.float32(model.beta),
            total_prior=np.float32(model.total_prior),
            learning=model.trained is None,
            in_document=in_document,
            of_word=of_word,
            total=total,
            word_logs=np.empty((0, width), np.float32) if logs is None else logs[of_word],
            shares=_aligned(np.float32, width),
            weights=_aligned(np.float32, width + 2 * LANES),
        )


def _aligned(kind: type, *shape: int) -> NDArray[Any]:
    """Zeros on cache lines of their own: no load straddles two, and no other thread shares one."""
    size = math.prod(shape) * np.dtype(kind).itemsize
    memory = np.zeros(size + 2 * _CACHE_LINE, np.uint8)
    return memory[-memory.ctypes.data % _CACHE_LINE :][:size].view(kind).reshape(shape)


@hot
def _tally(
    starts: Ints, words: NDArray[np.uint32], assigned: Topics, in_document: Counts, of_word: Counts
) -> None:
    for document in range(len(in_document)):
        for token in range(starts[document], starts[document + 1]):
            in_document[document, assigned[token]] += 1
            of_word[words[token], assigned[token]] += 1


@inlined
def word_to_prefetch(state: State, token: int) -> Index:
    return state.words[np.uint64(min(token + _PREFETCH_DISTANCE, len(state.words) - 1))]


@inlined
def recount(state: State, in_document: Counts, word: Index, topic: Index, change: int) -> None:
    """Put a token into the counts, or take it out."""
    in_document[topic] += change
    if state.learning:
        state.total[topic] += change
        state.of_word[word, topic] += change
