"""The kinds of plot in Deka et al.'s Fig. 9 to 13, with a column for each named tally."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from coopmc.plots import Curves
from coopmc.studies.tally import Tally
from coopmc.workloads.judging import Verdict

Tallies = Mapping[str, Tally]

_COLOURS = {
    Verdict.RIGHT: "#0072b2",
    Verdict.WRONG: "#d55e00",
    Verdict.UNFINISHED: "#bbbbbb",
    Verdict.CRASHED: "#222222",
}
_BOX = {"whislo": "p5", "q1": "q1", "med": "median", "q3": "q3", "whishi": "p95"}
_WIDE_RANGE = 20  # the ratio past which run times get a log axis


class RunTimes(NamedTuple):
    """Quartiles, with whiskers from 5 to 95 %. What falls among failed runs leaves by the top."""

    title: str
    x_label: str
    y_label: str
    tallies: Tallies

    def draw(self, axes: Any) -> dict[str, Any]:
        steps = [tally.steps for tally in self.tallies.values()]
        known = [each[name] for each in steps for name in _BOX.values()]
        shown = [value for value in known if value is not None] or [0]
        low, high = min(shown), max(*shown, 1)
        wide = high > _WIDE_RANGE * max(low, 1)
        top = high * (2 if wide else 1.2)
        boxes = [
            {part: 2 * top if each[name] is None else each[name] for part, name in _BOX.items()}
            for each in steps
        ]
        style = {"patch_artist": True, "boxprops": {"facecolor": "#cfe5f2"}}
        median = {"color": _COLOURS[Verdict.RIGHT], "linewidth": 2}
        axes.bxp(boxes, range(len(boxes)), showfliers=False, medianprops=median, **style)
        if wide:
            axes.set_yscale("log" if low else "symlog")
        axes.set(xticklabels=list(self.tallies), ylim=(low / 2 if wide else 0, top))
        for place, tally in enumerate(self.tallies.values()):
            if failed := 1 - tally.success_rate:
                note = {"ha": "center", "va": "top", "fontsize": 8, "backgroundcolor": "white"}
                frame = axes.get_xaxis_transform()
                axes.text(place, 0.97, f"{100 * failed:.3g}%\nfailed", transform=frame, **note)
        return {}


class Verdicts(NamedTuple):
    title: str
    x_label: str
    tallies: Tallies
    y_label: str = "% of runs"

    def draw(self, axes: Any) -> dict[str, Any]:
        drawn, bottom = {}, np.zeros(len(self.tallies))
        for verdict, colour in _COLOURS.items():
            shares = [100 * t.counts[verdict] / len(t.outcomes) for t in self.tallies.values()]
            if any(shares) or verdict in (Verdict.RIGHT, Verdict.WRONG):
                drawn[verdict.value] = axes.bar(
                    list(self.tallies), shares, 0.6, bottom, color=colour, zorder=2
                )
                bottom = bottom + shares
        # Room on the right for the legend.
        axes.set(ylim=(0, 100), xlim=(-0.5, 1.4 * len(self.tallies) - 0.5))
        return drawn


def mean_quality(title: str, x_label: str, quality: str, tallies: Tallies) -> Curves:
    """With a band of two standard errors, within the range of the runs."""
    measured = {name: figures for name, tally in tallies.items() if (figures := tally.quality)}
    mean, error, low, high = (
        np.array([figures[key] for figures in measured.values()])
        for key in ("mean", "standard_error", "min", "max")
    )
    band = np.maximum(mean - 2 * error, low), np.minimum(mean + 2 * error, high)
    return Curves(title, x_label, quality, list(measured), {"mean": mean}, {"mean": band})


def quality_by_sweep(title: str, quality: str, tallies: Tallies) -> Curves | None:
    curves = {name: curve for name, tally in tallies.items() if (curve := tally.curve) is not None}
    if not curves:
        return None
    sweeps = np.arange(1, max(map(len, curves.values())) + 1)
    return Curves(title, "sweep", quality, sweeps, dict(curves))
