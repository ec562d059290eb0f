"""Boolean satisfiability by McSAT (Deka et al., section 4a)."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from coopmc.errors import InputError
from coopmc.formats.dimacs import read_formula
from coopmc.formats.text import UNPACKERS
from coopmc.golden.cores.options import option
from coopmc.golden.engines.sat.problem import Problem
from coopmc.golden.workloads.sat.formula import Formula
from coopmc.golden.workloads.sat.parameters import DEFAULT_K, Parameters, default_flips
from coopmc.progress import progress_bar
from coopmc.workloads.sat_judge import SatJudge
from coopmc.workloads.sat_result import SatResult
from coopmc.workloads.workload import Setting, Workload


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

    def output_paths(self, output: Path) -> list[Path]:
        if output.suffix.lower() in (".npy", *UNPACKERS):
            raise InputError(f"{output}: an answer is saved as plain text or .json")
        return [output]

    def run(self, inputs: Sequence[Any], setting: Setting) -> SatResult:
        return self.solve(read_formula(*inputs), setting)

    def engine_model(self, source: Any) -> Problem:
        formula = read_formula(source)
        return Problem(formula, Parameters.of(formula, self.alpha, self.beta, self.k))

    def judge(self, inputs: Sequence[Any]) -> SatJudge:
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
