"""The prior and the chain's start, both from the data.

Moving one point at a time seldom splits a cluster, and takes long to merge two. So the points are
cut into many small cells, which are merged greedily by the posterior itself, and the prior is
fitted to the best partition on the way. Nothing here depends on the run's seed.
"""

from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from coopmc.golden.formats import Floats, Ints
from coopmc.golden.workloads.cluster.coordinates import coordinates, occupancy
from coopmc.golden.workloads.cluster.model import Model, Moments, Prior

_MOST_POINTS = 5000  # more are thinned out for the search
_POINTS_PER_CELL, _FEWEST_CELLS, _MOST_CELLS = 8, 8, 96
_LONE_AXES, _REFINEMENTS = 2, 3
_LLOYD_STEPS = 5
_KAPPA_MARGIN = 0.1  # centres may lie three times as far out as the points do
_NU_MULTIPLES = (1, 4, 16, 64)  # of the dimension plus two
_ROWS_AT_ONCE = 1 << 14
_MOST_REMEMBERED = 1 << 20  # numbers


class _Fit(NamedTuple):
    score: float
    prior: Prior


class _Found(NamedTuple):
    fit: _Fit
    metric: Floats  # points @ metric are near the centre of their cell
    centres: Floats
    cluster_of: Ints  # each cell


def prepare(columns: Floats, components: int, alpha: float, most_clusters: int) -> Model:
    """The last small problem is remembered, since many runs on it would spend most time here."""
    if columns.size <= _MOST_REMEMBERED:
        return _remembered(columns.tobytes(), len(columns), components, alpha, most_clusters)
    return _prepare(columns, components, alpha, most_clusters)


@lru_cache(1)
def _remembered(columns: bytes, rows: int, components: int, alpha: float, most: int) -> Model:
    return _prepare(np.frombuffer(columns).reshape(rows, -1), components, alpha, most)


def _prepare(columns: Floats, components: int, alpha: float, most_clusters: int) -> Model:
    points, floors, projected = coordinates(columns, components)
    fit, metric, centres, cluster_of = _Search(points, floors, alpha, most_clusters).best()
    return Model(
        points=points @ _whitener(fit.prior.covariance),
        prior=fit.prior._replace(covariance=np.eye(len(floors))),
        most_clusters=most_clusters,
        start=cluster_of[_nearest(points @ metric, centres)],
        projected=projected,
    )


class _Search:
    def __init__(self, points: Floats, floors: Floats, alpha: float, most_clusters: int) -> None:
        self._generator = np.random.default_rng(0)
        if len(points) > _MOST_POINTS:
            points = points[self._generator.choice(len(points), _MOST_POINTS, replace=False)]
        self._points, self._floors, self._alpha, self._most = points, floors, alpha, most_clusters
        self._spread = points.T @ points / len(points) + np.diag(floors)
        cells = max(len(points) // _POINTS_PER_CELL, min(len(points) // 2, _FEWEST_CELLS), 1)
        self._cells = min(cells, max(_MOST_CELLS, most_clusters * 3 // 2))

    def best(self) -> _Found:
        """Some guesses at what is near, and then the shape of the best clusters so far."""
        axes, lumpiness = np.eye(len(self._floors)), self._lumpiness()
        metrics = [axes, _whitener(self._spread), np.diag(lumpiness)]
        if len(axes) > _LONE_AXES:  # noise in the others could hide groups that differ along one
            metrics += [axes[:, [axis]] for axis in np.argsort(-lumpiness)[:_LONE_AXES]]
        found = [self._in_metric(metric, None) for metric in metrics]
        for _ in range(_REFINEMENTS):
            prior = max(found, key=lambda each: each.fit.score).fit.prior
            found.append(self._in_metric(_whitener(prior.covariance), prior))
        return max(found, key=lambda each: each.fit.score)

    def _lumpiness(self) -> Floats:
        """A weight for each coordinate, large where little of its range is occupied."""
        deviations = np.sqrt(self._spread.diagonal())
        occupied = occupancy(self._points, self._floors) / deviations
        return (occupied.min() / occupied) ** 2 / deviations

    def _in_metric(self, metric: Floats, prior: Prior | None) -> _Found:
        measured = self._points @ metric
        centres = _k_means(measured, self._cells, self._generator)
        used, cell_of = np.unique(_nearest(measured, centres), return_inverse=True)
        cells = Moments.of(self._points, cell_of)
        fits = (
            (self._fit(groups), owners)
            for groups, owners in _mergers(cells, prior or self._fit(cells).prior)
            if len(groups.counts) <= self._most
        )
        fit, owners = max(fits, key=lambda each: each[0].score)
        return _Found(fit, metric, centres[used], np.unique(owners, return_inverse=True)[1])

    def _fit(self, groups: Moments) -> _Fit:
        """A prior whose clusters are as wide as these, and as much alike as the evidence says."""
        count, dimensions = len(self._points), len(self._floors)
        freedom = max(count - len(groups.counts), 1)
        pooled = groups.scatters.sum(axis=0) / freedom + np.diag(self._floors)
        shapes = [(np.diag(pooled.diagonal()), 0.0)]
        if 1 < dimensions < freedom / 3:  # correlations must earn their keep, by Schwarz's rule
            shapes.append((pooled, dimensions * (dimensions - 1) / 4 * np.log(count)))
        fits = []
        for covariance, cost in shapes:
            kappa = _KAPPA_MARGIN * dimensions / np.linalg.solve(covariance, self._spread).trace()
            for multiple in _NU_MULTIPLES:
                prior = Prior(self._alpha, float(kappa), (dimensions + 2.0) * multiple, covariance)
                fits.append(_Fit(prior.scores(groups).sum() - cost, prior))
                if prior.nu > freedom:
                    break
        return max(fits, key=lambda fit: fit.score)


def _whitener(covariance: Floats) -> Floats:
    return np.linalg.inv(np.linalg.cholesky(covariance)).T


def _mergers(cells: Moments, prior: Prior) -> Iterator[tuple[Moments, Ints]]:
    """The groups, and each cell's group, as the best pair is merged until one group is left."""
    groups = Moments(*(part.copy() for part in cells))
    count = len(groups.counts)
    scores, owners = prior.scores(groups), np.arange(count)
    gains = np.full((count, count), -np.inf)

    def rate(group: int, others: Ints) -> None:
        joined = prior.scores(groups.at(others).joined(groups.at([group])))
        gains[group, others] = gains[others, group] = joined - scores[others] - scores[group]

    for group in range(1, count):
        rate(group, np.arange(group))
    yield cells, owners
    for _ in range(count - 1):
        kept, gone = divmod(int(gains.argmax()), count)
        for part, joined in zip(groups, groups.at([kept]).joined(groups.at([gone])), strict=True):
            part[kept] = joined[0]
        scores[kept] += scores[gone] + gains[kept, gone]
        gains[gone] = gains[:, gone] = -np.inf
        owners = np.where(owners == gone, kept, owners)
        rate(kept, np.flatnonzero(gains[kept] > -np.inf))
        yield groups.at(np.unique(owners)), owners


def _k_means(points: Floats, count: int, generator: np.random.Generator) -> Floats:
    """Centres, seeded by k-means++."""
    chosen: list[int] = []
    distances = np.full(len(points), np.inf)
    index = int(generator.integers(len(points)))
    while len(chosen) < count:
        chosen.append(index)
        distances = np.minimum(distances, ((points - points[index]) ** 2).sum(axis=1))
        if not (totals := distances.cumsum())[-1]:
            break
        index = int(np.searchsorted(totals, generator.random() * totals[-1]))
    centres = points[chosen]
    for _ in range(_LLOYD_STEPS):
        labels = _nearest(points, centres)
        sizes = np.bincount(labels)
        sums = np.array([np.bincount(labels, column) for column in points.T]).T
        centres = sums[sizes > 0] / sizes[sizes > 0, None]
    return centres


def _nearest(points: Floats, centres: Floats) -> Ints:
    halves = (centres**2).sum(axis=1) / 2
    parts = np.split(points, range(_ROWS_AT_ONCE, len(points), _ROWS_AT_ONCE))
    return np.concatenate([(part @ centres.T - halves).argmax(axis=1) for part in parts])
