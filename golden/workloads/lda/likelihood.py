"""log p(words, topics): the figure by which LDA samplers are compared. Always floating point."""

import numpy as np
from numpy.typing import NDArray
from scipy.special import gammaln

from coopmc.golden.formats import Floats
from coopmc.golden.jit import kernel
from coopmc.golden.workloads.lda.model import Counts, LdaModel, Topics, smoothed
from coopmc.golden.workloads.lda.state import State


def _log_rising(prior: float, counts: NDArray[np.integer]) -> Floats:
    """log(prior × (prior + 1) × ...), with `counts` factors."""
    return gammaln(counts + prior) - gammaln(prior)


class Likelihood:
    """Both tables' probabilities are integrated out, unless trained topics fix the words'."""

    def __init__(self, model: LdaModel) -> None:
        longest, commonest, _ = model.highest_counts
        self._model = model
        self._by_length = _log_rising(model.alpha * model.topics, model.corpus.lengths).sum()
        self._in_document = _log_rising(model.alpha, np.arange(longest + 1))
        if model.trained is None:
            self._of_word = _log_rising(model.beta, np.arange(commonest + 1))
        else:
            self._of_word = np.log(smoothed(model.trained.T, model.beta).T)

    def per_token(self, state: State) -> float:
        of_topics = _sum_looked_up(self._in_document, state.in_document) - self._by_length
        if state.learning:
            of_words = _sum_looked_up(self._of_word, state.of_word)
            of_words -= _log_rising(self._model.total_prior, state.total).sum()
        else:
            of_words = _sum_by_token(self._of_word, state.words, state.assigned)
        return float(of_topics + of_words) / len(state.words)


@kernel
def _sum_looked_up(table: Floats, counts: Counts) -> float:
    sums = np.zeros(counts.shape[1])  # one for each column, so that no addition waits for another
    for row in range(len(counts)):
        for column in range(len(sums)):
            sums[column] += table[np.uint32(counts[row, column])]
    return sums.sum()


@kernel
def _sum_by_token(table: Floats, words: NDArray[np.uint32], assigned: Topics) -> float:
    total = 0.0
    for token in range(len(words)):
        total += table[words[token], assigned[token]]
    return total
