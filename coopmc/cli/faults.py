"""`coopmc faults`."""

import argparse

from coopmc.backend_choice import CORE_OPTIONS
from coopmc.cli.arguments import add_options, print_result
from coopmc.cli.workload_arguments import add_workload
from coopmc.golden.cores.options import options_of
from coopmc.studies.faults import FaultOptions, faults
from coopmc.studies.runner import RunnerOptions


def main(parser: argparse.ArgumentParser, arguments: list[str]) -> int:
    parser.add_argument(
        "-o",
        "--output",
        metavar="FILE",
        help="where to save the summary (.json) or each run (.csv)",
    )
    parser.add_argument("--plot", metavar="FILE", help="where to draw the results")
    add_options(parser, "how", options_of(FaultOptions) | options_of(RunnerOptions))
    add_workload(parser, arguments, study=True)
    add_options(parser, "the core, for any --backend but float", CORE_OPTIONS)

    given = vars(parser.parse_intermixed_args(arguments))
    as_json = given.pop("json", False)
    campaign = faults(given.pop("workload"), *given.pop("inputs"), **given)
    print_result(campaign, as_json)
    return 0
