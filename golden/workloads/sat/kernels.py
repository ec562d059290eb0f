"""McSAT's inner loop (Deka et al., Fig. 4). A flip visits only the clauses of its variable."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from coopmc.golden.backends import Stream, draw, or_fault
from coopmc.golden.backends.classes import TwoClasses, draw_item, favour, unfavour
from coopmc.golden.formats import Floats, Ints, index_bits
from coopmc.golden.jit import hot, inlined
from coopmc.golden.workloads.sat.formula import Incidence, Indices

UNSATISFIED, FEWEST, NUMBER = range(3)  # the places in `State.counters`

_ONE, _HALF = np.uint64(1), np.uint64(32)


class State(NamedTuple):
    values: NDArray[np.uint8]
    # A clause's low word counts its true literals, and its high word is the XOR of their variables.
    # So when one alone holds the clause up, the high word names it.
    supports: NDArray[np.uint64]
    breaks: NDArray[np.int32]  # N(x) of eq. 4.2, padded so that any such XOR is an index
    classes: TwoClasses  # the unsatisfied clauses are the favoured ones
    counters: Ints
    changed: Indices  # working space
    log_weights: Floats

    @classmethod
    def of(cls, formula: Incidence, values: NDArray[np.uint8], beta: float) -> "State":
        clauses = len(formula.starts) - 1
        state = cls(
            values,
            np.zeros(clauses, np.uint64),
            np.zeros(1 << index_bits(len(values)), np.int32),
            TwoClasses.of(clauses, 1 / beta),
            np.zeros(3, np.int64),
            np.empty(np.diff(formula.holder_starts).max(initial=0), np.uint32),
            np.empty(np.diff(formula.starts).max(initial=0)),
        )
        _count_supports(formula, state)
        return state


@hot
def _count_supports(formula: Incidence, state: State) -> None:
    unsatisfied = 0
    for clause in range(len(state.supports)):
        support = np.uint64(0)
        for code in formula.codes[formula.starts[clause] : formula.starts[clause + 1]]:
            if state.values[code >> 1] == code & 1:
                support = (support ^ np.uint64(code >> 1) << _HALF) + _ONE
        state.supports[clause] = support
        state.breaks[support >> _HALF] += np.uint32(support) == 1
        if not support:
            unsatisfied = favour(state.classes, unsatisfied, clause)
    state.counters[UNSATISFIED] = state.counters[FEWEST] = unsatisfied


@inlined
def _flip(formula: Incidence, state: State, unsatisfied: int, variable: np.uint64) -> int:
    """Clauses that change class are listed first and moved later, which spares many branches."""
    supports, breaks, changed = state.supports, state.breaks, state.changed
    falling = variable + variable + state.values[variable]
    rising, tag = falling ^ _ONE, variable << _HALF
    state.values[variable] = rising & _ONE

    made = np.uint64(0)
    for at in range(formula.holder_starts[rising], formula.holder_starts[rising + _ONE]):
        clause = formula.holders[np.uint64(at)]
        support = supports[clause]
        supports[clause] = (support ^ tag) + _ONE
        breaks[support >> _HALF] -= np.uint32(support) == 1
        changed[made] = clause
        made += np.uint64(support == 0)
    for at in range(made):
        unsatisfied = unfavour(state.classes, unsatisfied, changed[at])

    broken = np.uint64(0)
    for at in range(formula.holder_starts[falling], formula.holder_starts[falling + _ONE]):
        clause = formula.holders[np.uint64(at)]
        support = supports[clause] = (supports[clause] ^ tag) - _ONE
        breaks[support >> _HALF] += np.uint32(support) == 1
        changed[broken] = clause
        broken += np.uint64(support == 0)
    for at in range(broken):
        unsatisfied = favour(state.classes, unsatisfied, changed[at])
    breaks[variable] = made
    return unsatisfied


@hot
def advance(
    stream: Stream,
    formula: Incidence,
    state: State,
    break_cost: float,
    visits: Ints,
    terminate: bool,
    most: int,
) -> tuple[int, int]:
    """Up to `most` flips; returns how many were made, and how many clauses are unsatisfied.

    Unless `visits` is empty, it counts the arrivals at each assignment, read as a binary number.
    """
    unsatisfied, fewest = state.counters[UNSATISFIED], state.counters[FEWEST]
    number = state.counters[NUMBER]
    flips = 0
    while flips < most and (unsatisfied or not terminate):
        clause = np.uint64(draw_item(stream, state.classes, unsatisfied))
        first = np.uint64(formula.starts[clause])
        length = int(np.int64(formula.starts[clause + _ONE] - first))
        for place in range(length):
            code = formula.codes[first + np.uint64(place)]
            state.log_weights[place] = -break_cost * state.breaks[code >> _ONE]
        code = formula.codes[first + np.uint64(draw(stream, state.log_weights, length))]
        variable = or_fault(stream, code >> 1, len(state.values))

        unsatisfied = _flip(formula, state, unsatisfied, np.uint64(variable))
        fewest = min(fewest, unsatisfied)
        flips += 1
        if len(visits):
            number ^= 1 << variable
            visits[number] += 1
    state.counters[UNSATISFIED], state.counters[FEWEST] = unsatisfied, fewest
    state.counters[NUMBER] = number
    return flips, unsatisfied
