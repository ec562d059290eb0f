"""What Table II times is a right Gibbs sampler."""

import numpy as np
import pytest
from scipy.sparse import csr_array

from coopmc.golden.backends import Backend, Demand
from coopmc.golden.workloads.grid.model import GridModel, smoothness_table
from coopmc.golden.workloads.lda.model import Corpus, LdaModel
from coopmc.studies.reproduce.bn_tables import exact_marginals
from coopmc.studies.reproduce.inputs import Inputs
from coopmc.studies.reproduce.textbook import (
    BATCH,
    GridTextbook,
    LdaTextbook,
    NetworkTextbook,
    sample,
)

NETWORKS = Inputs(None, 1).networks


def sweep(sampler, sweeps):
    weights, drawn = np.empty((BATCH, sampler.labels)), np.empty(BATCH, np.int64)
    with Backend().streams(Demand(sampler.labels, np.inf), 1, 1) as (stream,):
        for batch in sweeps * sampler.batches:
            sampler.generate(batch, weights)
            sample(stream, weights, drawn[: len(batch)])
            sampler.update(batch, drawn)


def test_exact_marginals_follow_bayes_rule():
    burglary, none = 0.02 * 0.95 + 0.98 * 0.94, 0.02 * 0.29 + 0.98 * 0.001  # the alarm's chances
    joint = np.array([0.01, 0.99]) * [0.05 + 0.85 * alarm for alarm in (burglary, none)]
    assert exact_marginals(NETWORKS["earthquake"])[:2] == pytest.approx(joint / joint.sum())


@pytest.mark.parametrize("name", NETWORKS)
def test_a_network_reaches_its_marginals(name):
    graph, sampler = NETWORKS[name], NetworkTextbook(NETWORKS[name])
    sweep(sampler, 1000)
    shares = [sampler.visits[place] / sampler.visits[0].sum() for place in graph.labels()]
    assert shares == pytest.approx(exact_marginals(graph), abs=0.015)


def test_a_pixels_weights_follow_the_energy():
    rng = np.random.default_rng(0)
    costs, edges = rng.random((3, 4, 5), np.float32), rng.random((2, 3, 4), np.float32)
    model = GridModel(costs, smoothness_table("linear", 5, 0.5, 3), edges)
    sampler, weights = GridTextbook(model, 2.0, rng), np.empty((12, 5))
    before = sampler.padded.copy()
    sweep(sampler, 1)
    assert (sampler.padded != before).any()
    sampler.generate(pixels := np.concatenate(sampler.batches), weights)
    for pixel, row in zip(pixels, weights, strict=True):
        labels, energies = sampler.padded[1:-1, 1:-1].copy(), []
        for labels[*pixel] in range(5):
            energies.append(model.energy(labels))
        assert np.diff(-2 * np.log(row)) == pytest.approx(np.diff(energies), abs=1e-5)


def test_a_tokens_weights_follow_eq_6_after_some_sweeps():
    rng = np.random.default_rng(0)
    model = LdaModel(Corpus.from_counts(csr_array(rng.integers(3, size=(4, 6)))), 3, 0.5, 0.1)
    sampler, weights = LdaTextbook(model, rng), np.empty((1, 3))
    sweep(sampler, 3)
    (tokens,) = sampler.batches
    sampler.generate(tokens[:1], weights)
    documents, words, topics = tokens[1:].T
    in_document, of_word, total = (
        np.bincount(topics[kept], minlength=3)
        for kept in (documents == tokens[0, 0], words == tokens[0, 1], slice(None))
    )
    assert weights[0] == pytest.approx((in_document + 0.5) * (of_word + 0.1) / (total + 0.6))
