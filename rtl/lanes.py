"""Arrays of many lanes, which elaborate in time proportional to their number.

Amaranth copies a whole field to slice one element from it, both where it is used and to name it for
the waveforms. With a thousand lanes that takes minutes, so these slice the signal itself.
"""

from collections.abc import Iterable
from itertools import accumulate, pairwise
from typing import Any

from amaranth import Format, Shape, Value
from amaranth.hdl._ast import Slice
from amaranth.lib import data


def pieces(value: Any, widths: Iterable[int], start: int = 0) -> list[Value]:
    """Consecutive slices of `value`, from bit `start`."""
    whole = Value.cast(value)
    while isinstance(whole, Slice):
        whole, start = whole.value, start + whole.start
    return [whole[low:high] for low, high in pairwise(accumulate(widths, initial=start))]


class Lanes(data.ArrayLayout):
    def __call__(self, target: Value) -> data.View:
        return _LanesView(self, target)

    def format(self, value: Any, format_spec: str) -> Format:
        return Format("{}", Value.cast(value))


class _LanesView(data.View):
    def __getitem__(self, key: Any) -> Any:
        if not isinstance(key, int):
            return super().__getitem__(key)
        if key >= len(self):
            raise IndexError(f"there are only {len(self)} lanes")
        field = self.shape()[key]
        (lane,) = pieces(self, [field.width], field.offset)
        return lane.as_signed() if Shape.cast(field.shape).signed else lane
