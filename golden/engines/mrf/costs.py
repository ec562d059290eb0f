"""A grid model's costs as whole numbers, and the widths that they need."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from coopmc.golden.cores.gibbs import LONGEST_REACH
from coopmc.golden.engines.mrf.layout import SIDES, Codes
from coopmc.golden.formats import Floats, index_bits
from coopmc.golden.workloads.grid.model import Costs, GridModel, Labels

FEWEST_COST_BITS = 4

_STEPS_TO_SAMPLE, _STEPS_TO_ANNEAL = 16, 2  # of cost, in the lowest temperature
_FINEST_ANNEALING = 1 / 1024  # of the model's cost scale
_FROZEN = 16  # nats in a step of cost, beyond which cooling changes no draw
# Full scale over the largest cost, at worst: two codes are spare, and a round scale may halve it.
_SLACK = 2 * 2**FEWEST_COST_BITS / (2**FEWEST_COST_BITS - 2)


class Quantised(NamedTuple):
    costs: Codes  # rows × columns × labels
    table: Codes  # labels × labels
    edges: Codes  # rows × columns × sides


def edge_fraction_bits(edge_bits: int) -> int:
    """An edge's factor is a sign, a units bit and a fraction."""
    return max(edge_bits - 2, 0)


@dataclass(frozen=True)
class CostModel:
    """A model, with the temperatures that decide how exactly an engine must hold its costs.

    Only differences count, so each pixel's costs and the table are shifted to start at zero.
    """

    model: GridModel
    start: Labels
    temperatures: Floats
    samples: bool

    @cached_property
    def resolution(self) -> float:
        """The widest step between costs that will do."""
        coldest = float(self.temperatures.min())
        if self.samples:
            return coldest / _STEPS_TO_SAMPLE
        return max(coldest / _STEPS_TO_ANNEAL, self.model.cost_scale * _FINEST_ANNEALING)

    @property
    def schedule(self) -> Floats:
        return np.maximum(self.temperatures, self.resolution / _FROZEN)

    @cached_property
    def _edges(self) -> tuple[float, Costs, Costs]:
        """The strongest factor; over it, those of the edges across and those of the edges down."""
        across, down = self.model.padded_edges()
        across, down = across[1:, 1:-1], down[1:-1, 1:]
        strongest = float(max(np.abs(each).max(initial=0) for each in (across, down)))
        if not strongest:
            return 0.0, across + 1, down + 1
        return strongest, across / strongest, down / strongest

    @cached_property
    def _factors(self) -> Costs:
        return np.concatenate([each.ravel() for each in self._edges[1:]])

    @cached_property
    def _table(self) -> Floats:
        smoothness = self.model.smoothness.astype(np.float64)
        return (smoothness - smoothness.min()) * self._edges[0]

    @cached_property
    def _costs(self) -> Costs:
        """A label that no neighbours or temperature could bring within reach is forbidden."""
        costs = self.model.data - self.model.data.min(axis=2, keepdims=True)
        hopeless = len(SIDES) * self._table.max() + LONGEST_REACH * self.schedule.max()
        costs[costs > hopeless] = np.inf
        return costs

    @cached_property
    def _largest(self) -> float:
        return float(self._costs.max(where=self._costs < np.inf, initial=self._table.max()))

    @cached_property
    def _is_whole(self) -> bool:
        return all((np.rint(each) == each).all() for each in (self._table, self._costs))

    @property
    def cost_bits(self) -> int:
        step = max(self.resolution, 1) if self._is_whole else self.resolution
        return index_bits(math.ceil(self._largest / step) + 2)

    @cached_property
    def edge_bits(self) -> int:
        if (self._factors == 1).all():
            return 0
        bits, allowed = 2, self.resolution / 2
        while self._edge_error(bits) * self._table.max() > allowed:
            bits += 1
        return bits

    def _edge_error(self, bits: int) -> float:
        steps = np.ldexp(self._factors.astype(np.float64), edge_fraction_bits(bits))
        return float(np.ldexp(np.abs(np.rint(steps) - steps).max(), -edge_fraction_bits(bits)))

    @property
    def span(self) -> float:
        """Nats that hold a full-scale cost, and all that is within reach of any pixel's best."""
        full_scale, coldest = _SLACK * self._largest, float(self.schedule.min())
        neighbour = full_scale if (self._factors < 0).any() else self._table.max()
        return max(full_scale / coldest, len(SIDES) * neighbour / coldest + LONGEST_REACH)

    def scale(self, cost_bits: int) -> float:
        """Codes to a unit of cost: as many as fit, less a few to make costs exact.

        Rounding the table would bias every edge alike, so its largest entry is always exact.
        """
        if not self._largest:
            return math.inf
        finest = ((1 << cost_bits) - 2) / self._largest
        exact = 1.0 if self._is_whole and finest >= 1 else float(self._table.max())
        return math.floor(finest * exact) / exact if finest * exact >= 1 else finest

    def quantised(self, cost_bits: int, edge_bits: int) -> Quantised:
        scale = self.scale(cost_bits) if self._largest else 1
        costs = np.empty(self._costs.shape, np.uint32)
        for codes, row in zip(costs, self._costs, strict=True):
            codes[:] = np.rint(row * np.float64(scale)).clip(max=(1 << cost_bits) - 1)

        edges = np.zeros((*costs.shape[:2], len(SIDES)), np.uint32)
        if edge_bits:
            across, down = (
                np.rint(np.ldexp(np.abs(each), edge_fraction_bits(edge_bits))).astype(np.int64)
                | (each < 0) << (edge_bits - 1)
                for each in self._edges[1:]
            )
            edges[1:, :, 0] = edges[:-1, :, 1] = down
            edges[:, 1:, 2] = edges[:, :-1, 3] = across
        return Quantised(costs, np.rint(self._table * scale).astype(np.uint32), edges)
