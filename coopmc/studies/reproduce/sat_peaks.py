"""Deka et al.'s Fig. 3: McSAT's steady state peaks at the solutions."""

import numpy as np

from coopmc.backend_choice import BackendChoice
from coopmc.golden.formats import Ints
from coopmc.golden.workloads.sat.formula import Formula
from coopmc.studies.pages import Figure, Paragraph
from coopmc.studies.reproduce.claims import Claim, Finding
from coopmc.studies.reproduce.lab import Lab
from coopmc.studies.trials import setting_for
from coopmc.workloads.sat import Sat

_FLIPS = 10**6


def run(lab: Lab) -> Finding:
    formula = lab.inputs.small_formula
    result = Sat(max_flips=_FLIPS, terminate=False).solve(
        formula, setting_for(BackendChoice(), 0, 1)
    )
    assert result.visits is not None
    alpha, beta, k = result.parameters
    method = (
        f"McSAT makes {_FLIPS:,} flips on a formula of {formula.variables} variables and "
        f"{formula.clause_count} clauses, and does not stop at a solution. The solutions are found "
        "by trying every assignment. The paper gives no parameters; ours are the defaults, "
        f"α = {alpha:.3g}, β = {beta:.3g} and k = {k:g}."
    )
    plot = result.convergence()._replace(title="McSAT's steady state")
    parts = Paragraph(method), Figure.of_plot(plot, "Fig. 3: the visits to each assignment.")
    return Finding("Deka Fig. 3: the steady state", [claim(formula, result.visits)], parts)


def claim(formula: Formula, visits: Ints) -> Claim:
    solutions = formula.solutions_among(np.arange(len(visits)))
    neighbours = solutions[:, None] ^ (1 << np.arange(formula.variables))
    around = np.where(np.isin(neighbours, solutions), 0, visits[neighbours]).max(axis=1)
    peaks, count = int((visits[solutions] > around).sum()), len(solutions)
    return Claim(
        source="Deka Fig. 3",
        statement="McSAT's steady state peaks at the solutions",
        paper="peaks at each",
        ours=f"{peaks} of {count} solutions are peaks, and all together have "
        f"{visits[solutions].sum() / visits.sum():.0%} of the visits",
        rule="Each solution has more visits than any other assignment one flip away, solutions "
        "aside.",
        holds=0 < peaks == count,
        cause=f"{(visits[solutions] == 0).sum()} were never visited. The chain must flip a "
        "variable at every step, so a solution passes all its visits on to its neighbours.",
    )
