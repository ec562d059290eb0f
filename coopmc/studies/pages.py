"""Reports as one HTML file that fetches nothing. Every string in one is shown as text."""

import base64
import io
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from coopmc.plots import Plot, encode_plot
from coopmc.rendering import templates


class Heading(NamedTuple):
    text: str


class Paragraph(NamedTuple):
    text: str


class Command(NamedTuple):
    text: str


class Table(NamedTuple):
    """`tones` may mark each row as "good", "bad" or "faint"."""

    header: Sequence[str]
    rows: Sequence[Sequence[str | Command]]
    tones: Sequence[str] = ()

    def text(self, style: str = "simple") -> str:
        """For a terminal or, in the style "github", for Markdown."""
        from tabulate import tabulate

        cells = [[getattr(cell, "text", cell) for cell in row] for row in self.rows]
        return tabulate(cells, self.header, style, disable_numparse=True)


class Figure(NamedTuple):
    png: bytes
    caption: str

    @classmethod
    def of_plot(cls, plot: Plot | list[Plot], caption: str) -> Self:
        return cls(encode_plot(plot, Path("plot.png")), caption)

    @classmethod
    def of_picture(cls, pixels: NDArray[np.uint8], caption: str) -> Self:
        from PIL import Image

        buffer = io.BytesIO()
        Image.fromarray(pixels).save(buffer, "png")
        return cls(buffer.getvalue(), caption)

    @property
    def source(self) -> str:
        return "data:image/png;base64," + base64.b64encode(self.png).decode()


class Gallery(NamedTuple):
    """Figures side by side."""

    figures: Sequence[Figure]


Part = Heading | Paragraph | Command | Table | Figure | Gallery


def encode_page(title: str, parts: Sequence[Part]) -> bytes:
    page = templates().get_template("page.html.j2").render(title=title, parts=parts)
    return page.encode(errors="backslashreplace")  # a file's name need not be valid text
