"""The workload that is nothing but draws, whose model and loop are the user's own."""

import numpy as np

from coopmc.golden.backends import Stream, draw_batch, or_fault
from coopmc.golden.formats import Floats, Ints
from coopmc.golden.jit import kernel


@kernel
def draw_labels(stream: Stream, log_weights: Floats) -> Ints:
    """A label for each row. A fault gives any label."""
    rows, count = log_weights.shape
    labels = np.empty(rows, np.int64)
    draw_batch(stream, log_weights, rows, labels)
    for row in range(rows):
        labels[row] = or_fault(stream, labels[row], count)
    return labels
