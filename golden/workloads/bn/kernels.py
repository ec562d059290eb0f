"""The compiled sweeps. Messages are floating-point logs; a core's products are LogFusion's."""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from coopmc.golden.backends import Stream, draw, has_core, has_faults, log_products, or_fault
from coopmc.golden.formats import Floats
from coopmc.golden.jit import hot, inlined
from coopmc.golden.workloads.bn.graph import Hold
from coopmc.golden.workloads.bn.program import (
    FIRST_LINK,
    FIRST_SCOPE,
    FIRST_TERM,
    MESSAGE,
    MOST_FACTORS,
    STRIDE,
    TABLE,
    VARIABLE,
    Indices,
    Program,
    Workspace,
)

Counts = NDArray[np.int32]
Bounds = tuple[float, float]  # of the log-weights that the core takes

NO_HOLD = (-1, 0)
_WINDOW = 24.0  # nats below the best label that are worth making room for
# LogFusion's inputs have 31 fraction bits, and keep 11 significant ones down to here.
_SMALLEST_LOG = -20 * math.log(2)


@inlined
def _row(program: Program, term: int, state: Indices) -> int:
    """Where a term's entries for its bucket's variable begin, given the other variables."""
    terms, links = program.terms, program.links
    start = np.uint64(terms[np.uint64(term), TABLE])
    for link in range(terms[np.uint64(term), FIRST_LINK], terms[np.uint64(term + 1), FIRST_LINK]):
        start += state[links[link, 0]] * links[link, 1]
    return np.int64(start)  # type: ignore[return-value]


@inlined
def _size(program: Program, variable: int) -> Any:
    return np.int64(program.sizes[variable])


@inlined
def _terms(program: Program, bucket: int) -> tuple[Any, Any]:
    """The range of a bucket's factors and messages; its memo is just before them."""
    first, end = program.buckets[bucket, FIRST_TERM], program.buckets[bucket + 1, FIRST_TERM]
    return np.int64(first) + 1, np.int64(end)


@inlined
def _clear(weights: Floats, variable: int, size: int, hold: Hold) -> None:
    for label in range(size):
        weights[label] = -np.inf if variable == hold[0] and label != hold[1] else 0.0


@inlined
def _add_term(
    program: Program, space: Workspace, state: Indices, term: int, weights: Floats, size: int
) -> None:
    start, stride = _row(program, term, state), program.terms[term, STRIDE]
    for label in range(size):
        weights[label] += space.logs[np.uint64(start + label * stride)]


@inlined
def _log_sum(weights: Floats, size: int) -> float:
    top, total = -np.inf, 0.0
    for label in range(size):
        top = max(top, weights[label])
    for label in range(size):
        total += 1.0 if weights[label] == top else math.exp(weights[label] - top)
    return top + math.log(total)


@hot
def pass_messages(
    program: Program, space: Workspace, state: Indices, block: int, hold: Hold
) -> None:
    """Sum out a block's variables. Their places in `state` serve as the counters."""
    buckets, logs, weights = program.buckets, space.logs, space.weights
    for bucket in range(np.int64(program.first_bucket[block]), program.first_bucket[block + 1]):
        scope = program.scopes[buckets[bucket, FIRST_SCOPE] : buckets[bucket + 1, FIRST_SCOPE]]
        if not len(scope):
            continue
        variable, entries, highest = buckets[bucket, VARIABLE], np.int64(1), -np.inf
        size, (first, end) = _size(program, variable), _terms(program, bucket)
        for place in range(len(scope)):
            state[scope[place]] = 0
            entries *= program.sizes[scope[place]]
        message = logs[buckets[bucket, MESSAGE] :]
        for entry in range(entries):
            _clear(weights, variable, size, hold)
            for term in range(first, end):
                _add_term(program, space, state, term, weights, size)
            message[entry] = _log_sum(weights, size)
            highest = max(highest, message[entry])
            for place in range(len(scope)):
                member = scope[place]
                state[member] += 1
                if state[member] < program.sizes[member]:
                    break
                state[member] = 0
        for entry in range(entries if highest > -np.inf else 0):
            message[entry] -= highest


@inlined
def _multiply(
    stream: Stream, program: Program, space: Workspace, state: Indices, bucket: int, weights: Floats
) -> None:
    """Add to `weights` the log of the product of a bucket's terms."""
    first, end = _terms(program, bucket)
    if not has_core(stream):
        for term in range(first, end):
            _add_term(program, space, state, term, weights, len(weights))
        return
    while first < end:
        rows = min(MOST_FACTORS, end - first)
        for row in range(rows):
            start, stride = _row(program, first + row, state), program.terms[first + row, STRIDE]
            for label in range(len(weights)):
                log = space.logs[np.uint64(start + label * stride)]
                taken = max(log, _SMALLEST_LOG)
                space.factors[row, label] = math.exp(taken) if log > -np.inf else 0.0
                weights[label] += log - taken  # what LogFusion's input is too short to hold
        log_products(stream, space.factors[:rows], rows, len(weights), space.products)
        for label in range(len(weights)):
            weights[label] += space.products[label]
        first += rows


@inlined
def _fit(weights: Floats, bounds: Bounds) -> bool:
    """Raise all the log-weights alike if they are too low for the core. False if none is finite."""
    low, high = bounds
    top, bottom = -np.inf, np.inf
    for label in range(len(weights)):
        if weights[label] > -np.inf:
            top, bottom = max(top, weights[label]), min(bottom, weights[label])
    lift = max(0.0, min(low - max(bottom, top - _WINDOW), high - top))
    for label in range(len(weights)):
        if weights[label] > -np.inf:
            weights[label] = min(max(weights[label] + lift, low), high)
    return top > -np.inf


@hot
def run_sweeps(
    stream: Stream,
    program: Program,
    space: Workspace,
    state: Indices,
    bounds: Bounds,
    sweeps: int,
    hold: Hold,
    visits: Counts,
) -> bool:
    """Draw each block in turn, and count the states after each sweep. False if none is possible."""
    for _ in range(sweeps):
        for block in range(len(program.first_bucket) - 1):
            first = np.int64(program.first_bucket[block])
            end = np.int64(program.first_bucket[block + 1])
            if not program.is_exact and end - first > 1:
                pass_messages(program, space, state, block, hold)
            for bucket in range(end - 1, first - 1, -1):
                variable = program.buckets[np.uint64(bucket), VARIABLE]
                memo = program.buckets[np.uint64(bucket), FIRST_TERM]
                size = _size(program, variable)
                remembers = program.terms[memo, STRIDE] and variable != hold[0]
                start = _row(program, memo, state) if remembers else 0
                weights = (space.memos if remembers else space.weights)[start : start + size]
                if not remembers or math.isnan(weights[0]):
                    _clear(weights, variable, size, hold)
                    _multiply(stream, program, space, state, bucket, weights)
                    # A fault can lead where no label is possible; any will then do.
                    if not _fit(weights, bounds) and not has_faults(stream):
                        weights[0] = np.nan
                        return False
                state[variable] = or_fault(stream, draw(stream, weights, size), size)
        for variable in range(len(program.sizes)):
            visits[program.first_label[variable] + state[variable]] += 1
    return True
