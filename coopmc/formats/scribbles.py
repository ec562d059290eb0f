"""Scribbles: two pens on a blank sheet, on a transparent layer, or on the picture itself."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from PIL import ImageColor

from coopmc.errors import InputError
from coopmc.formats.pictures import Picture

_LUMA = (0.299, 0.587, 0.114)
_BLACK, _WHITE = 0x000000, 0xFFFFFF


class Scribbles(NamedTuple):
    foreground: NDArray[np.bool_]
    background: NDArray[np.bool_]
    foreground_pen: str


def read_scribbles(sheet: Picture, picture: Picture, foreground: str | None) -> Scribbles:
    """The foreground's pen is the one nearest the colour named, or else the lighter.

    A sheet of the numbers 0, 1 and 2 means unmarked, foreground and background.
    """
    if sheet.samples.shape[2] == 1 and np.array_equal(np.unique(sheet.samples), (0, 1, 2)):
        return Scribbles(sheet.values() == 1, sheet.values() == 2, "1")
    colours = _packed(sheet)
    colours[_blank(sheet, colours, _packed(picture))] = -1
    pens = _pens(sheet.name, colours)
    primaries = (pens[:, None] >> np.array([16, 8, 0])) & 0xFF
    if foreground is None:
        chosen = int(np.argmax(primaries @ _LUMA))
    else:
        chosen = int(np.argmin(((primaries - _named_colour(foreground)) ** 2).sum(axis=1)))
    return Scribbles(colours == pens[chosen], colours == pens[1 - chosen], f"#{pens[chosen]:06x}")


def _packed(picture: Picture) -> NDArray[np.int32]:
    return np.dot(picture.rgb(), np.array([1 << 16, 1 << 8, 1], np.int32))


def _blank(
    sheet: Picture, colours: NDArray[np.int32], under: NDArray[np.int32]
) -> NDArray[np.bool_]:
    if not sheet.visible.all():
        return ~sheet.visible
    return max((colours == paper for paper in (_BLACK, _WHITE, under)), key=np.count_nonzero)


def _pens(name: str, colours: NDArray[np.int32]) -> NDArray[np.int32]:
    """The two colours that were drawn with. Those of a soft brush's rim are passed over."""
    used = np.unique(colours[colours >= 0])
    if len(used) > 2:
        middle = colours[1:-1, 1:-1]
        sides = (colours[2:, 1:-1], colours[:-2, 1:-1], colours[1:-1, 2:], colours[1:-1, :-2])
        solid = np.unique(middle[(middle >= 0) & np.all(sides == middle, axis=0)])
        used = solid if len(solid) >= 2 else used
    if len(used) != 2:
        raise InputError(
            f"{name}: scribbles need two colours, for foreground and background, and this has "
            f"{len(used):,}; draw on black, white, a transparent layer or the picture itself, "
            "and save without loss, as PNG"
        )
    return used


def _named_colour(name: str) -> tuple[int, ...]:
    try:
        return ImageColor.getrgb(name)[:3]
    except (TypeError, ValueError):
        raise InputError(
            f"--foreground must be a colour, such as red or '#ff0000', not {name!r}"
        ) from None
