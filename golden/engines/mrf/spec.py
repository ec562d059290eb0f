"""The `mrf-engine`: checkerboard Gibbs sampling of a grid, with its data costs streamed in."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from coopmc.errors import InputError
from coopmc.golden.cores.gibbs import LANES_WHEN_STREAMING, MAX_FRACTION_BITS
from coopmc.golden.cores.options import option, options_of, validate
from coopmc.golden.cores.spec import MAX_LANES, check_fraction, check_lanes
from coopmc.golden.engines.device import EngineModel
from coopmc.golden.engines.image import Data, Program, Section, Words
from coopmc.golden.engines.mrf.costs import (
    FEWEST_COST_BITS,
    CostModel,
    Quantised,
    edge_fraction_bits,
)
from coopmc.golden.engines.mrf.layout import (
    SIDES,
    Packing,
    Raster,
    pack_beats,
    padded_to,
)
from coopmc.golden.engines.mrf.stimulus import random_program
from coopmc.golden.engines.mrf.versions import VERSIONS
from coopmc.golden.engines.registers import WORD_BITS, Access, Register
from coopmc.golden.engines.spec import MOST_SAMPLERS, EngineSpec
from coopmc.golden.formats import NATS_PER_UNIT, Ints, ceil_div, index_bits
from coopmc.golden.workloads.grid.model import Labels

_DEFAULTS = {"cost_bits": 8, "fraction_bits": 5, "unit": "log2"}
_INTEGER_BITS = 8  # of a log-weight, with its sign
_DSP_BITS, _PIECE_BITS = 18, 8


@dataclass(frozen=True, kw_only=True)
class MrfEngineSpec(EngineSpec):
    """Gibbs sampling of a grid MRF on a checkerboard, with the data costs streamed in every sweep.

    The labels stay on chip. The image sets the grid's size, its first labels and the smoothness
    table, and a register sets the temperature.
    """

    kind = "mrf-engine"
    workload = "mrf"
    model_options = (
        *("pairs", "edges", "smoothness", "weight", "smoothness_cap"),
        *("mode", "start_temperature", "end_temperature", "temperature"),
    )
    sweep = "an update of every pixel"

    labels: int = option(16, "most labels", (2, MAX_LANES))
    elements: int = option(1, "pixels that are updated side by side", (1, MOST_SAMPLERS))
    lanes: int | None = option(
        None,
        f"labels that an element weighs in a cycle (default: all, up to {LANES_WHEN_STREAMING})",
        (1, MAX_LANES),
    )
    pixels: int = option(1 << 17, "most pixels, with the padding of the rows", (256, 1 << 23))
    columns: int = option(512, "most pixels in a row", (16, 1 << 16))
    cost_bits: int = option(
        None, "width of a data or smoothness cost (default: 8)", (FEWEST_COST_BITS, WORD_BITS)
    )
    edge_bits: int = option(0, "width of each edge's own factor; 0 for none", (0, 16))
    input_bits: int = option(None, "width of a log-weight (default: 8 + fraction bits)", (6, 32))
    fraction_bits: int = option(None, "its fraction bits (default: 5)", (0, MAX_FRACTION_BITS))
    unit: str = option(None, "base of the logarithms (default: log2)", choices=NATS_PER_UNIT)
    table_iv: str | None = option(
        None, "take the defaults from a version in the paper's Table IV", choices=VERSIONS
    )

    def __post_init__(self) -> None:
        validate(self)
        given = {name: getattr(self, name) for name in options_of(self)}
        for name, value in self._completed(given).items():
            object.__setattr__(self, name, value)
        super().__post_init__()

    @classmethod
    def _completed(cls, options: Mapping[str, Any]) -> dict[str, Any]:
        """With the version's value, or else the default, for each one that was left alone."""
        defaults = {name: default for name, (_, default) in options_of(cls).items()}
        given = {name: value for name, value in options.items() if value != defaults.get(name)}
        chosen = _DEFAULTS | VERSIONS.get(given.get("table_iv", ""), {}) | given
        fraction_bits = options_of(cls)["fraction_bits"][0].checked(
            "fraction_bits", chosen["fraction_bits"]
        )
        return defaults | {"input_bits": _INTEGER_BITS + fraction_bits} | chosen

    def _check(self) -> None:
        check_lanes(self.labels, self.lanes)
        check_fraction(self.input_bits, self.fraction_bits)
        if self.edge_bits == 1:
            raise InputError("--edge-bits must be 0, or at least 2: a sign and a units bit")
        if self.total_fraction_bits > WORD_BITS:
            most = self.edge_bits - (self.total_fraction_bits - WORD_BITS)
            raise InputError(
                f"--edge-bits must be at most {most} with --cost-bits {self.cost_bits}, "
                f"not {self.edge_bits}"
            )

    @classmethod
    def needs(cls, model: CostModel, options: Mapping[str, Any]) -> dict[str, int]:
        chosen, (rows, columns, labels) = cls._completed(options), model.model.data.shape
        units = math.ceil(model.span / NATS_PER_UNIT[chosen["unit"]])
        return {
            "labels": labels,
            "columns": columns,
            "pixels": rows * Raster(rows, columns, chosen["elements"]).width,
            "cost_bits": model.cost_bits,
            "edge_bits": model.edge_bits,
            "input_bits": 1 + units.bit_length() + chosen["fraction_bits"],
        }

    @classmethod
    def sized_for(cls, model: CostModel, **options: Any) -> Self:
        """No width falls below its default, and plain edges get no factors."""
        rounded, least = super().sized_for(model, **options), cls._completed(options)
        return replace(
            rounded,
            cost_bits=max(least["cost_bits"], rounded.cost_bits),
            edge_bits=rounded.edge_bits if model.edge_bits else least["edge_bits"],
            input_bits=max(least["input_bits"], rounded.input_bits),
        )

    @property
    def lane_count(self) -> int:
        return self.lanes or min(self.labels, LANES_WHEN_STREAMING)

    @property
    def beats(self) -> int:
        """Of one group of pixels."""
        return ceil_div(self.labels, self.lane_count)

    @property
    def forbidden(self) -> int:
        return (1 << self.cost_bits) - 1

    @property
    def total_fraction_bits(self) -> int:
        """Of a label's total cost, as a multiple of full scale."""
        return self.cost_bits + edge_fraction_bits(self.edge_bits)

    @property
    def beta_bits(self) -> int:
        return self.input_bits - 1

    @property
    def beta_pieces(self) -> list[int]:
        """A product too wide for a DSP block is made in pieces, which a further stage adds."""
        if self.beta_bits <= _DSP_BITS:
            return [self.beta_bits]
        starts = range(0, self.beta_bits, _PIECE_BITS)
        return [min(_PIECE_BITS, self.beta_bits - start) for start in starts]

    @property
    def weighing_stages(self) -> int:
        """The table, the edges' factors if there are any, the total, and the temperature."""
        return 3 + bool(self.edge_bits) + (len(self.beta_pieces) > 1)

    @property
    def latency(self) -> int:
        return self.weighing_stages + self.gibbs.latency + 2

    @property
    def cycles_per_sample(self) -> float:
        return self.gibbs.cycles_per_sample / self.elements

    @property
    def sampler_options(self) -> dict[str, Any]:
        shared = ("labels", "input_bits", "fraction_bits", "unit")
        return {"lanes": self.lane_count, **{name: getattr(self, name) for name in shared}}

    @property
    def sampler_count(self) -> int:
        return self.elements

    @property
    def label_memory(self) -> Packing:
        return Packing(self.pixels // self.elements, self.elements, index_bits(self.labels))

    @property
    def table_memory(self) -> Packing:
        """An entry for each beat of each neighbouring label."""
        return Packing(self.labels << index_bits(self.beats), self.lane_count, self.cost_bits)

    @property
    def dimension_bits(self) -> int:
        return max(self.pixels, self.columns).bit_length()

    @property
    def sections(self) -> list[Section]:
        grid = "rows; columns; groups in one colour of a row; groups in one colour of the grid"
        table = (
            f"the smoothness table: a row for each label, padded to {1 << index_bits(self.beats)} "
            f"beats of {self.table_memory.stride} slots of {self.table_memory.slot_bits} bits"
        )
        return [
            Section("grid", 4, self.dimension_bits, grid),
            Section("table", self.table_memory.words, WORD_BITS, table),
            Section("labels", self.report_words, WORD_BITS, "the first labels, as in a report"),
        ]

    @property
    def settings(self) -> list[Register]:
        meaning = "1 / temperature, as the log-weight that a full-scale cost takes away"
        return [Register("beta", Access.SETTING, meaning, self.beta_bits)]

    @property
    def data_bits(self) -> int:
        return self.elements * (self.lane_count * self.cost_bits + len(SIDES) * self.edge_bits)

    @property
    def report_words(self) -> int:
        return self.label_memory.words

    @property
    def image_format(self) -> tuple[int, ...]:
        widths = (self.cost_bits, self.edge_bits, self.input_bits, self.fraction_bits)
        return (
            self.labels,
            self.elements,
            self.lane_count,
            *widths,
            self.unit == "nat",
            self.columns,
        )

    @property
    def facts(self) -> dict[str, str]:
        factors = f"a sign and {self.edge_bits - 1} bits" if self.edge_bits else "none"
        return {
            "Capacity": f"{self.pixels:,} pixels, {self.columns:,} columns, {self.labels} labels",
            "Costs": f"{self.cost_bits} bits, unsigned; {self.forbidden} forbids a label",
            "Edge factors": factors,
            "Peak rate": f"{1 / self.cycles_per_sample:.3g} updates a cycle",
            "Input": f"{self.data_bits * self.beats // self.elements:,} bits an update",
        }

    @property
    def frames(self) -> str:
        labels, lanes, elements = self.label_memory, self.lane_count, self.elements
        edges = (
            f" Above the costs, every beat has {self.edge_bits} bits for the factor of each of "
            f"each pixel's edges: {', '.join(SIDES)}. The top bit is a sign, and "
            f"{1 << edge_fraction_bits(self.edge_bits)} is a factor of 1."
        )
        return (
            "A sweep takes the pixels whose row + column is even, row by row, and then the odd "
            f"ones. They go in groups of {elements}, and each row is padded to whole groups, at "
            "least two of each colour, with pixels whose labels are all forbidden.\n\n"
            f"A group's data is {self.beats} beat{'s' * (self.beats > 1)}. In beat b, the cost of "
            f"label {lanes} b + i at pixel p is "
            f"`s_axis_tdata[({lanes}*p + i)*{self.cost_bits} +: {self.cost_bits}]`."
            f"{edges * bool(self.edge_bits)} `s_axis_tlast` ends the sweep.\n\n"
            f"A label's log-weight is its total cost × `beta` / 2^{self.cost_bits}, negated. One "
            "too low for its format is forbidden, and a pixel with no label allowed keeps its "
            "own.\n\n"
            f"The report has the labels in the same order, {labels.stride} slots to a group and "
            f"{labels.slot_bits} bits to a slot, from the lowest bits of the first word."
        )

    def raster(self, rows: int, columns: int) -> Raster:
        return Raster(rows, columns, self.elements)

    def betas(self, costs: CostModel) -> Ints:
        """The register's value for each of the temperatures."""
        full_scale = (1 << self.cost_bits) / costs.scale(self.cost_bits)
        return np.rint(full_scale / costs.schedule / self.gibbs.log.nats_per_code).astype(int)

    def compile(self, model: CostModel) -> Program:
        codes, betas = model.quantised(self.cost_bits, self.edge_bits), self.betas(model)
        rows, columns, labels = codes.costs.shape
        legend = {
            "rows": rows,
            "columns": columns,
            "labels": labels,
            "temperatures": model.schedule[[0, -1]].tolist(),
            "betas": betas[[0, -1]].tolist(),
        }
        image = self.grid_image(codes, model.start)
        return Program(image, 2, {"beta": int(betas[-1])}, self.frame(codes), legend)

    def grid_image(self, codes: Quantised, start: Labels) -> Words:
        raster = self.raster(*start.shape)
        table = padded_to(codes.table, self.lane_count << index_bits(self.beats))
        return self.image(
            grid=raster.dimensions,
            table=self.table_memory.pack(table.reshape(-1, self.lane_count)),
            labels=self.label_memory.pack(raster.grouped(start)),
        )

    def frame(self, codes: Quantised) -> Data:
        raster, lanes = self.raster(*codes.costs.shape[:2]), self.lane_count
        costs = padded_to(codes.costs, self.beats * lanes, self.forbidden)
        by_beat = raster.grouped(costs, self.forbidden).reshape(
            -1, self.elements, self.beats, lanes
        )
        edges = raster.grouped(codes.edges).repeat(self.beats, axis=0)
        return pack_beats(
            (by_beat.swapaxes(1, 2).reshape(len(edges), -1), self.cost_bits),
            (edges.reshape(len(edges), -1), self.edge_bits),
        )

    def stimulus(self, rng: np.random.Generator) -> Program:
        return random_program(self, rng)

    def model(self) -> EngineModel:
        from coopmc.golden.engines.mrf.model import MrfModel

        return MrfModel(self)
