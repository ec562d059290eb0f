"""The Bayesian Interchange Format, as bnlearn, pgmpy, pyAgrum and JavaBayes write it."""

import re
from collections.abc import Iterator
from typing import NamedTuple
from unicodedata import normalize

import numpy as np

from coopmc.files import PathLike
from coopmc.formats.networks.builder import LONGEST_NAME, MOST_BYTES, Builder
from coopmc.formats.text import excerpt, read_text
from coopmc.golden.cores.options import unknown_name
from coopmc.golden.workloads.bn.network import Network

_QUOTED, _COMMENT = r'"[^"\n]*+"', r"//[^\n]*+|/\*.*?(?:\*/|\Z)"
_FLAGS = re.IGNORECASE | re.DOTALL
# A property is free text up to its semicolon, so it is passed over like a comment.
_STATEMENT = re.compile(
    rf"(?:[\s;]++|{_COMMENT}|property\s++(?![,}}])(?:{_QUOTED}|[^;])*+)*+"
    rf'((?:[^;{{}}"/]++|{_QUOTED}|{_COMMENT}|["/])*+)([;{{}}]|\Z)',
    _FLAGS,
)
_QUOTED_OR_COMMENT = re.compile(f"({_QUOTED})|{_COMMENT}", _FLAGS)
_NAME = re.compile(rf"{_QUOTED}|[^\s,|]+")
_HEADING = re.compile(r"(network|variable|probability)\b\s*+(.*)", _FLAGS)
_TYPE = re.compile(r"type\s+discrete\s*\[\s*(\d{1,18})\s*\]", _FLAGS)
_ENTRY = re.compile(r"(?:\((.*)\)|(table|default)\b)(.*)", _FLAGS)


class _Statement(NamedTuple):
    text: str
    end: str  # a semicolon, a brace, or nothing at the end of the file
    line: int


def read_bif(path: PathLike) -> Network:
    builder, tables = Builder(path), []
    # Accents are composed, as they are when a name is typed after --evidence.
    statements = _statements(normalize("NFC", read_text(path, MOST_BYTES)), builder)
    for text, end, line in statements:
        if not text + end:
            break
        heading = _HEADING.fullmatch(text)
        if not heading or end != "{":
            raise builder.error(
                f"expected a network, variable or probability block, not {excerpt(text + end)}"
            )
        kind, subject = heading[1].lower(), heading[2]
        if kind == "variable":
            _read_variable(builder, subject.strip('"'), statements)
        else:
            body = list(_body(builder, statements))
            if kind == "probability":
                tables.append((line, subject, body))
    # A table may come before the variables that it names.
    for builder.line, subject, body in tables:
        _read_table(builder, subject, body)
    return builder.bayesian_network()


def _statements(source: str, builder: Builder) -> Iterator[_Statement]:
    line, counted = 1, 0
    for match in _STATEMENT.finditer(source):
        line += source.count("\n", counted, match.start(1))
        builder.line, counted, text = line, match.start(1), match[1]
        if "/" in text:
            text = _QUOTED_OR_COMMENT.sub(lambda found: found[1] or " ", text)
        yield _Statement(text.strip(), match[2], line)
        if not match[2]:
            return


def _body(builder: Builder, statements: Iterator[_Statement]) -> Iterator[_Statement]:
    """The statements up to a closing brace."""
    for statement in statements:
        if not statement.end:
            break
        if statement.end == "{" and _HEADING.fullmatch(statement.text):
            raise builder.error("the block before this one has no closing brace")
        if statement.text:
            yield statement
        if statement.end == "}":
            return
    raise builder.error("the file ends inside a block; is it cut short?")


def _names(text: str, expected: int) -> list[str]:
    """Commas are optional, but where there are enough of them a name may hold spaces."""
    names = _NAME.findall(text)
    if len(names) > expected == text.count(",") + 1:
        names = [name.strip() for name in text.split(",")]
    return [name.strip('"') for name in names]


def _read_variable(builder: Builder, name: str, statements: Iterator[_Statement]) -> None:
    for text, end, _ in _body(builder, statements):
        declared = _TYPE.fullmatch(text)
        if not declared or end != "{":
            raise builder.error(
                f"expected `type discrete [ N ] {{ ... }}` for {name}, not {excerpt(text)}"
            )
        count = int(declared[1])
        listed = " ".join(statement.text for statement in _body(builder, statements))
        states = _names(listed, count)
        if len(states) != count:
            raise builder.error(f"{name} declares {count:,} states, and lists {len(states):,}")
        builder.add_variable(name, states)


def _read_table(builder: Builder, subject: str, body: list[_Statement]) -> None:
    heading = builder.line
    names = [name.strip('"') for name in _NAME.findall(subject[1:-1])]
    if not (names and subject[0] + subject[-1] == "()"):
        raise builder.error(f"expected `( CHILD | PARENTS )`, not {excerpt(subject)}")
    child, *parents = names
    scope = builder.scope([*parents, child])
    table = np.full(builder.shape(scope), np.nan)
    size, default, hint = table.shape[-1], None, ""
    for text, _, builder.line in body:
        entry = _ENTRY.fullmatch(text)
        if not entry:
            raise builder.error(f"expected `( STATES )`, `table` or `default`, not {excerpt(text)}")
        keyword, words = (entry[2] or "").lower(), entry[3].replace(",", " ").split()
        if keyword == "default":
            default = builder.weights(words, size, f"the default of {child}")
            continue
        if keyword == "table":
            row: tuple[int, ...] = ()
            flat = builder.weights(words, table.size, f"the table of {child}")
            values = flat.reshape(size, -1).T.reshape(table.shape)
            hint = f"; in a flat table, {child}'s own state changes slowest" * bool(parents)
        else:
            row = _row(builder, parents, scope, entry[1])
            values = builder.weights(words, size, f"a row of {child}")
        if not np.isnan(table[row]).all():
            raise builder.error(f"{builder.describe(scope, row)} is given twice")
        table[row] = values

    builder.line, missing = heading, np.isnan(table[..., 0])
    if missing.any():
        if default is None:
            first = np.unravel_index(missing.argmax(), missing.shape)
            raise builder.error(f"there is no row for {builder.describe(scope, first)}")
        table[missing] = default
    builder.add_conditional(scope, table, hint)


def _row(
    builder: Builder, parents: list[str], scope: tuple[int, ...], text: str
) -> tuple[int, ...]:
    names, row = _names(text, len(parents)), []
    if len(names) != len(parents):
        raise builder.error(f"the row names {len(names)} states, for {len(parents)} parents")
    for parent, variable, name in zip(parents, scope, names, strict=False):
        states = builder.states[variable]
        if name not in states:
            raise builder.error(f"{parent}: {unknown_name('state', name[:LONGEST_NAME], states)}")
        row.append(states.index(name))
    return tuple(row)
