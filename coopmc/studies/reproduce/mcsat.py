"""Deka et al.'s Fig. 9 and 10: McSAT and DPLL under faults."""

from coopmc.plots import Plot
from coopmc.studies.charts import RunTimes, Verdicts
from coopmc.studies.pages import Figure, Paragraph
from coopmc.studies.reproduce.claims import Finding
from coopmc.studies.reproduce.lab import Lab
from coopmc.studies.reproduce.robustness import (
    HIGH_RATES,
    RATES,
    baseline_tallies,
    chain_tallies,
    inside_count,
    labelled,
    lost_moves,
    rightness_claim,
    run_time_claim,
    run_time_table,
    tallied,
)
from coopmc.studies.reproduce.stand_ins import satisfiable
from coopmc.workloads.sat import Sat

_VARIABLES, _CLAUSES, _FORMULAS = 100, 400, 5
_MOST_FLIPS = 10**7
_GREEDIER_ALPHA = 1.4  # two thirds of the default for 3-CNF


def run(lab: Lab) -> Finding:
    seeds, fewer = lab.seeds(quick=200, full=1000), lab.seeds(quick=40, full=200)
    formulas = satisfiable(_VARIABLES, _CLAUSES, _FORMULAS)
    sat, greedier = (Sat(max_flips=_MOST_FLIPS, alpha=each) for each in (None, _GREEDIER_ALPHA))
    named = {f"random 3-CNF {number}": each for number, each in enumerate(formulas, 1)}
    random = {name: chain_tallies(lab, sat.judge([each]), seeds) for name, each in named.items()}
    control = {
        name: chain_tallies(lab, greedier.judge([each]), seeds[:500], (0.0, *HIGH_RATES))
        for name, each in named.items()
    }
    apart = [baseline_tallies(lab, sat.judge([each]), fewer) for each in formulas]
    dpll = tallied({r: [run for each in apart for run in each[r].outcomes] for r in RATES})
    structured = {
        name: chain_tallies(lab, sat.judge([each]), fewer)
        for name, each in lab.inputs.structured_formulas.items()
    }

    def cause(rate: float) -> str:
        count = inside_count(control, rate)
        verdict = "so it turns on α" if 2 * count > _FORMULAS else "which does not save the claim"
        return (
            f"{lost_moves(random, rate)} The paper gives no α. With a greedier one, "
            f"{_GREEDIER_ALPHA}, the median is inside on {count} of {_FORMULAS}, {verdict}."
        )

    on_structured = "On structured formulas, McSAT"
    claims = [
        *(run_time_claim(9, "McSAT", random, cause(rate), [rate]) for rate in HIGH_RATES),
        rightness_claim(9, "McSAT", random, ("DPLL", dpll)),
        run_time_claim(10, on_structured, structured, lost_moves(structured)),
        rightness_claim(10, on_structured, structured),
    ]
    method = (
        "A fault flips any variable in place of the chosen one. The paper has one random formula "
        f"of {_VARIABLES} variables and {_CLAUSES} clauses; ours are the first {_FORMULAS} "
        f"satisfiable ones, with {len(seeds):,} runs at each rate. DPLL and the structured "
        f"formulas have {len(fewer)} runs on each. A run may take {_MOST_FLIPS:,} flips. The paper "
        "gives no α, β or k, so they are our defaults."
    )
    first, tallies = next(iter(random.items()))
    ninth: list[Plot] = [
        RunTimes(f"McSAT on {first}", "fault rate", "flips", labelled(tallies)),
        Verdicts(f"DPLL on all {_FORMULAS}", "fault rate", labelled(dpll)),
    ]
    tenth: list[Plot] = [
        RunTimes(name, "fault rate", "flips", labelled(each)) for name, each in structured.items()
    ]
    parts = (
        Paragraph(method),
        Figure.of_plot(ninth, "Fig. 9. Boxes are quartiles, and whiskers run from 5 to 95%."),
        Figure.of_plot(tenth, "Fig. 10: McSAT on structured formulas."),
        run_time_table("flips", random | structured),
    )
    return Finding("Deka Fig. 9 and 10: satisfiability", claims, parts)
