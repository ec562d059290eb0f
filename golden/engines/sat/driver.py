"""McSAT on an engine, as its host runs it."""

from collections.abc import Callable

from coopmc.errors import InputError
from coopmc.golden.backends import Backend
from coopmc.golden.engines.backend import EngineBackend
from coopmc.golden.engines.registers import WORD_BITS
from coopmc.golden.engines.sat.problem import Problem, Report
from coopmc.golden.engines.sat.spec import SatEngineSpec
from coopmc.golden.workloads.sat.chain import Walk
from coopmc.golden.workloads.sat.formula import Formula
from coopmc.golden.workloads.sat.parameters import Parameters
from coopmc.golden.workloads.search import Search


def mcsat_on_engine(
    formula: Formula,
    parameters: Parameters,
    backend: Backend,
    *,
    seed: int,
    max_flips: int,
    terminate: bool = True,
    progress: Callable[[int, int], None] = lambda done, total: None,
) -> Walk:
    """Called as `mcsat` is."""
    assert isinstance(backend, EngineBackend)
    if not terminate:
        raise InputError("sat-engine stops on a solution, so it takes no --no-terminate")
    problem = Problem(formula, parameters)
    spec = backend.engine_for(SatEngineSpec, problem)
    with backend.devices(spec, seed, 1) as (device,):
        device.install(spec.compile(problem, seed))

        def advance(most: int) -> tuple[int, int]:
            flips = device.run(min(most, (1 << WORD_BITS) - 1))
            return flips, Report.of(device.report()).unsatisfied

        search = Search(Report.of(device.report()).unsatisfied, max_flips)
        search.run(advance, lambda: progress(search.steps, max_flips))
        report = Report.of(device.report())
        solution = report.assignment[: formula.variables] if device.solved else None
    fewest = report.fewest_unsatisfied
    return Walk(solution, search.steps, search.seconds, fewest, search.trace, None)
