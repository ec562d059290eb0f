"""A decoder's input and output: frames of soft values, and of bits."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from coopmc.errors import InputError
from coopmc.formats.tables import read_table
from coopmc.golden.formats import Floats


def read_soft_values(source: Any, bits: int) -> Floats:
    """Frames × bits, from a frame on each row, or all frames in one row or one column."""
    table = read_table(source, "SOFT_VALUES")
    columns = table.number_columns
    if not table.texts and table.values.shape[1] == bits:
        columns = list(range(bits))  # so that an empty column is reported as such
    values = table.values[:, columns] if len(columns) < table.values.shape[1] else table.values
    empty = np.isnan(values)
    blank = empty.all(axis=1) & (len(columns) > 1 and table.lines is not None)
    for row in np.flatnonzero(empty.any(axis=1) & ~blank)[:1]:
        column = table.column_name(columns[empty[row].argmax()])
        raise InputError(f"{table.place(row)}: {column} has no value; an erased bit is written 0")
    values = values[~blank] if blank.any() else values

    rows, width = values.shape
    if not values.size or (width != bits and (min(rows, width) > 1 or values.size % bits)):
        hint = "; transpose it" * (rows == bits)
        raise InputError(
            f"{table.name}: has {rows:,} rows of {width:,} numbers, but a frame of this code is a "
            f"row of {bits:,}{hint}"
        )
    if _look_unsigned(values):
        raise InputError(
            f"{table.name}: looks like bits, probabilities or unsigned levels; soft values are "
            "signed, so give 1 - 2p for a chance p of a 1, or subtract the middle level"
        )
    return values.reshape(-1, bits)


def _look_unsigned(values: Floats) -> bool:
    """Such values would all say 0, a codeword of every code. Signed ones that do have one hump."""
    if values.min() < 0:
        return False
    third = values.max(where=np.isfinite(values), initial=0) / 3
    low = np.count_nonzero(values < third)
    return bool(low > np.count_nonzero(values < 2 * third) - low)


def encode_words(words: NDArray[np.int8], decoded: NDArray[np.bool_], commas: bool) -> bytes:
    """A frame on each line, with a question mark for each bit of one that was not decoded."""
    stride = 1 + commas
    text = np.full((len(words), stride * words.shape[1] + (not commas)), ord(","), np.uint8)
    text[:, :-1:stride] = np.where(decoded[:, None], words + ord("0"), ord("?"))
    text[:, -1] = ord("\n")
    return text.tobytes()
