"""From the user's columns to coordinates without units, in which Gaussians make sense."""

from typing import NamedTuple

import numpy as np

from coopmc.golden.formats import Floats

_SMALLEST_VARIANCE = 1e-10  # as a share of a coordinate's whole variance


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
        points[index] = values
    variances, components = principal_components(points.T, most)
    if len(variances) < len(varying):
        return Coordinates(
            components, np.maximum(floors.min(), _SMALLEST_VARIANCE * variances), True
        )
    return Coordinates(np.ascontiguousarray(points.T), floors, False)


def principal_components(centred: Floats, most: int) -> tuple[Floats, Floats]:
    """Their variances, and the points along them, without those that have no variance."""
    tall = len(centred) >= centred.shape[1]
    squares, vectors = np.linalg.eigh(centred.T @ centred if tall else centred @ centred.T)
    kept = np.flatnonzero(squares > _SMALLEST_VARIANCE * squares[-1])[::-1][:most]
    points = centred @ vectors[:, kept] if tall else vectors[:, kept] * np.sqrt(squares[kept])
    return squares[kept] / len(centred), np.ascontiguousarray(points)
