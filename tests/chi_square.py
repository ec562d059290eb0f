"""Chi-square tests on streams of labels. Each gives a p-value."""

import numpy as np
from scipy import stats

# Seeds are fixed, so this is the chance that a change of design fails a test by bad luck.
ALPHA = 1e-5


def fit(labels, probabilities):
    """Against a known distribution, with the cells too rare to test pooled into one."""
    observed = np.bincount(labels, minlength=len(probabilities))
    assert not observed[probabilities == 0].any(), "a label of probability zero was drawn"
    expected = probabilities * len(labels)
    rare = expected < 20
    pooled = [np.append(counts[~rare], counts[rare].sum()) for counts in (observed, expected)]
    observed, expected = (counts[pooled[1] > 0] for counts in pooled)
    return stats.chisquare(observed, expected).pvalue


def jointly(streams, probabilities):
    """Streams of equal length, against independent draws from one distribution."""
    joint, cells = np.ones(1), 0
    for stream in streams:
        joint = np.outer(joint, probabilities).ravel()
        cells = cells * len(probabilities) + stream
    return fit(cells, joint)


def in_runs(labels, probabilities, length):
    """Successive labels in runs that do not overlap: pairs, triples and so on."""
    return jointly(labels[: len(labels) // length * length].reshape(-1, length).T, probabilities)
