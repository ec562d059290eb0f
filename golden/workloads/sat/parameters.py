"""McSAT's temperatures and budget. Deka et al. give none, so the defaults are ours."""

from typing import NamedTuple

import numpy as np

from coopmc.golden.workloads.sat.formula import Formula
from coopmc.golden.workloads.search import default_beta

DEFAULT_K = 1.0
MAX_HISTOGRAM_VARIABLES = 22

# Longer clauses offer more variables to flip, and want a greedier choice among them.
_MEAN_LENGTHS, _ALPHAS = (3, 5, 7), (2.1, 1.5, 1.2)
_FLIPS_PER_VARIABLE, _MOST_FLIPS = 200_000, 10**9


class Parameters(NamedTuple):
    alpha: float  # the temperature of the variable's draw, eq. 4.2
    beta: float  # and of the clause's, eq. 4.1
    k: float

    @classmethod
    def of(
        cls,
        formula: Formula,
        alpha: float | None = None,
        beta: float | None = None,
        k: float = DEFAULT_K,
    ) -> "Parameters":
        """Those given, and for the others the defaults that suit the formula."""
        clauses = formula.reduced.clause_count
        mean_length = len(formula.reduced.literals) / max(clauses, 1)
        return cls(
            alpha or float(np.interp(mean_length, _MEAN_LENGTHS, _ALPHAS)),
            beta or default_beta(clauses),
            k,
        )

    @property
    def break_cost(self) -> float:
        """In nats. The paper's energy N(1 + k·δ[N > 0]) is N(1 + k) for every break count N."""
        return (1 + self.k) / self.alpha


def default_flips(formula: Formula) -> int:
    return min(_FLIPS_PER_VARIABLE * formula.variables, _MOST_FLIPS)
