"""McSAT: a chain over assignments whose stationary distribution peaks at the solutions."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from coopmc.golden.backends import Backend, Demand
from coopmc.golden.formats import Ints
from coopmc.golden.workloads.sat.formula import Formula
from coopmc.golden.workloads.sat.kernels import FEWEST, NUMBER, UNSATISFIED, State, advance
from coopmc.golden.workloads.sat.parameters import MAX_HISTOGRAM_VARIABLES, Parameters
from coopmc.golden.workloads.search import Search


class Walk(NamedTuple):
    solution: NDArray[np.bool_] | None  # the first one met
    flips: int
    seconds: float
    fewest_unsatisfied: int
    trace: list[tuple[int, int]]  # flips, and the clauses then unsatisfied
    visits: Ints | None  # to each assignment, whose lowest bit is the first variable


def mcsat(
    formula: Formula,
    parameters: Parameters,
    backend: Backend,
    *,
    seed: int,
    max_flips: int,
    terminate: bool = True,
    progress: Callable[[int, int], None] = lambda done, total: None,
) -> Walk:
    """The formula has no empty clause. Without termination, a small one's visits are counted."""
    incidence = formula.incidence
    values = np.random.default_rng(seed).integers(2, size=formula.variables, dtype=np.uint8)
    state = State.of(incidence, values, parameters)
    counted = not terminate and formula.variables <= MAX_HISTOGRAM_VARIABLES
    visits = np.zeros(1 << formula.variables if counted else 0, np.int64)
    if counted:
        state.counters[NUMBER] = values @ (1 << np.arange(formula.variables))

    most_breaks = len(state.broken)
    demand = Demand(
        labels=max(len(state.choices), 2),
        span=max(state.classes.span, parameters.break_cost * most_breaks),
        labels_name="the longest clause's length",
    )
    search = Search(int(state.counters[UNSATISFIED]), max_flips if len(state.supports) else 0)
    with backend.streams(demand, seed, 1) as (stream,):

        def run(stop: bool) -> None:
            search.run(
                lambda most: advance(stream, incidence, state, visits, stop, most),
                lambda: progress(search.steps, max_flips),
                terminate=stop,
            )

        run(True)
        solution = None if search.distance else values.astype(bool)
        if not terminate:
            run(False)
    fewest = int(state.counters[FEWEST])
    return Walk(
        solution, search.steps, search.seconds, fewest, search.trace, visits if counted else None
    )
