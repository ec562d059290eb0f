"""Whether a workload does as well on a core of the paper's as on `float`."""

from collections.abc import Callable, Hashable, Mapping
from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from coopmc.backend_choice import BackendChoice
from coopmc.golden.formats import Floats
from coopmc.studies.reproduce.lab import Lab
from coopmc.studies.trials import setting_for
from coopmc.workloads.judging import Quality
from coopmc.workloads.workload import Setting

Chain = Callable[[Setting], Floats]  # gives its quality as it goes

# So fine that only the exp kernel errs.
_SURROUNDINGS = {"sampler": "tree", "fraction_bits": 8, "threshold_bits": 32}
CORE_METHOD = (
    "The draws are those of the bit-exact core, with 8 fraction bits in a log-weight and a 32-bit "
    "threshold."
)


class Measure(NamedTuple):
    quality: Quality
    margin: float

    @property
    def rule(self) -> str:
        return (
            f"its mean final {self.quality.name} is no more than {self.margin:g} worse than that "
            "of float's worst seed"
        )


@dataclass(frozen=True)
class Runs:
    """One workload's curves, each seeds × steps."""

    measure: Measure
    on_float: Floats
    on_cores: Mapping[Any, Floats]

    @property
    def standard(self) -> float:
        return float(self.on_float[:, -1].mean())

    def final(self, core: Hashable) -> float:
        return float(self.on_cores[core][:, -1].mean())

    def matches(self, core: Hashable) -> bool:
        (quality, margin), final = self.measure, self.final(core)
        return any(quality.loss(final, each) <= margin for each in self.on_float[:, -1])

    def beside_float(self, core: Hashable) -> str:
        return f"{self.final(core):.3g} against float's {self.standard:.3g}"


def compare(
    lab: Lab,
    measure: Measure,
    chains: Mapping[str, Chain],
    cores: Mapping[Any, Mapping[str, Any]],
    seeds: list[int],
) -> dict[str, Runs]:
    backends = [
        BackendChoice(),
        *(BackendChoice.take("fixed", False, _SURROUNDINGS | {**each}) for each in cores.values()),
    ]
    jobs, compared = [(backend, seed) for backend in backends for seed in seeds], {}
    for name, chain in chains.items():
        curves = np.array(lab.runner.map(partial(_run, chain), jobs, name))
        on_float, *on_cores = curves.reshape(len(backends), len(seeds), -1)
        compared[name] = Runs(measure, on_float, dict(zip(cores, on_cores, strict=True)))
    return compared


def _run(chain: Chain, job: tuple[BackendChoice, int]) -> Floats:
    return chain(setting_for(job[0], 0.0, job[1]))


def matching(runs: Mapping[str, Runs], core: Hashable) -> str:
    """How many workloads match float, or for a lone one its figures."""
    if len(runs) == 1:
        (only,) = runs.values()
        return f"{only.measure.quality.name} {only.beside_float(core)}"
    return f"{sum(each.matches(core) for each in runs.values())} of {len(runs)} match float"
