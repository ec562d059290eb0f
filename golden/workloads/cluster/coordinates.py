"""From the user's columns to coordinates without units, in which Gaussians make sense."""

from typing import NamedTuple

import numpy as np

from coopmc.golden.formats import Floats

_SMALLEST_VARIANCE = 1e-10  # as a share of a coordinate's whole variance
_WINDOWS = 20
_LUMPY = 0.13  # an `occupancy`, in deviations; a Gaussian has 0.18 and a uniform column 0.17
_LUMPY_WEIGHT = 3.0


class Coordinates(NamedTuple):
    points: Floats  # centred, and of full rank unless all points are equal
    floors: Floats  # the least variance that a typical cluster can have along each
    projected: bool  # whether they are principal components, and not the columns


def coordinates(columns: Floats, most: int) -> Coordinates:
    generator = np.random.default_rng(0)
    varying = np.flatnonzero(columns.max(axis=0) > columns.min(axis=0))
    if not len(varying):
        return Coordinates(np.zeros((len(columns), 1)), np.ones(1), False)
    points, floors = np.empty((len(varying), len(columns))), np.empty(len(varying))
    for index, column in enumerate(varying):
        values = columns[:, column] / np.abs(columns[:, column]).max()  # squares cannot overflow
        values = (values - values.mean()) / values.std()
        gaps = np.diff(np.unique(values))
        floors[index] = max(gaps.min() ** 2 / 12, _SMALLEST_VARIANCE)
        # Each level of a rounded or counted column would be a cluster with no width.
        if 2 <= len(gaps) < len(values) // 2:
            values += gaps.min() * generator.uniform(-0.5, 0.5, len(values))
        elif len(varying) > most and len(gaps) > 5 * _WINDOWS and _is_lumpy(values, floors[index]):
            values *= _LUMPY_WEIGHT  # or the projection would take it for one more column of noise
        points[index] = values
    variances, components = principal_components(points.T, most)
    if len(variances) < len(varying):
        return Coordinates(
            components, np.maximum(floors.min(), _SMALLEST_VARIANCE * variances), True
        )
    return Coordinates(np.ascontiguousarray(points.T), floors, False)


def occupancy(points: Floats, floors: Floats | float) -> Floats:
    """Along each coordinate, the geometric mean width of a twentieth of the points."""
    ranked, window = np.sort(points, axis=0), max(len(points) // _WINDOWS, 1)
    widths = np.diff(ranked[::window], axis=0) + np.sqrt(floors)
    return np.exp(np.log(widths).sum(axis=0) / max(len(widths), 1))


def _is_lumpy(standardised: Floats, floor: float) -> bool:
    """Whether it is bunched in groups, and not merely squeezed by a long tail."""
    return bool((standardised**4).mean() < 3 and occupancy(standardised, floor) < _LUMPY)


def principal_components(centred: Floats, most: int) -> tuple[Floats, Floats]:
    """Their variances, and the points along them, without those that have no variance."""
    tall = len(centred) >= centred.shape[1]
    squares, vectors = np.linalg.eigh(centred.T @ centred if tall else centred @ centred.T)
    kept = np.flatnonzero(squares > _SMALLEST_VARIANCE * squares[-1])[::-1][:most]
    points = centred @ vectors[:, kept] if tall else vectors[:, kept] * np.sqrt(squares[kept])
    return squares[kept] / len(centred), np.ascontiguousarray(points)
