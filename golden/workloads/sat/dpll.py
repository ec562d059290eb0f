"""Iterative DPLL, the deterministic baseline: unit propagation, a trail and backtracking.

Each step gives one variable a value, whether as a decision, as an implication or as a decision's
second try. A fault sends that value to any variable instead. The book-keeping is never at fault.
"""

from collections.abc import Callable
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from coopmc.golden.backends import Backend, Stream, or_fault
from coopmc.golden.formats import Floats, Ints
from coopmc.golden.jit import hot, inlined
from coopmc.golden.workloads.baseline import fault_stream
from coopmc.golden.workloads.outcome import Outcome, Verdict
from coopmc.golden.workloads.sat.chain import mcsat
from coopmc.golden.workloads.sat.formula import Formula, Incidence
from coopmc.golden.workloads.sat.parameters import Parameters, default_flips

# Work is steps times literals, since a decision may read the whole formula.
_DEFAULT_WORK, _BRIEF_WORK = 1 << 35, 1 << 31
_WORK_PER_CALL = 1 << 26  # an interrupt waits for the end of a call
_MOST_DEFAULT_STEPS = 10**7

_UNSET = 2
_RUNNING, _SATISFIED, _REFUTED, _TRAIL_OVERRUN = range(4)
_DEPTH, _UNITS, _CONFLICTS, _OPEN, _STEPS = range(5)  # the places in `_Solver.counters`
_CLAUSE_WEIGHTS = 5.0 ** -np.arange(16)  # in a decision, by the literals not yet false


class _Solver(NamedTuple):
    values: NDArray[np.uint8]
    true: Ints  # literals of each clause
    not_false: Ints
    trail: Ints  # the literals set, oldest first; without faults, each variable at most once
    untried: NDArray[np.bool_]  # on the trail: a decision whose other value is still to be tried
    units: Ints  # a stack of the clauses that have come down to one literal
    stacked: NDArray[np.bool_]
    scored: NDArray[np.uint8]  # the values at the last decision
    stale: NDArray[np.bool_]  # variables whose merit and choice are out of date
    merits: Floats
    choices: NDArray[np.uint8]  # each variable's more useful value
    counters: Ints

    @classmethod
    def of(cls, formula: Formula, trail: int) -> "_Solver":
        variables, lengths = formula.variables, formula.reduced.lengths
        units = np.argsort(lengths != 1, kind="stable")
        counters = [0, np.sum(lengths == 1), np.sum(lengths == 0), len(lengths), 0]
        return cls(
            np.full(variables, _UNSET, np.uint8),
            np.zeros_like(lengths),
            lengths,
            np.empty(trail, np.int64),
            np.empty(trail, bool),
            units,
            lengths == 1,
            np.full(variables, _UNSET, np.uint8),
            np.ones(variables, bool),
            np.empty(variables),
            np.empty(variables, np.uint8),
            np.array(counters),
        )


def dpll(
    formula: Formula,
    backend: Backend,
    seed: int,
    max_steps: int | None = None,
    *,
    spare_trail: int = 0,
    progress: Callable[[int, int], None] = lambda done, total: None,
) -> Outcome:
    """One run at the backend's fault rate. Without faults, the seed does not matter.

    The trail has a place for each variable, and `spare_trail` more, which only faults can fill.
    """
    if max_steps is None:
        max_steps = min(_steps_in(_DEFAULT_WORK, formula), _MOST_DEFAULT_STEPS)
    status, solver = _solve(formula, backend, seed, max_steps, spare_trail, progress)
    if status in (_RUNNING, _TRAIL_OVERRUN):
        return Outcome(Verdict.UNFINISHED if status == _RUNNING else Verdict.CRASHED)
    if status == _SATISFIED:
        wrong = not formula.is_satisfied_by(solver.values == 1)
    else:
        wrong = backend.fault_rate > 0 and is_found_satisfiable(formula)
    return Outcome(Verdict.WRONG if wrong else Verdict.RIGHT, int(solver.counters[_STEPS]))


def is_soon_refuted(formula: Formula) -> bool:
    """Whether about a second's work, without faults, shows that it has no solution."""
    return _brief_status(formula) == _REFUTED


@lru_cache(maxsize=1)
def is_found_satisfiable(formula: Formula) -> bool:
    """Without faults, by a brief DPLL or else by McSAT within its default budget."""
    if (status := _brief_status(formula)) != _RUNNING:
        return status == _SATISFIED
    flips = default_flips(formula)
    walk = mcsat(formula, Parameters.of(formula), Backend(), seed=0, max_flips=flips)
    return walk.solution is not None


def _brief_status(formula: Formula) -> int:
    return _solve(formula, Backend(), 0, _steps_in(_BRIEF_WORK, formula))[0]


def _steps_in(work: int, formula: Formula) -> int:
    return work // (len(formula.literals) + 1) + 1


def _solve(
    formula: Formula,
    backend: Backend,
    seed: int,
    max_steps: int,
    spare_trail: int = 0,
    progress: Callable[[int, int], None] = lambda done, total: None,
) -> tuple[int, _Solver]:
    solver = _Solver.of(formula, formula.variables + spare_trail)
    with fault_stream(backend, seed) as stream:
        while True:
            until = min(solver.counters[_STEPS] + _steps_in(_WORK_PER_CALL, formula), max_steps)
            status = _advance(stream, formula.incidence, solver, until)
            if status != _RUNNING or until == max_steps:
                return status, solver
            progress(int(until), max_steps)


@hot
def _advance(stream: Stream, formula: Incidence, solver: _Solver, until: int) -> int:
    counters = solver.counters
    while counters[_OPEN]:
        if counters[_STEPS] == until:
            return _RUNNING
        conflict = counters[_CONFLICTS] > 0
        forced = _backtrack(formula, solver) if conflict else _implied(formula, solver)
        if conflict and forced < 0:
            return _REFUTED
        meant = _decide(formula, solver) if forced < 0 else forced
        code = 2 * or_fault(stream, meant >> 1, len(solver.values)) + (meant & 1)

        counters[_STEPS] += 1
        if counters[_DEPTH] == len(solver.trail):
            return _TRAIL_OVERRUN
        solver.trail[counters[_DEPTH]], solver.untried[counters[_DEPTH]] = code, forced < 0
        counters[_DEPTH] += 1
        _unset(formula, solver, code >> 1)  # only a fault names a variable that has a value
        _set(formula, solver, code)
    return _SATISFIED


@inlined
def _set(formula: Incidence, solver: _Solver, code: int) -> None:
    counters, holders, starts = solver.counters, formula.holders, formula.holder_starts
    solver.values[code >> 1] = code & 1
    for clause in holders[starts[code] : starts[code + 1]]:
        counters[_OPEN] -= solver.true[clause] == 0
        solver.true[clause] += 1
    for clause in holders[starts[code ^ 1] : starts[(code ^ 1) + 1]]:
        solver.not_false[clause] -= 1
        counters[_CONFLICTS] += solver.not_false[clause] == 0
        if solver.not_false[clause] == 1 and not solver.true[clause] and not solver.stacked[clause]:
            solver.units[counters[_UNITS]], solver.stacked[clause] = clause, True
            counters[_UNITS] += 1


@inlined
def _unset(formula: Incidence, solver: _Solver, variable: int) -> None:
    if solver.values[variable] == _UNSET:
        return
    holders, starts = formula.holders, formula.holder_starts
    code = 2 * variable + solver.values[variable]
    solver.values[variable] = _UNSET
    for clause in holders[starts[code] : starts[code + 1]]:
        solver.true[clause] -= 1
        solver.counters[_OPEN] += solver.true[clause] == 0
    for clause in holders[starts[code ^ 1] : starts[(code ^ 1) + 1]]:
        solver.counters[_CONFLICTS] -= solver.not_false[clause] == 0
        solver.not_false[clause] += 1


@inlined
def _backtrack(formula: Incidence, solver: _Solver) -> int:
    """Undo the trail as far as the last untried decision, and return its opposite; or -1."""
    while solver.counters[_DEPTH]:
        solver.counters[_DEPTH] -= 1
        code = solver.trail[solver.counters[_DEPTH]]
        _unset(formula, solver, code >> 1)
        if solver.untried[solver.counters[_DEPTH]]:
            return code ^ 1
    return -1


@inlined
def _implied(formula: Incidence, solver: _Solver) -> int:
    """A unit clause's last literal, or -1. A clause stays stacked while it is a unit."""
    while solver.counters[_UNITS]:
        clause = solver.units[solver.counters[_UNITS] - 1]
        if solver.not_false[clause] == 1 and not solver.true[clause]:
            for code in formula.codes[formula.starts[clause] : formula.starts[clause + 1]]:
                if solver.values[code >> 1] == _UNSET:
                    return int(np.int64(code))
        solver.stacked[clause] = False
        solver.counters[_UNITS] -= 1
    return -1


@inlined
def _score(formula: Incidence, solver: _Solver, code: int) -> float:
    score = 0.0
    for clause in formula.holders[formula.holder_starts[code] : formula.holder_starts[code + 1]]:
        weight = _CLAUSE_WEIGHTS[min(solver.not_false[clause], len(_CLAUSE_WEIGHTS) - 1)]
        score += weight * (solver.true[clause] == 0)
    return score


@inlined
def _decide(formula: Incidence, solver: _Solver) -> int:
    """The variable that shortens the most short clauses either way, at its more useful value.

    Only those that share a clause with one that has changed since the last decision are rescored.
    """
    starts, best, chosen = formula.holder_starts, 0.0, -1
    for variable, value in enumerate(solver.values):
        if value != solver.scored[variable]:
            solver.scored[variable] = value
            for clause in formula.holders[starts[2 * variable] : starts[2 * variable + 2]]:
                for code in formula.codes[formula.starts[clause] : formula.starts[clause + 1]]:
                    solver.stale[code >> 1] = True
    for variable in range(len(solver.values)):
        if solver.stale[variable]:
            solver.stale[variable], solver.merits[variable] = False, 0
            if solver.values[variable] == _UNSET:
                false = _score(formula, solver, 2 * variable)
                true = _score(formula, solver, 2 * variable + 1)
                solver.merits[variable] = 1024 * false * true + false + true
                solver.choices[variable] = true >= false
        if solver.merits[variable] > best:
            best, chosen = solver.merits[variable], variable
    return 2 * chosen + solver.choices[chosen] if chosen >= 0 else 0
