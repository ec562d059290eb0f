"""A choice among thousands of items that have only two weights, at the cost of two labels."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from coopmc.golden.backends.calls import Stream, draw
from coopmc.golden.backends.host import uniform_int
from coopmc.golden.formats import Floats
from coopmc.golden.jit import inlined


class TwoClasses(NamedTuple):
    """Items in a row with the favoured ones first. The kernel keeps count of those."""

    items: NDArray[np.uint32]
    places: NDArray[np.uint32]  # of each item in the row
    logs: Floats  # of 0, 1, 2 and so on
    penalty: float  # nats by which each other item is less likely than a favoured one
    totals: Floats  # working space

    @classmethod
    def of(cls, count: int, penalty: float) -> "TwoClasses":
        row = np.arange(count, dtype=np.uint32)
        logs = np.concatenate([[-np.inf], np.log(row + 1.0)])
        return cls(row, row.copy(), logs, penalty, np.empty(2))

    @property
    def span(self) -> float:
        """What a `Demand` must allow for."""
        return max(math.log(len(self.items) + 1), self.penalty)


@inlined
def _put(classes: TwoClasses, item: int, place: int) -> None:
    vacated, displaced = classes.places[np.uint64(item)], classes.items[np.uint64(place)]
    classes.items[vacated], classes.places[displaced] = displaced, vacated
    classes.items[np.uint64(place)], classes.places[np.uint64(item)] = item, place


@inlined
def favour(classes: TwoClasses, favoured: int, item: int) -> int:
    """Move an item to the favoured class, and return that class's new size."""
    _put(classes, item, favoured)
    return favoured + 1


@inlined
def unfavour(classes: TwoClasses, favoured: int, item: int) -> int:
    """Move an item out of the favoured class, and return that class's new size."""
    _put(classes, item, favoured - 1)
    return favoured - 1


@inlined
def draw_item(stream: Stream, classes: TwoClasses, favoured: int) -> int:
    """A class by its total weight, and then any of its items. There is at least one item."""
    others = len(classes.items) - favoured
    classes.totals[0] = classes.logs[np.uint64(favoured)]
    classes.totals[1] = classes.logs[np.uint64(others)] - classes.penalty
    if draw(stream, classes.totals, 2):
        return classes.items[np.uint64(favoured + uniform_int(stream, others))]
    return classes.items[np.uint64(uniform_int(stream, favoured))]
