"""The exact distribution of the winner among noisy keys, with one coin per level of the tree.

A leaf wins at a given key if it takes that key and, at every level, its sibling's subtree is
lower, or equal and loses the toss. So with F the chance that a subtree is at most a key, the leaf
wins with its own chance of the key times (F(key - 1) + F(key)) / 2 for each of its siblings.

Node i of a level merges nodes i and i + half of the level before. As the dither grows, each leaf's
key rises once, so a node over n leaves has at most n + 1 versions however many dithers there are.
The work is done once for each version: F goes up the tree, and the siblings' factors come down.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numba.extending import register_jitable

from coopmc.golden.formats import Floats, Ints
from coopmc.golden.jit import Function, kernel

ABSENT = -(1 << 60)

# Leaves that share nothing are taken in groups too, so that the work stays in the CPU's cache.
_UNSHARED_GROUP = 64

# These compile a function only into its caller, which is quicker than making it a kernel.
# A sum is vectorised only if its order may change.
_allocating: Callable[[Function], Function] = register_jitable
_part: Callable[[Function], Function] = register_jitable(
    _nrt=False, error_model="numpy", fastmath={"reassoc"}
)


class _Tree(NamedTuple):
    """A row for each version of each node. A node's versions are adjacent, in the dither's order.

    Columns count keys, and within a key, heads. No winner has the lowest key.
    """

    heads: int
    first: Ints  # by node, its first version
    until: Ints  # the first dither at which the version no longer holds
    children: Ints
    span: Ints  # the columns in use, of which the last key's have F = 1
    at_most: Floats  # F
    escapes: Floats  # the chance of this version, and of beating all its siblings with key + 1


@kernel
def win_chances(values: Ints, dither_bits: int, noise: Floats, heads: int) -> Floats:
    """The chance that each leaf wins with the key `(value + dither >> dither_bits) + noise`.

    The leaves of a group, `len(noise)` of them evenly spaced, share one of `heads` random heads.
    `noise[member, k * heads + head]` is the chance of noise under k - 1, given that head.
    """
    leaves, dithers, keys = len(values), 1 << dither_bits, noise.shape[1] // heads
    members = len(noise) if len(noise) > 1 else min(leaves, _UNSHARED_GROUP)
    groups, top = leaves // members, ABSENT // 2
    for value in values:
        top = max(top, value)
    top = (top >> dither_bits) + 1
    group = _tree(members, 2, dithers, keys, heads)
    above = _tree(groups, min(members + 1, dithers), dithers, keys, 1)

    roots = 0
    for index in range(groups):
        planted = _plant(group, values[index:], groups, top, dither_bits, noise)
        count, above.first[index] = _ascend(group, planted, dithers), roots
        for root in range(group.first[0], count):
            above.until[roots], above.span[roots] = group.until[root], group.span[root] // heads
            for key in range(above.span[roots]):
                above.at_most[roots, key] = _mean(group.at_most[root, key * heads :], heads)
            roots += 1

    count, start = _ascend(above, roots, dithers), 0
    for root in range(above.first[0], count):
        for key in range(keys):
            above.escapes[root, key] = (above.until[root] - start) / dithers
        start = above.until[root]
    _descend(above, roots, count)

    # Growing each group again is quicker than fetching them all back from memory.
    chances, roots = np.empty(leaves), 0
    for index in range(groups):
        planted = _plant(group, values[index:], groups, top, dither_bits, noise)
        count = _ascend(group, planted, dithers)
        for root in range(group.first[0], count):
            for key in range(above.span[roots]):
                escapes, escape = group.escapes[root, key * heads :], above.escapes[roots, key]
                for head in range(heads):
                    escapes[head] = escape
            roots += 1
        _descend(group, planted, count)
        leaf, chance = index, 0.0
        for version in range(planted):
            at_most, columns = group.at_most[version], group.span[version] - heads
            chance += _chance(at_most, at_most[heads:], group.escapes[version], columns)
            if group.until[version] == dithers:
                chances[leaf] = chance / heads
                leaf, chance = leaf + groups, 0.0
    return chances


@_allocating
def _tree(leaves: int, versions: int, dithers: int, keys: int, heads: int) -> _Tree:
    rows, nodes = 0, leaves
    while nodes:
        rows += nodes * versions
        nodes, versions = nodes // 2, min(2 * versions - 1, dithers)
    return _Tree(
        heads,
        np.empty(leaves, np.int64),
        np.empty(rows, np.int64),
        np.empty(2 * rows, np.int64),
        np.empty(rows, np.int64),
        np.empty((rows, keys * heads)),
        np.empty((rows, keys * heads)),
    )


@_part
def _plant(
    tree: _Tree, values: Ints, stride: int, top: int, dither_bits: int, noise: Floats
) -> int:
    """Fill in a group's leaves, and return the count of their versions."""
    count, dithers = 0, 1 << dither_bits
    for member in range(len(tree.first)):
        value, dither, tree.first[member] = values[member * stride], 0, count
        while dither < dithers:
            key = (value + dither) >> dither_bits
            below = min(top - key, noise.shape[1]) * tree.heads
            source, at_most = noise[member & (len(noise) - 1), below:], tree.at_most[count]
            for i in range(len(source)):
                at_most[i] = source[i]
            dither = min(((key + 1) << dither_bits) - value, dithers)
            tree.until[count], tree.span[count] = dither, len(source)
            count += 1
    return count


@_part
def _ascend(tree: _Tree, count: int, dithers: int) -> int:
    """Add the other nodes to the leaves' `count` versions, and return the new count."""
    half = len(tree.first) // 2
    while half:
        for node in range(half):
            left, right, dither = tree.first[node], tree.first[node + half], 0
            tree.first[node] = count
            while dither < dithers:
                high, low = (left, right) if tree.span[left] > tree.span[right] else (right, left)
                both, parent = tree.span[low], tree.at_most[count]
                higher, lower = tree.at_most[high], tree.at_most[low]
                for i in range(both):
                    parent[i] = higher[i] * lower[i]
                parent, higher = parent[both:], higher[both:]
                for i in range(tree.span[high] - both):
                    parent[i] = higher[i]
                dither = min(tree.until[left], tree.until[right])
                tree.until[count], tree.span[count] = dither, tree.span[high]
                tree.children[2 * count], tree.children[2 * count + 1] = left, right
                left += tree.until[left] == dither
                right += tree.until[right] == dither
                count += 1
        half //= 2
    return count


@_part
def _descend(tree: _Tree, planted: int, count: int) -> None:
    """From the root's escapes to those of the `planted` versions of the leaves."""
    for place in range(2 * count - 1, 2 * planted - 1, -1):
        child, sibling = tree.children[place], tree.children[place ^ 1]
        own, parent = tree.escapes[child], tree.escapes[place // 2]
        columns = tree.span[child] - tree.heads
        if place + 2 >= 2 * count or tree.children[place + 2] != child:  # its first share
            for i in range(columns):
                own[i] = 0.0
        contested = max(0, min(columns, tree.span[sibling] - tree.heads))
        lower, at_most = tree.at_most[sibling], tree.at_most[sibling, tree.heads :]
        for i in range(contested):
            own[i] += parent[i] * 0.5 * (lower[i] + at_most[i])
        own, parent = own[contested:], parent[contested:]
        for i in range(columns - contested):
            own[i] += parent[i]


@_part
def _mean(terms: Floats, count: int) -> float:
    total = 0.0
    for i in range(count):
        total += terms[i]
    return total / count


@_part
def _chance(lower: Floats, at_most: Floats, escapes: Floats, columns: int) -> float:
    total = 0.0
    for i in range(columns):
        total += (at_most[i] - lower[i]) * escapes[i]
    return total
