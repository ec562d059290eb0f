"""Partitions, as a label for each point: one that stands for many, and how alike two are."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from coopmc.golden.formats import Ints


def by_size(labels: NDArray[Any]) -> Ints:
    """Numbered from 0, the largest cluster first, and equal ones in the order of their points."""
    _, firsts, inverse, sizes = np.unique(labels, True, True, True)
    return np.argsort(np.lexsort((firsts, -sizes)))[inverse]


def consensus(samples: Sequence[NDArray[np.uint8]], reference: NDArray[np.uint8]) -> Ints:
    """Each point's commonest cluster, among those of the reference.

    A sample's cluster votes for the one of the reference that holds most of its points. So strays
    and passing splits, in the reference or elsewhere, are outvoted, and a lasting outlier is not.
    """
    names = by_size(reference)
    count, rows = int(names.max()) + 1, np.arange(len(names))
    votes = np.zeros((len(names), count), np.min_scalar_type(len(samples)))
    for labels in samples:
        pairs = labels.astype(np.int64) * count + names
        overlaps = np.bincount(pairs, minlength=(int(labels.max()) + 1) * count).reshape(-1, count)
        votes[rows, overlaps.argmax(axis=1)[labels]] += 1
    return by_size(votes.argmax(axis=1))


def adjusted_rand_index(first: NDArray[Any], second: NDArray[Any]) -> float:
    """Hubert and Arabie's: 1 for equal partitions, and 0 on average for unrelated ones."""

    def pairs(labels: Ints) -> int:
        sizes = np.unique(labels, return_counts=True)[1]
        return int((sizes * (sizes - 1) // 2).sum())

    a, b = by_size(first), by_size(second)
    in_a, in_b, in_both = pairs(a), pairs(b), pairs(a * len(b) + b)
    if in_a == in_b == in_both:
        return 1.0
    expected = in_a * in_b / (len(a) * (len(a) - 1) / 2)
    return (in_both - expected) / ((in_a + in_b) / 2 - expected)
