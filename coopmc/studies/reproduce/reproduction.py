"""The findings together, as text, JSON, Markdown and a page."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

from coopmc.files import encode_json
from coopmc.studies.pages import Command, Heading, Paragraph, Part, Table, encode_page
from coopmc.studies.reproduce.claims import Claim, Finding

SAVED_FORMAT = 1
FILES = ("report.html", "claims.json", "claims.md")

_TITLE = "CoopMC and Deka et al., reproduced"
_PAPERS = (
    "The papers are “CoopMC: Algorithm-Architecture Co-Optimization for Markov Chain Monte Carlo "
    "Accelerators” (Chai et al., 2022) and “Markov chain algorithms: a template for building "
    "future robust low-power systems” (Deka et al., 2014). Each verdict is computed from the "
    "measurements by a rule of ours, which the experiment's section states."
)
_TONES = {True: "good", False: "bad", None: "faint"}


class Substitution(NamedTuple):
    paper: str
    ours: str
    generated: bool


@dataclass(frozen=True, kw_only=True)
class Reproduction:
    quick: bool
    data: Path | None
    command: str
    substitutions: Sequence[Substitution] = field(repr=False)
    findings: dict[str, Finding] = field(repr=False)  # by experiment

    @property
    def claims(self) -> list[Claim]:
        return [claim for finding in self.findings.values() for claim in finding.claims]

    def summary(self) -> dict[str, Any]:
        return {
            "quick": self.quick,
            "data": self.data and str(self.data),
            "substitutions": [each._asdict() for each in self.substitutions],
            "claims": [
                {"experiment": name, **asdict(claim)}
                for name, finding in self.findings.items()
                for claim in finding.claims
            ],
        }

    def text(self) -> str:
        lines = []
        for claim in self.claims:
            lines.append(f"{claim.verdict:13}  {claim.source}: {claim.statement}")
            lines.append(f"{'':13}  paper: {claim.paper}; ours: {claim.ours}")
        return "\n".join([*lines, "", self._outcome()])

    def files(self, folder: Path) -> dict[Path, bytes]:
        saved = encode_json(SAVED_FORMAT, self.summary())
        contents = self._page(), saved, self._markdown().encode()
        return {folder / name: content for name, content in zip(FILES, contents, strict=True)}

    def _outcome(self) -> str:
        counts = Counter(claim.holds for claim in self.claims)
        outcome = f"Claims that hold: {counts[True]}; that do not: {counts[False]}"
        outcome += f"; not measured: {counts[None]}." if counts[None] else "."
        if self.quick:
            outcome += " This was a quick run, with fewer seeds, shorter chains and smaller sweeps."
        if generated := sum(each.generated for each in self.substitutions):
            outcome += f" Inputs that are generated stand-ins: {generated}."
        return outcome

    def _claims_table(self) -> Table:
        return Table(
            ("source", "claim", "paper", "ours", "verdict", "cause"),
            [(c.source, c.statement, c.paper, c.ours, c.verdict, c.cause) for c in self.claims],
            [_TONES[claim.holds] for claim in self.claims],
        )

    def _inputs_table(self) -> Table:
        return Table(
            ("the paper's input", "ours"), [(each.paper, each.ours) for each in self.substitutions]
        )

    def _markdown(self) -> str:
        blocks = [f"# {_TITLE}", self._outcome(), self._claims_table().text("github")]
        if self.substitutions:
            blocks += ["## Substitutions", self._inputs_table().text("github")]
        return "\n\n".join(blocks) + "\n"

    def _page(self) -> bytes:
        parts: list[Part] = [
            Paragraph(_PAPERS),
            Command(self.command),
            Heading("Claims"),
            Paragraph(self._outcome()),
            self._claims_table(),
        ]
        if self.substitutions:
            where = f"The --data folder is “{self.data}”." if self.data else "No --data was given."
            parts += [Heading("Substitutions"), Paragraph(where), self._inputs_table()]
        for title, claims, section in self.findings.values():
            rules = Table(
                ("claim", "rule", "verdict"),
                [(claim.statement, claim.rule, claim.verdict) for claim in claims],
                [_TONES[claim.holds] for claim in claims],
            )
            parts += [Heading(title), *section, rules]
        return encode_page(_TITLE, parts)
