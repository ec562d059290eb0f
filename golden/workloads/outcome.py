"""How one run ended, whether a chain's or a deterministic baseline's."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import StrEnum

from coopmc.golden.formats import Floats


class Verdict(StrEnum):
    RIGHT = "right"
    WRONG = "wrong"  # it gave an answer, and the answer is bad
    UNFINISHED = "unfinished"  # its budget ended, and it said so
    CRASHED = "crashed"


@dataclass(frozen=True)
class Outcome:
    verdict: Verdict
    steps: int | None = None  # to reach a right answer, so None for any other
    quality: float | None = None
    curve: Floats | None = None  # the quality after each sweep
    scores: Mapping[str, float] = field(default_factory=dict)  # such as those against a --truth

    def __post_init__(self) -> None:
        if self.verdict != Verdict.RIGHT:
            object.__setattr__(self, "steps", None)
