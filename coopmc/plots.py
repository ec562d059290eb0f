"""Plots, drawn without a screen."""

import io
from pathlib import Path
from typing import NamedTuple

from numpy.typing import ArrayLike

from coopmc.errors import InputError

_FORMATS = (".png", ".svg", ".pdf")


class Curves(NamedTuple):
    """Named lines over one x axis."""

    title: str
    x_label: str
    y_label: str
    x: ArrayLike
    lines: dict[str, ArrayLike]


def check_plot_name(path: Path) -> None:
    if path.suffix.lower() not in _FORMATS:
        raise InputError(f"{path}: --plot must end in one of {', '.join(_FORMATS)}")


def encode_plot(curves: Curves, path: Path) -> bytes:
    from matplotlib import rc_context
    from matplotlib.figure import Figure

    # Users' names stay text, even with dollar signs in them.
    with rc_context({"text.parse_math": False}):
        figure = Figure(figsize=(7, 4), layout="constrained")
        axes = figure.subplots()
        lines = [axes.plot(curves.x, values)[0] for values in curves.lines.values()]
        axes.set(title=curves.title, xlabel=curves.x_label, ylabel=curves.y_label)
        axes.grid(alpha=0.3)
        if len(lines) > 1:
            axes.legend(lines, list(curves.lines))
        buffer = io.BytesIO()
        figure.savefig(buffer, format=path.suffix.lower()[1:], dpi=130)
    return buffer.getvalue()
