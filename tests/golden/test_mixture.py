"""The collapsed Gibbs sampler against the exact posterior over partitions."""

from itertools import product

import numpy as np
import pytest
from scipy import special, stats

import chi_square
from coopmc.golden.backends import Backend, Demand, FixedBackend
from coopmc.golden.workloads.cluster.chain import samples
from coopmc.golden.workloads.cluster.kernels import SPAN, State, recount, update
from coopmc.golden.workloads.cluster.model import Model, Moments, Prior
from coopmc.golden.workloads.cluster.partitions import adjusted_rand_index, consensus


def tiny(dimensions, most=64):
    points = np.random.default_rng(dimensions).normal(size=(5, dimensions))
    prior = Prior(1.5, 0.4, dimensions + 2.0, np.eye(dimensions))
    return Model(points, prior, most, np.zeros(5, int))


def canonical(labels):
    names = {}
    return tuple(names.setdefault(label, len(names)) for label in labels)


def log_joint(model, labels):
    """By the chain rule, with SciPy's Student-t and the textbook's posterior."""
    alpha, kappa, nu, covariance = model.prior
    total = 0.0
    for index, point in enumerate(model.points):
        earlier = model.points[:index][np.equal(labels[:index], labels[index])]
        count, freedom = len(earlier), nu + len(earlier) - len(point) + 1
        mean = earlier.sum(axis=0) / (kappa + count)
        scale = nu * covariance + earlier.T @ earlier - (kappa + count) * np.outer(mean, mean)
        shape = scale * (kappa + count + 1) / (kappa + count) / freedom
        total += np.log(count or alpha) + stats.multivariate_t(mean, shape, freedom).logpdf(point)
    return total


def visits(model, backend, count, sweeps=5):
    """The partition after every few sweeps, as an index into the exact posterior, and that."""
    every = {canonical(labels) for labels in product(range(min(model.most_clusters, 5)), repeat=5)}
    index = {labels: n for n, labels in enumerate(sorted(every))}
    state, seen = State.of(model), []
    recount(state)
    with backend.streams(Demand(64, SPAN, core_defaults={"lanes": 4}), 1, 1) as (stream,):
        for _ in range(count):
            for _ in range(sweeps):
                update(stream, state, 0, 5)
            seen.append(index[canonical(state.slot_of.tolist())])
    return np.array(seen), special.softmax([log_joint(model, labels) for labels in index])


@pytest.mark.parametrize(("dimensions", "most"), [(1, 64), (3, 64), (2, 2)])
def test_the_chain_samples_the_posterior(dimensions, most):
    seen, posterior = visits(tiny(dimensions, most), Backend(), 10_000)
    assert chi_square.fit(seen, posterior) > chi_square.ALPHA


def test_the_default_core_keeps_close_to_it():
    seen, posterior = visits(tiny(2), FixedBackend(), 30_000, sweeps=1)
    assert np.abs(np.bincount(seen, minlength=52) / len(seen) - posterior).sum() / 2 < 0.03


def test_both_ways_to_the_log_joint_are_exact():
    model = tiny(3)
    skewed = model._replace(prior=model.prior._replace(covariance=np.eye(3) + 0.7))
    for sample in samples(model, 10, Backend(fault_rate=0.5), 1):
        labels = np.array(canonical(sample.labels))
        assert sample.log_joint == pytest.approx(log_joint(model, labels))
        score = skewed.prior.scores(Moments.of(model.points, labels)).sum()
        assert score == pytest.approx(log_joint(skewed, labels))


def test_a_fault_picks_any_cluster_or_a_new_one():
    model, moves = tiny(2)._replace(start=np.array([0, 0, 0, 0, 1])), []
    with Backend(fault_rate=1.0).streams(Demand(64, SPAN), 1, 1) as (stream,):
        for _ in range(600):
            recount(state := State.of(model))
            update(stream, state, 0, 1)
            moves.append(state.slot_of[0])
    assert chi_square.fit(np.array(moves), np.full(3, 1 / 3)) > chi_square.ALPHA


def test_the_consensus_drops_strays_and_keeps_a_lasting_outlier():
    votes = np.uint8([[0, 0, 5, 1, 1, 2], [7, 7, 7, 3, 4, 0], [1, 1, 1, 0, 0, 9]])
    assert consensus(votes, votes[0]).tolist() == [0, 0, 0, 1, 1, 2]


def test_the_adjusted_rand_index():
    # Of 15 pairs, 6 are together in the first, 3 in the second and 2 in both.
    first, second = np.array(list("aaabbb")), np.array([5, 5, 1, 1, 2, 2])
    assert adjusted_rand_index(first, second) == pytest.approx((2 - 1.2) / (4.5 - 1.2))
    assert adjusted_rand_index(second, -second) == adjusted_rand_index(first[:3], first[3:]) == 1
