"""Where a table's data is: below any titles and its header, and above any totals."""

import math
import re
from collections import Counter

import numpy as np

from coopmc.errors import InputError
from coopmc.formats.cells import NUMBER, SAMPLE, Row, is_number, is_text, value_of

_MOST_SUMMARIES = 10
_SUMMARY = re.compile(
    r"(?i)\s*+((grand |sub[ -]?)?totals?|sum|summe|gesamt|average|avg|mean)\s*+:?\s*+"
)
_YEAR = re.compile(r"(18|19|20|21)\d\d")


def find_head(name: str, sample: list[Row]) -> tuple[int, int, list[str] | None]:
    """The first row of data, the number of columns, and their names."""
    rows = [row for _, row in sample]
    body = [row for row in rows if any(map(is_number, row)) and row[0].split()[:1] != ["#"]]
    if not body:
        raise InputError(f"{name}: has no numbers" + " near its top" * (len(rows) == SAMPLE))
    width = Counter(map(len, reversed(body))).most_common(1)[0][0]
    body = [row for row in body if len(row) == width][-max(3, 10_000 // width) :]
    numeric = [c for c in range(width) if 2 * sum(is_number(row[c]) for row in body) > len(body)]
    numeric = numeric or [c for c in range(width) if is_number(body[-1][c])]

    def is_data(row: list[str]) -> bool:
        cells = [row[c] for c in numeric if c < len(row)]
        if not any(map(is_number, cells)) or (len(row) != width and any(map(is_text, row))):
            return False
        # Beside names, whole numbers are names too; a fraction means data with a mistake in it.
        fraction = any(is_number(cell) and not cell.strip().isdigit() for cell in cells)
        return fraction or not any(map(is_text, cells))

    first = next((n for n, row in enumerate(rows) if is_data(row)), rows.index(body[-1]))
    # pandas names columns 0, 1, 2 and so on, after an empty cell if it writes the index.
    counted = rows[first][not rows[first][0] :]
    if len(counted) > 1 and counted == [str(n) for n in range(len(counted))]:
        fractions = any("." in cell or "," in cell for cell in body[-1])
        first += first + 1 < len(rows) and (fractions or not rows[first][0])
    first += len(numeric) < width and _starts_with_years(rows[first:], numeric)
    return _header(rows[:first], width, numeric) or (first, width, None)


def _header(
    rows: list[list[str]], width: int, numeric: list[int]
) -> tuple[int, int, list[str]] | None:
    """The last full row of names. Any row between it and the data is data."""
    all_names = [len(row) == width and all(map(is_text, row)) for row in rows]
    for above in reversed(range(len(rows))):
        names = [cell.strip() for cell in rows[above]]
        names[0] = names[0].lstrip("# ")
        if names[0] == "" and len(names) == width + 1:  # NumPy's "# x y"
            names.pop(0)
        if width == 1:  # spaces then separate nothing
            names = [" ".join(names).strip()]
        if len(names) == width - 1 > 1:  # R leaves out the name of its row names
            names.insert(0, "")
        full = len(names) >= width and 2 * sum(map(bool, names)) > min(width - 1, 2 * len(numeric))
        earlier = any(all_names[:above])
        nameless = not any(c < len(names) and is_text(names[c]) for c in numeric)
        if full and not (earlier and (nameless or any(map(is_number, names)))):
            return above + 1, len(names), names
    return None


def _starts_with_years(rows: list[list[str]], columns: list[int]) -> bool:
    """At even steps, and with no year below them, they are names: `country,2019,2020`."""

    def years(row: list[str]) -> list[int]:
        cells = (row[column].strip() for column in columns if column < len(row))
        return [int(cell) for cell in cells if _YEAR.fullmatch(cell)]

    top = years(rows[0])
    even = set(np.abs(np.diff(top)).tolist()) in ({1}, {5}, {10})
    return even and len(top) == len(columns) and len(rows) > 1 and not years(rows[1])


def trim_foot(name: str, cells: list[str], lines: list[int], width: int) -> list[int]:
    """Remove a spreadsheet's unused rows, and its totals and means, whose lines are returned."""
    summaries: list[Row] = []
    while len(lines) > 1 and len(summaries) < _MOST_SUMMARIES:
        row = cells[-width:]
        labels = [column for column, cell in enumerate(row) if _SUMMARY.fullmatch(cell)]
        # A word that also stands higher up in its column is a category.
        if any(cells[column::width].count(row[column]) == 1 for column in labels):
            summaries.insert(0, (lines[-1], row))
        elif "".join(row).strip():
            break
        del cells[-width:], lines[-1]
    for line, row in summaries:
        figures = (pair for pair in enumerate(map(str.strip, row)) if NUMBER.fullmatch(pair[1]))
        if not all(_sums_up(cell, cells[column::width]) for column, cell in figures):
            raise InputError(
                f"{name}:{line}: {next(filter(_SUMMARY.fullmatch, row)).strip()!r} is not the sum "
                "or the mean of the rows above; delete that row, or rename it if it is data"
            )
    return [line for line, _ in summaries]


def _sums_up(cell: str, column: list[str]) -> bool:
    """Whether it is their sum or their mean, as far as rounding lets one tell."""
    words = [word for word in map(str.strip, column) if NUMBER.fullmatch(word)]
    total, places = sum(map(value_of, words)), len(re.sub(r"^[^.,]*.?", "", cell))
    return any(
        math.isclose(value_of(cell), total / count, rel_tol=1e-3, abs_tol=0.51 * 0.1**places)
        for count in (1, len(words) or 1)
    )
