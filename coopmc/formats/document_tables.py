"""Documents that are one column of a table, or one field of JSON records."""

import csv
import re
from collections.abc import Iterator
from itertools import chain, islice

import msgspec

from coopmc.errors import InputError
from coopmc.formats.cells import SAMPLE, split_rows
from coopmc.formats.text import cause_of, content_suffix

SUFFIXES = (".csv", ".tsv", ".jsonl", ".ndjson", ".json")

_NAMES = ("text", "document", "body", "content", "abstract", "review", "message")


class _Record(msgspec.Struct):
    text: str | None


def texts_in_table(name: str, text: str) -> list[str]:
    """Ids, dates and the header would otherwise pass for words."""
    if "json" in content_suffix(name):
        return _field(name, text)
    usual = csv.field_size_limit(len(text) + 1)  # a document may be a book
    try:
        return _column(name, text)
    finally:
        csv.field_size_limit(usual)


def _field(name: str, text: str) -> list[str]:
    try:
        if re.match(r"\s*\[", text):
            records = msgspec.json.decode(text, type=list[_Record | str])
        else:
            records = msgspec.json.Decoder(_Record | str).decode_lines(text)
    except (msgspec.DecodeError, RecursionError) as error:
        raise InputError(
            f'{name}: must hold records such as {{"text": "..."}}, in a list or one on each line '
            f"({cause_of(error)})"
        ) from None
    return [each if isinstance(each, str) else each.text or "" for each in records]


def _column(name: str, text: str) -> list[str]:
    header_line, separator, titles = _header(name, text)
    rows = _rows(name, text, header_line, separator, len(titles))
    if not (sample := list(islice(rows, SAMPLE))):
        return []
    columns = list(zip(*sample, strict=True))
    words = [sum(len(cell.split()) for cell in cells) for cells in columns]
    column = words.index(max(words))
    # A column of ids may be called `document`, and `text` may be a category in a row of data.
    if "text" in titles and "text" not in map(str.lower, columns[titles.index("text")]):
        column = titles.index("text")
    elif titles[column] not in _NAMES or words.count(words[column]) > 1:
        raise _unnamed(name)
    return [row[column] for row in chain(sample, rows)]


def _rows(
    name: str, text: str, header_line: int, separator: str, width: int
) -> Iterator[list[str]]:
    # Tab-separated texts are often unquoted, and may then open a quotation that never closes.
    quoting = csv.QUOTE_NONE if separator == "\t" else csv.QUOTE_MINIMAL
    body = "\n" * header_line + "".join(text.split("\n", header_line)[header_line:])
    for line, row in split_rows(name, body, separator, quoting=quoting, strict=True):
        if not any(row):  # a spreadsheet's blank row
            continue
        if len(row) < width or any(row[width:]):
            raise InputError(
                f"{name}:{line}: has {len(row)} cells, and the header {width}; a text that holds "
                "the separator or a line end needs quotes, in a file with commas"
            )
        yield row[:width]


def _header(name: str, text: str) -> tuple[int, str, list[str]]:
    """Its line, its separator, and its names in lower case."""
    for number, line in enumerate(text[: 1 << 16].split("\n")[:SAMPLE], 1):
        separator = max("\t,;|" if content_suffix(name) == ".tsv" else ",\t;|", key=line.count)
        cells = next(csv.reader([line], delimiter=separator, skipinitialspace=True))
        titles = [cell.strip().lower() for cell in cells]
        if any(title in _NAMES for title in titles):
            return number, separator, titles
    raise _unnamed(name)


def _unnamed(name: str) -> InputError:
    return InputError(
        f"{name}: name the column that holds the documents `text`; "
        "for a document per line, pass --format text"
    )
