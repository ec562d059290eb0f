"""Campaigns of upsets or stuck bits in the generated core's flip-flops, group by group."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import partial
from operator import attrgetter
from typing import TYPE_CHECKING, Any, NamedTuple

from coopmc.backend_choice import BackendChoice
from coopmc.golden.cores.options import unknown_name
from coopmc.plots import Plot
from coopmc.prose import shown
from coopmc.studies.campaign import AtRate, Campaign, heading
from coopmc.studies.charts import Verdicts
from coopmc.studies.runner import Runner
from coopmc.workloads.judging import Judge, Outcome, Verdict
from coopmc.workloads.workload import Setting

if TYPE_CHECKING:
    from coopmc.sim.injection import Damage

ALL = "all"
GROUPS = (ALL, "generator", "data-path", "control")
MOST_DEFAULT_RUNS = 100  # a simulated core is slow

_RATE_MEANS = {
    "upset": "the chance in each clock cycle that one of the group's flip-flops flips",
    "stuck": "the chance that each of the group's flip-flops is stuck for a whole run",
}


class _Run(NamedTuple):
    outcome: Outcome
    damage: "Damage"
    flip_flops: Counter[str]


@dataclass(frozen=True)
class InGroup(AtRate):
    """The runs with faults in one group. One that hung counts as crashed."""

    flip_flops: int
    damages: Sequence["Damage"]

    @property
    def damage(self) -> "Damage":
        return sum(self.damages[1:], self.damages[0])

    def hardware(self) -> dict[str, Any]:
        total = self.damage
        rate, error = total.error_rate or (None, None)
        per_fault = total.draws / total.faults if total.faults else None

        def times(share: float | None) -> float | None:
            return None if share is None or per_fault is None else share * per_fault

        return {
            "flip_flops": self.flip_flops,
            "hung": sum(each.hangs > 0 for each in self.damages),
            "with_extra_labels": sum(each.extra_labels > 0 for each in self.damages),
            "cycles": total.cycles,
            "faults": total.faults,
            "draws": total.draws,
            "differing_draws": total.differing,
            "impossible_labels": total.impossible_labels,
            "error_rate": rate,
            "error_rate_standard_error": error,
            "wrong_draws_per_fault": times(rate),
            "wrong_draws_per_fault_standard_error": times(error),
        }

    def summary(self) -> dict[str, Any]:
        return super().summary() | self.hardware()


@dataclass(frozen=True, kw_only=True)
class HardwareCampaign(Campaign):
    """`rates` are those of the first group."""

    fault: str
    groups: dict[str, list[InGroup]] = field(repr=False)

    def summary(self) -> dict[str, Any]:
        groups = {name: [each.summary() for each in rates] for name, rates in self.groups.items()}
        meaning = {"fault": self.fault, "rate_means": _RATE_MEANS[self.fault]}
        return super().summary() | meaning | {"baseline": None, "groups": groups}

    def text(self) -> str:
        from tabulate import tabulate

        first, *_ = self.groups
        rows = [
            self._group_row(name, each)
            for name, rates in self.groups.items()
            for each in rates
            if each.rate or name == first
        ]
        hardened = " hardened" * dict(self.backend.core_options).get("harden", False)
        return "\n".join(
            [
                f"{self.workload} on a{hardened} simulated core, {len(self.seeds):,} runs a row",
                f"The rate is {_RATE_MEANS[self.fault]}.",
                f"A run is right if the core never hangs and {self.judge.criterion}.",
                "",
                tabulate(rows, "keys", disable_numparse=True, stralign="right"),
                "",
                "Labels can differ from a fault-free twin's and be fair. The paper's rate is",
                "the share of uniform labels that would do the same harm, ± one standard error.",
            ]
        )

    def _group_row(self, name: str, runs: InGroup) -> dict[str, str]:
        judge, figures = self.judge, runs.hardware()

        def estimate(key: str, form: str) -> str:
            value, error = figures[key], figures[f"{key}_standard_error"]
            return "-" if value is None else f"{value:{form}} ± {error:{form}}"

        row = {
            "\ngroup": name,
            "flip-\nflops": f"{runs.flip_flops:,}",
            "\nrate": f"{runs.rate:g}",
            "\nright": f"{runs.counts[Verdict.RIGHT]:,}",
            "\nhung": f"{figures['hung']:,}",
            "extra\nlabel": f"{figures['with_extra_labels']:,}",
            heading(f"median {judge.step_unit}"): shown(runs.median_steps),
            heading(f"mean {judge.quality.name}"): shown(runs.quality and runs.quality["mean"]),
            "draws that\ndiffer": f"{figures['differing_draws'] / max(figures['draws'], 1):.2%}",
            "the paper's\nrate": estimate("error_rate", ".2%"),
        }
        if self.fault == "upset":
            row["wrong draws\nper upset"] = estimate("wrong_draws_per_fault", ".3f")
        return row

    def plots(self) -> list[Plot]:
        return [
            Verdicts(f"{self.workload}: {name}", f"{self.fault} rate", {r.label: r for r in rates})
            for name, rates in self.groups.items()
        ]

    def run_table(self) -> tuple[list[str], list[tuple[Any, ...]]]:
        counts = ["cycles", "faults", "draws", "differing", "impossible_labels", "extra_labels"]
        counted = attrgetter(*counts)
        rows = [
            (name, each.rate, seed, run.verdict, run.steps, run.quality, *counted(damage))
            for name, rates in self.groups.items()
            for each in rates
            for seed, run, damage in zip(self.seeds, each.outcomes, each.damages, strict=True)
        ]
        return ["group", "rate", "seed", "verdict", "steps", "quality", *counts], rows


def read_groups(given: str | Sequence[str] | None) -> list[str]:
    """From names, or from text such as `generator,control`."""
    parts = given.split(",") if isinstance(given, str) else given or GROUPS
    names = [re.sub(r"[ _]", "-", str(part).strip().lower()) for part in parts]
    for name in names:
        if name not in GROUPS:
            raise unknown_name("group", name, GROUPS)
    return list(dict.fromkeys(names))


def faulty_runs(
    judge: Judge,
    backend: BackendChoice,
    runner: Runner,
    fault: str,
    groups: Sequence[str],
    rates: Sequence[float],
    seeds: list[int],
) -> dict[str, list[InGroup]]:
    """For each group and rate, a run on each seed. The groups share the fault-free runs."""
    cases = [(group, rate) for group in groups for rate in rates]
    jobs = [(group if rate else ALL, rate, seed) for seed in seeds for group, rate in cases]
    done = runner.map(partial(_run, judge, backend, fault), jobs, "runs")
    found: dict[str, list[InGroup]] = {group: [] for group in groups}
    for number, (group, rate) in enumerate(cases):
        outcomes, damages, sizes = zip(*done[number :: len(cases)], strict=True)
        flip_flops = max(size.total() if group == ALL else size[group] for size in sizes)
        found[group].append(InGroup(outcomes, rate, None, flip_flops, damages))
    return found


def _run(judge: Judge, choice: BackendChoice, fault: str, job: tuple[str, float, int]) -> _Run:
    from coopmc.sim.injection import CoreHung, FaultyBackend

    group, rate, seed = job
    backend = FaultyBackend(
        group=None if group == ALL else group,
        download=choice.download,
        **{f"{fault}_rate": rate, **dict(choice.core_options)},
    )
    try:
        outcome = judge.run(Setting(backend, seed, threads=1))
    except CoreHung:
        outcome = Outcome(Verdict.CRASHED)
    return _Run(outcome, backend.damage, backend.flip_flops)
