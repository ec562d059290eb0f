"""DIMACS CNF, and the `v` lines of a solver's answer."""

import re
from codecs import BOM_UTF8
from itertools import islice
from typing import Any

import numpy as np
from numpy.typing import NDArray

from coopmc.errors import InputError
from coopmc.files import PathLike
from coopmc.formats.arrays import is_path
from coopmc.formats.text import check_not_binary, excerpt, read_bytes
from coopmc.golden.workloads.sat.formula import Formula, check_size

MOST_BYTES = 256 << 20
_LITERALS_PER_LINE = 10

_PREAMBLE = re.compile(rb"(?:\s++|c[^\r\n]*+)*+", re.IGNORECASE)
_HEADER = re.compile(rb"p[ \t]+cnf[ \t]+(\d{1,30})[ \t]+(\d{1,30})(?!\S)", re.IGNORECASE)
# These two begin with a plain character, which makes the search several times quicker.
_COMMENT = re.compile(rb"c(?<!\Sc)[^\r\n]*")
_STRAY_MINUS = re.compile(rb"-(?:(?<=\S-)|(?!0*+[1-9]))")
_NOT_A_LITERAL = re.compile(rb"(?<!\S)(?!(?:\d++|-0*+[1-9]\d*+)(?!\S))\S+")
_WORD = re.compile(rb"\S+")


def read_formula(source: Any) -> Formula:
    """From a DIMACS file, a list of clauses or a formula."""
    if isinstance(source, Formula):
        return source
    return read_dimacs(source) if is_path(source) else Formula.of(source)


def read_dimacs(path: PathLike) -> Formula:
    # As bytes, since old files have their authors' names in comments, in any encoding.
    content = read_bytes(path, MOST_BYTES).removeprefix(BOM_UTF8)
    preamble = _PREAMBLE.match(content)
    assert preamble
    if not (header := _HEADER.match(content, preamble.end())):
        check_not_binary(path, content)
        found = content[preamble.end() :][:100].splitlines()
        raise InputError(
            f"{path}:{_line_ends(preamble[0]) + 1}: expected the header `p cnf VARIABLES CLAUSES`, "
            f"not {excerpt(found[0]) if found else 'the end of the file'}"
        )
    header_line = _line_ends(preamble[0]) + 1
    variables, promised = int(header[1]), int(header[2])
    check_size(f"{path}:{header_line}: the header promises", variables, promised)

    text = _COMMENT.sub(b"", content[header.end() :].lower())
    body, _, trailer = text.partition(b"%")  # SATLIB's files close with `%` and `0`

    def error(offset: int, cause: str) -> InputError:
        return InputError(f"{path}:{header_line + _line_ends(text[:offset])}: {cause}")

    if trailer.strip() not in (b"", b"0"):
        raise error(len(body), "`%` ends the clauses, but more follows it")
    if body.translate(None, b"0123456789- \t\r\n\f\v") or _STRAY_MINUS.search(body):
        word = _NOT_A_LITERAL.search(body)
        assert word
        cause = "a second header" if word[0] == b"p" else excerpt(word[0])
        raise error(word.start(), f"expected a literal or 0, not {cause}")

    numbers = np.fromstring(body, np.int64, sep=" ") if body.strip() else np.empty(0, np.int64)
    if (beyond := (numbers > variables) | (numbers < -variables)).any():
        word = next(islice(_WORD.finditer(body), int(beyond.argmax()), None))
        raise error(
            word.start(),
            f"the header promises {variables:,} variables, but here is {excerpt(word[0])}",
        )
    ends = np.flatnonzero(numbers == 0)
    if len(numbers) and numbers[-1]:  # the last clause may go without its 0
        ends = np.append(ends, len(numbers))
    if len(ends) != promised:
        raise InputError(
            f"{path}:{header_line}: the header promises {promised:,} clauses, but the file holds "
            f"{len(ends):,}"
            + "; is it cut short, or is a closing 0 missing?"
            * (len(ends) < promised)
        )
    starts = np.concatenate([[0], ends - np.arange(len(ends))])
    return Formula(variables, starts, numbers[numbers != 0].astype(np.int32))


def encode_dimacs(formula: Formula) -> bytes:
    lines = [f"p cnf {formula.variables} {formula.clause_count}"]
    lines += (" ".join(map(str, [*clause, 0])) for clause in formula.clauses())
    return "".join(f"{line}\n" for line in lines).encode()


def signed_literals(assignment: NDArray[np.bool_]) -> list[int]:
    return (np.arange(1, len(assignment) + 1) * np.where(assignment, 1, -1)).tolist()


def value_lines(assignment: NDArray[np.bool_]) -> list[str]:
    words = [*map(str, signed_literals(assignment)), "0"]
    firsts = range(0, len(words), _LITERALS_PER_LINE)
    return [" ".join(["v", *words[first : first + _LITERALS_PER_LINE]]) for first in firsts]


def _line_ends(text: bytes) -> int:
    return text.count(b"\n") or text.count(b"\r")
