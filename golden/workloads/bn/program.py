"""A plan as flat arrays, which the kernels walk."""

import math
from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from coopmc.golden.formats import Floats
from coopmc.golden.workloads.bn.blocks import Bucket, Plan
from coopmc.golden.workloads.bn.graph import Graph

Indices = NDArray[np.uint32]  # unsigned, so that Numba does not test them for a minus sign

# The columns of `Program.buckets` and `Program.terms`. A row's range ends where the next begins.
VARIABLE, FIRST_TERM, FIRST_SCOPE, MESSAGE = range(4)
TABLE, STRIDE, FIRST_LINK = range(3)

MOST_FACTORS = 8  # in one product; a longer one is the sum of several
_LARGEST_MEMO, _MOST_MEMO_ENTRIES = 1 << 14, 1 << 21


class Program(NamedTuple):
    """A term is a factor or a message, as its bucket's variable sees it: a row of a table.

    A bucket's first term is its memo, which keeps the products of the others once they are known.
    It has a stride of 0 where they change from sweep to sweep, or are too many to keep.
    """

    sizes: Indices
    first_label: Indices  # where each variable's visits are counted
    first_bucket: Indices  # of each block
    buckets: Indices
    scopes: Indices  # the variables of each message, fastest first
    terms: Indices
    links: Indices  # the other variables of each term, with their strides
    is_exact: bool


class Workspace(NamedTuple):
    """One thread's tables and scratch arrays."""

    logs: Floats  # the factors, then a block's messages
    memos: Floats
    weights: Floats
    factors: Floats
    products: Floats


class Layout:
    def __init__(self, graph: Graph, plan: Plan) -> None:
        self.most_terms = 1  # in one product
        self.reads = 0  # of table entries, in one sweep
        self.graph, self.plan = graph, plan
        self._starts = np.cumsum([0, *(factor.table.size for factor in graph.factors)]).tolist()
        self._buckets: list[tuple[int, int, int, int]] = []
        self._scopes: list[int] = []
        self._terms: list[tuple[int, int, int]] = []
        self._links: list[tuple[int, int]] = []
        self._memo_entries = 0

        self._logs = np.zeros(max(map(self._add_block, plan.blocks)))
        with np.errstate(divide="ignore"):
            for start, (_, table) in zip(self._starts, graph.factors, strict=False):
                # LogFusion is sized for factors up to 1.
                logs = np.log(table) - math.log(max(table.max(), 1))
                self._logs[start : start + table.size] = logs.ravel()
        self.program = Program(
            sizes=_indices(graph.sizes),
            first_label=_indices(np.cumsum([0, *graph.sizes])),
            first_bucket=_indices(np.cumsum([0, *map(len, plan.blocks)])),
            buckets=_indices([*self._buckets, (0, len(self._terms), len(self._scopes), 0)]),
            scopes=_indices(self._scopes),
            terms=_indices([*self._terms, (0, 0, len(self._links))]),
            links=_indices(self._links).reshape(-1, 2),
            is_exact=plan.is_exact,
        )

    def workspace(self, sharpness: float = 1.0) -> Workspace:
        """With several blocks, the factors are raised to the power of `sharpness`."""
        room = max(self.graph.sizes) + 16  # keeps the threads' arrays on separate cache lines
        return Workspace(
            # The messages of a lone block never change, so threads can share them.
            logs=self._logs if self.plan.is_exact else self._logs * sharpness,
            memos=np.full(self._memo_entries, np.nan),
            weights=np.empty(room),
            factors=np.empty((MOST_FACTORS, room)),
            products=np.empty(room),
        )

    def _add_block(self, block: list[Bucket]) -> int:
        """Returns where its messages end. Those of every block begin at the same place."""
        graph, free = self.graph, self._starts[-1]
        messages: dict[int, list[tuple[int, tuple[int, ...]]]] = defaultdict(list)
        for variable, factors, message in block:
            self._buckets.append((variable, len(self._terms), len(self._scopes), free))
            tables = [(self._starts[number], graph.factors[number].scope) for number in factors]
            tables += messages[variable]
            context = {member for _, scope in tables for member in scope} - {variable}
            self._add_memo(variable, context, steady=self.plan.is_exact or not messages[variable])
            for start, scope in tables:
                self._add_term(variable, start, scope)

            rows = graph.entries(message) if message else 0
            if message:
                self._scopes += reversed(message)
                messages[message[-1]].append((free, message))
                free += rows
            self.most_terms = min(max(self.most_terms, len(tables)), MOST_FACTORS)
            passes = 1 if self.plan.is_exact else 1 + rows
            self.reads += passes * graph.sizes[variable] * (1 + len(tables))
        return free

    def _add_memo(self, variable: int, context: set[int], steady: bool) -> None:
        entries = self.graph.entries([*context, variable])
        if steady and entries <= min(_LARGEST_MEMO, _MOST_MEMO_ENTRIES - self._memo_entries):
            self._add_term(variable, self._memo_entries, [*context, variable])
            self._memo_entries += entries
        else:
            self._terms.append((0, 0, len(self._links)))

    def _add_term(self, variable: int, start: int, scope: Sequence[int]) -> None:
        strides, entries = {}, 1
        for member in reversed(scope):
            strides[member], entries = entries, entries * self.graph.sizes[member]
        self._terms.append((start, strides.pop(variable), len(self._links)))
        self._links += strides.items()


def _indices(rows: ArrayLike) -> Indices:
    return np.array(rows, np.uint32)
