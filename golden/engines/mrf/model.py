"""The `mrf-engine`, bit for bit."""

from typing import NamedTuple

import numpy as np

from coopmc.golden.cores.sampling import NO_LABEL
from coopmc.golden.engines.device import EngineModel
from coopmc.golden.engines.image import Data, Words
from coopmc.golden.engines.mrf.layout import SIDES, Codes, unpack_beats
from coopmc.golden.engines.mrf.spec import MrfEngineSpec
from coopmc.golden.formats import Ints, index_bits
from coopmc.golden.jit import hot, inlined
from coopmc.golden.models.constants import CoreModel
from coopmc.golden.models.core import draw_label


class _Grid(NamedTuple):
    labels: Ints  # with the padding of the rows, as are the costs and the edges
    costs: Codes
    edges: Codes
    table: Codes
    columns: int
    elements: int
    forbidden: int
    negative: int  # the sign bit of an edge
    edge_fraction_bits: int
    total_fraction_bits: int
    codes: Ints  # working space


class MrfModel(EngineModel):
    spec: MrfEngineSpec

    def fill(self, contents: dict[str, Ints]) -> None:
        spec = self.spec
        self._raster = spec.raster(*contents["grid"][:2].tolist())
        self._labels = self._raster.ungrouped(spec.label_memory.unpack(contents["labels"]))
        entries = spec.table_memory.unpack(contents["table"]).ravel()
        row = spec.lane_count << index_bits(spec.beats)
        self._table = np.resize(entries, (spec.labels, row)).astype(np.uint32)
        self._data: Data | None = None

    def run(self, sweeps: int, data: Data | None = None) -> int:
        assert data is not None
        if self._data is None or not np.array_equal(data, self._data):
            self._data, self._grid = data.copy(), self._decoded(data)
        for _ in range(sweeps):
            for colour in (0, 1):
                for element, sampler in enumerate(self.samplers):
                    _update(sampler, self._grid, colour, element, self.settings["beta"])
        return sweeps

    def report(self) -> Words:
        return self.spec.label_memory.pack(self._raster.grouped(self._labels)).astype(np.uint32)

    def _decoded(self, data: Data) -> _Grid:
        spec, elements = self.spec, self.spec.elements
        count = elements * spec.lane_count
        costs = unpack_beats(data, 0, count, spec.cost_bits)
        costs = costs.reshape(-1, spec.beats, elements, spec.lane_count).swapaxes(1, 2)
        edges = np.ones((len(costs), elements * len(SIDES)), np.uint32)
        if spec.edge_bits:
            start = count * spec.cost_bits
            edges = unpack_beats(data[:: spec.beats], start, edges.shape[1], spec.edge_bits)
        return _Grid(
            labels=self._labels,
            costs=self._raster.ungrouped(costs.reshape(len(costs), elements, -1)),
            edges=self._raster.ungrouped(edges.reshape(len(costs), elements, -1)),
            table=self._table,
            columns=self._raster.columns,
            elements=elements,
            forbidden=spec.forbidden,
            negative=1 << (max(spec.edge_bits, 2) - 1),
            edge_fraction_bits=spec.total_fraction_bits - spec.cost_bits,
            total_fraction_bits=spec.total_fraction_bits,
            codes=np.empty(spec.labels, np.int64),
        )


@hot
def _update(sampler: CoreModel, grid: _Grid, colour: int, element: int, beta: int) -> None:
    """One element's pixels of one colour, which depend on no other's."""
    labels, codes = grid.labels, grid.codes
    rows, width = labels.shape
    for row in range(rows):
        for column in range(2 * element + ((row + colour) & 1), width, 2 * grid.elements):
            costs, edges = grid.costs[row, column], grid.edges[row, column]
            for label in range(len(codes)):
                codes[label] = np.int64(costs[label]) << grid.edge_fraction_bits
            if row > 0:
                _add_neighbour(grid, labels[row - 1, column], edges[0])
            if row + 1 < rows:
                _add_neighbour(grid, labels[row + 1, column], edges[1])
            if column > 0:
                _add_neighbour(grid, labels[row, column - 1], edges[2])
            if column + 1 < grid.columns:
                _add_neighbour(grid, labels[row, column + 1], edges[3])
            for label in range(len(codes)):
                code = max(~_scaled(codes[label], beta, grid), sampler.impossible)
                codes[label] = sampler.impossible if costs[label] == grid.forbidden else code
            drawn = draw_label(sampler, codes, len(codes))
            if drawn != NO_LABEL:
                labels[row, column] = drawn


@inlined
def _add_neighbour(grid: _Grid, neighbour: int, edge: int) -> None:
    """A negative factor takes the complement of the table, which differs only by a constant."""
    costs, codes = grid.table[neighbour], grid.codes
    flip, factor = grid.forbidden if edge & grid.negative else 0, edge & (grid.negative - 1)
    for label in range(len(codes)):
        codes[label] += factor * (costs[label] ^ flip)


@inlined
def _scaled(total: int, beta: int, grid: _Grid) -> int:
    """The product can pass 64 bits, so the total is split where the product is cut."""
    bits = grid.total_fraction_bits
    return (total >> bits) * beta + ((total & ((1 << bits) - 1)) * beta >> bits)
