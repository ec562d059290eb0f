"""The inputs on which a core's error is measured."""

from collections.abc import Callable, Iterator
from functools import lru_cache

import numpy as np

from coopmc.golden.formats import Floats, Ints, LogFormat

CLIP_NATS = 19.0
VECTORS_PER_FAMILY = 100

# A family makes one vector of log-weights in nats. `spread` runs from 0 to 1 over its vectors.
Family = Callable[[np.random.Generator, int, float], Floats]


def _gaussian(sigma: float) -> Family:
    return lambda rng, labels, spread: rng.normal(0, sigma, labels)


def _one_raised(rng: np.random.Generator, labels: int, spread: float) -> Floats:
    nats = rng.normal(0, 1, labels)
    nats[rng.integers(labels)] += 5 + 7 * spread
    return nats


def _zipf(rng: np.random.Generator, labels: int, spread: float) -> Floats:
    return -(1 + 1.5 * spread) * np.log(1.0 + rng.permutation(labels))


FAMILIES = (*map(_gaussian, (0.5, 1, 2, 4, 0.05)), _one_raised, _zipf)


@lru_cache(maxsize=4)
def standard_suite(labels: int, log: LogFormat, ceiling: int, seed: int = 0) -> Ints:
    """The yardstick's vectors, as rows of codes of at most `ceiling`.

    Above 1,024 labels there are fewer, down to two a family: long vectors of one family differ
    little, and each is costly.
    """
    rng = np.random.default_rng([seed, labels])
    count = max(2, min(VECTORS_PER_FAMILY, VECTORS_PER_FAMILY * 1024 // labels))
    rows = [
        family(rng, labels, spread) for spread in np.linspace(0, 1, count) for family in FAMILIES
    ]
    return _to_codes(np.array(rows), log, ceiling, rng)


def structured_suite(labels: int, log: LogFormat, ceiling: int) -> Iterator[Ints]:
    """Shapes that real models make and random vectors miss, at lengths up to `labels`.

    Short ones come first: they are the cheapest way to reject a design.
    """
    rng = np.random.default_rng(labels)
    lengths = sorted({min(length, labels) for length in (2, 3, 5, 16, 64, 1024, labels)})
    for length in lengths:
        count = 48 if length <= 64 else 8 if length <= 1024 else 1
        place = np.arange(length)
        rows = []
        for spread in (np.arange(count) + 0.5) / count:
            peak, stride = rng.integers(length), 2 << rng.integers(4)
            rival_mass = np.log(length - 1) + 6 * spread - 3
            rows += [
                rival_mass * (place == peak),  # one label against a flat field
                -4 * spread * (place >= length // 2),  # two plateaus
                -np.abs(place - peak) * 3 * spread**2,  # a peak with even slopes
                np.where(place == 1, 4 * spread, -CLIP_NATS * (place % stride > 0)),  # and a comb
            ]
        if length > 1024:
            # The standard suite is thin here, and close contests with the whole field are the
            # hardest: they are decided deep in the noise's tail.
            leads = np.log(length) + np.linspace(-0.5, 2, 8)
            rows += [rng.normal(0, 1, length) * (place > 0) + lead * (place == 0) for lead in leads]
        yield _to_codes(np.array(rows), log, ceiling, rng)


def _to_codes(nats: Floats, log: LogFormat, ceiling: int, rng: np.random.Generator) -> Ints:
    # Each top lands anywhere in a few units, since a core without DyNorm sees its fraction.
    below_top = np.maximum(nats - nats.max(axis=1, keepdims=True), -CLIP_NATS)
    slack = min(2 << log.fraction_bits, log.highest // 4 + 1)
    tops = ceiling - slack * rng.random((len(nats), 1))
    codes = np.rint(tops + below_top / log.nats_per_code)
    return np.asarray(np.maximum(codes, -log.highest), dtype=np.int64)
