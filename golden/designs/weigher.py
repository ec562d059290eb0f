"""From log-weights to weights: DyNorm, then an exp. LogFusion and the paper's `gibbs` share it."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from coopmc.golden.cores.exp import ApproxExpSpec, TableExpSpec
from coopmc.golden.cores.norm import DyNormSpec
from coopmc.golden.formats import Ints, LogFormat
from coopmc.golden.schedule import Step, add_delay
from coopmc.golden.stored import Stored

# 32 units down, even the widest weight is zero.
_GAP_INTEGER_BITS = 5


@dataclass(frozen=True, kw_only=True)
class Weigher(Stored):
    """Without DyNorm, gaps are measured from zero: a table then saturates above zero."""

    kind = "weigher"

    labels: int
    lanes: int
    log: LogFormat
    normalised: bool
    exp: TableExpSpec | ApproxExpSpec

    @classmethod
    def sized(
        cls,
        labels: int,
        lanes: int,
        log: LogFormat,
        *,
        exp: str,
        table_bits: int,
        table_size: int,
        table_step: float | None = None,
        index: str = "floor",
        normalised: bool = True,
    ) -> Self:
        """With the narrowest gaps that the exp can use."""
        kernel: TableExpSpec | ApproxExpSpec
        if exp == "table":
            kernel = TableExpSpec(
                labels=lanes,
                fraction_bits=log.fraction_bits,
                unit=log.unit,
                table_size=table_size,
                table_bits=table_bits,
                table_step=table_step,
                index=index,
            )
            kernel = replace(kernel, input_bits=min(kernel.gap_bits, log.bits))
        else:
            gap_bits = min(log.fraction_bits + _GAP_INTEGER_BITS, log.bits)
            kernel = ApproxExpSpec(
                labels=lanes,
                input_bits=gap_bits + 1 if normalised else log.bits,
                fraction_bits=log.fraction_bits,
                unit=log.unit,
                output_bits=table_bits + 1 if normalised else min(2 * table_bits, 32),
                output_fraction_bits=table_bits,
            )
        return cls(labels=labels, lanes=lanes, log=log, normalised=normalised, exp=kernel)

    @property
    def gap_bits(self) -> int:
        return self.exp.input_bits - isinstance(self.exp, ApproxExpSpec)

    @property
    def weight_bits(self) -> int:
        return self.exp.outputs[0].bits

    @cached_property
    def dynorm(self) -> DyNormSpec:
        return DyNormSpec(
            labels=self.labels, lanes=self.lanes, input_bits=self.log.bits, gap_bits=self.gap_bits
        )

    @property
    def steps(self) -> list[Step]:
        front = self.dynorm.steps if self.normalised else []
        first, *rest = self.exp.steps
        # A table wants gaps and the approximation wants log-weights: one may need negating.
        negates = self.normalised == isinstance(self.exp, ApproxExpSpec)
        return [
            *front,
            first._replace(delay=first.delay + negates * add_delay(self.gap_bits)),
            *rest,
        ]

    @property
    def origin(self) -> int:
        """Without DyNorm, the log-weight above which the weight grows no more."""
        return 0 if isinstance(self.exp, TableExpSpec) else (1 << (self.exp.clamped_bits - 1)) - 1

    @cached_property
    def weight_by_gap(self) -> Ints:
        """Every weight, by its gap below the largest (or `origin`). The last serves all beyond."""
        if isinstance(self.exp, TableExpSpec):
            weights = self.exp.weights(np.arange(1 << self.gap_bits))
        elif self.normalised:
            weights = self.exp.weights(-np.arange((1 << self.gap_bits) - 1))
        else:
            weights = self.exp.weights(np.arange(self.origin, -self.origin - 1, -1))
        return np.append(np.trim_zeros(weights, "b"), 0)

    def weights(self, distributions: Ints) -> Ints:
        top = distributions.max(axis=-1, keepdims=True) if self.normalised else self.origin
        weights = self.weight_by_gap.take(top - distributions, mode="clip")
        return np.where(distributions == self.log.forbidden, 0, weights)
