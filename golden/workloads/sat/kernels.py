"""McSAT's inner loop (Deka et al., Fig. 4). A flip visits only the clauses of its variable."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from coopmc.golden.backends import Stream, draw, has_core, or_fault
from coopmc.golden.backends.classes import TwoClasses, draw_item, favour, unfavour
from coopmc.golden.backends.floating import draw_by_sums, weight_of
from coopmc.golden.backends.memory import prefetch
from coopmc.golden.formats import Floats, Ints, index_bits
from coopmc.golden.jit import hot, inlined
from coopmc.golden.workloads.sat.formula import Incidence, Indices
from coopmc.golden.workloads.sat.parameters import Parameters

UNSATISFIED, FEWEST, NUMBER = range(3)  # the places in `State.counters`

_ONE, _HALF = np.uint64(1), np.uint64(32)
_CACHED_CLAUSES = 1 << 14  # the tables of more than this are worth prefetching


class State(NamedTuple):
    values: NDArray[np.uint8]
    # A clause's low word counts its true literals, and its high word is the XOR of their variables.
    # So when one alone holds the clause up, the high word names it.
    supports: NDArray[np.uint64]
    breaks: NDArray[np.int32]  # N(x) of eq. 4.2, padded so that any such XOR is an index
    classes: TwoClasses  # the unsatisfied clauses are the favoured ones
    counters: Ints
    break_cost: float
    weights: Floats  # of a variable, by how many more clauses it breaks than the best one
    made: Indices  # working space
    broken: Indices
    choices: Floats

    @classmethod
    def of(cls, formula: Incidence, values: NDArray[np.uint8], parameters: Parameters) -> "State":
        clauses = len(formula.starts) - 1
        most_breaks = np.diff(formula.holder_starts).max(initial=0)
        state = cls(
            values,
            np.zeros(clauses, np.uint64),
            np.zeros(1 << index_bits(len(values)), np.int32),
            TwoClasses.of(clauses, 1 / parameters.beta),
            np.zeros(3, np.int64),
            parameters.break_cost,
            np.empty(most_breaks + 1),
            np.empty(most_breaks, np.uint32),
            np.empty(most_breaks, np.uint32),
            np.empty(np.diff(formula.starts).max(initial=0)),
        )
        _prepare(formula, state)
        return state


@hot
def _prepare(formula: Incidence, state: State) -> None:
    for extra in range(len(state.weights)):
        state.weights[extra] = weight_of(np.float32(-state.break_cost * extra))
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
def _draw_place(
    stream: Stream, formula: Incidence, state: State, first: np.uint64, length: int
) -> int:
    """Of a variable in a clause, by eq. 4.2. Under `float`, a table stands in for the exp."""
    codes, choices = formula.codes[first:], state.choices
    fewest = len(state.weights)
    for place in range(length):
        # The two lists of the variable's clauses meet here.
        prefetch(formula.holders, formula.holder_starts[codes[place] | _ONE])
        fewest = min(fewest, state.breaks[codes[place] >> _ONE])
    if has_core(stream):
        for place in range(length):
            choices[place] = -state.break_cost * state.breaks[codes[place] >> _ONE]
        return draw(stream, choices, length)
    total = 0.0
    for place in range(length):
        total += state.weights[np.uint64(state.breaks[codes[place] >> _ONE] - fewest)]
        choices[place] = total
    return draw_by_sums(stream, choices, length)


@inlined
def _flip(formula: Incidence, state: State, unsatisfied: int, variable: np.uint64) -> int:
    """Clauses that change class are listed first and moved later, which spares many branches."""
    supports, breaks, made, broken = state.supports, state.breaks, state.made, state.broken
    falling = variable + variable + state.values[variable]
    rising, tag = falling ^ _ONE, variable << _HALF
    state.values[variable] = rising & _ONE
    is_large = len(supports) > _CACHED_CLAUSES

    makes = np.uint64(0)
    for at in range(formula.holder_starts[rising], formula.holder_starts[rising + _ONE]):
        clause = formula.holders[np.uint64(at)]
        support = supports[clause]
        supports[clause] = (support ^ tag) + _ONE
        breaks[support >> _HALF] -= np.uint32(support) == 1
        made[makes] = clause
        makes += np.uint64(support == 0)
    breakages = np.uint64(0)
    for at in range(formula.holder_starts[falling], formula.holder_starts[falling + _ONE]):
        clause = formula.holders[np.uint64(at)]
        support = supports[clause] = (supports[clause] ^ tag) - _ONE
        breaks[support >> _HALF] += np.uint32(support) == 1
        broken[breakages] = clause
        breakages += np.uint64(support == 0)
        if is_large:
            prefetch(state.classes.places, clause)
            prefetch(formula.starts, clause)
    breaks[variable] = makes

    for at in range(makes):
        unsatisfied = unfavour(state.classes, unsatisfied, made[at])
    for at in range(breakages):
        unsatisfied = favour(state.classes, unsatisfied, broken[at])
        if is_large:
            prefetch(formula.codes, formula.starts[broken[at]])
    return unsatisfied


@hot
def advance(
    stream: Stream,
    formula: Incidence,
    state: State,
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
        if length == 3:  # as a constant, it unrolls the loops
            place = _draw_place(stream, formula, state, first, int(np.int64(3)))
        else:
            place = _draw_place(stream, formula, state, first, length)
        code = formula.codes[first + np.uint64(place)]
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
