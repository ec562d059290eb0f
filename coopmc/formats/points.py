"""Points to cluster: which columns and rows of a table they are, and their labels' files."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from coopmc.errors import InputError
from coopmc.formats.arrays import is_array, is_path, name_of, read_array
from coopmc.formats.cells import MOST_COLUMNS, separator_of, split_rows
from coopmc.formats.tables import (
    MOST_BYTES,
    MOST_ROWS,
    Table,
    column_index,
    encode_csv,
    read_table,
    text_cell,
)
from coopmc.formats.text import read_text
from coopmc.golden.formats import Floats, Ints

LEFT_OUT = -1
MOST_SHORTER_SIDE = 5000  # of the table; principal components cost its cube
LARGEST_VALUE = 1e100  # so that sums of squares stay finite

_MOST_TITLES = 10
_LABEL_NAMES = ("label", "labels", "class", "cluster", "target")


@dataclass(frozen=True)
class Points:
    table: Table
    columns: list[int]
    complete: NDArray[np.bool_]  # for each row of the table: whether it is a point
    values: Floats  # points × columns
    other_columns: dict[int, str]  # why each was left out

    @property
    def names(self) -> list[str]:
        return [self.table.column_name(column) for column in self.columns]

    def aligned(self, labels: NDArray[Any]) -> Ints:
        """A label for each row of the table, from one for each point."""
        rows = np.full(len(self.complete), LEFT_OUT)
        rows[self.complete] = labels
        return rows

    def notes(self) -> list[str]:
        """What was left out."""
        table = self.table
        notes = [
            f"{table.column_name(column)!r} ({why})" for column, why in self.other_columns.items()
        ]
        if table.skipped_lines:
            notes.append(f"{table.skipped_lines} of the lines above the table")
        notes += [f"the total or mean on line {line}" for line in table.summary_lines]
        if len(rows := np.flatnonzero(~self.complete)):
            notes.append(
                f"{len(rows):,} of the rows, for empty cells (the first: {table.place(rows[0])})"
            )
        return notes


def read_points(source: Any, columns: Any = None, truth_column: Any = None) -> Points:
    """The columns named, or else those that hold measurements. Rows with gaps are left out."""
    table = read_table(source, "POINTS")
    rows, width = table.values.shape
    if rows > MOST_ROWS or width > MOST_COLUMNS or min(rows, width) > MOST_SHORTER_SIDE:
        raise InputError(
            f"{table.name}: has {rows:,} rows of {width:,} columns; the limits are {MOST_ROWS:,} "
            f"and {MOST_COLUMNS:,}, and {MOST_SHORTER_SIDE:,} for whichever is fewer"
        )
    truth = None if truth_column is None else _column(table, truth_column)
    other: dict[int, str] = {}
    if columns is None:
        reasons = (_why_left_out(table, column) for column in range(width))
        other = {column: why for column, why in enumerate(reasons) if why}
        other |= {} if truth is None else {truth: "the true labels"}
        chosen = [column for column in range(width) if column not in other]
    else:
        names = columns.split(",") if isinstance(columns, str) else np.ravel(columns).tolist()
        chosen = list(dict.fromkeys(_column(table, name) for name in names))
        for column in chosen:
            if np.isnan(table.values[:, column]).all():
                raise InputError(f"{table.name}: {table.column_name(column)!r} has no numbers")
    if not chosen:
        raise InputError(f"{table.name}: has no column of measurements; name some with --columns")

    values = table.values[:, chosen] if other or columns is not None else table.values
    for row, column in np.argwhere((values > LARGEST_VALUE) | (values < -LARGEST_VALUE))[:1]:
        raise InputError(
            f"{table.place(row)}: {table.column_name(chosen[column])} is {values[row, column]:g}, "
            f"beyond the limit of ±{LARGEST_VALUE:g}"
        )
    complete = np.isnan(values).sum(axis=1) == 0
    if not complete.any():
        raise InputError(f"{table.name}: every row has an empty cell; choose fewer --columns")
    return Points(table, chosen, complete, np.ascontiguousarray(values[complete]), other)


def _why_left_out(table: Table, column: int) -> str | None:
    values = table.values[:, column]
    filled = values[~np.isnan(values)]
    if column in table.texts:
        return "an id" if len(filled) else "text"
    if 2 * len(filled) < len(values):
        return "mostly empty" if len(filled) else "empty"
    if table.column_name(column).lower() in _LABEL_NAMES and (filled == filled.round()).all():
        return "labels"
    return None


def _column(table: Table, name: Any) -> int:
    return column_index(table.name, name, table.header, table.values.shape[1])


def truth_in_column(table: Table, name: Any) -> NDArray[Any]:
    column = _column(table, name)
    return (
        np.array(table.texts[column], object) if column in table.texts else table.values[:, column]
    )


def read_truth(source: Any, rows: int) -> NDArray[Any]:
    """A label for each row: an array, or a file with one on each line, beside any ids."""
    name = name_of(source, "TRUE_LABELS")
    if not is_path(source):
        labels = np.ravel(source)
    elif is_array(source):
        labels = read_array(source, name).ravel()
    else:
        labels = _labels_in_text(name, read_text(source, MOST_BYTES), rows)
    if len(labels) != rows:
        raise InputError(f"{name}: has {len(labels):,} labels, for {rows:,} rows of points")
    return labels


def _labels_in_text(name: str, text: str, rows: int) -> NDArray[Any]:
    """Spare lines at the top are titles and a header, unless they hold labels that come again."""
    if text.count("\n") > MOST_ROWS + _MOST_TITLES:
        raise InputError(f"{name}: has more than the limit of {MOST_ROWS:,} rows")
    found = split_rows(name, text, separator_of(text) or "\t")  # a label may have spaces
    table = [[cell.strip() for cell in row] for _, row in found if any(row)]
    spare = len(table) - rows if 0 < len(table) - rows <= _MOST_TITLES else 0
    if table and table[0][-1].lower() in _LABEL_NAMES:  # even if a label is then missing
        spare = spare or int(all(row[-1] != table[0][-1] for row in table[1:]))
    titles, body = table[:spare], table[spare:]
    if len(set(map(len, body))) > 1:
        raise InputError(f"{name}: its rows differ in length; each must hold a label alone")
    columns = list(zip(*body, strict=True)) or [()]
    header = titles[-1][: len(columns)] if titles else []
    named = [n for n, title in enumerate(header) if title.lower() in _LABEL_NAMES]
    repeating = [n for n, cells in enumerate(columns) if rows <= 2 or len(set(cells)) != rows]
    varying = [n for n in repeating if len(set(columns[n])) > 1]
    if len(chosen := named or (varying if len(columns) > 1 else repeating)) != 1:
        cause = "its lines have several labels" if chosen else "no two lines are alike"
        raise InputError(f"{name}: {cause}; each must hold a label alone, or beside an id")
    [column] = chosen
    # pandas heads its index with an empty cell, and a nameless column with 0.
    above = [row[column] for row in titles if column < len(row) and row[0]]
    recurs = any(cell and cell in columns[column] for cell in above)
    return np.array([*above * recurs, *columns[column]], object)


def encode_assignments(table: Table, assignments: Ints) -> bytes:
    """A row for each of the table's, with its line and its text and id columns to know it by."""
    places = range(1, len(assignments) + 1) if table.lines is None else table.lines.tolist()
    header = ["row" if table.lines is None else "line"]
    header += [text_cell(table.column_name(column)) for column in table.texts]
    texts = (map(_plain_or_guarded, cells) for cells in table.texts.values())
    labels = ("" if label == LEFT_OUT else str(label) for label in assignments.tolist())
    rows = map(",".join, zip(map(str, places), *texts, labels, strict=True))
    return encode_csv([*header, "cluster"], rows)


def _plain_or_guarded(cell: str) -> str:
    return cell if not cell or cell.isdecimal() else text_cell(cell)
