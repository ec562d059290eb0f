"""A corpus, the priors over it, and the topics that chains have given its tokens."""

import hashlib
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from coopmc.golden.formats import Floats, Ints

Counts = NDArray[np.int32]
Topics = NDArray[np.uint16]


@dataclass(frozen=True)
class Corpus:
    """Every token's word. Document d owns `words[starts[d] : starts[d + 1]]`."""

    starts: Ints
    words: NDArray[np.uint32]
    word_count: int  # of the vocabulary, with the words that never occur

    @classmethod
    def from_counts(cls, counts: Any) -> Self:
        """From a CSR matrix, documents × words, in canonical form."""
        ends = np.concatenate([[0], np.cumsum(counts.data, dtype=np.int64)])
        words = np.repeat(counts.indices.astype(np.uint32), counts.data)
        return cls(ends[counts.indptr], words, counts.shape[1])

    @property
    def document_count(self) -> int:
        return len(self.starts) - 1

    @property
    def token_count(self) -> int:
        return len(self.words)

    @cached_property
    def lengths(self) -> Ints:
        return np.diff(self.starts)

    @cached_property
    def frequencies(self) -> Ints:
        return np.bincount(self.words, minlength=self.word_count)

    def digest(self) -> str:
        digest = hashlib.sha256(str((self.document_count, self.word_count)).encode())
        digest.update(self.starts.data)
        digest.update(self.words.data)
        return digest.hexdigest()


@dataclass(frozen=True)
class LdaModel:
    corpus: Corpus
    topics: int
    alpha: float
    beta: float
    trained: Counts | None = None  # words × topics; if given, the corpus cannot change the topics

    @property
    def total_prior(self) -> float:
        """Eq. 6's βV."""
        return self.beta * self.corpus.word_count

    @cached_property
    def highest_counts(self) -> tuple[int, int, int]:
        """What a topic's count can reach in a document, for a word, and in all."""
        longest = int(self.corpus.lengths.max())
        if self.trained is None:
            return longest, int(self.corpus.frequencies.max()), self.corpus.token_count
        return longest, int(self.trained.max()), int(self.trained.sum(axis=0).max())


class Snapshot(NamedTuple):
    """The chains between two sweeps."""

    assigned: Topics  # chains × tokens
    curves: Floats  # chains × (sweeps + 1): log-likelihood per token, from the start on

    @property
    def sweeps(self) -> int:
        return self.curves.shape[1] - 1


def smoothed(counts: NDArray[Any], prior: float) -> Floats:
    """Each row's posterior mean under a symmetric Dirichlet prior."""
    weights = counts + prior
    weights /= weights.sum(axis=1, keepdims=True)
    return weights
