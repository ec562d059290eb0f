"""Generated inputs, for where a public one is not at hand. Each is the same every time."""

from collections.abc import Iterable, Iterator
from itertools import combinations, count, islice, permutations
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from coopmc.formats.wav import Sound
from coopmc.golden.formats import Floats
from coopmc.golden.workloads.sat.dpll import is_soon_refuted
from coopmc.golden.workloads.sat.formula import Formula

Pixels = NDArray[np.uint8]


def _pixels(values: Floats) -> Pixels:
    return np.rint(values).clip(0, 255).astype(np.uint8)


def _ellipse(rows: int, columns: int) -> Floats:
    """Each pixel's distance from the centre, which is 1 at the middle of each side."""
    down, across = np.linspace(-1, 1, rows), np.linspace(-1, 1, columns)
    return np.hypot(down[:, None], across)


def stereo_pair() -> tuple[Pixels, Pixels]:
    """Faintly textured discs at three depths."""
    rng, (rows, columns) = np.random.default_rng(1), (144, 192)
    disparity = np.array([12, 8, 3])[np.digitize(_ellipse(rows, columns), [0.35, 0.75])]
    right = rng.normal(128, 12, (rows, columns, 3))
    left = np.take_along_axis(right, (np.arange(columns) - disparity)[..., None], axis=1)
    return _pixels(rng.normal(left, 4)), _pixels(rng.normal(right, 4))


def damaged_picture() -> tuple[Pixels, Pixels]:
    """Grey blocks under Gaussian noise, and a mask with two boxes."""
    rng = np.random.default_rng(2)
    noisy = rng.normal(np.kron(rng.uniform(30, 225, (4, 8)), np.ones((16, 13))), 20)
    mask = np.full(noisy.shape, 255, np.uint8)
    mask[10:22, 20:34] = mask[40:50, 60:84] = 0
    return _pixels(noisy * (mask > 0)), mask


def scribbled_picture() -> tuple[Pixels, Pixels]:
    """A disc in noise, with a mark inside it and a ring outside."""
    distance = _ellipse(150, 200)
    colours = np.where(distance[..., None] < 0.6, [150, 110, 90], [110, 130, 110])
    marks = (distance < 0.15) + 2 * (np.abs(distance - 0.95) < 0.02)
    return _pixels(np.random.default_rng(3).normal(colours, 25)), marks.astype(np.uint8)


def voices() -> list[Sound]:
    """Two sets of harmonics, whose pitch and loudness wander."""
    rate = 16_000
    time, sounds = np.arange(2 * rate) / rate, []
    for pitch, pace in ((120, 1.3), (210, 1.9)):
        phase = 2 * np.pi * np.cumsum(pitch * (1 + 0.15 * np.sin(4 * pace * time))) / rate
        wave = sum(np.sin(harmonic * phase) / harmonic for harmonic in range(1, 30))
        loudness = 0.2 * np.sin(np.pi * pace * time) ** 2
        sounds.append(Sound(rate, (loudness * wave).astype(np.float32)[:, None]))
    return sounds


def corpora(documents: int, seed: int) -> list[Any]:
    """One, drawn from LDA itself: 50 topics over 3,000 words, and about 130 tokens a document."""
    rng = np.random.default_rng(seed)
    topics = rng.dirichlet(np.full(3000, 0.02), 50)
    shares = rng.dirichlet(np.full(len(topics), 0.1), documents)
    return [csr_array(rng.poisson(130 * shares @ topics))]


def parity_checks(checks: int, bits: int) -> NDArray[np.bool_]:
    """Three checks on each bit, and no two bits that share two of them."""
    rng, matrix = np.random.default_rng(4), np.zeros((checks, bits), bool)
    for bit in range(bits):
        for _ in range(3):
            neighbours = matrix[matrix[:, bit]].any(axis=0)
            barred = matrix[:, neighbours].any(axis=1)
            matrix[np.argmin(matrix.sum(axis=1) + rng.random(checks) + bits * barred), bit] = True
    return matrix


def satisfiable(variables: int, clauses: int, how_many: int = 1) -> list[Formula]:
    """The first random 3-CNF formulas that have a solution, from seed 0 up."""
    formulas = (Formula.random(variables, clauses, seed=seed) for seed in count())
    return list(islice((each for each in formulas if not is_soon_refuted(each)), how_many))


def _exactly_one(groups: Iterable[Any]) -> Iterator[list[int]]:
    for group in groups:
        yield list(group)
        yield from ([-first, -second] for first, second in combinations(group, 2))


def all_interval_series(length: int) -> Formula:
    """An order of 0 to `length` - 1 in which neighbours' distances all differ."""
    notes = 1 + np.arange(length**2).reshape(length, -1)
    steps = 1 + notes.max() + np.arange((length - 1) ** 2).reshape(length - 1, -1)
    links = [
        [-notes[place, one], -notes[place + 1, other], steps[place, abs(one - other) - 1]]
        for place in range(length - 1)
        for one, other in permutations(range(length), 2)
    ]
    return Formula.of([*_exactly_one([*notes, *notes.T, *steps, *steps.T]), *links])


def colouring(nodes: int, edges: int) -> Formula:
    """A random graph that three colours can colour."""
    colours = 1 + np.arange(3 * nodes).reshape(nodes, 3)
    allowed = [pair for pair in combinations(range(nodes), 2) if (pair[1] - pair[0]) % 3]
    chosen = np.random.default_rng(5).choice(allowed, edges, replace=False)
    differ = [-colours[pair, colour] for pair in chosen for colour in range(3)]
    return Formula.of([*_exactly_one(colours), *differ])
