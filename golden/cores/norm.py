"""NormTree and DyNorm (CoopMC section III-A)."""

from dataclasses import dataclass

import numpy as np

from coopmc.errors import InputError
from coopmc.golden.cores.options import option
from coopmc.golden.cores.spec import (
    Beats,
    BlockSpec,
    check_lanes,
    field_stimulus,
    input_bits_option,
    labels_option,
    lanes_option,
)
from coopmc.golden.formats import Field, Ints, ceil_div, index_bits
from coopmc.golden.schedule import Step, add_delay, select_delay


def norm_tree_steps(lanes: int, bits: int) -> list[Step]:
    return [Step("norm_tree", select_delay(bits))] * index_bits(lanes)


@dataclass(frozen=True, kw_only=True)
class NormTreeSpec(BlockSpec):
    """NormTree: the largest of its signed inputs, by a tree of comparators."""

    kind = "norm-tree"

    labels: int = labels_option()
    input_bits: int = input_bits_option(10)

    @property
    def steps(self) -> list[Step]:
        return norm_tree_steps(self.labels, self.input_bits)

    @property
    def inputs(self) -> list[Field]:
        return [Field("values", self.input_bits, "the numbers to compare", self.labels, True)]

    @property
    def outputs(self) -> list[Field]:
        return [Field("largest", self.input_bits, "their maximum", signed=True)]

    def model(self, beats: Beats) -> Beats:
        return {"largest": beats["values"].max(axis=1, keepdims=True)}


@dataclass(frozen=True, kw_only=True)
class DyNormSpec(BlockSpec):
    """DyNorm: how far each log-weight of a distribution lies below the largest.

    The result is the gap, max - x, which is the paper's x - max without its constant sign. A gap of
    all ones means "weight zero": the input was forbidden, or is too far down to count. With fewer
    lanes than labels, a distribution is a fixed number of beats, which need not be back to back.
    Pad the last one with the forbidden code. The gaps follow it, in beats that are back to back.
    """

    kind = "dynorm"

    labels: int = labels_option()
    lanes: int | None = lanes_option()
    input_bits: int = input_bits_option(10)
    gap_bits: int | None = option(None, "width of one gap (default: --input-bits)", (1, 32))

    def _check(self) -> None:
        check_lanes(self.labels, self.lanes)
        if self.output_bits > self.input_bits:
            raise InputError(
                f"--gap-bits must be from 1 to {self.input_bits}, the width of an input, "
                f"not {self.gap_bits}"
            )

    @property
    def lane_count(self) -> int:
        return self.lanes or self.labels

    @property
    def beats(self) -> int:
        return ceil_div(self.labels, self.lane_count)

    @property
    def output_bits(self) -> int:
        return self.gap_bits or self.input_bits

    @property
    def steps(self) -> list[Step]:
        steps = norm_tree_steps(self.lane_count, self.input_bits)
        if self.beats > 1:
            steps.append(Step("running_max", select_delay(self.input_bits), stateful=True))
        return [*steps, Step("subtract", add_delay(self.input_bits) + 0.1)]

    @property
    def cycles_per_sample(self) -> int:
        return self.beats

    @property
    def inputs(self) -> list[Field]:
        meaning = "log-weights; the most negative code is forbidden"
        return [Field("log_weights", self.input_bits, meaning, self.lane_count, True)]

    @property
    def outputs(self) -> list[Field]:
        return [Field("gaps", self.output_bits, "max - x; all ones if none", self.lane_count)]

    def gaps(self, distributions: Ints) -> Ints:
        no_weight = (1 << self.output_bits) - 1
        gaps = np.minimum(distributions.max(axis=-1, keepdims=True) - distributions, no_weight)
        return np.where(distributions == -(1 << (self.input_bits - 1)), no_weight, gaps)

    def model(self, beats: Beats) -> Beats:
        distributions = beats["log_weights"].reshape(-1, self.beats * self.lane_count)
        return {"gaps": self.gaps(distributions).reshape(-1, self.lane_count)}

    def stimulus(self, rng: np.random.Generator, count: int) -> Beats:
        whole = Field("", self.input_bits, "", self.beats * self.lane_count, True)
        return {"log_weights": field_stimulus(whole, rng, count).reshape(-1, self.lane_count)}
