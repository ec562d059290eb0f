"""Tables of numbers: delimited text as spreadsheets and scripts save it, .npy files and arrays."""

import re
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import chain, islice
from typing import Any

import numpy as np

from coopmc.errors import InputError
from coopmc.formats.arrays import is_array, name_of, read_array
from coopmc.formats.cells import (
    GROUPED,
    LONGEST_LINE,
    MISSING,
    NUMBER,
    SAMPLE,
    Row,
    is_number,
    separator_of,
    split_rows,
    value_of,
)
from coopmc.formats.table_layout import find_head, trim_foot
from coopmc.formats.text import excerpt, read_text
from coopmc.golden.cores.options import unknown_name
from coopmc.golden.formats import Floats, Ints

MOST_BYTES = 128 << 20
MOST_ROWS = 2_000_000
MOST_TEXT_CELLS, MOST_ARRAY_CELLS = 10_000_000, 100_000_000

_FEWEST_COUNTED = 5  # rows from which a first column that counts them is taken for an index
_ID_NAME = re.compile(
    r"(?i:|#|unnamed: 0|index|idx|row(names?)?|n[or]\.?|(.*[ _.-])?id)|.*[a-z]I[dD]"
)


@dataclass(frozen=True)
class Table:
    name: str
    values: Floats  # rows × columns; NaN for an empty cell and for text
    header: list[str] | None = None
    lines: Ints | None = None  # where each row is in a text file
    texts: dict[int, list[str]] = field(default_factory=dict)  # of text and id columns
    skipped_lines: int = 0  # titles above the table
    cells: list[str] | None = None  # of a text file, as written, row by row
    summary_lines: list[int] = field(default_factory=list)  # totals and means below it

    @property
    def number_columns(self) -> list[int]:
        """Those that are not text, ids or empty."""
        filled = np.flatnonzero(~np.isnan(self.values).all(axis=0))
        return [column for column in filled.tolist() if column not in self.texts]

    def column_name(self, column: int) -> str:
        return (self.header[column] if self.header else "") or f"column {column + 1}"

    def place(self, row: int) -> str:
        """What a message calls a row."""
        if self.lines is None:
            return f"{self.name}, row {row + 1}"
        return f"{self.name}:{self.lines[row]}"


def read_table(source: Any, role: str) -> Table:
    """A file, an array or a `Table`. A vector is one column."""
    if isinstance(source, Table):
        return source
    name = name_of(source, role)
    if not is_array(source):
        return parse_table(name, read_text(source, MOST_BYTES))
    array = read_array(source, role)
    if array.ndim not in (1, 2):
        raise InputError(f"{name}: must have one or two dimensions, not the shape {array.shape}")
    if array.size > MOST_ARRAY_CELLS:
        raise InputError(f"{name}: has {array.size:,} numbers; the limit is {MOST_ARRAY_CELLS:,}")
    with np.errstate(all="ignore"):  # a signalling NaN is an empty cell, like any other
        return Table(name, array.reshape(len(array), -1).astype(np.float64, copy=False))


def column_index(source: str, column: Any, header: list[str] | None, width: int) -> int:
    """From its name in any case, or else its position from 1."""
    names, wanted = header or [], str(column).strip()
    for spelling in (str, str.casefold):
        found = [n for n, name in enumerate(names) if spelling(name) == spelling(wanted)]
        if len(found) > 1:
            raise InputError(
                f"{source}: {len(found)} columns are named {wanted!r}; give a position"
            )
        if found:
            return found[0]
    if wanted.isdecimal() and len(wanted) < 10 and 1 <= int(wanted) <= width:
        return int(wanted) - 1
    if names and not wanted.isdecimal():
        raise unknown_name("column", wanted, names)
    reason = "" if names else "has no header, so "
    raise InputError(f"{source}: {reason}its columns are 1 to {width}, not {column!r}")


def text_cell(text: str) -> str:
    """An apostrophe keeps a spreadsheet from taking text for a formula, a number or a truth."""
    risky = not text[:1].isalpha() or text.lower() in ("true", "false")
    return '"' + "'" * risky + text.replace('"', '""') + '"'


def encode_csv(header: list[str], rows: Iterable[str]) -> bytes:
    """Spreadsheets read UTF-8 only after a byte-order mark."""
    text = "\n".join([",".join(header), *rows, ""])
    return text.encode("ascii" if text.isascii() else "utf-8-sig")


def parse_table(name: str, text: str) -> Table:
    if text.count("\n") > MOST_ROWS + SAMPLE:
        raise InputError(f"{name}: has more than the limit of {MOST_ROWS:,} rows")
    if re.search(rf"(?m)^.{{{LONGEST_LINE}}}", text):
        raise InputError(f"{name}: has a line of over {LONGEST_LINE >> 20} MB; save it as .npy")
    if "#" in text:  # of a block of comments, only the last can be a header
        text = re.sub(r"(?m)^#( .*)?$(?=\n#( |$))", "", text)
    separator = separator_of(text)
    too_many = InputError(f"{name}: has over {MOST_TEXT_CELLS:,} cells; save it as .npy")
    if separator and text.count(separator) > MOST_TEXT_CELLS:
        raise too_many
    rows = split_rows(name, text, separator)
    sample = list(islice(rows, SAMPLE))
    first, width, header = find_head(name, sample)
    if header is None and separator == "," and width == 2 and first:
        _refuse_one_column_of_decimal_commas(name, sample[first:])

    cells: list[str] = []
    lines: list[int] = []
    for line, row in chain(sample[first:], rows):
        if row[0].startswith("# "):
            continue
        if len(row) != width:
            if re.match(r"#(?![0-9]|N/A)", row[0]):
                continue
            # Without a header or separators, nothing says which cells a short row lacks.
            if any(row[width:]) or (len(row) < width and not (header and separator)):
                raise InputError(f"{name}:{line}: has {len(row)} cells, and other rows {width}")
            row = (row + [""] * width)[:width]
        cells += row
        lines.append(line)
        if len(cells) > MOST_TEXT_CELLS:
            raise too_many
    summaries = trim_foot(name, cells, lines, width)

    skipped = sum(any(row) for _, row in sample[:first]) - (header is not None)
    values = np.empty((len(lines), width))
    table = Table(name, values, header, np.array(lines), {}, skipped, cells, summaries)
    _convert(table, cells, separator)
    return table


def _refuse_one_column_of_decimal_commas(name: str, rows: list[Row]) -> None:
    if all(re.fullmatch(r"-?\d+(,\d+)?", ",".join(row)) for _, row in rows):
        line, row = rows[0]
        raise InputError(
            f"{name}:{line}: {','.join(row)} may be two numbers, or one with a decimal comma; "
            "name both columns in a header, or save it with decimal points"
        )


def _convert(table: Table, cells: list[str], separator: str | None) -> None:
    """Fill in the table's values and texts."""
    width = table.values.shape[1]
    marks: dict[str, list[tuple[int, str]]] = {",": [], ".": []}  # a row and a cell for each
    for column in range(width):
        own = cells[column::width]
        table.values[:, column] = numbers = _numbers(table, column, own)
        if column in table.texts:
            continue
        if width > 1 and _is_id(table, column, numbers):
            table.texts[column] = [cell.strip() for cell in own]
        joined = "".join(own)
        for mark, found in marks.items():
            if mark in joined:
                marked = ((row, cell) for row, cell in enumerate(own) if mark in cell.strip(". "))
                found += islice(marked, SAMPLE if mark == "," else 1)
    if marks[","]:
        row, cell = marks[","][0]
        grouped = all(GROUPED.fullmatch(cell.strip()) for _, cell in marks[","])
        if marks["."] or (grouped and separator != ";"):
            other = f", beside {excerpt(marks['.'][0][1])}" if marks["."] else ""
            raise InputError(
                f"{table.place(row)}: the comma in {excerpt(cell)} may mark decimals or "
                f"thousands{other}; save the numbers with decimal points and no thousands "
                "separators"
            )


def _numbers(table: Table, column: int, cells: list[str]) -> Floats:
    """A column's values. One that is mostly text goes into the table's texts."""
    if "_" not in "".join(cells):  # which Python allows in a number
        with suppress(ValueError):
            return np.array(cells, np.float64)
    values = np.full(len(cells), np.nan)
    cells = [cell.strip() for cell in cells]
    unread = []
    for row, cell in enumerate(cells):
        if NUMBER.fullmatch(cell):
            values[row] = value_of(cell)
        elif cell.lower() not in MISSING:
            unread.append(row)
    grouped = sum(bool(GROUPED.fullmatch(cells[row])) for row in unread)
    numeric = np.count_nonzero(~np.isnan(values)) + grouped
    named_id = table.header and _ID_NAME.fullmatch(table.header[column])
    if unread and (named_id or numeric < len(unread) - grouped):
        table.texts[column] = cells
        values[:] = np.nan
    elif unread:
        cell = cells[unread[0]]
        cause = "has a thousands separator" if is_number(cell) else "is not a number"
        raise InputError(
            f"{table.place(unread[0])}: {excerpt(cell)} in {table.column_name(column)} {cause}"
        )
    return values


def _is_id(table: Table, column: int, numbers: Floats) -> bool:
    """Whole numbers under a name such as `id`, or a first column that counts the rows."""
    named = table.header is not None and _ID_NAME.fullmatch(table.header[column])
    if column and not (named and table.header and table.header[column]):
        return False
    numbers = numbers[~np.isnan(numbers)]
    if named:
        return bool(len(numbers) and (numbers == np.round(numbers)).all())
    counts = len(numbers) >= _FEWEST_COUNTED and numbers[0] in (0, 1)
    return bool(counts and (numbers == numbers[0] + np.arange(len(numbers))).all())
