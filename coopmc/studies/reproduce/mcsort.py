"""Deka et al.'s Fig. 11: McSort and QuickSort under faults."""

import numpy as np

from coopmc.plots import Plot
from coopmc.studies.charts import RunTimes, Verdicts
from coopmc.studies.pages import Figure, Paragraph
from coopmc.studies.reproduce.claims import Finding
from coopmc.studies.reproduce.lab import Lab
from coopmc.studies.reproduce.robustness import (
    baseline_tallies,
    chain_tallies,
    labelled,
    lost_moves,
    rightness_claim,
    run_time_claim,
    run_time_table,
)
from coopmc.workloads.sort import Sort

_COUNT = 1000


def run(lab: Lab) -> Finding:
    numbers, seeds = 1 + np.random.default_rng(1).permutation(_COUNT), lab.seeds(quick=20, full=200)
    judge = Sort().judge([numbers])
    chain, quicksort = chain_tallies(lab, judge, seeds), baseline_tallies(lab, judge, seeds)
    inputs = {f"{_COUNT:,} numbers": chain}
    inversions = int(np.triu(numbers[:, None] > numbers).sum())
    cause = (
        f"Every run must undo the same {inversions:,} inversions, one a swap, so fault-free runs "
        f"hardly differ and their percentile leaves no room. {lost_moves(inputs)}"
    )
    claims = [
        run_time_claim(11, "McSort", inputs, cause),
        rightness_claim(11, "McSort", inputs, ("QuickSort", quicksort)),
    ]
    method = (
        f"The numbers 1 to {_COUNT:,} are shuffled once, and sorted {len(seeds)} times at each "
        "rate. A fault swaps any pair of neighbours in place of the chosen pair; the paper says "
        "only that it chooses elements at random."
    )
    plots: list[Plot] = [
        RunTimes("McSort", "fault rate", "swaps", labelled(chain)),
        Verdicts("QuickSort", "fault rate", labelled(quicksort)),
    ]
    parts = Paragraph(method), Figure.of_plot(plots, "Fig. 11."), run_time_table("swaps", inputs)
    return Finding("Deka Fig. 11: sorting", claims, parts)
