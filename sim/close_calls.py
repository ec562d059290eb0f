"""Directed stimulus for the paper's samplers: a running sum that all but meets the threshold.

An error in a weight's last bit, or deep in ThresholdGen's product, changes about one random draw in
2**threshold_bits. It changes these draws half of the time.
"""

import numpy as np

from coopmc.golden.cores.sampling import SamplingSpec
from coopmc.golden.designs.paper import PaperDesign
from coopmc.golden.formats import Floats, Ints, index_bits, shift_right
from coopmc.golden.jit import kernel
from coopmc.golden.models.constants import CoreModel, seeded_model
from coopmc.golden.models.generator import read, reseed, step

# For each seed that is wanted, so many are tried, against so many weights in the pool.
_TRIES, _WEIGHTS = 1 << 12, 1 << 15
_MOST_SEEDS = 100


class CloseCalls:
    """A pool of random distributions, sorted by each fraction at which their label changes."""

    def __init__(self, spec: SamplingSpec, seeds: int, rng: np.random.Generator) -> None:
        self.spec, self.model, self.seeds = spec, seeded_model(spec, 0), min(seeds, _MOST_SEEDS)
        self.rows, weights = _pool(spec, self.seeds * _WEIGHTS // spec.labels, rng)
        sums = np.cumsum(weights, axis=1)
        edges = (sums[:, :-1] / np.maximum(sums[:, -1:], 1)).ravel()
        order = np.argsort(edges)
        self.edges, self.owners = edges[order], order // (spec.labels - 1)

    def in_a_row(self, count: int) -> list[Ints]:
        """The closest row for each draw after reset, on either side of the edge in turn."""
        (uniforms,) = self._uniforms(np.array([self.spec.seed]), count)
        owners, _ = self._closest(uniforms, np.arange(count) % 2)
        return list(self.rows[owners])

    def after_seeds(self) -> list[tuple[int, list[Ints]]]:
        """The closest of all: the best first draws among many seeds, on either side in turn."""
        uniforms = self._uniforms(np.arange(self.seeds * _TRIES), 1)[:, 0]
        sides = []
        for side in (0, 1):
            owners, distances = self._closest(uniforms, side)
            # In an exact tie the product has no low bits, so it shows little.
            best = np.argsort(np.where(distances, distances, 1))[: self.seeds // 2]
            sides.append([(int(seed), [self.rows[owners[seed]]]) for seed in best])
        return [each for pair in zip(*sides, strict=True) for each in pair]

    def _uniforms(self, seeds: Ints, draws: int) -> Floats:
        words: Ints = _threshold_words(self.model, seeds, draws, self.spec.design.beats)
        return words / 2.0**self.model.random_bits

    def _closest(self, uniforms: Floats, above: Ints | int) -> tuple[Ints, Floats]:
        places = np.searchsorted(self.edges, uniforms, "right") - 1 + above
        places = places.clip(0, len(self.edges) - 1)
        return self.owners[places], abs(self.edges[places] - uniforms)


def _pool(spec: SamplingSpec, count: int, rng: np.random.Generator) -> tuple[Ints, Ints]:
    """Rows of codes, and their weights. In some rows most weights are large, and in some, small."""
    design = spec.design
    shares = rng.random((count, spec.labels)) ** rng.uniform(0.5, 2, (count, 1))
    if not isinstance(design, PaperDesign):
        weights = (shares * (1 << design.values.bits)).astype(np.int64)
        return weights, weights
    weigher, shift = design.weigher, design.dither.shift if design.dither else 0
    widest = 1 << index_bits(len(weigher.weight_by_gap))  # a table has zeros past its end
    gaps = (shares * widest).astype(np.int64)
    gaps[np.arange(count), rng.integers(spec.labels, size=count)] = 0
    top = design.log.highest if weigher.normalised else shift_right(weigher.origin, -shift)
    codes = (top - shift_right(gaps, -shift)).clip(-design.log.highest, design.log.highest)
    if not design.dither:
        return codes, weigher.weights(codes)
    codes &= -1 << max(shift, 0)  # whole steps, which no dither can change
    return codes, weigher.weights(design.dither.apply(codes, 0))


@kernel
def _threshold_words(core: CoreModel, seeds: Ints, draws: int, beats: int) -> Ints:
    """[seed, draw]: ThresholdGen's random bits, if every distribution is a full one."""
    words = np.empty((len(seeds), draws), np.int64)
    for row, seed in enumerate(seeds):
        reseed(core.state, core.banks, seed)
        for draw in range(draws):
            step(core.state, core.banks)
            words[row, draw] = read(core.state, core.slices, len(core.slices) - 1)
            for _ in range(1, beats):
                step(core.state, core.banks)
    return words
