"""The paper's baseline for probability generation: a pipelined divider."""

from dataclasses import dataclass

import numpy as np

from coopmc.golden.cores.spec import (
    Beats,
    BlockSpec,
    check_fraction,
    copies_option,
    fraction_bits_option,
    input_bits_option,
)
from coopmc.golden.formats import Field
from coopmc.golden.schedule import Step, select_delay


@dataclass(frozen=True, kw_only=True)
class DividerSpec(BlockSpec):
    """A pipelined restoring divider of unsigned fixed-point numbers, 16.16 by default.

    The quotient is rounded down. One too large, or a division by zero, gives all ones.
    """

    kind = "divider"

    labels: int = copies_option()
    input_bits: int = input_bits_option(32)
    fraction_bits: int = fraction_bits_option(16)

    def _check(self) -> None:
        check_fraction(self.input_bits, self.fraction_bits)

    @property
    def steps(self) -> list[Step]:
        return [Step("divide", select_delay(self.input_bits))] * self.input_bits

    @property
    def inputs(self) -> list[Field]:
        return [
            Field("dividends", self.input_bits, "a", self.labels),
            Field("divisors", self.input_bits, "b", self.labels),
        ]

    @property
    def outputs(self) -> list[Field]:
        return [Field("quotients", self.input_bits, "a / b", self.labels)]

    def model(self, beats: Beats) -> Beats:
        divisors, largest = beats["divisors"], (1 << self.input_bits) - 1
        quotients = (beats["dividends"] << self.fraction_bits) // np.maximum(divisors, 1)
        return {"quotients": np.where(divisors == 0, largest, np.minimum(quotients, largest))}
