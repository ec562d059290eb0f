"""The log kernels: TableLog, and the paper's approximation-based one."""

import math
from abc import abstractmethod
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from coopmc.errors import InputError
from coopmc.golden.cores.options import option
from coopmc.golden.cores.spec import (
    Beats,
    BlockSpec,
    copies_option,
    fraction_bits_option,
    input_bits_option,
    unit_option,
)
from coopmc.golden.designs.quadratic import GUARD_BITS, Quadratic, fit_quadratic
from coopmc.golden.formats import NATS_PER_UNIT, Field, Floats, Ints, LogFormat, index_bits
from coopmc.golden.schedule import Step, add_delay, table_delay
from coopmc.golden.stored import resolved


@dataclass(frozen=True, kw_only=True)
class LogSpec(BlockSpec):
    """log(x) = log(2**octave) + log(1 + mantissa); the kernels differ in the second term."""

    labels: int = copies_option()
    input_bits: int = input_bits_option(32)
    fraction_bits: int = fraction_bits_option(16)
    unit: str = unit_option()
    output_fraction_bits: int

    def _check(self) -> None:
        if self.fraction_bits > self.input_bits:
            raise InputError(
                f"--fraction-bits must be from 0 to {self.input_bits}, the width of an input, "
                f"not {self.fraction_bits}"
            )

    def _in_units(self, value: ArrayLike) -> Floats:
        return np.asarray(np.log(value) / NATS_PER_UNIT[self.unit])

    def _octave_table(self, fraction_bits: int) -> tuple[int, ...]:
        logs = self._in_units(2.0 ** (np.arange(self.input_bits) - self.fraction_bits))
        return tuple(np.rint(logs * 2**fraction_bits).astype(np.int64).tolist())

    @property
    def output(self) -> LogFormat:
        octaves = max(self.fraction_bits, self.input_bits - self.fraction_bits)
        largest = octaves * math.log(2) / NATS_PER_UNIT[self.unit] * 2**self.output_fraction_bits
        bits = (math.ceil(largest) + 1).bit_length() + 1
        return LogFormat(bits, self.output_fraction_bits, self.unit)

    @property
    def inputs(self) -> list[Field]:
        return [Field("factors", self.input_bits, "x, unsigned", self.labels)]

    @property
    def outputs(self) -> list[Field]:
        meaning = "log(x); the most negative code, forbidden, if x is 0"
        return [Field("logs", self.output.bits, meaning, self.labels, True)]

    @property
    def _normalise_step(self) -> Step:
        return Step("log", 0.08 * index_bits(self.input_bits))

    @abstractmethod
    def _positive_logs(self, factors: Ints) -> Ints: ...

    def logs(self, factors: Ints) -> Ints:
        logs = self._positive_logs(np.maximum(factors, 1))
        return np.where(factors == 0, self.output.forbidden, logs)

    def model(self, beats: Beats) -> Beats:
        return {"logs": self.logs(beats["factors"])}


@dataclass(frozen=True, kw_only=True)
class TableLogSpec(LogSpec):
    """TableLog: the log of an unsigned fixed-point number, from two small tables.

    One table is indexed by the position of the leading one, the other by the bits after it. With
    the default size, the error is at most 1.25 of the result's last bit.
    """

    kind = "table-log"

    output_fraction_bits: int = option(5, "fraction bits of one result", (0, 16))
    table_size: int | None = option(
        None, "entries in the log table, a power of two (default: to suit the result)", (2, 4096)
    )

    def _check(self) -> None:
        super()._check()
        if self.table_size is not None and self.table_size.bit_count() != 1:
            raise InputError(
                f"--table-size must be a power of two from 2 to 4096, not {self.table_size}"
            )

    @property
    def mantissa_bits(self) -> int:
        return index_bits(len(self.mantissas))

    @resolved
    def octaves(self) -> tuple[int, ...]:
        return self._octave_table(self.output_fraction_bits)

    @resolved
    def mantissas(self) -> tuple[int, ...]:
        wanted = self.output_fraction_bits + 1 + (self.unit == "log2")
        size = self.table_size or 1 << min(wanted, self.input_bits - 1, 12)
        # An entry stands for the middle of its interval, unless no bit is dropped.
        middle = 0.5 if size < 1 << (self.input_bits - 1) else 0.0
        logs = self._in_units(1 + (np.arange(size) + middle) / size)
        return tuple(np.rint(logs * 2**self.output_fraction_bits).astype(np.int64).tolist())

    @property
    def steps(self) -> list[Step]:
        lookup = table_delay(len(self.mantissas)) + add_delay(self.output.bits)
        return [self._normalise_step, Step("log", lookup)]

    def _positive_logs(self, factors: Ints) -> Ints:
        from coopmc.golden.models.log import table_logs

        logs = table_logs(factors.ravel(), np.array(self.octaves), np.array(self.mantissas))
        return logs.reshape(factors.shape)


@dataclass(frozen=True, kw_only=True)
class ApproxLogSpec(LogSpec):
    """The paper's baseline log: normalisation, then a piecewise quadratic.

    It takes 16.16 fixed point by default, and gives 16 fraction bits.
    """

    kind = "approx-log"

    output_fraction_bits: int = option(16, "fraction bits of one result", (0, 24))

    @resolved
    def octaves(self) -> tuple[int, ...]:
        """With the guard bits, and the half that rounds them away."""
        table = self._octave_table(self.output_fraction_bits + GUARD_BITS)
        return tuple(entry + (1 << (GUARD_BITS - 1)) for entry in table)

    @resolved
    def quadratic(self) -> Quadratic:
        return fit_quadratic(lambda x: self._in_units(1 + x), self.output_fraction_bits)

    @property
    def steps(self) -> list[Step]:
        total = Step("log", add_delay(self.output.bits))
        return [self._normalise_step, *self.quadratic.steps("log"), total]

    def _positive_logs(self, factors: Ints) -> Ints:
        half_to_one, exponent = np.frexp(factors)
        mantissa = np.ldexp(2 * half_to_one - 1, self.quadratic.bits).astype(np.int64)
        total = np.array(self.octaves)[exponent - 1] + self.quadratic(mantissa)
        return np.asarray(total >> GUARD_BITS)
