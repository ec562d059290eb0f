"""Where each pixel and each number goes, in the streams and in the memories."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from coopmc.golden.engines.image import Data
from coopmc.golden.engines.registers import WORD_BITS
from coopmc.golden.formats import Ints, ceil_div, index_bits

SIDES = ("above", "below", "left", "right")
FEWEST_GROUPS = 2  # in a row; the line buffer takes that many steps to give a word back

_NARROWEST_FIELD = 4  # narrower ones would split a memory into more banks than they save time

Codes = NDArray[np.uint32]


@dataclass(frozen=True)
class Raster:
    """The order of a sweep: by colour, then by row, then by group of one pixel an element."""

    rows: int
    columns: int
    elements: int

    @property
    def groups(self) -> int:
        """In one colour of one row."""
        return max(FEWEST_GROUPS, ceil_div(self.columns, 2 * self.elements))

    @property
    def width(self) -> int:
        """With the padding that fills a row's last groups."""
        return 2 * self.groups * self.elements

    @property
    def dimensions(self) -> list[int]:
        """What the image says of the grid."""
        return [self.rows, self.columns, self.groups, self.rows * self.groups]

    @cached_property
    def _order(self) -> Ints:
        pixels = np.arange(self.rows * self.width)
        colours = sum(np.divmod(pixels, self.width)) & 1
        return np.argsort(colours, kind="stable")

    def grouped(self, grid: NDArray[Any], padding: int = 0) -> NDArray[Any]:
        """Rows × columns × anything, as groups × elements × the same."""
        padded = np.full((self.rows, self.width, *grid.shape[2:]), padding, grid.dtype)
        padded[:, : grid.shape[1]] = grid
        pixels = padded.reshape(-1, *grid.shape[2:])[self._order]
        return pixels.reshape(-1, self.elements, *grid.shape[2:])

    def ungrouped(self, groups: NDArray[Any]) -> NDArray[Any]:
        """The grid again, with its padding. Any groups past a sweep's are ignored."""
        pixels = np.empty((len(self._order), *groups.shape[2:]), groups.dtype)
        pixels[self._order] = groups.reshape(-1, *groups.shape[2:])[: len(pixels)]
        return pixels.reshape(self.rows, self.width, *groups.shape[2:])


@dataclass(frozen=True)
class Packing:
    """A memory of `depth` entries, each of `count` numbers, as a run of slots that fill words.

    The slots of an entry and of a word are both powers of two, so addresses need no arithmetic.
    """

    depth: int
    count: int
    bits: int

    @property
    def stride(self) -> int:
        return 1 << index_bits(self.count)

    @property
    def slot_bits(self) -> int:
        return max(_NARROWEST_FIELD, 1 << index_bits(self.bits))

    @property
    def per_word(self) -> int:
        return WORD_BITS // self.slot_bits

    @property
    def words(self) -> int:
        return ceil_div(self.depth * self.stride, self.per_word)

    def pack(self, entries: NDArray[Any]) -> Ints:
        slots = padded_to(padded_to(entries, self.stride).ravel(), self.per_word)
        return slots.reshape(-1, self.per_word) @ (1 << np.arange(0, WORD_BITS, self.slot_bits))

    def unpack(self, words: NDArray[Any]) -> NDArray[Any]:
        places = np.arange(0, WORD_BITS, self.slot_bits, dtype=np.uint32)
        slots = words[:, None] >> places & ((1 << self.bits) - 1)
        return slots.reshape(-1, self.stride)[:, : self.count]


def padded_to(array: NDArray[Any], multiple: int, value: int = 0) -> NDArray[Any]:
    """With its last axis filled up to a multiple."""
    widths = [(0, 0)] * (array.ndim - 1) + [(0, -array.shape[-1] % multiple)]
    return np.pad(array, widths, constant_values=value)


def pack_beats(*fields: tuple[Codes, int]) -> Data:
    """Each field is beats × numbers, with the width of a number. The first goes lowest."""
    bits = (
        np.unpackbits(
            codes.astype("<u4", order="C")[..., None].view(np.uint8), -1, width, "little"
        ).reshape(len(codes), -1)
        for codes, width in fields
        if width
    )
    return np.packbits(np.hstack(list(bits)), -1, "little")


def unpack_beats(data: Data, start: int, count: int, width: int) -> Codes:
    """The field of `count` numbers that begins at bit `start`."""
    bits = np.unpackbits(data, -1, start + count * width, "little")[:, start:]
    octets = np.packbits(bits.reshape(len(data), count, width), -1, "little")
    return padded_to(octets, WORD_BITS // 8).view("<u4")[..., 0]
