"""Memory images: how a model gets into an engine.

An image is one frame of 32-bit words. The first names the engine's layout. Sections follow, each a
header (its number in the top byte, its length below) and then its words, from address 0.
"""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from coopmc.errors import InputError
from coopmc.golden.formats import Ints

LENGTH_BITS = 24

Words = NDArray[np.uint32]
Data = NDArray[np.uint8]  # beats × bytes, the lowest byte first


class Section(NamedTuple):
    """Something that an image fills: a memory, or with a depth of 1, a register."""

    name: str
    depth: int
    bits: int
    meaning: str


class Program(NamedTuple):
    """All that an engine needs to run one model."""

    image: Words
    sweeps: int  # of a short run, such as a bench makes
    settings: Mapping[str, int] = {}  # values for the engine's own registers
    data: Data | None = None  # what it takes in every sweep
    legend: Mapping[str, Any] = {}  # how to read its report, as JSON values


def pack_image(
    layout: int, sections: Sequence[Section], contents: Mapping[str, ArrayLike]
) -> Words:
    """Negative values go in as two's complement. A section with no words is left out."""
    words = [np.array([layout])]
    for number, section in enumerate(sections):
        values = np.asarray(contents[section.name], np.int64).ravel()
        if len(values) > section.depth or (np.maximum(values, ~values * 2) >> section.bits).any():
            raise ValueError(f"the contents of {section.name} do not fit it")
        if len(values):
            header = number << LENGTH_BITS | len(values)
            words += [np.array([header]), values & ((1 << section.bits) - 1)]
    return np.concatenate(words).astype(np.uint32)


def unpack_image(layout: int, sections: Sequence[Section], image: Words) -> dict[str, Ints]:
    """The unsigned words that `image` gives to each section. It refuses what the hardware does."""
    if len(image) < 2 or image[0] != layout:
        raise InputError("the image is empty, or for another engine")
    contents = {section.name: np.empty(0, np.int64) for section in sections}
    place = 1
    while place < len(image):
        number, length = divmod(int(image[place]), 1 << LENGTH_BITS)
        room = sections[number].depth if number < len(sections) else 0
        if not 1 <= length <= min(room, len(image) - place - 1):
            raise InputError(f"word {place} of the image begins no whole section of this engine")
        contents[sections[number].name] = image[place + 1 :][:length].astype(np.int64)
        place += 1 + length
    return contents
