"""The compiled sweeps. Messages are floating-point logs; each draw's product is LogFusion's."""

import math

import numpy as np
from numpy.typing import NDArray

from coopmc.golden.backends import Stream, draw, log_products, uniform_int
from coopmc.golden.jit import hot, inlined
from coopmc.golden.workloads.bn.program import (
    FIRST_LINK,
    FIRST_SCOPE,
    FIRST_TERM,
    MESSAGE,
    MOST_FACTORS,
    SMALLEST_LOG,
    STRIDE,
    TABLE,
    VARIABLE,
    Indices,
    Program,
    Workspace,
)

Counts = NDArray[np.int32]
Hold = tuple[int, int]  # a variable, and the one state that it may take

NO_HOLD = (-1, 0)
_WINDOW = 24.0  # nats below the best label that the core's input is to hold


@inlined
def _row(program: Program, term: int, state: Indices) -> int:
    """Where a term's entries for its bucket's variable begin, given the other variables."""
    start = np.int64(program.terms[term, TABLE])
    for link in range(program.terms[term, FIRST_LINK], program.terms[term + 1, FIRST_LINK]):
        start += np.int64(state[program.links[link, 0]] * program.links[link, 1])
    return start  # type: ignore[return-value]


@inlined
def _clear_weights(space: Workspace, variable: int, size: int, hold: Hold) -> None:
    for label in range(size):
        space.weights[label] = -np.inf if variable == hold[0] and label != hold[1] else 0.0


@inlined
def _top(space: Workspace, size: int) -> float:
    top = -np.inf
    for label in range(size):
        top = max(top, space.weights[label])
    return top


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
        variable, first = buckets[bucket, VARIABLE], np.int64(buckets[bucket, MESSAGE])
        size, end, highest = np.int64(program.sizes[variable]), 1, -np.inf
        for place in range(len(scope)):
            state[scope[place]] = 0
            end *= np.int64(program.sizes[scope[place]])
        end += first
        for entry in range(first, end):
            _clear_weights(space, variable, size, hold)
            for term in range(
                np.int64(buckets[bucket, FIRST_TERM]), buckets[bucket + 1, FIRST_TERM]
            ):
                start, stride = _row(program, term, state), np.int64(program.terms[term, STRIDE])
                for label in range(size):
                    weights[label] += logs[np.uint64(start + label * stride)]
            top, total = _top(space, size), 0.0
            for label in range(size):
                total += 1.0 if weights[label] == top else math.exp(weights[label] - top)
            logs[entry] = top + math.log(total)
            highest = max(highest, logs[entry])
            for place in range(len(scope)):
                member = scope[place]
                state[member] += 1
                if state[member] < program.sizes[member]:
                    break
                state[member] = 0
        for entry in range(first, end):
            if logs[entry] > -np.inf:
                logs[entry] -= highest
                space.inputs[entry] = math.exp(max(logs[entry], SMALLEST_LOG))
            else:
                space.inputs[entry] = 0.0


@inlined
def _weigh(
    stream: Stream, program: Program, space: Workspace, state: Indices, bucket: int, size: int
) -> None:
    """Add to `weights` the log of the product of a bucket's terms."""
    first = np.int64(program.buckets[bucket, FIRST_TERM])
    end = np.int64(program.buckets[bucket + 1, FIRST_TERM])
    while first < end:
        rows = min(MOST_FACTORS, end - first)
        for row in range(rows):
            start = _row(program, first + row, state)
            stride = np.int64(program.terms[first + row, STRIDE])
            for label in range(size):
                entry = np.uint64(start + label * stride)
                space.factors[row, label] = space.inputs[entry]
                # What LogFusion's input is too short to hold goes round it.
                space.weights[label] += min(space.logs[entry] - SMALLEST_LOG, 0.0)
        log_products(stream, space.factors[:rows], rows, size, space.products)
        for label in range(size):
            space.weights[label] += space.products[label]
        first += rows


@inlined
def _draw_label(stream: Stream, space: Workspace, size: int, span: float) -> int:
    """A label by `weights`, moved into the core's ±`span` nats; -1 if all are forbidden."""
    weights, top = space.weights, _top(space, size)
    if top == -np.inf:
        return -1
    lift = max(0.0, min(_WINDOW - span, span) - top)
    for label in range(size):
        if weights[label] > -np.inf:
            weights[label] = min(max(weights[label] + lift, -span), span)
    label = draw(stream, weights, size)
    # Without DyNorm every weight can round to zero; any label that is allowed will then do.
    while label < 0 or weights[label] == -np.inf:
        label = uniform_int(stream, size)
    return label


@hot
def run_sweeps(
    stream: Stream,
    program: Program,
    space: Workspace,
    state: Indices,
    span: float,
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
                variable = program.buckets[bucket, VARIABLE]
                size = np.int64(program.sizes[variable])
                _clear_weights(space, variable, size, hold)
                _weigh(stream, program, space, state, bucket, size)
                label = _draw_label(stream, space, size, span)
                if label < 0:
                    return False
                state[variable] = label
        for variable in range(len(program.sizes)):
            visits[program.first_label[variable] + state[variable]] += 1
    return True
