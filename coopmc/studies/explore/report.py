"""An exploration's HTML report."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from coopmc.golden.cores.options import chosen_options, flag, flags_for
from coopmc.plots import Curves, Plot
from coopmc.studies.explore.exploration import Exploration, quality_cells
from coopmc.studies.explore.quality import R_HAT_MARGIN, SPREADS_IN_HAND, Assessment, Assessor
from coopmc.studies.pages import (
    Command,
    Figure,
    Gallery,
    Heading,
    Paragraph,
    Part,
    Table,
    encode_page,
)


def encode_report(found: Exploration) -> bytes:
    best, goal = found.nearest, found.goal
    subject = " ".join(found.subject) or f"{best.spec.labels} labels"
    constraints = " ".join(flags_for(chosen_options(goal))) or "the defaults"
    by_area = sorted(found.points, key=lambda point: point.cost.area)
    parts: list[Part] = [
        Paragraph(f"{found.verdict()} The constraints: {constraints}."),
        Command(found.generate_command(best)),
        Table(["part", "of this design"], list(best.spec.design.facts.items())),
        Heading("The Pareto front"),
        Paragraph(
            "Each of these was synthesized and verified, and no other is both smaller and quicker. "
            "The bits are those of one input. The error is the worst total variation over the test "
            "suite, with the input's rounding unless its format was given."
        ),
        found.table(found.front),
        Figure.of_plot(
            _Front(
                "Area against throughput", "samples per second", f"area, {goal.area_unit}", found
            ),
            "A constraint on area or throughput, if there is one, is a dashed line.",
        ),
        *(_quality(found, found.assessor) if found.assessor else ()),
        Heading("The command for each point"),
        Table(["area, " + goal.area_unit, "commands"], list(_commands(found))),
        Heading("Every design considered"),
        Paragraph("A figure with ~ is an estimate: that design was dropped before synthesis."),
        found.table(by_area),
    ]
    return encode_page(f"coopmc explore: {subject}", parts)


def _commands(found: Exploration) -> Iterator[tuple[str, Command]]:
    for point in found.front:
        commands = [
            found.generate_command(point),
            *[found.run_command(point)] * bool(found.subject),
        ]
        yield f"{point.cost.area:,.0f}", Command("\n".join(commands))


def _quality(found: Exploration, assessor: Assessor) -> Iterator[Part]:
    judged = [point for point in found.points if point.quality]
    if not judged:
        return
    floating, best = assessor.floating, found.nearest
    if assessor.compares:
        loss = f"loss in {assessor.judge.quality.name}"
        rule = f"lie {SPREADS_IN_HAND} of those under {assessor.limit:g}"
    else:
        loss, rule = "share of runs that fail", f"be at most {assessor.limit:g}"
    cells = quality_cells(floating.figures(), bool(floating.diagnosis))
    yield Heading("Quality against float")
    yield Paragraph(
        f"The tables give the {loss}, on {len(assessor.seeds)} seeds, with its standard deviation. "
        f"Its mean must {rule}, or be no different from float's. Float has "
        + ", ".join(f"{key} {value}" for key, value in cells.items())
        + "."
    )
    if floating.diagnosis:
        yield Paragraph(
            f"ESS is the effective sample size in 100 sweeps, and must be {found.goal.min_ess:g} "
            f"of float's. R-hat may be {R_HAT_MARGIN} above float's."
        )
    # The coarsest design is there to show what damage looks like.
    coarsest = max(judged, key=lambda point: point.error)
    shown = {"chosen core" if found.chosen else "nearest core": best} if best.quality else {}
    if coarsest.error > best.error:
        shown["coarsest core tried"] = coarsest
    plots: list[Plot] = [
        _Losses("Loss against error", "worst total variation, %", f"{loss}, %", found)
    ]
    assessments = {"float": floating} | {k: p.quality for k, p in shown.items() if p.quality}
    if curves := _mean_curves(assessor.judge.curve_name, assessments):
        plots.append(curves)
    yield Figure.of_plot(plots, "Bars are one standard deviation. The band is float's own spread.")

    pictures = assessor.pictures([None, *(point.options for point in shown.values())])
    captions = ["float", *(f"{key}, error {point.error:.2%}" for key, point in shown.items())]
    yield Gallery(
        [
            Figure.of_picture(picture, caption)
            for picture, caption in zip(pictures, captions, strict=True)
            if picture is not None
        ]
    )


def _mean_curves(quality: str, assessments: dict[str, Assessment]) -> Curves | None:
    lines = {}
    for name, assessment in assessments.items():
        curves = [run.curve for run in assessment.outcomes if run.curve is not None]
        if not curves:
            return None
        lines[name] = np.mean(curves, axis=0)
    sweeps = np.arange(1, len(lines["float"]) + 1)
    return Curves("Convergence, mean of the seeds", "sweep", quality, sweeps, dict(lines))


class _Front(NamedTuple):
    title: str
    x_label: str
    y_label: str
    found: Exploration

    def draw(self, axes: Any) -> dict[str, Any]:
        from matplotlib.ticker import EngFormatter, LogLocator, NullFormatter

        found, goal = self.found, self.found.goal
        others = [point for point in found.points if point not in found.front]
        groups: dict[str, Any] = {
            "estimated": ([p for p in others if not p.measured], {"marker": ".", "color": "0.7"}),
            "synthesized": ([p for p in others if p.measured], {"marker": "o", "color": "0.4"}),
            "front": (found.front, {"marker": "o", "color": "C0", "linestyle": "-"}),
            "chosen" if found.chosen else "nearest": (
                [found.nearest],
                {"marker": "*", "color": "C3", "markersize": 15},
            ),
        }
        drawn = {}
        for name, (points, style) in groups.items():
            if points:
                areas, rates = zip(*(point.cost for point in points), strict=True)
                (drawn[name],) = axes.loglog(rates, areas, **{"linestyle": "", **style})
        for line, limit in ((axes.axvline, goal.min_throughput), (axes.axhline, goal.max_area)):
            if limit:
                line(limit, linestyle="--", color="C1")
        for axis in (axes.xaxis, axes.yaxis):
            axis.set_major_locator(LogLocator(subs=(1, 2, 5)))
            axis.set_major_formatter(EngFormatter())
            axis.set_minor_formatter(NullFormatter())
        return drawn


class _Losses(NamedTuple):
    title: str
    x_label: str
    y_label: str
    found: Exploration

    def draw(self, axes: Any) -> dict[str, Any]:
        assessor = self.found.assessor
        assert assessor is not None
        mean, spread = 100 * assessor.floating.losses.mean(), 100 * assessor.floating.spread
        drawn = {
            "float": axes.axhspan(mean - spread, mean + spread, color="0.85"),
            "limit": axes.axhline(100 * assessor.limit, linestyle="--", color="C1"),
        }
        for point in self.found.points:
            if quality := point.quality:
                name = f"misses {flag(quality.misses[0][0])}" if quality.misses else "passes"
                style = {"passes": "oC0", "misses --min-ess": "sC4"}.get(name, "xC3")
                loss = (100 * quality.losses.mean(), 100 * quality.spread)
                drawn[name] = axes.errorbar(100 * point.error, *loss, fmt=style)
        return drawn
