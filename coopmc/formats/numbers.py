"""Numbers to sort, read without changing any.

They come back as integers or doubles where those hold them all, and otherwise as Python objects.
"""

import math
import re
from decimal import Decimal, InvalidOperation
from numbers import Integral, Real
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from coopmc.errors import InputError
from coopmc.formats.arrays import encode_array, is_array, name_of, read_array
from coopmc.formats.cells import is_number
from coopmc.formats.tables import MOST_BYTES, Table, column_index, parse_table
from coopmc.formats.text import excerpt, read_text

MOST_NUMBERS, MOST_DIGITS = 1_000_000, 1000
_ROLE = "the numbers"
_EXACT_IN_A_DOUBLE, _SURE_DIGITS = 2**53, 15

_NUMBER = re.compile(r"[-+]?((\d++\.?\d*+|\.\d+)(e[-+]?\d+)?|inf(inity)?|nan)", re.IGNORECASE)
_NUMBER_WITH_COMMA = re.compile(
    r"[-+]?(\d+,\d+|\d{1,3}([,.]\d{3})+([,.]\d+)?)(e[-+]?\d+)?", re.IGNORECASE
)
# Not to be lost by passing for a header: NaN, a spreadsheet's error, or a fraction with a flaw.
_SPOILED = re.compile(r"nan?|n/a|.*!|(.*\s)?[^\w\s]*\d+[^\w\s]\d+[^\w\s]*", re.IGNORECASE)


def read_numbers(source: Any, column: str | int | None = None) -> NDArray[Any]:
    """A vector, from a text file, a .npy file, an array or a list."""
    name = name_of(source, _ROLE)
    if not is_array(source):
        return _from_words(name, _words(name, column))
    if isinstance(source, list | tuple) or getattr(source, "dtype", None) == np.dtype(object):
        numbers = _from_objects(np.array(source, object))
    else:
        numbers = read_array(source, _ROLE)
    if column is not None:
        numbers = numbers.reshape(len(np.atleast_1d(numbers)), -1)
        numbers = numbers[:, column_index(name, column, None, numbers.shape[1])]
    _check_count(name, numbers.size)
    numbers = numbers.ravel()
    if (unordered := numbers != numbers).any():
        raise _no_order(name, int(unordered.argmax()))
    return numbers


def number_words(numbers: NDArray[Any]) -> list[str]:
    """The shortest text that reads back as the same number."""
    return [str(number).removesuffix(".0") for number in numbers]


def encode_numbers(numbers: NDArray[Any], path: Path) -> bytes:
    if path.suffix.lower() != ".npy":
        return "".join(f"{word}\n" for word in number_words(numbers)).encode()
    if numbers.dtype == object:
        raise InputError(f"{path}: no NumPy type holds these numbers exactly; save them as text")
    return encode_array(numbers)


def _words(name: str, column: str | int | None) -> list[str]:
    text = read_text(name, MOST_BYTES)
    words = _bare_list(name, text) if column is None else None
    return words or _words_of_table(parse_table(name, text), column)


def _bare_list(name: str, text: str) -> list[str] | None:
    """Nothing but numbers, wrapped in any way, unless their commas may be part of them."""
    if not text.isascii():  # a no-break space groups digits
        return None
    spaced = text.strip().removeprefix("[").removesuffix("]").replace(";", " ")
    words = spaced.replace(",", " ").split(maxsplit=MOST_NUMBERS)
    if not all(map(_NUMBER.fullmatch, words[:MOST_NUMBERS])):
        return None
    clumps = [clump.strip(",") for clump in spaced.split(maxsplit=MOST_NUMBERS)]
    with_commas = [clump for clump in clumps if "," in clump]
    if (
        len(clumps) < 2
        or not with_commas
        or not all(map(_NUMBER_WITH_COMMA.fullmatch, with_commas))
    ):
        return words
    if re.search(r"\d[ \t]*;|\d[ \t]+\S", text):  # another separator, so a table can tell
        return None
    line = len(text[: text.index(with_commas[0]) + 1].splitlines())
    raise InputError(
        f"{name}:{line}: a comma in {excerpt(with_commas[0])} may part numbers, or mark decimals "
        "or thousands; save them with decimal points, or put a space after each separating comma"
    )


def _words_of_table(table: Table, column: str | int | None) -> list[str]:
    assert table.cells is not None
    rows, width = table.values.shape
    columns = table.number_columns
    if column is not None:
        columns = [column_index(table.name, column, table.header, width)]
    elif table.header is None and (rows == 1 or not np.isnan(table.values).all(axis=0).any()):
        columns = list(range(width))
    elif len(columns) != 1:
        names = ", ".join(map(table.column_name, range(min(width, 20))))
        raise InputError(f"{table.name}: choose the numbers to sort with --column, from {names}")
    title = table.header[columns[0]] if table.header and column is None else ""
    # Under another line of text, which may be the header, `about 3` is a spoiled number too.
    if _SPOILED.fullmatch(title) or (table.skipped_lines and any(map(is_number, title.split()))):
        raise InputError(
            f"{table.name}: {excerpt(title)}, above the numbers, is not a number; "
            "if it is their name, give it as --column"
        )

    words = []
    for row in range(rows):
        for each in columns:
            word = table.cells[row * width + each].strip()
            if word and math.isnan(table.values[row, each]):
                raise InputError(f"{table.place(row)}: {excerpt(word)} is not a number")
            if word:
                words.append(word.replace(",", ".").replace("−", "-"))
    return words


def _from_words(name: str, words: list[str]) -> NDArray[Any]:
    _check_count(name, len(words))
    if max(map(len, words)) > MOST_DIGITS:
        raise InputError(f"{name}: has a number of more than {MOST_DIGITS:,} digits")
    if all(map(_is_whole, words)):
        return _from_objects(np.array([*map(int, words)], object))
    doubles = np.array(words, np.float64)
    if np.isnan(doubles).any():
        raise _no_order(name, int(np.isnan(doubles).argmax()))
    try:
        if all(map(_is_double, words, doubles.tolist())):
            return doubles
        return np.array([int(word) if _is_whole(word) else Decimal(word) for word in words], object)
    except InvalidOperation:
        raise InputError(f"{name}: has an exponent of more than 18 digits") from None


def _is_whole(word: str) -> bool:
    return word.lstrip("+-").isdecimal()


def _is_double(word: str, nearest: float) -> bool:
    """Whether the word is what a program would print for that double, to some number of digits."""
    if _is_whole(word):
        return abs(nearest) < _EXACT_IN_A_DOUBLE
    if (len(word) <= _SURE_DIGITS and 1e-300 < abs(nearest) < 1e300) or word == repr(nearest):
        return True
    exact = Decimal(word)
    places = max(len(exact.as_tuple().digits) - 1, 0)
    return exact in (Decimal(repr(nearest)), Decimal(f"{nearest:.{places}e}"))


def _from_objects(objects: NDArray[Any]) -> NDArray[Any]:
    """NumPy alone would round a large integer that stands beside a float."""
    kinds = set(map(type, objects.flat))
    for kind in kinds:
        if not issubclass(kind, Real | Decimal):
            raise InputError(f"{_ROLE}: must hold only numbers, not {kind.__name__}")
    if any(issubclass(kind, np.generic) for kind in kinds):  # which would compare as doubles
        objects = np.frompyfunc(lambda x: x.item() if isinstance(x, np.generic) else x, 1, 1)(
            objects
        )
    largest = max((abs(x) for x in objects.flat if isinstance(x, int)), default=0)
    if all(issubclass(kind, Integral) for kind in kinds):
        return objects.astype(np.int64) if largest < 2**63 else objects
    doubles = all(isinstance(x, int | float) for x in objects.flat)
    return objects.astype(np.float64) if doubles and largest < _EXACT_IN_A_DOUBLE else objects


def _check_count(name: str, count: int) -> None:
    if not count:
        raise InputError(f"{name}: there are no numbers to sort")
    if count > MOST_NUMBERS:
        raise InputError(f"{name}: more than the limit of {MOST_NUMBERS:,} numbers")


def _no_order(name: str, index: int) -> InputError:
    return InputError(f"{name}: number {index + 1:,} is NaN, which has no place in an order")
