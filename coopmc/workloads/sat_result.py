"""What `sat` returns."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from coopmc.files import encode_json
from coopmc.formats.dimacs import signed_literals, value_lines
from coopmc.golden.formats import Ints
from coopmc.golden.workloads.sat.formula import Formula
from coopmc.golden.workloads.sat.parameters import Parameters
from coopmc.plots import Curves
from coopmc.workloads.workload import Result

SAVED_FORMAT = 1


EXIT_STATUSES = {"SATISFIABLE": 10, "UNSATISFIABLE": 20, "UNKNOWN": 0}


_PEAKS_LISTED = 10


@dataclass(frozen=True, kw_only=True)
class SatResult(Result):
    """Its `updates` are flips. It cannot be made with an assignment that fails the formula."""

    formula: Formula = field(repr=False)
    parameters: Parameters
    assignment: NDArray[np.bool_] | None = None  # a value for each variable, from the first
    fewest_unsatisfied: int | None = None
    trace: Sequence[tuple[int, int]] = field(default=(), repr=False)  # flips, unsatisfied clauses
    visits: Ints | None = None  # to each assignment, whose lowest bit is the first variable

    def __post_init__(self) -> None:
        if self.assignment is not None and not self.formula.is_satisfied_by(self.assignment):
            raise RuntimeError("the search ended on an assignment that fails the formula")

    @property
    def succeeded(self) -> bool:
        return self.assignment is not None

    @property
    def status(self) -> str:
        if self.succeeded:
            return "SATISFIABLE"
        return "UNSATISFIABLE" if self.formula.contradiction else "UNKNOWN"

    @property
    def exit_status(self) -> int:
        return EXIT_STATUSES[self.status]

    def figures(self) -> dict[str, Any]:
        figures = {
            "status": self.status,
            "assignment": None if self.assignment is None else signed_literals(self.assignment),
            "variables": self.formula.variables,
            "clauses": self.formula.clause_count,
            "fewest_unsatisfied": self.fewest_unsatisfied,
            **self.parameters._asdict(),
        }
        if self.visits is not None:
            figures["most_visited"] = self._peaks(self.visits)
        return figures

    def lines(self) -> list[str]:
        settings = ", ".join(
            f"{key} {value:.4g}" for key, value in self.parameters._asdict().items()
        )
        formula = self.formula
        lines = [f"{formula.variables:,} variables, {formula.clause_count:,} clauses; {settings}"]
        if formula.contradiction:
            lines.append(formula.contradiction)
        elif not self.succeeded:
            lines.append(
                f"no solution within --max-flips; the fewest clauses unsatisfied were "
                f"{self.fewest_unsatisfied:,}"
            )
        for peak in [] if self.visits is None else self._peaks(self.visits):
            kind = ", a solution" * peak["solution"]
            lines.append(f"{peak['visits']:,} visits to assignment {peak['number']}{kind}")
        return lines

    def text(self) -> str:
        comments = [f"c {line}" for line in super().text().splitlines()]
        values = [] if self.assignment is None else value_lines(self.assignment)
        return "\n".join([*comments, f"s {self.status}", *values])

    def files(self, output: Path) -> dict[Path, bytes]:
        if output.suffix.lower() == ".json":
            return {output: encode_json(SAVED_FORMAT, self.summary())}
        return {output: f"{self.text()}\n".encode()}

    def convergence(self) -> Curves:
        if self.visits is not None:
            return self._histogram(self.visits)
        flips, unsatisfied = np.reshape(self.trace, (-1, 2)).T
        return Curves("sat", "flips", "unsatisfied clauses", flips, {"unsatisfied": unsatisfied})

    def _peaks(self, visits: Ints) -> list[dict[str, Any]]:
        visited = np.flatnonzero(visits)
        peaks = visited[np.argsort(-visits[visited], kind="stable")[:_PEAKS_LISTED]]
        solutions = self.formula.solutions_among(peaks).tolist()
        return [
            {"number": number, "visits": int(visits[number]), "solution": number in solutions}
            for number in peaks.tolist()
        ]

    def _histogram(self, visits: Ints) -> Curves:
        """The paper's Fig. 3: a spike for each assignment visited."""
        visited = np.flatnonzero(visits)
        solves = np.isin(visited, self.formula.solutions_among(visited))
        spikes = np.outer(visits[visited] / max(self.updates, 1), [0, 1, 0])
        lines: dict[str, Any] = {
            name: np.where(members[:, None], spikes, np.nan).ravel()
            for name, members in (("others", ~solves), ("solutions", solves))
        }
        x_label = "assignment, as a binary number"
        return Curves("sat", x_label, "share of visits", np.repeat(visited, 3), lines)
