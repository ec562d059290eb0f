"""The mixture: a Chinese restaurant process, and a normal-inverse-Wishart prior on each cluster."""

import math
from typing import Any, NamedTuple

import numpy as np
from scipy.special import gammaln

from coopmc.golden.formats import Floats, Ints


class Moments(NamedTuple):
    """Of each of some groups of points."""

    counts: Floats
    means: Floats
    scatters: Floats  # sums of outer products about the mean

    @classmethod
    def of(cls, points: Floats, labels: Ints) -> "Moments":
        """The labels run from 0 without gaps."""
        counts = np.bincount(labels)
        groups = np.split(points[np.argsort(labels, kind="stable")], counts.cumsum()[:-1])
        means = np.array([group.mean(axis=0) for group in groups])
        offsets = (group - mean for group, mean in zip(groups, means, strict=True))
        return cls(counts.astype(np.float64), means, np.array([each.T @ each for each in offsets]))

    def at(self, index: Any) -> "Moments":
        return Moments(*(part[index] for part in self))

    def joined(self, other: "Moments") -> "Moments":
        counts, gaps = self.counts + other.counts, other.means - self.means
        share = other.counts / counts
        between = (self.counts * share)[..., None, None] * gaps[..., None] * gaps[..., None, :]
        means = self.means + share[..., None] * gaps
        return Moments(counts, means, self.scatters + other.scatters + between)


class Prior(NamedTuple):
    """Σ ~ inverse-Wishart(ν, ν covariance), and μ ~ normal(0, Σ / κ)."""

    alpha: float  # the concentration
    kappa: float
    nu: float
    covariance: Floats

    def log_joints(self, counts: Any, log_determinants: Any) -> Floats:
        """Each cluster's term of log p(points, partition), given its posterior scale matrix."""
        dimensions = len(self.covariance)
        halves = (self.nu - np.arange(dimensions)) / 2
        gammas = gammaln(np.add.outer(counts / 2, halves)).sum(axis=-1) - gammaln(halves).sum()
        at_first = self.nu * np.linalg.slogdet(self.nu * self.covariance)[1]
        volume = dimensions * (counts * math.log(math.pi) + np.log1p(counts / self.kappa))
        evidence = gammas + (at_first - (self.nu + counts) * log_determinants - volume) / 2
        return math.log(self.alpha) + gammaln(counts) + evidence

    def scores(self, groups: Moments) -> Floats:
        """`log_joints` for groups of points."""
        counts, means, scatters = groups
        pull = (self.kappa * counts / (self.kappa + counts))[..., None, None]
        scales = self.nu * self.covariance + scatters
        scales += pull * means[..., None] * means[..., None, :]
        return self.log_joints(counts, np.linalg.slogdet(scales)[1])

    def gains(self, most: int) -> Floats:
        """For clusters of 0 to `most` points: the part of a point's log-weight that size fixes."""
        counts, dimensions = np.arange(most + 1.0), len(self.covariance)
        nus, kappas = self.nu + counts + 1, self.kappa + counts
        volume = dimensions / 2 * np.log(math.pi * (1 + 1 / kappas))
        student = gammaln(nus / 2) - gammaln((nus - dimensions) / 2) - volume
        return np.log(np.where(counts, counts, self.alpha)) + student


class Model(NamedTuple):
    """What a chain needs. The points are in coordinates where the prior's covariance is I."""

    points: Floats
    prior: Prior
    most_clusters: int
    start: Ints
    projected: bool = False  # on principal components
