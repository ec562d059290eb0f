"""`coopmc generate`."""

import argparse

from coopmc.cli.arguments import parse_core_command, print_json
from coopmc.generation import generate
from coopmc.manifest import Core


def main(parser: argparse.ArgumentParser, arguments: list[str]) -> int:
    parser.add_argument("-o", "--output", required=True, metavar="DIR", help="folder to write to")
    given = parse_core_command(parser, arguments, {})
    as_json = given.pop("json", False)
    generated = generate(**given)
    if as_json:
        print_json({**Core(generated.spec, generated.name).manifest(), "files": generated.files})
    else:
        print(*generated.files, sep="\n")
    return 0
