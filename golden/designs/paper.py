"""The paper's `gibbs` data path: DyNorm, an exp, and one of its three samplers."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from coopmc.golden.cores.exp import TableExpSpec
from coopmc.golden.designs.design import SoftmaxDesign
from coopmc.golden.designs.dither import Dither
from coopmc.golden.designs.sampler import SamplerDesign
from coopmc.golden.designs.weigher import Weigher
from coopmc.golden.formats import Floats, Ints
from coopmc.golden.schedule import Cuts, Step, add_delay


@dataclass(frozen=True, kw_only=True)
class PaperDesign(SoftmaxDesign):
    """A dithered table index is made before DyNorm, which then works on short keys alone."""

    kind = "paper"

    dither: Dither | None
    weigher: Weigher
    method: str
    threshold_bits: int

    @cached_property
    def sampler(self) -> SamplerDesign:
        return SamplerDesign(
            labels=self.labels,
            lanes=self.lanes,
            method=self.method,
            weight_bits=self.weigher.weight_bits,
            threshold_bits=self.threshold_bits,
            back_to_back=self.weigher.normalised,
        )

    @property
    def draw_bits(self) -> list[int]:
        return [self.dither.bits if self.dither else 0, self.threshold_bits]

    @property
    def steps(self) -> list[Step]:
        dither = [Step("dither", add_delay(self.log.bits))] if self.dither else []
        return [*dither, *self.weigher.steps, *self.sampler.steps]

    @property
    def stage_budget(self) -> float:
        return self.sampler.stage_budget

    def sampler_cuts(self, cuts: Cuts) -> Cuts:
        return cuts[-len(self.sampler.steps) :]

    def latency(self, cuts: Cuts) -> int:
        replay = self.beats - 1 if self.weigher.normalised else 0
        return sum(cuts) + replay + self.sampler.waiting()

    def rest(self, cuts: Cuts) -> int:
        return self.sampler.rest(self.sampler_cuts(cuts))

    @property
    def facts(self) -> dict[str, str]:
        exp = self.weigher.exp
        kernel = "piecewise quadratic"
        if isinstance(exp, TableExpSpec):
            index = f"{self.dither.bits} bits of dither" if self.dither else exp.index
            kernel = (
                f"table of {len(exp.table)} entries that are not zero, "
                f"{2.0**exp.step_exponent:g} {exp.unit} apart; index by {index}"
            )
        dynorm = f"on {self.weigher.log.bits} bits" if self.weigher.normalised else "none"
        return {"DyNorm": dynorm, "Exp": kernel, **self.sampler.facts}

    @property
    def ceiling(self) -> int:
        return self.log.highest if self.weigher.normalised else 0

    @property
    def drawable_gap(self) -> int:
        # The worst place is last, after labels that all tie for best: a weight must then span a
        # whole step of the threshold.
        weigher = self.weigher
        weights = weigher.weight_by_gap[0 if weigher.normalised else weigher.origin :]
        total = (self.labels - 1) * weights[0] + weights
        lost = weights < np.ceil(total / 2.0**self.threshold_bits)
        gap = max(int(np.argmax(lost)) - 1, 0)
        return self.dither.widest_gap(gap) if self.dither else gap

    def probabilities(self, values: Ints) -> Floats:
        if not self.dither:
            return self.sampler.probabilities(self.weigher.weights(values))
        keys, shares = self.dither.outcomes(values)
        return np.asarray(shares @ self.sampler.probabilities(self.weigher.weights(keys)))
