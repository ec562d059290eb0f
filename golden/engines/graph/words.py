"""The words of an image and a report, on which the compiler, the model and the hardware agree.

A draw is one or more beats for the sampler. A beat is a sum of table rows. A row's address is a
sum of offsets, each chosen by the label of one variable; reading one of those is a link.
"""

from collections.abc import Mapping
from typing import Any

from coopmc.golden.formats import Ints

LANES = 4  # entries in a row, and labels in a beat
MOST_SLACK = 15  # earlier draws that can be under way as a link is read

# How much a link completes. Each includes those before it.
NOTHING, ROW, BEAT, DRAW = range(4)

# The flags in a report's last word.
OVERFLOWED, NO_LABEL = 1, 2

Fields = Mapping[str, int]  # the width of each, from the lowest bit


def pack(fields: Fields, **values: Any) -> Any:
    words, low = 0, 0
    for name, bits in fields.items():
        words, low = words | values[name] << low, low + bits
    return words


def unpack(fields: Fields, words: Ints) -> dict[str, Ints]:
    values = {}
    for name, bits in fields.items():
        values[name], words = words & ((1 << bits) - 1), words >> bits
    return values
