"""Small parity-check matrices, and their alist text."""

import numpy as np

# Hamming's (7, 4) code, with a fourth check that is the sum of the first two.
HAMMING = np.array(
    [[1, 1, 0, 1, 1, 0, 0], [1, 0, 1, 1, 0, 1, 0], [0, 1, 1, 1, 0, 0, 1], [0, 1, 1, 0, 1, 1, 0]]
)


def array_code(prime, rows=3, columns=6):
    """Blocks of shifted identities: no 4-cycles, and `rows - 1` redundant checks."""
    identity = np.eye(prime, dtype=int)
    return np.block([[np.roll(identity, r * c, 1) for c in range(columns)] for r in range(rows)])


def alist(matrix, padded=False):
    sides = [[list(np.flatnonzero(line) + 1) for line in side] for side in (matrix.T, matrix)]
    weights = [list(map(len, side)) for side in sides]
    lines = [matrix.shape[::-1], list(map(max, weights)), *weights]
    for side, largest in zip(sides, lines[1], strict=True):
        lines += [ones + [0] * (largest - len(ones)) * padded for ones in side]
    return "".join(" ".join(map(str, line)) + "\n" for line in lines)
