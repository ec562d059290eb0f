"""An exploration's result, as tables, JSON and CSV."""

import shlex
from dataclasses import dataclass, field
from typing import Any

import msgspec

from coopmc.formats.tables import encode_csv
from coopmc.golden.cores.options import flag, flags_for
from coopmc.studies.explore.goal import Goal
from coopmc.studies.explore.point import Miss, Point
from coopmc.studies.explore.quality import Assessor
from coopmc.studies.explore.search import nearest
from coopmc.studies.pages import Table

SAVED_FORMAT = 1


@dataclass(frozen=True, kw_only=True)
class Exploration:
    subject: list[str]  # the workload, its files and its options; empty for a label count
    goal: Goal
    name: str
    front: list[Point] = field(repr=False)
    points: list[Point] = field(repr=False)  # every design that was sized
    assessor: Assessor | None = field(repr=False)

    @property
    def nearest(self) -> Point:
        return nearest(self.front, self.goal)

    @property
    def binding(self) -> list[Miss]:
        """The constraints that even the nearest design misses."""
        return self.nearest.misses(self.goal)

    @property
    def chosen(self) -> Point | None:
        return None if self.binding else self.nearest

    @property
    def exit_status(self) -> int:
        return 1 if self.binding else 0

    def generate_command(self, point: Point) -> str:
        return shlex.join(["coopmc", "generate", *point.flags, "--name", self.name, "-o", "."])

    def run_command(self, point: Point) -> str:
        core = flags_for(dict(point.options))
        return shlex.join(["coopmc", "run", *self.subject, "--backend", "fixed", *core])

    def summary(self) -> dict[str, Any]:
        summary = {
            "labels": self.nearest.spec.labels,
            "constraints": msgspec.to_builtins(self.goal),
            "area_unit": self.goal.area_unit,
            "chosen": self.chosen and self._described(self.chosen),
            "binding": {miss.constraint: miss.how for miss in self.binding},
            "nearest": self._described(self.nearest),
            "front": [self._described(point) for point in self.front],
        }
        if assessor := self.assessor:
            summary["constraints"]["max_loss"] = assessor.max_loss
            summary |= {
                "workload": self.subject[0],
                "quality": assessor.judge.quality._asdict(),
                "seeds": assessor.seeds,
                "float": assessor.floating.figures(),
            }
        return summary

    def _described(self, point: Point) -> dict[str, Any]:
        return {
            **point.figures(),
            "meets_constraints": not point.misses(self.goal),
            "options": dict(point.options),
            "command": self.generate_command(point),
        }

    def csv(self) -> bytes:
        rows = [self._described(point) for point in self.front]
        header = [key for key in rows[0] if key != "options"]
        cells = (("" if row[key] is None else str(row[key]) for key in header) for row in rows)
        return encode_csv(header, map(",".join, cells))

    def verdict(self) -> str:
        point, goal = self.nearest, self.goal
        area, rate = point.cost
        design = (
            f"{point.spec.method} with {_counted(point.spec.design.lanes, 'lane')} of "
            f"{point.spec.log.bits} bits: {area:,.0f} {goal.area_unit} and {rate / 1e6:,.4g} M "
            f"samples/s on {goal.target}"
        )
        if not self.binding:
            return f"The smallest core that meets the constraints is {design}."
        causes = "; ".join(f"{flag(miss.constraint)} binds: {miss.how}" for miss in self.binding)
        return f"No core meets the constraints. The nearest is {design}. For it, {causes}."

    def table(self, points: list[Point]) -> Table:
        rows = [self._row(point) for point in points]
        header = list(rows[0])
        tones = ["good" if p is self.chosen else "faint" * (p not in self.front) for p in points]
        return Table(header, [[*row.values()] for row in rows], tones)

    def _row(self, point: Point) -> dict[str, str]:
        figures, (area, rate), about = point.figures(), point.cost, "~" * (not point.measured)
        row = {
            "sampler": figures["sampler"],
            "lanes": str(figures["lanes"]),
            "bits (fraction)": "{input_bits} ({fraction_bits})".format(**figures),
            "unit": figures["unit"],
            "stages": str(figures["pipeline_depth"]),
            "error": f"{point.error:.2%}",
            self.goal.area_unit: f"{about}{area:,.0f}",
            "M samples/s": f"{about}{rate / 1e6:,.4g}",
        }
        if self.assessor:
            row |= quality_cells(figures, self.assessor.floating.diagnosis is not None)
        return row | {"result": self._status(point)}

    def _status(self, point: Point) -> str:
        misses = point.misses(self.goal)
        if point is self.chosen:
            return "chosen"
        if point.unbuilt or misses:
            return point.unbuilt or f"misses {', '.join(flag(m.constraint) for m in misses)}"
        if point.measured:
            return "meets all" if point in self.front else "beaten"
        return "not needed"

    def text(self) -> str:
        parts = [self.table(self.front).text()]
        if assessor := self.assessor:
            cells = quality_cells(assessor.floating.figures(), bool(assessor.floating.diagnosis))
            shown = ", ".join(f"{name} {value}" for name, value in cells.items())
            parts.append(f"float, on the same {len(assessor.seeds)} seeds: {shown}")
        return "\n\n".join([*parts, self.verdict(), self.generate_command(self.nearest)])


def quality_cells(figures: dict[str, Any], diagnosed: bool) -> dict[str, str]:
    def shown(template: str, *keys: str) -> str:
        values = [figures.get(key) for key in keys]
        return "-" if None in values else template.format(*values)

    cells = {"loss": shown("{:z.2%} ± {:.2%}", "loss", "loss_spread")}
    if diagnosed:
        cells |= {"ESS": shown("{:.3g}", "effective_samples"), "R-hat": shown("{:.3f}", "r_hat")}
    return cells


def _counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"
