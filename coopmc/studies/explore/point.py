"""One design, with all that has been found out about it."""

from dataclasses import dataclass
from typing import Any, NamedTuple

from coopmc.generation import option_flags
from coopmc.golden.cores.gibbs import GibbsSpec
from coopmc.studies.explore.estimate import Cost
from coopmc.studies.explore.goal import Goal
from coopmc.studies.explore.quality import Assessment
from coopmc.studies.explore.space import Options


class Miss(NamedTuple):
    """A constraint that a design does not meet."""

    constraint: str  # the option's name
    factor: float  # by which it is missed, from 1 up
    how: str


@dataclass
class Point:
    options: Options
    spec: GibbsSpec
    error: float  # worst total variation; with the input's rounding, unless its format was given
    estimate: Cost
    quality: Assessment | None = None
    measured: Cost | None = None  # by synthesis
    unbuilt: str | None = None  # why it has no such figures, or failed verification
    verified: bool = False

    @property
    def cost(self) -> Cost:
        return self.measured or self.estimate

    @property
    def flags(self) -> list[str]:
        return option_flags(self.spec)

    def precision_misses(self, goal: Goal) -> list[Miss]:
        if goal.max_error and self.error > goal.max_error:
            return [
                Miss("max_error", self.error / goal.max_error, f"its error is {self.error:.3g}")
            ]
        return [Miss(*miss) for miss in self.quality.misses] if self.quality else []

    def cost_misses(self, goal: Goal) -> list[Miss]:
        (area, rate), misses = self.cost, []
        about = "" if self.measured else "about "
        if goal.min_throughput and rate < goal.min_throughput:
            how = f"it makes {about}{rate:.3g} samples a second"
            misses.append(Miss("min_throughput", goal.min_throughput / rate, how))
        if goal.max_area and area > goal.max_area:
            how = f"it has {about}{area:,.0f} {goal.area_unit}"
            misses.append(Miss("max_area", area / goal.max_area, how))
        return misses

    def misses(self, goal: Goal) -> list[Miss]:
        return self.precision_misses(goal) + self.cost_misses(goal)

    def figures(self) -> dict[str, Any]:
        spec, quality = self.spec, self.quality
        return {
            "sampler": spec.method,
            "lanes": spec.design.lanes,
            "input_bits": spec.log.bits,
            "fraction_bits": spec.log.fraction_bits,
            "unit": spec.unit,
            "pipeline_depth": sum(spec.cuts),
            "worst_tv": spec.accuracy.worst_tv,
            "error": self.error,
            "reach": spec.accuracy.reach,
            "area": self.measured and self.measured.area,
            "samples_per_second": self.measured and self.measured.samples_per_second,
            "estimated_area": round(self.estimate.area),
            "verified": self.verified,
            **(quality.figures() if quality else {}),
        }
