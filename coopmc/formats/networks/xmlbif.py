"""XMLBIF 0.3, and the tag names of 0.2."""

import math
from dataclasses import dataclass, field
from xml.parsers import expat

from coopmc.errors import InputError
from coopmc.files import PathLike
from coopmc.formats.networks.builder import MOST_BYTES, MOST_VARIABLES, Builder
from coopmc.formats.text import read_bytes
from coopmc.golden.workloads.bn.network import Network

_OLDER_TAGS = {"PROBABILITY": "DEFINITION", "VALUE": "OUTCOME"}
_DEEPEST = 32


@dataclass
class _Record:
    """A VARIABLE or a DEFINITION, with the text of its children by tag."""

    tag: str
    line: int
    texts: dict[str, list[str]] = field(default_factory=dict)


def read_xmlbif(path: PathLike) -> Network:
    builder = Builder(path)
    records = _records(read_bytes(path, MOST_BYTES), builder)

    def only(record: _Record, tag: str) -> str:
        texts = record.texts.get(tag, [])
        if len(texts) != 1:
            raise builder.error(f"a <{record.tag}> needs one <{tag}>, and has {len(texts)}")
        return texts[0]

    for record in sorted(records, key=lambda record: record.tag != "VARIABLE"):
        builder.line = record.line
        if record.tag == "VARIABLE":
            builder.add_variable(only(record, "NAME"), record.texts.get("OUTCOME", []))
            continue
        child, words = only(record, "FOR"), only(record, "TABLE").replace(",", " ").split()
        scope = builder.scope([*record.texts.get("GIVEN", []), child])
        shape = builder.shape(scope)
        table = builder.weights(words, math.prod(shape), f"the table of {child}")
        builder.add_conditional(scope, table.reshape(shape))
    return builder.bayesian_network()


def _records(content: bytes, builder: Builder) -> list[_Record]:
    parser = expat.ParserCreate()
    records: list[_Record] = []
    open_tags: list[str] = []
    pieces: list[str] = []

    def start(tag: str, attributes: dict[str, str]) -> None:
        builder.line, tag = parser.CurrentLineNumber, _OLDER_TAGS.get(tag.upper(), tag.upper())
        open_tags.append(tag)
        pieces.clear()
        builder.check_limit(len(open_tags), _DEEPEST, "elements inside each other")
        if tag in ("VARIABLE", "DEFINITION"):
            kind = attributes.get("TYPE", "").lower()
            if kind in ("decision", "utility"):
                raise builder.error(f"a {kind} variable has no probabilities to sample")
            records.append(_Record(tag, builder.line))
            builder.check_limit(len(records) // 2, MOST_VARIABLES, "variables")

    def end(_: str) -> None:
        tag = open_tags.pop()
        if records and open_tags[-1:] == [records[-1].tag]:
            records[-1].texts.setdefault(tag, []).append("".join(pieces).strip())
        pieces.clear()

    def refuse_entity(name: str, *_: object) -> None:
        builder.line = parser.CurrentLineNumber
        raise builder.error(f"the XML entity {name} is refused: entities can grow without bound")

    parser.buffer_text = parser.specified_attributes = True
    parser.StartElementHandler, parser.EndElementHandler = start, end
    parser.CharacterDataHandler = pieces.append
    parser.EntityDeclHandler = parser.SkippedEntityHandler = refuse_entity
    try:
        parser.Parse(content, True)
    except InputError:
        raise
    except (expat.ExpatError, LookupError, ValueError) as error:  # the last two: an odd encoding
        builder.line = parser.CurrentLineNumber
        cause = expat.ErrorString(error.code) if isinstance(error, expat.ExpatError) else error
        ends_early = bool(open_tags) and b">" not in content[parser.ErrorByteIndex :]
        raise builder.error(f"not XML ({cause})" + "; is it cut short?" * ends_early) from None
    return records
