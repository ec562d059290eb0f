"""Plots, drawn without a screen."""

import io
from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple, Protocol

import numpy as np
from numpy.typing import ArrayLike

from coopmc.errors import InputError

PLOT_FORMATS = (".png", ".svg", ".pdf")

_MARKERS = "o^sDv"  # one for each round of the ten colours
_LONGEST_LEGEND = 12
_MOST_VECTOR_POINTS = 10_000


class Curves(NamedTuple):
    """Named lines over one x axis. A log axis leaves out the points that are zero."""

    title: str
    x_label: str
    y_label: str
    x: ArrayLike
    lines: dict[str, ArrayLike]
    bands: Mapping[str, tuple[ArrayLike, ArrayLike]] = {}  # a line's lower and upper bounds
    log_x: bool = False
    log_y: bool = False

    def draw(self, axes: Any) -> dict[str, Any]:
        drawn = {}
        for name, values in self.lines.items():
            (drawn[name],) = axes.plot(self.x, values, marker="." if self.bands else None)
            if name in self.bands:
                shade = {"color": drawn[name].get_color(), "alpha": 0.2}
                low, high = self.bands[name]
                shown = np.where(np.greater(values, 0) | (not self.log_y), values, np.nan)
                drawn[name].set_ydata(shown)
                # Bars as well, since a band over one point has no width.
                axes.vlines(self.x, low, high, **shade)
                axes.fill_between(self.x, low, high, linewidth=0, **shade)
        if self.log_x:
            axes.set_xscale("log", nonpositive="mask")
        if self.log_y:
            axes.set_yscale("log", nonpositive="clip" if self.bands else "mask")
        return drawn


class Scatter(NamedTuple):
    """Named groups of points, each an array of (x, y) rows."""

    title: str
    x_label: str
    y_label: str
    groups: dict[str, ArrayLike]

    def draw(self, axes: Any) -> dict[str, Any]:
        groups = {name: np.asarray(points) for name, points in self.groups.items()}
        many = sum(map(len, groups.values())) > _MOST_VECTOR_POINTS
        style = {"linestyle": "", "markersize": 1 if many else 3.5, "rasterized": many}
        return {
            name: axes.plot(*points.T, marker=_MARKERS[n // 10 % len(_MARKERS)], **style)[0]
            for n, (name, points) in enumerate(groups.items())
        }


class Plot(Protocol):
    @property
    def title(self) -> str: ...
    @property
    def x_label(self) -> str: ...
    @property
    def y_label(self) -> str: ...
    def draw(self, axes: Any) -> dict[str, Any]:
        """Returns what the legend shows, by name."""


def check_plot_name(path: Path) -> None:
    if path.suffix.lower() not in PLOT_FORMATS:
        raise InputError(f"{path}: --plot must end in one of {', '.join(PLOT_FORMATS)}")


def encode_plot(plot: Plot | list[Plot], path: Path) -> bytes:
    """The file's content. A list of plots is drawn side by side, and four as two by two."""
    from matplotlib.figure import Figure

    panels = plot if isinstance(plot, list) else [plot]
    rows, columns = (2, 2) if len(panels) == 4 else (1, len(panels))
    figure = Figure(figsize=(max(7, 5 * columns), 4 * rows), layout="constrained")
    for panel, axes in zip(panels, figure.subplots(rows, columns, squeeze=False).flat, strict=True):
        drawn = panel.draw(axes)
        axes.grid(alpha=0.3)
        texts = [
            axes.set_title(panel.title),
            axes.set_xlabel(panel.x_label),
            axes.set_ylabel(panel.y_label),
        ]
        if len(drawn) > 1:
            names = list(drawn)[:_LONGEST_LEGEND]
            texts += axes.legend([drawn[name] for name in names], names).get_texts()
        for text in texts:  # users' names stay text, even with dollar signs in them
            text.set_parse_math(False)
    buffer = io.BytesIO()
    figure.savefig(buffer, format=path.suffix.lower()[1:], dpi=130)
    return buffer.getvalue()
