"""What many runs add up to."""

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from coopmc.golden.formats import Floats
from coopmc.golden.workloads.intervals import share_interval
from coopmc.workloads.judging import Outcome, Verdict

PERCENTILES = {
    "min": 0,
    "p5": 5,
    "q1": 25,
    "median": 50,
    "q3": 75,
    "p95": 95,
    "p99": 99,
    "max": 100,
}


@dataclass(frozen=True)
class Tally:
    outcomes: Sequence[Outcome]

    @property
    def counts(self) -> dict[str, int]:
        counted = Counter(outcome.verdict for outcome in self.outcomes)
        return {verdict.value: counted[verdict] for verdict in Verdict}

    @property
    def success_rate(self) -> float:
        return self.counts[Verdict.RIGHT] / len(self.outcomes)

    @property
    def success_interval(self) -> tuple[float, float]:
        return share_interval(self.counts[Verdict.RIGHT], len(self.outcomes))

    @property
    def steps(self) -> dict[str, int | None]:
        """Quantiles over all runs. A failed run never arrives, so one that falls on it is None."""
        steps = [math.inf if outcome.steps is None else outcome.steps for outcome in self.outcomes]
        values = np.percentile(steps, list(PERCENTILES.values()), method="inverted_cdf")
        named = zip(PERCENTILES, values, strict=True)
        return {name: int(value) if value < math.inf else None for name, value in named}

    @property
    def median_steps(self) -> int | None:
        return self.steps["median"]

    @property
    def quality(self) -> dict[str, float] | None:
        """Of the runs that gave anything to measure."""
        values = np.array([each.quality for each in self.outcomes if each.quality is not None])
        if not len(values):
            return None
        return {
            "mean": float(values.mean()),
            "standard_error": float(values.std() / math.sqrt(max(len(values) - 1, 1))),
            "median": float(np.median(values)),
            "min": float(values.min()),
            "max": float(values.max()),
        }

    @property
    def scores(self) -> dict[str, float]:
        """The mean of each of the workload's other measures."""
        scored = [outcome.scores for outcome in self.outcomes if outcome.scores]
        names = scored[0] if scored else ()
        return {
            name: float(np.mean([each[name] for each in scored if name in each])) for name in names
        }

    @property
    def curve(self) -> Floats | None:
        """The mean quality after each sweep."""
        curves = [outcome.curve for outcome in self.outcomes if outcome.curve is not None]
        return np.mean(curves, axis=0) if curves else None

    def verdicts(self) -> dict[str, Any]:
        return {
            "success_rate": self.success_rate,
            "success_interval": list(self.success_interval),
            **self.counts,
        }

    def summary(self) -> dict[str, Any]:
        return {
            **self.verdicts(),
            "median_steps": self.median_steps,
            "steps": self.steps,
            "quality": self.quality,
            "scores": self.scores,
        }
