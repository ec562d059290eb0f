"""What the stream shell, the models and the error analysis need to know of a data path."""

from abc import ABC, abstractmethod
from dataclasses import dataclass

from coopmc.golden.formats import Field, Floats, Ints, LogFormat, ceil_div
from coopmc.golden.schedule import Cuts, Step
from coopmc.golden.stored import Stored


@dataclass(frozen=True, kw_only=True)
class Design(Stored, ABC):
    """A stall-free pipeline from beats of `lanes` values to one label.

    The register after its last step is the shell's output queue.
    """

    labels: int
    lanes: int

    @property
    def beats(self) -> int:
        return ceil_div(self.labels, self.lanes)

    @property
    @abstractmethod
    def values(self) -> Field:
        """One beat of input."""

    @property
    def impossible(self) -> int:
        """The value of a label that is never drawn, which pads a short distribution."""
        return -(1 << (self.values.bits - 1)) if self.values.signed else 0

    @property
    @abstractmethod
    def draw_bits(self) -> list[int]:
        """The widths of the random numbers taken with a distribution's first beat."""

    @property
    def beat_bits(self) -> list[int]:
        """The widths of the random numbers taken with every beat."""
        return []

    @property
    @abstractmethod
    def steps(self) -> list[Step]: ...

    @property
    @abstractmethod
    def stage_budget(self) -> float:
        """The nanoseconds of logic in a stage that give the most throughput per area."""

    @property
    @abstractmethod
    def facts(self) -> dict[str, str]:
        """The widths and tables, for the datasheet."""

    @abstractmethod
    def probabilities(self, values: Ints) -> Floats:
        """The exact chance of each label of one distribution, given ideal random bits."""

    def latency(self, cuts: Cuts) -> int:
        """Clock edges from a distribution's last beat to its label."""
        return sum(cuts)

    def rest(self, cuts: Cuts) -> int:
        """The idle cycles needed after each distribution."""
        return 0

    def fewest_beats(self, cuts: Cuts) -> int:
        """The shell pads a shorter distribution to this many beats."""
        return self.beats


@dataclass(frozen=True, kw_only=True)
class SoftmaxDesign(Design):
    """A data path that draws from the softmax of its log-weights."""

    log: LogFormat

    @property
    def values(self) -> Field:
        meaning = "log-weights; the most negative code is forbidden"
        return Field("log_weights", self.log.bits, meaning, self.lanes, signed=True)

    @property
    def ceiling(self) -> int:
        """The highest code that the design is meant for."""
        return self.log.highest

    @property
    @abstractmethod
    def drawable_gap(self) -> int:
        """How many codes below the best a label can be, and still be drawn whatever the others."""

    @property
    def reach(self) -> float:
        """The drawable gap in nats, as far as the input format goes."""
        return min(self.drawable_gap, self.ceiling + self.log.highest) * self.log.nats_per_code
