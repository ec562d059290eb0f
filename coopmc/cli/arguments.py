"""Flags made from options. Checking a value is left to its owner, so the API says the same."""

import argparse
import json
from collections.abc import Mapping
from contextlib import suppress
from typing import Any

from coopmc.engine_models import model_options
from coopmc.golden.cores.options import REQUIRED, Option, flag, options_of
from coopmc.registry import CORES

Options = Mapping[str, tuple[Option, Any]]


def number(text: str) -> int | float | str:
    for kind in (int, float):
        with suppress(ValueError):
            return kind(text)
    return text


def _help(described: Option, default: Any) -> str:
    """A default that is set takes the place of any that the help describes."""
    if default in (None, REQUIRED, ()) or described.kind is bool:
        return described.help
    return f"{described.meaning} (default: {default})"


def add_options(
    parser: argparse.ArgumentParser, title: str | None, options: Options, lists: bool = False
) -> None:
    """Options without a title are accepted but not shown. With `lists`, each may be `a,b,c`."""
    group = parser.add_argument_group(title) if title else parser
    for name, (described, default) in options.items():
        settings: dict[str, Any] = {"dest": name, "help": _help(described, default)}
        if described.kind is bool:
            settings["action"] = "store_false" if default else "store_true"
            if default:
                name, settings["help"] = f"no_{name}", f"do not {described.help}"
        else:
            convert = number if described.limits else str
            kind = "N" if described.kind is int else "X"
            settings |= {
                "type": convert,
                "metavar": described.metavar or "|".join(described.choices or kind),
            }
            if lists:
                settings |= {
                    "action": "extend",
                    "nargs": "+",
                    "type": lambda text, c=convert: [*map(c, text.split(","))],
                }
            elif described.repeated:
                settings["action"] = "append"
        settings["help"] = settings["help"].replace("%", "%%") if title else argparse.SUPPRESS
        group.add_argument(flag(name), **settings)


def parse_core_command(
    parser: argparse.ArgumentParser, arguments: list[str], own: Options, lists: bool = False
) -> dict[str, Any]:
    """Add CORE and the cores' options, and parse. The help shows those of the core named."""
    parser.add_argument(
        "core",
        nargs="?",
        default="gibbs",
        metavar="CORE",
        help=f"{', '.join(CORES)}, or a manifest (default: gibbs)",
    )
    parser.add_argument("--name", help="name of the top module (default: CORE_LABELS)")
    add_options(parser, "how", own)
    named = next((word for word in arguments if word in CORES), "gibbs")
    shown = {key: value for key, value in options_of(CORES[named]).items() if key not in own}
    every = {key: value for owner in CORES.values() for key, value in options_of(owner).items()}
    if named != "gibbs" or any(word.partition("=")[0] == "--model" for word in arguments):
        # Only then, since these options come from the workloads, which take time to load.
        engines = CORES.values() if named == "gibbs" else [CORES[named]]
        modelled = {key: value for owner in engines for key, value in model_options(owner).items()}
        add_options(parser, "the model to size it for, and to write the image of", modelled)
        own = {**own, **modelled}
    others = {key: value for key, value in every.items() if key not in shown and key not in own}
    add_options(parser, f"options of {named}", shown, lists)
    add_options(parser, None, others, lists)

    given = vars(parser.parse_args(arguments))
    for key, value in given.items():
        if isinstance(value, list) and key not in own:
            values = [each for group in value for each in group]
            given[key] = values if len(values) > 1 else values[0]
    return given


def print_result(result: Any, as_json: bool) -> None:
    if as_json:
        print_json(result.summary())
    else:
        print(result.text())


def print_json(value: Mapping[str, Any]) -> None:
    print(json.dumps(value, indent=2, default=str, allow_nan=False))
