"""What every experiment is given."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, TypeVar

from coopmc.studies.reproduce.inputs import Inputs
from coopmc.studies.runner import Runner
from coopmc.studies.trials import run_seeds
from coopmc.synthesis import Report, synth

Key = TypeVar("Key")
Size = TypeVar("Size")

Design = Mapping[str, Any]  # what `synth` takes: `core`, and its options

_SEED = 1


@dataclass(frozen=True)
class Lab:
    runner: Runner
    inputs: Inputs
    quick: bool

    def sized(self, *, quick: Size, full: Size) -> Size:
        return quick if self.quick else full

    def seeds(self, *, quick: int, full: int) -> list[int]:
        return run_seeds(_SEED, self.sized(quick=quick, full=full))

    def synthesized(self, designs: Mapping[Key, Design]) -> dict[Key, Report]:
        reports = self.runner.map(_synthesize, designs.values(), "synthesis")
        return dict(zip(designs, reports, strict=True))


def _synthesize(design: Design) -> Report:
    return synth(**design, blocks=False)
