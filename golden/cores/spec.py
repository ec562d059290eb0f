"""What every core's spec has: validated options, a pipeline schedule and a stored form."""

import inspect
from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import Any

import numpy as np

from coopmc.errors import InputError
from coopmc.golden.cores.options import REQUIRED, option, validate
from coopmc.golden.formats import NATS_PER_UNIT, Field, Ints
from coopmc.golden.schedule import Cuts, Step, cuts_of_depth, cuts_within
from coopmc.golden.stored import Stored, resolved

# The values on a block's ports: for each field, an array of beats by numbers in the field.
Beats = dict[str, Ints]

MAX_LANES = 1024
PIPELINE_DEPTHS = (1, 256)


@dataclass(frozen=True, kw_only=True)
class CoreSpec(Stored, ABC):
    reset: str = option("sync", "kind of reset", choices=("sync", "async"))
    reset_polarity: str = option(
        "high", "active level of the reset; low names the port rst_n", choices=("high", "low")
    )

    def __post_init__(self) -> None:
        validate(self)
        self._check()

    def _check(self) -> None:
        """Refuse options that are allowed alone but not together."""

    @property
    @abstractmethod
    def latency(self) -> int:
        """Clock edges from the last beat of an input to its (first) result."""

    @property
    @abstractmethod
    def cycles_per_sample(self) -> float: ...

    @property
    def reset_port(self) -> str:
        return "rst" if self.reset_polarity == "high" else "rst_n"

    @property
    def summary(self) -> str:
        return " ".join(self.description.split("\n\n")[0].split())

    @property
    def description(self) -> str:
        return inspect.getdoc(self) or ""


@dataclass(frozen=True, kw_only=True)
class PipelineSpec(CoreSpec):
    pipeline_depth: int | None = option(
        None, "register stages (default: tuned for throughput per area)", PIPELINE_DEPTHS
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.pipeline_depth is not None:
            self.cuts  # noqa: B018 - refuses a depth that this core cannot have

    @property
    @abstractmethod
    def steps(self) -> list[Step]: ...

    @property
    def stage_budget(self) -> float:
        """The nanoseconds of logic in a stage, unless a depth is given."""
        return max(0.6, *(step.delay for step in self.steps))

    @resolved
    def cuts(self) -> Cuts:
        if self.pipeline_depth is None:
            return cuts_within(self.steps, self.stage_budget)
        return cuts_of_depth(self.steps, self.pipeline_depth)

    @property
    def latency(self) -> int:
        return sum(self.cuts)

    @property
    def cycles_per_sample(self) -> int:
        return 1


@dataclass(frozen=True, kw_only=True)
class BlockSpec(PipelineSpec):
    """A pipeline that never stalls: `i_valid` marks a beat going in, `o_valid` one coming out."""

    @property
    @abstractmethod
    def inputs(self) -> list[Field]: ...

    @property
    @abstractmethod
    def outputs(self) -> list[Field]: ...

    @abstractmethod
    def model(self, beats: Beats) -> Beats:
        """The beats that come out, bit for bit, when `beats` go in after a reset."""

    @property
    def burst(self) -> int:
        """The beats that one result takes to come out."""
        return self.cycles_per_sample

    def stimulus(self, rng: np.random.Generator, count: int) -> Beats:
        """Inputs for `count` results, corner cases among them."""
        return {field.name: field_stimulus(field, rng, count) for field in self.inputs}


def field_stimulus(field: Field, rng: np.random.Generator, count: int) -> Ints:
    """Values of every magnitude, with the extremes and the edges of powers of two mixed in."""
    shape = (count, field.count)
    low = -(1 << (field.bits - 1)) if field.signed else 0
    high = low + (1 << field.bits) - 1
    scaled = rng.integers(low, high, shape, endpoint=True)
    scaled >>= rng.integers(0, field.bits, shape) * rng.integers(0, 2, (count, 1))
    edges = (1 << rng.integers(0, field.bits, shape)) - rng.integers(0, 2, shape)
    extremes = rng.choice([low, low + 1, 0, high], shape)
    values = np.choose(rng.choice(3, shape, p=[0.8, 0.1, 0.1]), [scaled, edges, extremes])
    values[:2] = np.array([[low], [high]])[:count]
    return np.asarray(np.clip(values, low, high), dtype=np.int64)


def labels_option(most: int = MAX_LANES) -> Any:
    return option(REQUIRED, "number of labels", (2, most))


def copies_option() -> Any:
    return option(1, "number of values worked on side by side", (1, MAX_LANES))


def lanes_option() -> Any:
    return option(None, "values in one beat (default: all the labels)", (1, MAX_LANES))


def input_bits_option(default: int) -> Any:
    return option(default, "width of one input", (2, 32))


def fraction_bits_option(default: int) -> Any:
    return option(default, "fraction bits of one input", (0, 31))


def unit_option() -> Any:
    return option("nat", "base of the logarithms: e or 2", choices=NATS_PER_UNIT)


def check_lanes(labels: int, lanes: int | None) -> None:
    if lanes is not None and lanes > labels:
        raise InputError(f"--lanes must be from 1 to {labels}, the label count, not {lanes}")


def check_fraction(input_bits: int, fraction_bits: int, most: int = 31) -> None:
    most = min(most, input_bits - 1)
    if fraction_bits > most:
        raise InputError(
            f"--fraction-bits must be from 0 to {most} with --input-bits {input_bits}, "
            f"not {fraction_bits}"
        )
