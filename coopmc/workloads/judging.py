"""How one run of a workload is judged: its steps, its quality and whether it is right."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, ClassVar, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from coopmc.errors import NoAnswerError
from coopmc.golden.formats import Floats
from coopmc.golden.workloads.diagnostics import Diagnosis
from coopmc.golden.workloads.outcome import Outcome as Outcome
from coopmc.golden.workloads.outcome import Verdict as Verdict

if TYPE_CHECKING:
    from coopmc.workloads.workload import Setting

REFERENCE_RUNS = 3

_STEPS_AT_ONE_RATE = 2 * 10**9


class Quality(NamedTuple):
    name: str
    higher_is_better: bool = False

    def loss(self, value: Any, standard: float) -> Any:
        """How much worse than `standard` a value is."""
        return standard - value if self.higher_is_better else value - standard


@dataclass(frozen=True, kw_only=True)
class Judge(ABC):
    """A workload with its inputs read. It pickles, opens no file, and threads may share it."""

    step_unit: ClassVar[str]
    quality: ClassVar[Quality]
    baseline: ClassVar[str | None] = None  # the deterministic algorithm for the same problem
    reference_runs: ClassVar[int] = 0  # that it must be set `against` before it judges

    @property
    @abstractmethod
    def default_runs(self) -> int:
        """As many as finish in reasonable time."""

    @property
    @abstractmethod
    def criterion(self) -> str:
        """What makes a run right, in words."""

    @property
    def curve_name(self) -> str:
        return self.quality.name

    def reference(self, setting: "Setting") -> Any:
        """What to remember of one fault-free run on `float`."""
        raise NotImplementedError

    def against(self, references: Sequence[Any]) -> Self:
        raise NotImplementedError

    def run(self, setting: "Setting") -> Outcome:
        try:
            return self._run(setting)
        except NoAnswerError:
            return Outcome(Verdict.UNFINISHED)

    @abstractmethod
    def _run(self, setting: "Setting") -> Outcome: ...

    def diagnose(self, setting: "Setting") -> Diagnosis | None:
        """R-hat, and effective samples in 100 sweeps, of a chain that is meant to mix and does."""
        return None

    def picture(self, setting: "Setting") -> NDArray[np.uint8] | None:
        """One run's result, if it is something to look at."""
        return None

    def run_baseline(self, setting: "Setting") -> Outcome:
        """One run of the baseline, at the backend's fault rate."""
        raise NotImplementedError


@dataclass(frozen=True, kw_only=True)
class ComparingJudge(Judge):
    """For answers that cannot be checked. They may be worse than the references by `max_loss`."""

    reference_runs = REFERENCE_RUNS

    max_loss: float

    def loss(self, qualities: Floats, usual: float) -> Floats:
        """What `max_loss` limits, given the `usual` quality on `float`."""
        return self.quality.loss(qualities, usual)

    @abstractmethod
    def reference(self, setting: "Setting") -> Any:
        """What to remember of one fault-free run on `float`."""

    @abstractmethod
    def against(self, references: Sequence[Any]) -> Self: ...


class Measured(NamedTuple):
    quality: float
    curve: Floats
    scores: Mapping[str, float]


@dataclass(frozen=True, kw_only=True)
class CurveJudge(ComparingJudge):
    """A run must end within `max_loss`, as a share, of the worst reference's quality."""

    step_unit = "sweeps"

    max_loss: float = 0.01
    standard: float = np.nan

    @abstractmethod
    def measure(self, setting: "Setting") -> Measured: ...

    def loss(self, qualities: Floats, usual: float) -> Floats:
        return super().loss(qualities, usual) / (abs(usual) or 1)

    def reference(self, setting: "Setting") -> float:
        return self.measure(setting).quality

    def against(self, references: Sequence[float]) -> Self:
        return replace(self, standard=max(references, key=lambda q: self.quality.loss(q, 0)))

    @property
    def criterion(self) -> str:
        return (
            f"its {self.quality.name} ends no more than {100 * self.max_loss:g}% worse than "
            f"fault-free float's {self.standard:,.7g}"
        )

    def _run(self, setting: "Setting") -> Outcome:
        quality, curve, scores = self.measure(setting)
        losses = self.quality.loss(np.append(curve, quality), self.standard)
        good = losses <= self.max_loss * abs(self.standard)
        steps = min(int(good.argmax()) + 1, len(curve))
        return Outcome(Verdict.RIGHT if good[-1] else Verdict.WRONG, steps, quality, curve, scores)


def affordable_runs(longest: int, most: int = 100) -> int:
    """From 10 to `most`, so that runs that all take `longest` steps still end in some minutes."""
    return min(max(_STEPS_AT_ONE_RATE // max(longest, 1), 10), most)
