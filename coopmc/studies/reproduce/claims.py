"""What an experiment finds."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from coopmc.studies.pages import Part

# Areas from another process and another tool cannot agree to the digit.
NEAR_ENOUGH = 0.9


@dataclass(frozen=True, kw_only=True)
class Claim:
    source: str
    statement: str
    paper: str
    ours: str
    rule: str
    holds: bool | None  # None if it could not be measured
    cause: str = ""  # dropped if the claim holds

    def __post_init__(self) -> None:
        if self.holds is not None:
            object.__setattr__(self, "holds", bool(self.holds))
        if self.holds:
            object.__setattr__(self, "cause", "")

    @property
    def verdict(self) -> str:
        return {True: "holds", False: "does not hold", None: "not measured"}[self.holds]


class Finding(NamedTuple):
    """One experiment's claims, and its section of the report."""

    title: str
    claims: Sequence[Claim]
    parts: Sequence[Part]


def gain_claim(source: str, statement: str, paper: float, ours: float, cause: str) -> Claim:
    """For a ratio that is better when larger. The paper's goes into the statement's braces."""
    return Claim(
        source=source,
        statement=statement.format(f"{paper:.3g}×"),
        paper=f"{paper:.3g}×",
        ours=f"{ours:.3g}×",
        rule=f"Ours is at least {NEAR_ENOUGH:.0%} of the paper's figure.",
        holds=ours >= NEAR_ENOUGH * paper,
        cause=cause,
    )
