"""`coopmc reproduce`."""

import argparse
from pathlib import Path

from coopmc.cli.arguments import add_options, print_result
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
    print_result(reproduce(**given), as_json)
    if not as_json:
        print(f"The report is {Path(given['output'], FILES[0])}")
    return 0
