"""A plan as flat arrays, which the kernels walk."""

import math
from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from coopmc.golden.formats import Floats
from coopmc.golden.workloads.bn.blocks import Plan
from coopmc.golden.workloads.bn.graph import Graph

Indices = NDArray[np.uint32]  # unsigned, so that Numba does not test them for a minus sign

# The columns of `Program.buckets` and `Program.terms`. A row's range ends where the next begins.
VARIABLE, FIRST_TERM, FIRST_SCOPE, MESSAGE = range(4)
TABLE, STRIDE, FIRST_LINK = range(3)

# LogFusion's inputs have 31 fraction bits, and keep 11 significant ones down to here.
SMALLEST_LOG = -20 * math.log(2)
MOST_FACTORS = 8  # in one product; a longer one is the sum of several


class Program(NamedTuple):
    """A term is a factor or a message, as its bucket's variable sees it: a row of a table."""

    sizes: Indices
    first_label: Indices  # where each variable's visits are counted
    first_bucket: Indices  # of each block
    buckets: Indices
    scopes: Indices  # the variables of each message, fastest first
    terms: Indices
    links: Indices  # the other variables of each term, with their strides
    is_exact: bool


class Workspace(NamedTuple):
    """One thread's tables (the factors, then a block's messages) and its scratch arrays."""

    logs: Floats
    inputs: Floats  # what LogFusion is given for each of `logs`
    weights: Floats
    factors: Floats
    products: Floats

    @classmethod
    def around(cls, logs: Floats, inputs: Floats, labels: int) -> "Workspace":
        room = labels + 16  # keeps the threads' arrays on separate cache lines
        return cls(logs, inputs, np.empty(room), np.empty((MOST_FACTORS, room)), np.empty(room))


class Layout(NamedTuple):
    program: Program
    logs: Floats
    inputs: Floats
    most_terms: int  # in one bucket
    reads: int  # of table entries, in one sweep


def lay_out(graph: Graph, plan: Plan) -> Layout:
    sizes = graph.sizes
    starts = np.cumsum([0, *(factor.table.size for factor in graph.factors)]).tolist()
    buckets, scopes, terms, links = [], list[int](), [], list[tuple[int, int]]()
    extent, most_terms, reads = starts[-1], 1, 0
    for block in plan.blocks:
        free = starts[-1]
        messages: dict[int, list[tuple[int, Sequence[int]]]] = defaultdict(list)
        for variable, factors, message in block:
            buckets.append((variable, len(terms), len(scopes), free))
            tables = [*((starts[n], graph.factors[n].scope) for n in factors), *messages[variable]]
            for start, scope in tables:
                strides, entries = {}, 1
                for member in reversed(scope):
                    strides[member], entries = entries, entries * sizes[member]
                terms.append((start, strides.pop(variable), len(links)))
                links += strides.items()
            rows = math.prod(sizes[member] for member in message) if message else 0
            if message:
                scopes += reversed(message)
                messages[message[-1]].append((free, message))
                free += rows
            most_terms = max(most_terms, len(tables))
            reads += (1 if plan.is_exact else 1 + rows) * sizes[variable] * (1 + len(tables))
        extent = max(extent, free)

    def indices(rows: object) -> Indices:
        return np.array(rows, np.uint32)

    program = Program(
        sizes=indices(sizes),
        first_label=indices(np.cumsum([0, *sizes])),
        first_bucket=indices(np.cumsum([0, *map(len, plan.blocks)])),
        buckets=indices([*buckets, (0, len(terms), len(scopes), 0)]),
        scopes=indices(scopes),
        terms=indices([*terms, (0, 0, len(links))]),
        links=indices(links).reshape(-1, 2),
        is_exact=plan.is_exact,
    )
    logs, inputs = np.empty(extent), np.empty(extent)
    given = logs[: starts[-1]]
    with np.errstate(divide="ignore"):
        for start, (_, table) in zip(starts, graph.factors, strict=False):
            given[start : start + table.size] = np.log(table).ravel() - math.log(
                max(table.max(), 1)
            )
    inputs[: len(given)] = np.exp(np.maximum(given, SMALLEST_LOG)) * (given > -np.inf)
    return Layout(program, logs, inputs, most_terms, reads)
