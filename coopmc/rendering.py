"""The templates' environment."""

import textwrap
from functools import cache, partial
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    import jinja2


@cache
def templates() -> "jinja2.Environment":
    import jinja2

    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(Path(__file__).with_name("templates")),
        autoescape=jinja2.select_autoescape(["html.j2"]),
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    environment.filters |= {
        "code": "`{}`".format,
        "comment": partial(textwrap.indent, prefix="// ", predicate=bool),
        "kind": lambda value: type(value).__name__,
        "literal": _literal,
    }
    return environment


def _literal(value: int, width: int) -> str:
    """A Verilog constant, in pieces if it is longer than a simulator's scanner likes."""
    piece = 1024
    pieces = [
        f"{min(piece, width - low)}'h{value >> low & ((1 << piece) - 1):x}"
        for low in reversed(range(0, width, piece))
    ]
    return pieces[0] if len(pieces) == 1 else "{" + ", ".join(pieces) + "}"
