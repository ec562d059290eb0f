"""The chain, a sweep at a time, and what is kept of it."""

import time
from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np

from coopmc.golden.backends import Backend, Demand
from coopmc.golden.formats import Floats, Ints, ceil_div
from coopmc.golden.workloads.cluster.kernels import (
    SPAN,
    Labels,
    State,
    mean_squared_error,
    recount,
    update,
)
from coopmc.golden.workloads.cluster.model import Model
from coopmc.golden.workloads.cluster.partitions import by_size, consensus

_LANES = 4
_MOST_VOTERS = 50
_PRODUCTS_PER_CALL = 1 << 26  # an interrupt waits for the end of a call
_PRODUCTS_PER_LABEL = 100  # what the rest of an update costs, about


class Sample(NamedTuple):
    labels: Labels
    clusters: int
    log_joint: float  # of the points and the partition, but for a constant
    seconds: float  # that the sweep took


class Run(NamedTuple):
    consensus: Ints
    last_sample: Ints
    mean_squared_errors: Floats  # at the start, and after each sweep
    cluster_counts: Ints
    seconds: float


def samples(model: Model, sweeps: int, backend: Backend, seed: int) -> Iterator[Sample]:
    """The start, and the state after each sweep."""
    state, most, (points, dimensions) = State.of(model), model.most_clusters, model.points.shape
    step = ceil_div(_PRODUCTS_PER_CALL, most * (dimensions**2 + _PRODUCTS_PER_LABEL))

    def sample(seconds: float) -> Sample:
        recount(state)
        used = state.counts > 0
        terms = model.prior.log_joints(state.counts[used], state.log_determinants[used])
        return Sample(state.slot_of.copy(), len(terms), float(terms.sum()), seconds)

    lanes = {"lanes": min(_LANES, most)}
    demand = Demand(most, SPAN, core_defaults=lanes, labels_name="--max-clusters")
    with backend.streams(demand, seed, 1) as (stream,):
        update(stream, state, 0, 0)  # compiles it
        yield sample(0.0)
        for _ in range(sweeps):
            started = time.perf_counter()
            for first in range(0, points, step):
                update(stream, state, first, min(first + step, points))
            yield sample(time.perf_counter() - started)


def run_chain(
    model: Model,
    columns: Floats,
    sweeps: int,
    backend: Backend,
    seed: int,
    progress: Callable[[int, int], None],
) -> Run:
    """The likeliest partition met names the clusters, and the second half of the sweeps vote."""
    voting = set(np.linspace(sweeps, sweeps // 2 + 1, _MOST_VOTERS).round().tolist())
    errors, counts = np.empty(sweeps + 1), np.empty(sweeps + 1, np.int64)
    voters, seconds, highest = [], 0.0, -np.inf
    for sweep, sample in enumerate(samples(model, sweeps, backend, seed)):
        errors[sweep], counts[sweep] = mean_squared_error(columns, sample.labels), sample.clusters
        seconds += sample.seconds
        if sample.log_joint > highest:
            highest, likeliest = sample.log_joint, sample.labels
        if sweep in voting:
            voters.append(sample.labels)
        progress(sweep, sweeps)
    return Run(consensus(voters, likeliest), by_size(voters[-1]), errors, counts, seconds)
