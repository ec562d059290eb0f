"""A fault campaign's result, as a table, JSON, CSV and plots."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from coopmc.backend_choice import BackendChoice
from coopmc.errors import InputError
from coopmc.files import PathLike, encode_json
from coopmc.formats.tables import encode_csv
from coopmc.plots import Plot
from coopmc.prose import percent, shown
from coopmc.studies.charts import RunTimes, Verdicts, mean_quality, quality_by_sweep
from coopmc.studies.tally import Tally
from coopmc.workloads.judging import Judge, Verdict

SAVED_FORMAT = 1

_STEPS_SHOWN = {"q1": "25%", "median": "median", "q3": "75%", "p95": "95%"}


@dataclass(frozen=True)
class AtRate(Tally):
    rate: float
    baseline: Tally | None

    @property
    def label(self) -> str:
        return percent(self.rate)

    def summary(self) -> dict[str, Any]:
        baseline = {"baseline": self.baseline.verdicts()} if self.baseline else {}
        return {"rate": self.rate, **super().summary(), **baseline}


@dataclass(frozen=True, kw_only=True)
class Campaign:
    workload: str
    backend: BackendChoice
    seed: int
    seeds: list[int] = field(repr=False)  # of each run, the same at every rate
    judge: Judge = field(repr=False)
    rates: list[AtRate] = field(repr=False)

    def summary(self) -> dict[str, Any]:
        judge = self.judge
        return {
            "workload": self.workload,
            "backend": self.backend.name,
            "core_options": dict(self.backend.core_options),
            "seed": self.seed,
            "runs": len(self.seeds),
            "criterion": judge.criterion,
            "step_unit": judge.step_unit,
            "quality": judge.quality._asdict(),
            "baseline": judge.baseline,
            "rates": [each.summary() for each in self.rates],
        }

    def text(self) -> str:
        from tabulate import tabulate

        judge, rows = self.judge, [self._row(each) for each in self.rates]
        names = {name: None for row in rows for name in row}
        cells = [[row.get(name, "-") for name in names] for row in rows]
        lines = [
            f"{self.workload} on {self.backend.name}, {len(self.seeds):,} runs at each fault rate",
            f"A run is right if {judge.criterion}.",
            "",
            tabulate(cells, list(names), disable_numparse=True, stralign="right"),
        ]
        if any(each.steps["p95"] is None for each in self.rates):
            lines.append(f"\nA dash among the {judge.step_unit} falls on a run that failed.")
        return "\n".join(lines)

    def _row(self, runs: AtRate) -> dict[str, str]:
        judge, steps, (low, high) = self.judge, runs.steps, runs.success_interval
        row = {
            "fault\nrate": runs.label,
            "\nright": f"{runs.counts[Verdict.RIGHT]:,}",
            "success,\n95% CI": f"{100 * low:.1f}-{high:.1%}",
        }
        for verdict in list(Verdict)[1:]:
            if any(each.counts[verdict] for each in self.rates):
                row[f"\n{verdict}"] = f"{runs.counts[verdict]:,}"
        for name, title in _STEPS_SHOWN.items():
            row[f"{judge.step_unit}\n{title}"] = shown(steps[name])
        if not judge.baseline or any(each.success_rate < 1 for each in self.rates):
            means = {judge.quality.name: runs.quality and runs.quality["mean"], **runs.scores}
            row |= {
                heading("mean " + name.removeprefix("mean_")): shown(value)
                for name, value in means.items()
            }
        if runs.baseline:
            tallies = [each.baseline for each in self.rates if each.baseline]
            for verdict in Verdict:
                if verdict != Verdict.UNFINISHED or any(each.counts[verdict] for each in tallies):
                    row[f"{judge.baseline}\n{verdict}"] = f"{runs.baseline.counts[verdict]:,}"
        return row

    def plots(self) -> list[Plot]:
        judge, tallies = self.judge, {each.label: each for each in self.rates}
        plots: list[Plot] = [
            RunTimes(f"{self.workload}: run time", "fault rate", judge.step_unit, tallies),
            Verdicts(f"{self.workload}: outcomes", "fault rate", tallies),
        ]
        if judge.baseline:
            beside = {each.label: each.baseline for each in self.rates if each.baseline}
            return [*plots, Verdicts(f"{judge.baseline}: outcomes", "fault rate", beside)]
        name = judge.quality.name
        plots.append(mean_quality("mean final quality", "fault rate", name, tallies))
        curves = quality_by_sweep(
            "mean over the runs, at each fault rate", judge.curve_name, tallies
        )
        return [*plots, curves] if curves else plots

    def files(self, output: Path) -> dict[Path, bytes]:
        if output.suffix.lower() == ".json":
            return {output: encode_json(SAVED_FORMAT, self.summary())}
        header, rows = self.run_table()
        lines = (",".join("" if cell is None else str(cell) for cell in row) for row in rows)
        return {output: encode_csv(header, lines)}

    def run_table(self) -> tuple[list[str], list[tuple[Any, ...]]]:
        """A header, and a row for each run."""
        rows = []
        for each in self.rates:
            for number, (seed, run) in enumerate(zip(self.seeds, each.outcomes, strict=True)):
                beside = each.baseline and each.baseline.outcomes[number].verdict
                rows.append((each.rate, seed, run.verdict, run.steps, run.quality, beside))
        return ["rate", "seed", "verdict", "steps", "quality", "baseline"], rows


def report_paths(output: PathLike | None) -> list[Path]:
    if output is not None and Path(output).suffix.lower() not in (".json", ".csv"):
        raise InputError(f"{output}: -o saves the summary as .json, or every run as .csv")
    return [] if output is None else [Path(output)]


def heading(words: str) -> str:
    """On two lines of about equal length."""
    words = words.replace("_", " ")
    spaces = (place for place, letter in enumerate(words) if letter == " ")
    cut = min(spaces, key=lambda place: abs(2 * place - len(words)))
    return f"{words[:cut]}\n{words[cut + 1 :]}"
