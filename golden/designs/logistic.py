"""Gumbel-max for two labels: the difference of two Gumbel noises is one logistic noise."""

from dataclasses import dataclass

import numpy as np

from coopmc.golden.designs.design import SoftmaxDesign
from coopmc.golden.formats import Floats, Ints
from coopmc.golden.schedule import Step, add_delay


@dataclass(frozen=True, kw_only=True)
class LogisticDesign(SoftmaxDesign):
    """Label 1 is drawn if x1 - x0 + noise is not negative.

    The noise is a level from the table, above `shift` uniform bits. A random sign inverts the
    level, which makes the noise symmetric about -1/2. Level and sign are made a step ahead.
    """

    kind = "logistic"

    shift: int
    word_bits: int
    thresholds: tuple[int, ...]

    @property
    def draw_bits(self) -> list[int]:
        """The table's word, the uniform bits and the sign."""
        return [self.word_bits, self.shift, 1]

    @property
    def steps(self) -> list[Step]:
        return [Step("logistic", add_delay(self.log.bits)), Step("logistic", 0.1)]

    @property
    def stage_budget(self) -> float:
        return add_delay(self.log.bits)

    @property
    def facts(self) -> dict[str, str]:
        step = 2.0 ** (self.shift - self.log.fraction_bits)
        return {
            "Noise": f"logistic, {len(self.thresholds) + 1} levels {step:g} {self.log.unit} apart "
            f"from {self.word_bits} random bits, with {self.shift} uniform bits below"
        }

    @property
    def drawable_gap(self) -> int:
        return ((len(self.thresholds) + 1) << self.shift) - 1

    def probabilities(self, values: Ints) -> Floats:
        allowed = values != self.log.forbidden
        if len(values) < 2 or not allowed.all():
            return allowed.astype(np.float64)
        at_least = np.array([1 << self.word_bits, *self.thresholds, 0]) / 2.0**self.word_bits
        levels = abs(values[1] - values[0]) / 2**self.shift
        upset = np.interp(levels, np.arange(len(at_least)), at_least) / 2
        return np.array([upset, 1 - upset] if values[1] > values[0] else [1 - upset, upset])
