"""Documents that are one column of a table, or one field of JSON lines."""

import csv

import msgspec

from coopmc.errors import InputError
from coopmc.formats.cells import SAMPLE, split_rows
from coopmc.formats.text import cause_of, content_suffix

SUFFIXES = (".csv", ".tsv", ".jsonl", ".ndjson", ".json")

_NAMES = ("text", "document", "body", "content", "abstract", "review", "message")  # by preference
_HINT = "for a document per line, pass --format text"


class _Record(msgspec.Struct):
    text: str


def texts_in_table(name: str, text: str) -> list[str]:
    """Ids, dates and the header would otherwise pass for words."""
    if "json" in content_suffix(name):
        try:
            return [record.text for record in msgspec.json.Decoder(_Record).decode_lines(text)]
        except (msgspec.DecodeError, RecursionError) as error:
            raise InputError(
                f'{name}: each line must be as {{"text": "..."}} ({cause_of(error)}); {_HINT}'
            ) from None
    usual = csv.field_size_limit(len(text) + 1)  # a document may be a book
    try:
        return _column(name, text)
    finally:
        csv.field_size_limit(usual)


def _column(name: str, text: str) -> list[str]:
    header_line, separator, column, width = _header(name, text)
    # Tab-separated texts are often unquoted, and may then open a quotation that never closes.
    quoting = csv.QUOTE_NONE if separator == "\t" else csv.QUOTE_MINIMAL
    body = "".join(text.split("\n", header_line)[header_line:])
    rows = split_rows(name, "\n" * header_line + body, separator, quoting=quoting, strict=True)
    texts = []
    for line, row in rows:
        if not any(row):  # a spreadsheet's blank row
            continue
        if len(row) < width or any(row[width:]):
            raise InputError(
                f"{name}:{line}: has {len(row)} cells, and the header {width}; a text that holds "
                "the separator or a line end needs quotes, in a file with commas"
            )
        texts.append(row[column])
    return texts


def _header(name: str, text: str) -> tuple[int, str, int, int]:
    """Its line, its separator, the documents' column, and the number of columns."""
    for number, line in enumerate(text[: 1 << 16].split("\n")[:SAMPLE], 1):
        separator = max("\t,;|" if content_suffix(name) == ".tsv" else ",\t;|", key=line.count)
        cells = next(csv.reader([line], delimiter=separator, skipinitialspace=True))
        titles = [cell.strip().lower() for cell in cells]
        for title in filter(titles.__contains__, _NAMES):
            return number, separator, titles.index(title), len(titles)
    raise InputError(f"{name}: name the column that holds the documents `text`; {_HINT}")
