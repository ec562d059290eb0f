"""TableExp (CoopMC section III-B), and the approximation-based exp that it replaces."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from coopmc.errors import InputError
from coopmc.golden.cores.options import flag, option
from coopmc.golden.cores.spec import (
    Beats,
    BlockSpec,
    check_fraction,
    copies_option,
    fraction_bits_option,
    input_bits_option,
    unit_option,
)
from coopmc.golden.designs.quadratic import GUARD_BITS, Quadratic, fit_quadratic
from coopmc.golden.formats import NATS_PER_UNIT, Field, Ints, index_bits, shift_right
from coopmc.golden.schedule import Step, add_delay, multiply_delay, table_delay
from coopmc.golden.stored import resolved

INDEX_MODES = ("floor", "round", "dither")
TABLE_SIZES = (2, 4096)
TABLE_BITS = (1, 32)
MOST_APPROX_BITS = 24  # of fraction


def paper_step_exponent(table_size: int) -> int:
    """The paper's step is 16 / size. Other sizes round it up to a power of two."""
    return 4 - (table_size.bit_length() - 1)


def options_without_effect(exp: str | None) -> tuple[str, ...]:
    unused = {"approx": ("table_size", "index"), "none": ("table_size", "table_bits", "index")}
    return unused.get(exp or "table", ())


def check_exp_options(chosen: Mapping[str, Any]) -> None:
    """Refuse the options of a table that the chosen `--exp` does not have."""
    exp = chosen.get("exp")
    for name in options_without_effect(exp):
        if name in chosen:
            raise InputError(f"{flag(name)} does not go with --exp {exp}, which has no table")
    if exp == "approx" and chosen.get("table_bits", 0) > MOST_APPROX_BITS:
        raise InputError(
            f"--table-bits must be from 1 to {MOST_APPROX_BITS} with --exp approx, where it is "
            f"the fraction bits of a weight, not {chosen['table_bits']}"
        )


def exp_table(size: int, bits: int, nats_per_entry: float) -> tuple[int, ...]:
    """Eq. 10, with a weight of one as all ones, and without the entries that round to zero."""
    entries = np.rint(((1 << bits) - 1) * np.exp(-nats_per_entry * np.arange(size)))
    return tuple(np.trim_zeros(entries.astype(np.int64), "b").tolist())


@dataclass(frozen=True, kw_only=True)
class TableExpSpec(BlockSpec):
    """TableExp: exp(-gap) from a table, as in eq. 10 of CoopMC.

    The index is the gap divided by the table's step. Past the table's end the weight is zero: the
    index saturates and never wraps. A gap of all ones, DyNorm's "weight zero", always gives zero.
    """

    kind = "table-exp"

    labels: int = copies_option()
    input_bits: int = option(10, "width of one input", (1, 32))
    fraction_bits: int = option(5, "fraction bits of one input", (-3, 31))
    unit: str = unit_option()
    table_size: int = option(128, "entries in the exp table", TABLE_SIZES)
    table_bits: int = option(16, "width of one entry of the exp table", TABLE_BITS)
    table_step: float | None = option(
        None, "units between entries, a power of two (default: 16 / size)", (2.0**-12, 16.0)
    )
    index: str = option("floor", "how a gap becomes a table index", choices=INDEX_MODES)

    def _check(self) -> None:
        if self.table_step is not None and math.frexp(self.table_step)[0] != 0.5:
            raise InputError(
                f"--table-step must be a power of two, such as 0.125, not {self.table_step:g}"
            )

    @property
    def step_exponent(self) -> int:
        if self.table_step is None:
            return paper_step_exponent(self.table_size)
        return round(math.log2(self.table_step))

    @property
    def shift(self) -> int:
        """The low bits of a gap that the index drops; negative if the table is the finer."""
        return self.fraction_bits + self.step_exponent

    @property
    def dithered(self) -> bool:
        return self.index == "dither" and self.shift > 0

    @property
    def rounding(self) -> int:
        return 1 << (self.shift - 1) if self.index == "round" and self.shift > 0 else 0

    @resolved
    def table(self) -> tuple[int, ...]:
        step = NATS_PER_UNIT[self.unit] * 2.0**self.step_exponent
        return exp_table(self.table_size, self.table_bits, step)

    @property
    def gap_bits(self) -> int:
        """The narrowest gap that reaches the whole table and leaves all ones unused."""
        return max(1, index_bits(shift_right(len(self.table), -self.shift) + 2))

    @property
    def steps(self) -> list[Step]:
        adds = self.dithered or self.rounding
        index = [Step("exp", add_delay(self.input_bits))] if adds else []
        return [*index, Step("exp", table_delay(len(self.table)))]

    @property
    def inputs(self) -> list[Field]:
        gaps = Field("gaps", self.input_bits, "max - x, from DyNorm", self.labels)
        dither = Field("dither", self.shift, "fresh random bits, one value for all the gaps")
        return [gaps, dither] if self.dithered else [gaps]

    @property
    def outputs(self) -> list[Field]:
        return [Field("weights", self.table_bits, "exp(-gap); all ones is 1", self.labels)]

    def weights(self, gaps: Ints, dither: Ints | int = 0) -> Ints:
        index = shift_right(gaps + self.rounding + dither, self.shift)
        weights = np.array([*self.table, 0])[np.minimum(index, len(self.table))]
        return np.where(gaps == (1 << self.input_bits) - 1, 0, weights)

    def model(self, beats: Beats) -> Beats:
        return {"weights": self.weights(beats["gaps"], beats.get("dither", 0))}


@dataclass(frozen=True, kw_only=True)
class ApproxExpSpec(BlockSpec):
    """The paper's baseline exp: range reduction to base 2, then a piecewise quadratic.

    It takes and gives 16.16 fixed point by default. A result too large saturates, and the most
    negative input gives zero.
    """

    kind = "approx-exp"

    labels: int = copies_option()
    input_bits: int = input_bits_option(32)
    fraction_bits: int = fraction_bits_option(16)
    unit: str = unit_option()
    output_bits: int = option(32, "width of one result", (2, 32))
    output_fraction_bits: int = option(16, "fraction bits of one result", (1, MOST_APPROX_BITS))

    def _check(self) -> None:
        check_fraction(self.input_bits, self.fraction_bits, most=MOST_APPROX_BITS)
        if self.output_fraction_bits >= self.output_bits:
            raise InputError(
                f"--output-fraction-bits must be from 1 to {self.output_bits - 1} with "
                f"--output-bits {self.output_bits}, not {self.output_fraction_bits}"
            )

    @resolved
    def quadratic(self) -> Quadratic:
        return fit_quadratic(np.exp2, self.output_fraction_bits)

    @property
    def clamped_bits(self) -> int:
        """Beyond ±32 the result is zero or saturated, so the multiplier needs no more bits."""
        return min(self.input_bits, self.fraction_bits + 6)

    @property
    def scale_bits(self) -> int:
        return self.output_fraction_bits + GUARD_BITS + 2

    @property
    def scale(self) -> int:
        """What turns an input into base 2, with `scale_bits` of fraction."""
        return round(NATS_PER_UNIT[self.unit] / math.log(2) * 2**self.scale_bits)

    @property
    def highest_power(self) -> int:
        return self.output_bits - self.output_fraction_bits - 1

    @property
    def steps(self) -> list[Step]:
        return [
            Step("exp", 0.1 + multiply_delay(self.clamped_bits, self.scale.bit_count())),
            *self.quadratic.steps("exp"),
            Step("exp", table_delay(self.output_bits) + add_delay(self.output_bits)),
        ]

    @property
    def inputs(self) -> list[Field]:
        return [Field("log_weights", self.input_bits, "x", self.labels, True)]

    @property
    def outputs(self) -> list[Field]:
        return [Field("weights", self.output_bits, "exp(x)", self.labels)]

    def weights(self, log_weights: Ints) -> Ints:
        bits, limit = self.quadratic.bits, 1 << (self.clamped_bits - 1)
        scaled = np.clip(log_weights, -limit, limit - 1) * self.scale
        in_base_two = shift_right(scaled, self.fraction_bits + self.scale_bits - bits)
        power, fraction = np.divmod(in_base_two, 1 << bits)
        aligned = self.quadratic(fraction) << self.highest_power
        doubled = aligned >> np.clip(self.highest_power - power + GUARD_BITS - 1, 0, 63)
        largest = (1 << self.output_bits) - 1
        rounded = np.where(power > self.highest_power, largest, (doubled + 1) >> 1)
        forbidden = log_weights == -(1 << (self.input_bits - 1))
        return np.where(forbidden, 0, np.minimum(rounded, largest))

    def model(self, beats: Beats) -> Beats:
        return {"weights": self.weights(beats["log_weights"])}

    def stimulus(self, rng: np.random.Generator, count: int) -> Beats:
        anything = super().stimulus(rng, count)["log_weights"]
        limit = min(1 << (self.input_bits - 1), 12 << self.fraction_bits)
        useful = rng.integers(-limit, limit, anything.shape)
        return {"log_weights": np.where(np.arange(count)[:, None] % 3 == 2, useful, anything)}
