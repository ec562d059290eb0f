"""An exact softmax draw among many items whose weights change a few at a time.

Each node holds its children's total weight. A draw walks down from the root, and at each level the
core chooses a child by the logs of those totals. Under `float`, the totals themselves serve.
"""

import math
from typing import Any, NamedTuple

import numpy as np
from numba import types
from numba.extending import intrinsic
from numpy.typing import NDArray

from coopmc.golden.backends import Stream, draw, has_core
from coopmc.golden.backends.floating import draw_by_sums
from coopmc.golden.formats import Floats
from coopmc.golden.jit import inlined

MOST_CHILDREN = 32
LARGEST_LOG_WEIGHT = 690.0  # a million such weights still sum to a finite double


class Tree(NamedTuple):
    """Level by level, with the leaves last. Node i's children start at `i * children + 1`."""

    children: int
    first_leaf: int
    weights: Floats
    logs: Floats  # kept for the leaves; worked out for other nodes when a draw needs them
    parents: NDArray[np.uint32]
    is_stale: NDArray[np.bool_]
    stale: NDArray[np.uint32]  # a queue of the nodes whose totals are out of date
    sums: Floats  # working space

    @classmethod
    def of(cls, items: int) -> "Tree":
        levels = next(n for n in range(1, 64) if MOST_CHILDREN**n >= items)
        children = next(n for n in range(2, MOST_CHILDREN + 1) if n**levels >= items)
        inner = (children**levels - 1) // (children - 1)
        nodes = inner + children**levels
        return cls(
            children=children,
            first_leaf=inner,
            weights=np.zeros(nodes),
            logs=np.full(nodes, -np.inf),
            parents=(np.arange(-1, nodes - 1).clip(0) // children).astype(np.uint32),
            is_stale=np.zeros(inner, np.bool_),
            stale=np.zeros(inner + 1, np.uint32),
            sums=np.empty(children),
        )


@intrinsic  # type: ignore[untyped-decorator]
def _add_in_any_order(typing: Any, total: Any, term: Any) -> Any:
    """Lets LLVM vectorise a sum."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.fadd(*arguments, flags=["reassoc"])

    return types.float64(types.float64, types.float64), generate


@inlined
def _add_up(tree: Tree, node: int) -> None:
    """Afresh: taking a large weight off a running total would lose the small ones."""
    first, total = np.int64(node) * tree.children + 1, 0.0
    for child in range(tree.children):
        total = _add_in_any_order(total, tree.weights[np.uint64(first + child)])
    tree.weights[node] = total


@inlined
def fill(tree: Tree, items: int) -> None:
    """Work out every weight from the leaves' logs."""
    for leaf in range(tree.first_leaf, tree.first_leaf + items):
        tree.weights[leaf] = math.exp(tree.logs[leaf])
    for node in range(tree.first_leaf - 1, 0, -1):
        _add_up(tree, node)


@inlined
def _mark_parent(tree: Tree, node: int, queued: int) -> int:
    parent = tree.parents[node]
    tree.stale[np.uint64(queued)] = parent
    queued += not tree.is_stale[parent]
    tree.is_stale[parent] = True
    return queued


@inlined
def scale(tree: Tree, item: int, nats: float, factor: float, queued: int) -> int:
    """Multiply a weight by `factor`, which is exp(`nats`). Returns the queue's new length."""
    leaf = int(tree.first_leaf + np.int64(item))
    tree.logs[np.uint64(leaf)] += nats
    tree.weights[np.uint64(leaf)] *= factor
    return _mark_parent(tree, leaf, queued)


@inlined
def refresh(tree: Tree, queued: int) -> None:
    """Bring the totals up to date. All leaves are equally deep, so children come before parents."""
    done = 0
    while done < queued:
        node = tree.stale[done]
        tree.is_stale[node] = False
        if node:
            _add_up(tree, node)
            queued = _mark_parent(tree, node, queued)
        done += 1


@inlined
def _draw_by_logs(stream: Stream, tree: Tree, first: int) -> int:
    logs = tree.logs[first : first + tree.children]
    if first < tree.first_leaf:
        for child in range(tree.children):
            weight = tree.weights[np.uint64(first + child)]
            logs[child] = math.log(weight) if weight else -np.inf
    return draw(stream, logs, tree.children)


@inlined
def _draw_by_weights(stream: Stream, tree: Tree, first: int) -> int:
    total = 0.0
    for child in range(tree.children):
        total = tree.sums[child] = total + tree.weights[np.uint64(first + child)]
    return draw_by_sums(stream, tree.sums, tree.children)


@inlined
def draw_item(stream: Stream, tree: Tree) -> int:
    node = 0
    while node < tree.first_leaf:
        first = node * tree.children + 1
        if has_core(stream):
            node = first + _draw_by_logs(stream, tree, first)
        else:
            node = first + _draw_by_weights(stream, tree, first)
    return node - tree.first_leaf
