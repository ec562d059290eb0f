"""Tables of numbers: delimited text as spreadsheets and scripts save it, .npy files and arrays."""

import csv
import io
import math
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import chain, islice
from typing import Any

import numpy as np

from coopmc.errors import InputError
from coopmc.formats.arrays import is_array, name_of, read_array
from coopmc.formats.text import read_text
from coopmc.golden.cores.options import unknown_name
from coopmc.golden.formats import Floats, Ints

MOST_BYTES = 128 << 20
MOST_ROWS, MOST_COLUMNS = 2_000_000, 131_072
MOST_TEXT_CELLS, MOST_ARRAY_CELLS = 10_000_000, 100_000_000

_LONGEST_LINE = 32 * MOST_COLUMNS
_SAMPLE = 100  # rows that settle the layout
_FEWEST_COUNTED = 5  # rows from which a first column that counts them is taken for an index
_MISSING = {"", "na", "n/a", "#n/a", "<na>", "nan", "null", "none", "?", "-", "."}
_NUMBER = re.compile(r"[-+−]?((\d+([.,]\d+|\.)?|[.,]\d+)(e[-+]?\d+)?|inf(inity)?)", re.IGNORECASE)
_GROUPED = re.compile(r"[-+−]?[1-9]\d{0,2}([.,'’\s]\d{3})+([.,]\d+)?")
_ID_NAME = re.compile(
    r"(?i:|#|unnamed: 0|index|idx|row(names?)?|n[or]\.?|(.*[ _.-])?id)|.*[a-z]I[dD]"
)
_SUMMARY = re.compile(
    r"(?i)\s*((grand |sub[ -]?)?totals?|sum|summe|gesamt|average|avg|mean)\s*:?\s*"
)
_YEAR = re.compile(r"(18|19|20|21)\d\d")

Row = tuple[int, list[str]]  # its line in the file, and its cells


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
        return _parse(name, read_text(source, MOST_BYTES))
    array = read_array(source, role)
    if array.ndim not in (1, 2):
        raise InputError(f"{name}: must have one or two dimensions, not the shape {array.shape}")
    if array.size > MOST_ARRAY_CELLS:
        raise InputError(f"{name}: has {array.size:,} numbers; the limit is {MOST_ARRAY_CELLS:,}")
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


def _parse(name: str, text: str) -> Table:
    text = text.replace("\r\n", "\n").replace("\r", "\n")
    if text.count("\n") > MOST_ROWS + _SAMPLE:
        raise InputError(f"{name}: has more than the limit of {MOST_ROWS:,} rows")
    if re.search(rf"(?m)^.{{{_LONGEST_LINE}}}", text):
        raise InputError(f"{name}: has a line of over {_LONGEST_LINE >> 20} MB; save it as .npy")
    if "#" in text:  # of a block of comments, only the last can be a header
        text = re.sub(r"(?m)^#( .*)?$(?=\n#( |$))", "", text)
    separator = _separator(text[: 4 * _LONGEST_LINE])
    too_many = InputError(f"{name}: has over {MOST_TEXT_CELLS:,} cells; save it as .npy")
    if separator and text.count(separator) > MOST_TEXT_CELLS:
        raise too_many
    rows = _rows(name, text, separator)
    sample = list(islice(rows, _SAMPLE))
    first, width, header = _layout(name, sample)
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
    summaries = _trim_foot(name, cells, lines, width)

    skipped = sum(any(row) for _, row in sample[:first]) - (header is not None)
    values = np.empty((len(lines), width))
    table = Table(name, values, header, np.array(lines), {}, skipped, cells, summaries)
    _convert(table, cells, separator)
    return table


def _trim_foot(name: str, cells: list[str], lines: list[int], width: int) -> list[int]:
    """Remove a spreadsheet's unused rows, and its totals and means, whose lines are returned."""
    summaries: list[Row] = []
    while len(lines) > 1:
        row = cells[-width:]
        labels = [column for column, cell in enumerate(row) if _SUMMARY.fullmatch(cell)]
        # A word that also stands higher up in its column is a category.
        if any(cells[column::width].count(row[column]) == 1 for column in labels):
            summaries.insert(0, (lines[-1], row))
        elif "".join(row).strip():
            break
        del cells[-width:], lines[-1]
    for line, row in summaries:
        figures = (pair for pair in enumerate(map(str.strip, row)) if _NUMBER.fullmatch(pair[1]))
        if not all(_sums_up(cell, cells[column::width]) for column, cell in figures):
            raise InputError(
                f"{name}:{line}: {next(filter(_SUMMARY.fullmatch, row)).strip()!r} is not the sum "
                "or the mean of the rows above; delete that row, or rename it if it is data"
            )
    return [line for line, _ in summaries]


def _sums_up(cell: str, column: list[str]) -> bool:
    """Whether it is their sum or their mean, as far as rounding lets one tell."""
    words = [word for word in map(str.strip, column) if _NUMBER.fullmatch(word)]
    total, places = sum(map(_value, words)), len(re.sub(r"^[^.,]*.?", "", cell))
    return any(
        math.isclose(_value(cell), total / count, rel_tol=1e-3, abs_tol=0.51 * 0.1**places)
        for count in (1, len(words) or 1)
    )


def _separator(text: str) -> str | None:
    """None stands for spaces."""
    lines = [line[:4096] for line in islice(filter(str.strip, io.StringIO(text)), _SAMPLE)]
    lines = [re.sub(r'"[^"]*"', "_", line) for line in lines if not line.startswith("# ")]
    lines = lines[len(lines) // 2 :]  # titles come first
    words = [line.split() for line in lines]
    if all(len(row) > 1 and all(map(_NUMBER.fullmatch, row[:100])) for row in words) and not any(
        "\t" in line for line in lines
    ):
        return None
    return next((s for s in "\t;|," if 2 * sum(s in line for line in lines) > len(lines)), None)


def _rows(name: str, text: str, separator: str | None) -> Iterator[Row]:
    if separator is None:
        text = re.sub(r"(?m)^[ \t]+|[ \t]+$", "", text.replace("\t", " ")) if " " in text else text
    reader = csv.reader(io.StringIO(text), delimiter=separator or " ", skipinitialspace=True)
    try:
        for row in reader:
            if len(row) > MOST_COLUMNS:
                raise InputError(f"{name}:{reader.line_num}: has over {MOST_COLUMNS:,} columns")
            if len(row) > 1 or (row and row[0].strip()):
                yield reader.line_num, row
    except csv.Error as error:
        raise InputError(f"{name}:{reader.line_num}: not a table ({error})") from None


def _is_number(cell: str) -> bool:
    return bool(_NUMBER.fullmatch(cell.strip()) or _GROUPED.fullmatch(cell.strip()))


def _value(number: str) -> float:
    return float(number.replace(",", ".").replace("−", "-"))


def _is_text(cell: str) -> bool:
    return cell.strip().lower() not in _MISSING and not _is_number(cell)


def _layout(name: str, sample: list[Row]) -> tuple[int, int, list[str] | None]:
    """The first row of data, the number of columns, and their names."""
    rows = [row for _, row in sample]
    body = [row for row in rows if any(map(_is_number, row)) and row[0].split()[:1] != ["#"]]
    if not body:
        raise InputError(f"{name}: has no numbers" + " near its top" * (len(rows) == _SAMPLE))
    width = Counter(map(len, reversed(body))).most_common(1)[0][0]
    body = [row for row in body if len(row) == width][-max(3, 10_000 // width) :]
    numeric = [c for c in range(width) if 2 * sum(_is_number(row[c]) for row in body) > len(body)]
    numeric = numeric or [c for c in range(width) if _is_number(body[-1][c])]

    def is_data(row: list[str]) -> bool:
        cells = [row[c] for c in numeric if c < len(row)]
        if not any(map(_is_number, cells)) or (len(row) != width and any(map(_is_text, row))):
            return False
        # Beside names, whole numbers are names too; a fraction means data with a mistake in it.
        fraction = any(_is_number(cell) and not cell.strip().isdigit() for cell in cells)
        return fraction or not any(map(_is_text, cells))

    first = next((n for n, row in enumerate(rows) if is_data(row)), rows.index(body[-1]))
    # pandas names columns 0, 1, 2 and so on, after an empty cell if it writes the index.
    counted = rows[first][not rows[first][0] :]
    if len(counted) > 1 and counted == [str(n) for n in range(len(counted))]:
        fractions = any("." in cell or "," in cell for cell in body[-1])
        first += first + 1 < len(rows) and (fractions or not rows[first][0])
    first += len(numeric) < width and _starts_with_years(rows[first:], numeric)

    # The header is the last full row of names; any row between it and the data is data.
    for above in reversed(range(first)):
        names = [cell.strip() for cell in rows[above]]
        names[0] = names[0].lstrip("# ")
        if names[0] == "" and len(names) == width + 1:  # NumPy's "# x y"
            names.pop(0)
        if width == 1:  # spaces then separate nothing
            names = [" ".join(names).strip()]
        if len(names) == width - 1 > 1:  # R leaves out the name of its row names
            names.insert(0, "")
        full = len(names) >= width and 2 * sum(map(bool, names)) > min(width - 1, 2 * len(numeric))
        earlier = any(len(row) == width and all(map(_is_text, row)) for row in rows[:above])
        nameless = not any(c < len(names) and _is_text(names[c]) for c in numeric)
        if full and not (earlier and (nameless or any(map(_is_number, names)))):
            return above + 1, len(names), names
    return first, width, None


def _starts_with_years(rows: list[list[str]], columns: list[int]) -> bool:
    """At even steps, and with no year below them, they are names: `country,2019,2020`."""

    def years(row: list[str]) -> list[int]:
        cells = (row[column].strip() for column in columns if column < len(row))
        return [int(cell) for cell in cells if _YEAR.fullmatch(cell)]

    top = years(rows[0])
    even = set(np.abs(np.diff(top)).tolist()) in ({1}, {5}, {10})
    return even and len(top) == len(columns) and len(rows) > 1 and not years(rows[1])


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
                found += islice(marked, _SAMPLE if mark == "," else 1)
    if marks[","]:
        row, cell = marks[","][0]
        grouped = all(_GROUPED.fullmatch(cell.strip()) for _, cell in marks[","])
        if marks["."] or (grouped and separator != ";"):
            other = f", beside {marks['.'][0][1]!r}" if marks["."] else ""
            raise InputError(
                f"{table.place(row)}: the comma in {cell!r} may mark decimals or thousands{other}; "
                "save the numbers with decimal points and no thousands separators"
            )


def _numbers(table: Table, column: int, cells: list[str]) -> Floats:
    """A column's values. One that is mostly text goes into the table's texts."""
    if "_" not in "".join(cells):  # which Python allows in a number
        with suppress(ValueError):
            return np.array(cells, np.float64)
    values = np.full(len(cells), np.nan)
    cells = [cell.strip() for cell in cells]
    unread, numeric = [], 0
    for row, cell in enumerate(cells):
        if _NUMBER.fullmatch(cell):
            values[row] = _value(cell)
        elif cell.lower() not in _MISSING:
            unread.append(row)
        numeric += _is_number(cell)
    named_id = table.header and _ID_NAME.fullmatch(table.header[column])
    if unread and (named_id or numeric < sum(not _is_number(cells[row]) for row in unread)):
        table.texts[column] = cells
        values[:] = np.nan
    elif unread:
        cell = cells[unread[0]]
        cause = "has a thousands separator" if _is_number(cell) else "is not a number"
        raise InputError(
            f"{table.place(unread[0])}: {cell!r} in {table.column_name(column)} {cause}"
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
