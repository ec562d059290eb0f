"""A formula as the engine's memories hold it, and an assignment as its report gives it."""

from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from coopmc.errors import InputError
from coopmc.golden.engines.image import Words
from coopmc.golden.engines.registers import WORD_BITS
from coopmc.golden.formats import Ints
from coopmc.golden.workloads.sat.formula import Formula
from coopmc.golden.workloads.sat.parameters import Parameters

COUNTS = ("unsatisfied", "fewest_unsatisfied")  # the words that follow the assignment in a report


@dataclass(frozen=True)
class Problem:
    formula: Formula
    parameters: Parameters

    def __post_init__(self) -> None:
        if reason := self.formula.contradiction:
            raise InputError(f"the formula needs no engine, as it is unsatisfiable: {reason}")


class Report(NamedTuple):
    assignment: NDArray[np.bool_]  # of every variable that the engine has room for
    unsatisfied: int
    fewest_unsatisfied: int

    @classmethod
    def of(cls, words: Words) -> Self:
        return cls(unpack_bits(words[: -len(COUNTS)]).astype(bool), *words[-len(COUNTS) :].tolist())


def pack_bits(bits: ArrayLike) -> Words:
    return np.packbits(np.asarray(bits), bitorder="little").view("<u4")


def unpack_bits(words: ArrayLike) -> NDArray[np.uint8]:
    return np.unpackbits(np.asarray(words).astype("<u4").view(np.uint8), bitorder="little")


def memories(formula: Formula, values: NDArray[np.bool_], count_bits: int) -> dict[str, ArrayLike]:
    """The sections of an image that starts from `values`; `SatEngineSpec.sections` has their form.

    The host, which has to index the formula anyway, also works out the state of that assignment.
    """
    reduced = formula.reduced
    variables, signs = np.abs(reduced.literals).astype(np.int64) - 1, reduced.literals > 0
    owners = np.repeat(np.arange(reduced.clause_count), reduced.lengths)
    by_variable = np.argsort(variables, kind="stable")
    in_order = variables[by_variable]

    true = values[variables] == signs
    counts = np.bincount(owners[true], minlength=reduced.clause_count)
    holders = np.zeros_like(counts)
    np.bitwise_xor.at(holders, owners[true], variables[true])
    return {
        "clause_count": reduced.clause_count,
        "clauses": reduced.starts[:-1],
        "literals": variables << 1 | _ends_of_runs(owners),
        "variables": np.searchsorted(in_order, np.arange(variables.max(initial=-1) + 1)),
        "occurrences": (owners << 2 | signs << 1)[by_variable] | _ends_of_runs(in_order),
        "assignment": pack_bits(np.pad(values, (0, -len(values) % WORD_BITS))),
        "supports": holders << count_bits | counts,
        "breaks": np.bincount(holders[counts == 1], minlength=formula.variables),
        "unsatisfied_count": np.count_nonzero(counts == 0),
        "unsatisfied": np.flatnonzero(counts == 0),
        "places": np.maximum(np.cumsum(counts == 0) - 1, 0),
    }


def _ends_of_runs(keys: Ints) -> NDArray[np.bool_]:
    return np.diff(keys, append=-1) != 0
