"""Random models for the benches, made as codes so that they reach what no compiled model would."""

from typing import TYPE_CHECKING

import numpy as np

from coopmc.golden.engines.image import Program
from coopmc.golden.engines.mrf.costs import Quantised
from coopmc.golden.engines.mrf.layout import SIDES, Codes

if TYPE_CHECKING:
    from coopmc.golden.engines.mrf.spec import MrfEngineSpec

_CYCLES_PER_SWEEP = 80
_MOST_GROUPS = 4  # in one colour of a row
_MOST_TABLE_WORDS = 1 << 15  # a bench loads an image a dozen times
_SWEEPS = 2


def random_program(spec: "MrfEngineSpec", rng: np.random.Generator) -> Program:
    columns = int(rng.integers(min(spec.columns, 2 * spec.elements * _MOST_GROUPS))) + 1
    width = spec.raster(1, columns).width
    affordable = int(_CYCLES_PER_SWEEP / spec.cycles_per_sample) // width
    rows = min(spec.pixels // width, int(rng.integers(2, max(affordable, 3), endpoint=True)))
    loadable = spec.labels * _MOST_TABLE_WORDS // spec.table_memory.words
    labels = min(spec.labels, loadable, int(rng.integers(2, 2 * spec.labels)))

    # From the highest beta, at which totals saturate, to one at which full scale is a few nats.
    nats_per_code, highest = spec.gibbs.log.nats_per_code, (1 << spec.beta_bits) - 1
    beta = round(np.geomspace(min(4 / nats_per_code, highest), highest, 64)[rng.integers(64)])
    codes_per_nat = (1 << spec.cost_bits) / (beta * nats_per_code)

    def costs(nats: float, *shape: int) -> Codes:
        close = np.rint(rng.exponential(nats * codes_per_nat, shape)).clip(max=spec.forbidden - 1)
        anything = rng.integers(spec.forbidden, size=shape)
        kinds = rng.choice(4, shape, p=[0.85, 0.05, 0.05, 0.05])
        return np.choose(kinds, [close, anything, spec.forbidden - 1, spec.forbidden]).astype("u4")

    data = costs(3, rows, columns, labels)
    data[rng.random((rows, columns)) < 0.05] = spec.forbidden
    edges = rng.integers(1 << spec.edge_bits, size=(rows, columns, len(SIDES)), dtype=np.uint32)
    codes = Quantised(data, costs(1, labels, labels), edges)
    start = rng.integers(labels, size=(rows, columns), dtype=np.int32)
    return Program(spec.grid_image(codes, start), _SWEEPS, {"beta": beta}, spec.frame(codes))
