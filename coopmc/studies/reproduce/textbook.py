"""Gibbs sampling as CoopMC's Fig. 1 has it, with PG, SD and PU apart so that each can be timed.

The workloads' own kernels fuse the three and remember products, so they have no such split.
"""

import math
from abc import ABC, abstractmethod
from collections.abc import Sequence

import numpy as np

from coopmc.golden.backends import Stream, uniform
from coopmc.golden.formats import Floats, Ints
from coopmc.golden.jit import hot
from coopmc.golden.workloads.bn.graph import Graph
from coopmc.golden.workloads.bn.network import factors_by_variable
from coopmc.golden.workloads.grid.model import ACROSS, DOWN, Costs, GridModel, Labels
from coopmc.golden.workloads.lda.model import LdaModel

BATCH = 512


class Textbook(ABC):
    """A sweep is a list of batches, and a batch has a row for each variable to update."""

    batches: Sequence[Ints]
    labels: int

    @abstractmethod
    def generate(self, batch: Ints, weights: Floats) -> None:
        """PG: a row of weights for each variable."""

    @abstractmethod
    def update(self, batch: Ints, drawn: Ints) -> None:
        """PU."""


@hot
def sample(stream: Stream, weights: Floats, drawn: Ints) -> None:
    """SD: running sums, a threshold, and a scan for the first sum above it."""
    for row in range(len(drawn)):
        sums, total = weights[row], 0.0
        for label in range(len(sums)):
            total += sums[label]
            sums[label] = total
        threshold, label = total * uniform(stream), 0
        while label < len(sums) - 1 and sums[label] <= threshold:
            label += 1
        drawn[row] = label


def _cut(rows: Ints) -> list[Ints]:
    return np.split(np.ascontiguousarray(rows), range(BATCH, len(rows), BATCH))


class GridTextbook(Textbook):
    """Eq. 3 and 4. A batch is pixels of one colour of the checkerboard."""

    def __init__(self, model: GridModel, temperature: float, rng: np.random.Generator) -> None:
        self.padded = np.pad(model.random_labels(rng), 1)
        self._costs = model.data, model.smoothness, model.padded_edges(), 1 / temperature
        *shape, self.labels = model.data.shape
        colours = np.indices(shape).sum(axis=0) % 2
        self.batches = [batch for side in (0, 1) for batch in _cut(np.argwhere(colours == side))]

    def generate(self, batch: Ints, weights: Floats) -> None:
        _weigh_pixels(*self._costs, self.padded, batch, weights)

    def update(self, batch: Ints, drawn: Ints) -> None:
        _set_pixels(self.padded, batch, drawn)


@hot
def _weigh_pixels(
    data: Costs,
    smoothness: Costs,
    edges: Costs,
    beta: float,
    padded: Labels,
    batch: Ints,
    weights: Floats,
) -> None:
    for n in range(len(batch)):
        y, x = batch[n, 0] + 1, batch[n, 1] + 1
        for label in range(len(smoothness)):
            cost = data[y - 1, x - 1, label]
            cost += edges[DOWN, y - 1, x] * smoothness[padded[y - 1, x], label]
            cost += edges[DOWN, y, x] * smoothness[padded[y + 1, x], label]
            cost += edges[ACROSS, y, x - 1] * smoothness[padded[y, x - 1], label]
            cost += edges[ACROSS, y, x] * smoothness[padded[y, x + 1], label]
            weights[n, label] = math.exp(-beta * cost)


@hot
def _set_pixels(padded: Labels, batch: Ints, drawn: Ints) -> None:
    for n in range(len(batch)):
        padded[batch[n, 0] + 1, batch[n, 1] + 1] = drawn[n]


class NetworkTextbook(Textbook):
    """Eq. 5. A batch is one variable in many independent chains."""

    def __init__(self, graph: Graph) -> None:
        count, factors = len(graph.sizes), graph.factors
        self.labels = max(graph.sizes)
        self.states = np.zeros((BATCH, count), np.int64)
        self.visits = np.zeros((count, self.labels), np.int64)
        self.batches = [np.c_[np.arange(BATCH), np.full(BATCH, each)] for each in range(count)]

        # Rows are padded: lists of factors with -1, and scopes with strides of 0.
        touching = np.full((count, len(factors) + 1), -1)
        for row, own in zip(touching, factors_by_variable(count, factors), strict=True):
            row[: len(own)] = own
        tables = np.zeros((len(factors), max(each.table.size for each in factors)))
        links = np.zeros((len(factors), max(len(each.scope) for each in factors), 2), np.int64)
        for number, (scope, table) in enumerate(factors):
            tables[number, : table.size] = table.ravel()
            for axis, variable in enumerate(scope):
                links[number, axis] = variable, math.prod(table.shape[axis + 1 :])
        self._graph = np.array(graph.sizes), touching, tables, links

    def generate(self, batch: Ints, weights: Floats) -> None:
        _weigh_variables(*self._graph, self.states, batch, weights)

    def update(self, batch: Ints, drawn: Ints) -> None:
        _set_variables(self.states, self.visits, batch, drawn)


@hot
def _weigh_variables(
    sizes: Ints,
    touching: Ints,
    tables: Floats,
    links: Ints,
    states: Ints,
    batch: Ints,
    weights: Floats,
) -> None:
    for n in range(len(batch)):
        state, variable = states[batch[n, 0]], batch[n, 1]
        for label in range(weights.shape[1]):
            weights[n, label] = label < sizes[variable]
        for factor in touching[variable]:
            if factor < 0:
                break
            start, own_stride = 0, 0
            for axis in range(links.shape[1]):
                member, stride = links[factor, axis, 0], links[factor, axis, 1]
                if member == variable:
                    own_stride += stride
                else:
                    start += state[member] * stride
            for label in range(sizes[variable]):
                weights[n, label] *= tables[factor, start + label * own_stride]


@hot
def _set_variables(states: Ints, visits: Ints, batch: Ints, drawn: Ints) -> None:
    for n in range(len(batch)):
        states[batch[n, 0], batch[n, 1]] = drawn[n]
        visits[batch[n, 1], drawn[n]] += 1


class LdaTextbook(Textbook):
    """Eq. 6. A batch is successive tokens, which see the counts from before it."""

    def __init__(self, model: LdaModel, rng: np.random.Generator) -> None:
        corpus, self.labels = model.corpus, model.topics
        documents = np.repeat(np.arange(corpus.document_count), corpus.lengths)
        topics = rng.integers(model.topics, size=corpus.token_count)
        self.batches = _cut(np.c_[documents, corpus.words, topics])
        self.in_document = np.zeros((corpus.document_count, model.topics), np.int64)
        self.of_word = np.zeros((corpus.word_count, model.topics), np.int64)
        np.add.at(self.in_document, (documents, topics), 1)
        np.add.at(self.of_word, (corpus.words, topics), 1)
        self._counts = self.in_document, self.of_word, self.of_word.sum(axis=0)
        self._priors = model.alpha, model.beta, model.total_prior

    def generate(self, batch: Ints, weights: Floats) -> None:
        _weigh_tokens(*self._counts, *self._priors, batch, weights)

    def update(self, batch: Ints, drawn: Ints) -> None:
        _move_tokens(*self._counts, batch, drawn)


@hot
def _weigh_tokens(
    in_document: Ints,
    of_word: Ints,
    total: Ints,
    alpha: float,
    beta: float,
    total_prior: float,
    batch: Ints,
    weights: Floats,
) -> None:
    for n in range(len(batch)):
        document, word = in_document[batch[n, 0]], of_word[batch[n, 1]]
        for topic in range(len(total)):
            own = topic == batch[n, 2]
            product = (document[topic] - own + alpha) * (word[topic] - own + beta)
            weights[n, topic] = product / (total[topic] - own + total_prior)


@hot
def _move_tokens(in_document: Ints, of_word: Ints, total: Ints, batch: Ints, drawn: Ints) -> None:
    for n in range(len(batch)):
        for topic, change in ((batch[n, 2], -1), (drawn[n], 1)):
            in_document[batch[n, 0], topic] += change
            of_word[batch[n, 1], topic] += change
            total[topic] += change
        batch[n, 2] = drawn[n]
