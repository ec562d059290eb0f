"""The exact distribution of the winner among noisy keys, with one coin per level of the tree.

A leaf wins at a given key if it takes that key and, at every level, its sibling's subtree is
lower, or equal and loses the toss. So with F the chance that a subtree is at most a key, the leaf
wins with its own chance of the key times (F(key - 1) + F(key)) / 2 for each of its siblings.

A tree is stored level after level from the leaves, node i of a level merging nodes i and i + half
of the level before. Each node is a row of F, one column a key, and rows are laid end to end so
that every pass is one long vector operation.
"""

import numpy as np

from coopmc.golden.formats import Floats, Ints
from coopmc.golden.jit import hot, kernel


@kernel
def win_chances(below: Ints, masks: Ints, at_most: Floats) -> Floats:
    """The chance that each leaf wins, when leaf i starts `below[row, i]` keys under the highest.

    The leaves of a group, `len(masks)` of them evenly spaced, share a random head, which member m
    sees as `head ^ masks[m]`. `at_most[seen, k]` is the chance of noise under k, given that; the
    second half of each of its rows is all ones.
    """
    heads, keys = at_most.shape[0], at_most.shape[1] // 2
    leaves = below.shape[1]
    groups = leaves // len(masks)
    tree, escapes = np.empty(2 * leaves * keys), np.empty(2 * leaves * keys)
    inside, upper = np.empty(leaves * keys), np.empty(2 * groups * keys)
    chances = np.zeros(below.shape)

    for row in range(len(below)):
        inside[:] = 0.0
        upper[: groups * keys] = 0.0
        for head in range(heads):
            _fill_leaves(tree, below[row], masks, head, at_most)
            roots = tree[_beat_siblings(tree, escapes, leaves * keys, groups * keys) :]
            through, escape, wins = tree[1:], escapes[1:], inside[1:]
            for i in range(leaves * keys - 1):
                wins[i] += (through[i] - tree[i]) * escape[i]
            for i in range(groups * keys):
                upper[i] += roots[i] * (1 / heads)

        _beat_siblings(upper, escapes, groups * keys, keys)
        for leaf in range(leaves):
            own, shared, chance = leaf * keys, (leaf & (groups - 1)) * keys, 0.0
            for key in range(1, keys):
                chance += inside[np.uint64(own + key)] * escapes[np.uint64(shared + key)]
            chances[row, leaf] = chance / heads
    return chances


@hot
def _fill_leaves(tree: Floats, below: Ints, masks: Ints, head: int, at_most: Floats) -> None:
    keys, groups = at_most.shape[1] // 2, len(below) // len(masks)
    for member in range(len(masks)):
        seen = at_most[head ^ masks[member]]
        for leaf in range(member * groups, (member + 1) * groups):
            noise, row = seen[min(below[leaf], keys) :], tree[leaf * keys :]
            for key in range(keys):
                row[key] = noise[key]


@hot
def _beat_siblings(tree: Floats, escapes: Floats, size: int, root_size: int) -> int:
    """Merge the leaves in `tree[:size]` down to `root_size`, and return where those start.

    `escapes` gets each leaf's chance of beating all its siblings with each key. Column 0 of a row
    is left meaningless: no winner has that key.
    """
    start, width = 0, size
    while width > root_size:
        half = width // 2
        left, right, parent = tree[start:], tree[start + half :], tree[start + width :]
        for i in range(half):
            parent[i] = left[i] * right[i]
        start, width = start + width, half
    roots = start
    escapes[start : start + root_size] = 1.0
    while width < size:
        parent, half = escapes[start + 1 :], width
        start, width = start - 2 * half, 2 * half
        for side in (0, half):
            own, sibling = escapes[start + side + 1 :], start + half - side
            lower, at_most = tree[sibling:], tree[sibling + 1 :]
            for i in range(half - 1):
                own[i] = parent[i] * 0.5 * (lower[i] + at_most[i])
            escapes[start + side] = 0.0
    return roots
