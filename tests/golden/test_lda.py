"""The LDA chain against enumeration, with a joint probability worked out token by token."""

import itertools
import math
from collections import Counter

import numpy as np
import pytest

import chi_square
from coopmc.golden.backends import Backend, FixedBackend
from coopmc.golden.workloads.lda.by_logs import CountLogs, demand_of, sweep_by_logs
from coopmc.golden.workloads.lda.by_products import sweep_by_products
from coopmc.golden.workloads.lda.chains import Chains
from coopmc.golden.workloads.lda.likelihood import Likelihood
from coopmc.golden.workloads.lda.model import Corpus, LdaModel
from coopmc.golden.workloads.lda.state import State


def corpus_of(documents, word_count):
    starts = np.cumsum([0, *map(len, documents)])
    return Corpus(starts, np.array([w for each in documents for w in each], np.uint32), word_count)


# An empty document, a repeated word, and a word that never occurs.
TINY = corpus_of([[0, 0, 1], [], [1, 2]], 4)
TRAINED = np.random.default_rng(0).integers(0, 9, (3, 37), np.int32)
MODELS = {
    "plain": LdaModel(TINY, 3, 0.4, 0.3),
    "a token can lower its topic's weight": LdaModel(corpus_of([[0, 1, 2, 2]], 3), 3, 6.0, 0.1),
    "several rows of lanes": LdaModel(corpus_of([[0, 1]], 2), 37, 0.1, 0.2),
    "trained": LdaModel(corpus_of([[2, 0]], 3), 37, 0.1, 0.5, TRAINED),
}


def joint(model, assigned):
    """p(words, topics), by drawing each token from two Pólya urns."""
    corpus, seen, probability = model.corpus, Counter(), 1.0
    for document, (start, end) in enumerate(itertools.pairwise(corpus.starts)):
        for before, token in enumerate(range(start, end)):
            word, topic = corpus.words[token], assigned[token]
            probability *= seen["document", document, topic] + model.alpha
            probability /= before + model.alpha * model.topics
            if model.trained is None:
                of_word, total = seen["word", word, topic], seen["total", topic]
            else:
                of_word, total = model.trained[word, topic], model.trained[:, topic].sum()
            probability *= (of_word + model.beta) / (total + model.beta * corpus.word_count)
            seen.update([("document", document, topic), ("word", word, topic), ("total", topic)])
    return probability


def after_one_sweep(model, start):
    chances = {start: 1.0}
    for token in range(len(start)):
        following = {}
        for state, chance in chances.items():
            moves = [(*state[:token], k, *state[token + 1 :]) for k in range(model.topics)]
            weights = np.array([joint(model, move) for move in moves])
            following.update(zip(moves, chance * weights / weights.sum(), strict=True))
        chances = following
    return chances


def p_value(seen, chances):
    assert seen.keys() <= chances.keys()
    labels = np.repeat(np.arange(len(chances)), [seen[state] for state in chances])
    return chi_square.fit(labels, np.array(list(chances.values())) / sum(chances.values()))


@pytest.mark.parametrize("kernel", ["products", "logs"])
@pytest.mark.parametrize("name", MODELS)
def test_a_sweep_is_the_exact_gibbs_transition(name, kernel):
    model, seen = MODELS[name], Counter()
    start = tuple(token % 2 + 1 for token in range(model.corpus.token_count))
    with Backend().streams(demand_of(model), 1, 1) as (stream,):
        logs = CountLogs.of(model, stream)
        state = State.of(model, np.array(start, np.uint16), logs.of_word)
        changing = state.assigned, state.in_document, state.of_word, state.total, state.word_logs
        first = [array.copy() for array in changing]
        for _ in range(30_000):
            for array, values in zip(changing, first, strict=True):
                array[...] = values
            if kernel == "logs":
                sweep_by_logs(stream, state, logs, 0, model.corpus.document_count)
            else:
                sweep_by_products(stream, state, 0, model.corpus.document_count)
            seen[tuple(state.assigned.tolist())] += 1
    assert p_value(seen, after_one_sweep(model, start)) > 1e-3


@pytest.mark.parametrize("backend", [Backend, FixedBackend])
def test_chains_settle_on_the_exact_posterior(backend):
    model = LdaModel(TINY, 2, 0.4, 0.3)
    chains, seen = Chains(model, backend(), 1), Counter()
    for snapshot in chains.advance(chains.start(32), 400, threads=1):
        if snapshot.sweeps % 8 == 0:
            seen.update(map(tuple, snapshot.assigned.tolist()))
    posterior = {state: joint(model, state) for state in itertools.product(range(2), repeat=5)}
    assert p_value(seen, posterior) > 1e-3


@pytest.mark.parametrize("name", MODELS)
def test_log_likelihood_is_that_of_the_joint(name):
    model = MODELS[name]
    assigned = np.random.default_rng(1).integers(0, 3, model.corpus.token_count, np.uint16)
    per_token = Likelihood(model).per_token(State.of(model, assigned))
    assert per_token * len(assigned) == pytest.approx(math.log(joint(model, assigned)))


@pytest.mark.parametrize("prior", [1e-6, 0.01, 100.0])
def test_log_fusion_resolves_a_small_prior_beside_large_counts(prior):
    model, backend = LdaModel(corpus_of([[0] * 300_000], 2), 2, prior, prior), FixedBackend()
    with backend.streams(demand_of(model), 1, 1) as (stream,):
        logs = CountLogs.of(model, stream).of_word
    step = backend.core.log.nats_per_code
    error = logs - np.log(np.arange(len(logs)) + prior)
    assert np.ptp(error) < 3 * step
    assert (logs / step == np.rint(logs / step)).all()


@pytest.mark.parametrize("backend", [Backend, FixedBackend])
def test_chains_do_not_depend_on_threads_or_on_each_other(backend):
    rng = np.random.default_rng(2)
    corpus = corpus_of([rng.integers(0, 50, rng.integers(0, 400)) for _ in range(200)], 50)
    model = LdaModel(corpus, 2, 0.1, 0.01)

    def final(count, threads):
        chains = Chains(model, backend(), 5)
        *_, last = chains.advance(chains.start(count), 3, threads)
        recounted = State.of(model, last.assigned[0])
        assert (chains.tables(0)[0] == recounted.in_document[:, :2]).all()
        assert (chains.tables(0)[1] == recounted.of_word[:, :2]).all()
        return last.assigned

    three = final(3, 1)
    assert (final(3, 2) == three).all()
    assert (final(1, 2) == three[:1]).all()
    assert (three[0] != three[1]).any()
