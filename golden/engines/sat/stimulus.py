"""Formulas for the benches."""

from collections import Counter
from typing import TYPE_CHECKING

import numpy as np

from coopmc.golden.engines.sat.problem import Problem
from coopmc.golden.workloads.sat.formula import Formula
from coopmc.golden.workloads.sat.parameters import Parameters

if TYPE_CHECKING:
    from coopmc.golden.engines.sat.spec import SatEngineSpec

_MOST_LITERALS = 400  # keeps a load short


def awkward_problem(spec: "SatEngineSpec", rng: np.random.Generator) -> Problem:
    """Short clauses crowd on a few variables, which are spread over the first few hundred.

    One flip then changes the same break count, and the same places in the list of unsatisfied
    clauses, in successive cycles. One formula in four has a solution, and so may end a run early.
    """
    variables = min(spec.variables, 2 * _MOST_LITERALS)
    named = (
        rng.choice(
            variables, rng.integers(4, min(max(spec.clause_length, 16), 64) + 1), replace=False
        )
        + 1
    )
    planted = set(named * rng.choice([-1, 1], len(named))) if rng.random() < 0.25 else None
    longest = min(spec.clause_length, len(named))
    clauses: list[list[int]] = []
    held: Counter[int] = Counter()
    while len(clauses) < spec.clauses and rng.random() > 0.005:
        length = rng.choice([1, 2, int(rng.integers(2, longest + 1))], p=[0.03, 0.47, 0.5])
        clause = (rng.choice(named, length, replace=False) * rng.choice([-1, 1], length)).tolist()
        if ([-clause[0]] in clauses and length == 1) or (planted and planted.isdisjoint(clause)):
            continue
        for _ in range(rng.choice([1, 1, 2, 3])):
            room = min(spec.literals, _MOST_LITERALS) - held.total()
            crowded = max(held[literal] for literal in clause) == spec.occurrences
            if length <= room and len(clauses) < spec.clauses and not crowded:
                clauses.append(clause)
                held.update(clause)
    alpha, beta = 10 ** rng.uniform(-1.5, 1.5), 10 ** rng.uniform(-1, 0)
    return Problem(Formula.of(clauses, variables), Parameters(alpha, beta, rng.random()))
