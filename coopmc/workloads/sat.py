"""Boolean satisfiability by McSAT (Deka et al., section 4a)."""

import json
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from coopmc.errors import InputError
from coopmc.formats.dimacs import read_formula, signed_literals, value_lines
from coopmc.golden.cores.options import option
from coopmc.golden.engines.sat.problem import Problem
from coopmc.golden.formats import Ints
from coopmc.golden.workloads.sat.formula import Formula
from coopmc.golden.workloads.sat.parameters import DEFAULT_K, Parameters, default_flips
from coopmc.plots import Curves
from coopmc.progress import progress_bar
from coopmc.workloads.judging import Judge, Outcome, Quality, Verdict, affordable_runs
from coopmc.workloads.workload import Result, Setting, Workload

SAVED_FORMAT = 1
EXIT_STATUSES = {"SATISFIABLE": 10, "UNSATISFIABLE": 20, "UNKNOWN": 0}
_PEAKS_LISTED = 10
_HOPELESS_FLIPS = 10_000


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
            saved = json.dumps({"format": SAVED_FORMAT} | self.summary(), indent=2)
        else:
            saved = self.text()
        return {output: f"{saved}\n".encode()}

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


@dataclass(frozen=True, kw_only=True)
class Sat(Workload):
    """An assignment that satisfies a formula, by McSAT's local search.

    FORMULA is a DIMACS CNF file. The output is `s` and `v` lines, or .json. The exit status is 10
    if a solution is found, 20 if the formula is unsatisfiable on its face, and otherwise 0.
    """

    engine = "sat-engine"
    inputs = ("FORMULA",)

    alpha: float | None = option(
        None, "temperature of the variable's draw (default: by the clauses' length)", (0.001, 1e6)
    )
    beta: float | None = option(
        None, "temperature of the clause's draw (default: 1 / (5 + ln clauses))", (0.001, 1e6)
    )
    k: float = option(DEFAULT_K, "extra energy of each clause that a flip breaks", (0.0, 1000.0))
    max_flips: int | None = option(
        None,
        "flips before giving up (default: 200,000 a variable, up to 10^9; a tenth on an engine)",
        (0, 10**15),
    )
    terminate: bool = option(True, "stop at the first solution")

    def run(self, inputs: Sequence[Any], setting: Setting) -> SatResult:
        return self.solve(read_formula(*inputs), setting)

    def engine_model(self, source: Any) -> Problem:
        formula = read_formula(source)
        return Problem(formula, Parameters.of(formula, self.alpha, self.beta, self.k))

    def judge(self, inputs: Sequence[Any]) -> "SatJudge":
        if not self.terminate:
            raise InputError("a study times the first solution, so it takes no --no-terminate")
        return SatJudge(workload=self, formula=read_formula(*inputs))

    def budget(self, formula: Formula) -> int:
        return default_flips(formula) if self.max_flips is None else self.max_flips

    def solve(self, formula: Formula, setting: Setting) -> SatResult:
        parameters = Parameters.of(formula, self.alpha, self.beta, self.k)
        problem: dict[str, Any] = {"formula": formula, "parameters": parameters}
        if formula.contradiction:
            return SatResult(**setting.provenance(), **problem, updates=0, seconds=0.0)

        from coopmc.golden.engines.backend import EngineBackend
        from coopmc.golden.engines.sat.driver import mcsat_on_engine
        from coopmc.golden.workloads.sat.chain import mcsat

        on_engine = isinstance(setting.backend, EngineBackend)
        search, flips = mcsat_on_engine if on_engine else mcsat, self.budget(formula)
        if on_engine and self.max_flips is None:
            flips //= 10  # simulating an engine is far slower than the software
        with progress_bar("sat", "flip") as progress:
            walk = search(
                formula,
                parameters,
                setting.backend,
                seed=setting.seed,
                max_flips=flips,
                terminate=self.terminate,
                progress=progress,
            )
        return SatResult(
            **setting.provenance(),
            **problem,
            updates=walk.flips,
            seconds=walk.seconds,
            assignment=walk.solution,
            fewest_unsatisfied=walk.fewest_unsatisfied,
            trace=walk.trace,
            visits=walk.visits,
        )


@dataclass(frozen=True, kw_only=True)
class SatJudge(Judge):
    step_unit = "flips"
    quality = Quality("unsatisfied clauses")
    baseline = "DPLL"
    reference_runs = 1

    workload: Sat
    formula: Formula
    refuted: bool = False

    @property
    def default_runs(self) -> int:
        return affordable_runs(self.workload.budget(self.formula))

    @property
    def criterion(self) -> str:
        budget, hopeless = self.workload.budget(self.formula), ", but there is none" * self.refuted
        return f"it finds a solution within {budget:,} flips{hopeless}"

    def reference(self, setting: Setting) -> bool:
        from coopmc.golden.workloads.sat.dpll import is_soon_refuted

        return is_soon_refuted(self.formula)

    def against(self, references: Sequence[bool]) -> Self:
        """Every run on a formula with no solution spends its budget, so the default is cut."""
        (refuted,), workload = references, self.workload
        if refuted and workload.max_flips is None:
            workload = replace(workload, max_flips=_HOPELESS_FLIPS)
        return replace(self, workload=workload, refuted=refuted)

    def _run(self, setting: Setting) -> Outcome:
        result = self.workload.solve(self.formula, setting)
        verdict = Verdict.UNFINISHED if result.status == "UNKNOWN" else Verdict.RIGHT
        return Outcome(verdict, result.updates, result.fewest_unsatisfied)

    def run_baseline(self, setting: Setting) -> Outcome:
        from coopmc.golden.workloads.sat.dpll import dpll

        with progress_bar("DPLL", "step") as progress:
            return dpll(self.formula, setting.backend, setting.seed, progress=progress)
