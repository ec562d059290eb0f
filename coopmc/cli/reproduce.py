"""`coopmc reproduce`."""

import argparse
from pathlib import Path

from coopmc.cli.arguments import add_options, print_json
from coopmc.golden.cores.options import options_of
from coopmc.studies.reproduce.command import ReproduceOptions, reproduce
from coopmc.studies.reproduce.reproduction import FILES
from coopmc.studies.runner import RunnerOptions


def main(parser: argparse.ArgumentParser, arguments: list[str]) -> int:
    parser.add_argument(
        "-o", "--output", metavar="DIR", required=True, help=f"folder for {', '.join(FILES)}"
    )
    add_options(parser, "how", options_of(ReproduceOptions) | options_of(RunnerOptions))

    given = vars(parser.parse_args(arguments))
    as_json = given.pop("json", False)
    reproduction = reproduce(**given)
    if as_json:
        print_json(reproduction.summary())
    else:
        print(reproduction.text(), f"The report is {Path(given['output'], FILES[0])}", sep="\n")
    return 0
