"""The two formats that hold word counts as text: UCI's, and Blei's LDA-C."""

import io
import re
from collections.abc import Callable, Iterator
from itertools import islice
from typing import Any

import numpy as np
from numpy.typing import NDArray

from coopmc.errors import InputError
from coopmc.formats.documents import LIMITS, Documents, check_sizes
from coopmc.formats.text import excerpt

# What a spreadsheet may put between or around numbers, and what NumPy takes for spaces.
_SEPARATORS = bytes.maketrans(b'\t,;|"\v\f\x1c\x1d\x1e\x1f', b" " * 11)
_LETTER = re.compile(r"(?!(?<=\d)[eE][-+]?\d)[^\W\d]")  # other than an exponent's
_DIGIT = re.compile(r"\d")
_NUMBER = rb"[-+]?\d{1,18}+(?:\.\d*+)?(?:[eE][-+]?\d++)?"
_ENTRY = re.compile(rb"%s ++%s ++%s" % (_NUMBER, _NUMBER, _NUMBER))
_DOCUMENT = re.compile(rb"(\d{1,18})((?: ++%s:%s)*+)" % (_NUMBER, _NUMBER))
_DATA = re.compile(rb"^%s(?: ++%s)*+$|^\d++ ++\d++:|\d:\d++ ++\d++:\d" % (_NUMBER, _NUMBER))
_TEXT_HINT = "for a document per line, pass --format text"


def counts_format(text: str) -> str | None:
    """Which of the two it is, going by its first lines; None if most of them have letters."""
    lines = [line.group() for line in islice(re.finditer(r"\w[^\n]*", text), 100)]
    numeric = [line for line in lines if _DIGIT.search(line) and not _LETTER.search(line)]
    if not numeric or 2 * len(numeric) < len(lines):
        return None
    return "lda-c" if any(re.search(r"\d:", line) for line in numeric) else "uci"


def parse_uci(name: str, text: str) -> Documents:
    """The numbers of documents, words and entries, and then `document word count`, ids from 1."""
    if re.match(r"%%MatrixMarket.{,40}(array|pattern|symmetric)", text, re.IGNORECASE):
        raise InputError(f"{name}:1: a Matrix Market file of counts is `coordinate` and `general`")
    file = _plain(text)
    header: list[float] = []
    for number, line in _data_lines(file):
        if not re.fullmatch(rb"(?:\d++(?:\.0*+)?(?: ++|$)){1,%d}" % (3 - len(header)), line):
            raise _unexpected(name, number, line, "the numbers of documents, words and entries")
        header += map(float, line.split())
        if len(header) == 3:
            break
    else:
        raise InputError(f"{name}: ends within its header of three numbers; {_TEXT_HINT}")
    documents, words, promised = header
    check_sizes(f"{name}: its header promises too much", documents=documents, words=words)
    body = file.tell()

    def entry_lines() -> Iterator[tuple[int, bytes]]:
        file.seek(body)
        return _filled_lines(file, number + 1)

    entries = np.empty((0, 3))
    if any(entry_lines()):
        kind = _number_type(file.getvalue()[body:])
        file.seek(body)
        try:
            entries = np.loadtxt(file, kind, ndmin=2, encoding="latin-1")
            well_formed = entries.shape[1] == 3
        except ValueError:
            well_formed = False
        if not well_formed:
            bad = next(each for each in entry_lines() if not _ENTRY.fullmatch(each[1]))
            raise _unexpected(name, *bad, "`document word count`")
    if len(entries) != promised:
        cause = "is it cut short?" if len(entries) < promised else "is the header missing?"
        raise InputError(
            f"{name}: its header promises {promised:,.0f} entries, but {len(entries):,} follow; "
            f"{cause} If it is not a UCI bag of words, pass --format"
        )

    def place(entry: int) -> str:
        return f"{name}:{next(islice(entry_lines(), entry, None))[0]}"

    rows, columns, counts = entries.T
    check_whole(rows, "a document's id", 1, documents, place)
    check_whole(columns, "a word's id", 1, words, place)
    check_whole(counts, "a count", 0, LIMITS["tokens"], place)
    entries[:, :2] -= 1
    return Documents.from_entries(name, "uci", (int(documents), int(words)), rows, columns, counts)


def parse_lda_c(name: str, text: str) -> Documents:
    """A line for each document: its number of terms, and then each `word:count`, ids from 0."""
    numbers, sizes, terms = [], [], []
    for number, line in _data_lines(_plain(text)):
        if not (match := _DOCUMENT.fullmatch(line)):
            raise _unexpected(name, number, line, "a number of terms, and each as `word:count`")
        if (size := line.count(b":")) != int(match[1]):
            raise InputError(
                f"{name}:{number}: the line promises {int(match[1])} terms, but {size} follow"
            )
        numbers.append(number)
        sizes.append(size)
        terms.append(match[2].replace(b":", b" "))
        check_sizes(name, documents=len(sizes))
    pairs = b"".join(terms)
    values: NDArray[Any] = np.fromstring(pairs, _number_type(pairs), sep=" ")
    columns, counts = values[::2], values[1::2]
    rows = np.repeat(np.arange(len(sizes), dtype=np.int32), np.array(sizes, int))

    def place(entry: int) -> str:
        return f"{name}:{numbers[rows[entry]]}"

    check_whole(columns, "a word's id", 0, LIMITS["words"] - 1, place)
    check_whole(counts, "a count", 0, LIMITS["tokens"], place)
    shape = len(sizes), int(columns.max(initial=-1)) + 1
    return Documents.from_entries(name, "lda-c", shape, rows, columns, counts)


def check_whole(
    values: NDArray[Any], what: str, low: float, high: float, place: Callable[[int], str]
) -> None:
    allowed = (values >= low) & (values <= high) & (values == np.floor(values))
    if not allowed.all():
        at = int(allowed.argmin())
        raise InputError(
            f"{place(at)}: {what} must be a whole number from {low:.0f} to {high:.0f}, "
            f"not {values[at]:.15g}"
        )


def _number_type(text: bytes) -> type:
    """Whole numbers are parsed several times faster."""
    return np.float64 if text.translate(None, b"0123456789 \n") else np.int64


def _plain(text: str) -> io.BytesIO:
    return io.BytesIO(text.replace("\xa0", " ").encode().translate(_SEPARATORS))


def _filled_lines(file: io.BytesIO, first_number: int) -> Iterator[tuple[int, bytes]]:
    for number, line in enumerate(file, first_number):
        if content := line.partition(b"#")[0].strip():
            yield number, content


def _data_lines(file: io.BytesIO) -> Iterator[tuple[int, bytes]]:
    """The numbered lines, less blank ones, comments and any title above the first numbers."""
    begun = False
    for number, line in _filled_lines(file, 1):
        if begun := begun or bool(_DATA.search(line)):
            yield number, line


def _unexpected(name: str, number: int, line: bytes, wanted: str) -> InputError:
    return InputError(f"{name}:{number}: expected {wanted}, not {excerpt(line)}; {_TEXT_HINT}")
