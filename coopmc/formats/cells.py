"""Delimited text as rows of cells, and which cells are numbers."""

import csv
import io
import re
from collections.abc import Iterator
from itertools import islice
from typing import Any

from coopmc.errors import InputError

MOST_COLUMNS = 131_072
LONGEST_LINE = 32 * MOST_COLUMNS
SAMPLE = 100  # rows that settle the separator and the layout

MISSING = {"", "na", "n/a", "#n/a", "<na>", "nan", "null", "none", "?", "-", "."}
NUMBER = re.compile(r"[-+−]?((\d+([.,]\d+|\.)?|[.,]\d+)(e[-+]?\d+)?|inf(inity)?)", re.IGNORECASE)
GROUPED = re.compile(r"[-+−]?[1-9]\d{0,2}([.,'’\s]\d{3})+([.,]\d+)?")

Row = tuple[int, list[str]]  # its line in the file, and its cells


def separator_of(text: str) -> str | None:
    """None stands for spaces."""
    filled = filter(str.strip, io.StringIO(text[: 4 * LONGEST_LINE]))
    lines = [line[:4096] for line in islice(filled, SAMPLE)]
    lines = [re.sub(r'"[^"]*"', "_", line) for line in lines if not line.startswith("# ")]
    lines = lines[len(lines) // 2 :]  # titles come first
    words = [line.split() for line in lines]
    if all(len(row) > 1 and all(map(NUMBER.fullmatch, row[:100])) for row in words) and not any(
        "\t" in line for line in lines
    ):
        return None
    return next((s for s in "\t;|," if 2 * sum(s in line for line in lines) > len(lines)), None)


def split_rows(name: str, text: str, separator: str | None, **dialect: Any) -> Iterator[Row]:
    """Blank lines are left out."""
    lines = (match[0] for match in re.finditer(r".*\n|.+", text))
    if separator is None:
        lines = (line.replace("\t", " ").strip(" \n") for line in lines)
    reader = csv.reader(lines, delimiter=separator or " ", skipinitialspace=True, **dialect)
    try:
        for row in reader:
            if len(row) > MOST_COLUMNS:
                raise InputError(f"{name}:{reader.line_num}: has over {MOST_COLUMNS:,} columns")
            if len(row) > 1 or (row and row[0].strip()):
                yield reader.line_num, row
    except csv.Error as error:
        raise InputError(f"{name}:{reader.line_num}: not a table ({error})") from None


def is_number(cell: str) -> bool:
    return bool(NUMBER.fullmatch(cell.strip()) or GROUPED.fullmatch(cell.strip()))


def value_of(number: str) -> float:
    return float(number.replace(",", ".").replace("−", "-"))


def is_text(cell: str) -> bool:
    return cell.strip().lower() not in MISSING and not is_number(cell)
