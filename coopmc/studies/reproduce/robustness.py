"""Deka et al.'s claims of run time and rightness under faults, for any of their chains."""

import math
from collections.abc import Mapping, Sequence

from coopmc.backend_choice import BackendChoice
from coopmc.prose import listed, percent, spanned
from coopmc.studies.pages import Table
from coopmc.studies.reproduce.claims import Claim
from coopmc.studies.reproduce.lab import Lab
from coopmc.studies.tally import Tally
from coopmc.studies.trials import baseline_runs, judged_runs
from coopmc.workloads.judging import Judge, Outcome

RATES = (0.0, 0.001, 0.01, 0.1, 0.2)
HIGH_RATES = (0.1, 0.2)

_PAPER_RUN_TIMES = {9: "inside", 13: "“about the same number of iterations”"}

Tallies = Mapping[float, Tally]  # by fault rate


def labelled(tallies: Tallies) -> dict[str, Tally]:
    return {percent(rate): tally for rate, tally in tallies.items()}


def tallied(outcomes: Mapping[float, Sequence[Outcome]]) -> Tallies:
    return {rate: Tally(runs) for rate, runs in outcomes.items()}


def chain_tallies(
    lab: Lab, judge: Judge, seeds: list[int], rates: Sequence[float] = RATES
) -> Tallies:
    return tallied(judged_runs(judge, BackendChoice(), lab.runner, rates, seeds))


def baseline_tallies(lab: Lab, judge: Judge, seeds: list[int]) -> Tallies:
    return tallied(baseline_runs(judge, lab.runner, RATES, seeds))


def slowdown(tallies: Tallies, rate: float, percentile: str = "median") -> float:
    """Over the fault-free median. It is infinite where either falls on a failed run."""
    steps, free = tallies[rate].steps[percentile], tallies[0].median_steps
    return math.inf if steps is None or free is None else steps / max(free, 1)


def inside_count(inputs: Mapping[str, Tallies], rate: float) -> int:
    """How many have their median inside the fault-free 75th percentile."""
    medians = [(slowdown(each, rate), slowdown(each, 0, "q3")) for each in inputs.values()]
    return sum(median <= allowed and median < math.inf for median, allowed in medians)


def _slowdowns(inputs: Mapping[str, Tallies], rate: float, percentile: str = "median") -> str:
    ratios = (slowdown(tallies, rate, percentile) for tallies in inputs.values())
    return spanned(ratios, "{:.2f}×").replace("inf×", "unbounded")


def lost_moves(inputs: Mapping[str, Tallies], rate: float = HIGH_RATES[-1]) -> str:
    """For a search, whether faults cost more than the moves that they replace."""
    lost = 1 / (1 - rate)
    harmed = any(slowdown(tallies, rate) > lost for tallies in inputs.values())
    rest = "; the rest is undoing the faulted ones" * harmed
    return f"Losing {percent(rate)} of the moves would alone cost {lost:.2f}×{rest}."


def run_time_claim(
    figure: int,
    chain: str,
    inputs: Mapping[str, Tallies],
    cause: str,
    rates: Sequence[float] = HIGH_RATES,
) -> Claim:
    counts, several = {rate: inside_count(inputs, rate) for rate in rates}, len(inputs) > 1
    measured = (
        f"{_slowdowns(inputs, rate)} at {percent(rate)}"
        + f" (inside on {count} of {len(inputs)})" * several
        for rate, count in counts.items()
    )
    return Claim(
        source=f"Deka Fig. {figure}",
        statement=f"{chain}'s median run time at {listed(map(percent, rates))} faults stays inside "
        "the fault-free 75th percentile",
        paper=_PAPER_RUN_TIMES.get(figure, "“acceptable”, which for Fig. 9 means this"),
        ours=f"{listed(measured)}; the percentile is {_slowdowns(inputs, 0, 'q3')} the "
        "fault-free median",
        rule=f"It is inside{' on more than half of the inputs' * several}, at each rate named.",
        holds=2 * min(counts.values()) > len(inputs),
        cause=cause,
    )


def rightness_claim(
    figure: int,
    chain: str,
    inputs: Mapping[str, Tallies],
    rival: tuple[str, Tallies] | None = None,
) -> Claim:
    """`rival` is the deterministic algorithm, under the same faults."""
    failures = {
        f"{name} at {percent(rate)}": len(tally.outcomes) - tally.counts["right"]
        for name, tallies in inputs.items()
        for rate, tally in tallies.items()
    }
    failed = sum(failures.values())
    total = sum(len(tally.outcomes) for each in inputs.values() for tally in each.values())
    statement, paper = f"{chain} is always right under faults", "no failure"
    ours = f"{failed:,} of {total:,} runs fail"
    rule, causes = "Every run at every rate is right within its budget.", []
    if failed:
        places = listed(f"{count:,} on {place}" for place, count in failures.items() if count)
        causes.append(f"Runs that did not end right within the budget: {places}.")
    if rival:
        name, tallies = rival
        shares = [1 - tallies[rate].success_rate for rate in HIGH_RATES]
        high = listed(map(percent, HIGH_RATES))
        statement, paper = f"{statement}, and {name} is not", f"{paper}; {name} often fails"
        ours += f"; {name} fails {spanned(shares, '{:.0%}')} at {high}"
        rule += f" {name} fails most of its runs at {high}."
        if min(shares) <= 0.5:
            causes.append(f"{name} survives, in our version of it and of its fault.")
    return Claim(
        source=f"Deka Fig. {figure}",
        statement=statement,
        paper=paper,
        ours=ours,
        rule=rule,
        holds=not causes,
        cause=" ".join(causes),
    )


def run_time_table(unit: str, inputs: Mapping[str, Tallies]) -> Table:
    header = (unit, "fault-free 75th percentile", *(f"median at {percent(r)}" for r in RATES))
    steps = {
        name: [tallies[0].steps["q3"], *(tallies[rate].median_steps for rate in RATES)]
        for name, tallies in inputs.items()
    }
    rows = [
        (name, *("a failed run" if count is None else f"{count:,}" for count in counts))
        for name, counts in steps.items()
    ]
    return Table(header, rows)
