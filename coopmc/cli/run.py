"""`coopmc run`."""

import argparse

from coopmc.backend_choice import CORE_OPTIONS
from coopmc.cli.arguments import add_options, print_result
from coopmc.cli.workload_arguments import add_workload
from coopmc.engine_runs import engine_options
from coopmc.golden.cores.options import options_of
from coopmc.running import RunOptions, run


def main(parser: argparse.ArgumentParser, arguments: list[str]) -> int:
    parser.add_argument("-o", "--output", metavar="FILE", help="where to save the result")
    parser.add_argument("--plot", metavar="FILE", help="where to draw the convergence")
    if owner := add_workload(parser, arguments):
        engines = {k: v for k, v in engine_options(owner).items() if k not in CORE_OPTIONS}
        add_options(parser, f"the {owner.engine}, for --backend engine", engines)
    add_options(parser, "how", options_of(RunOptions))
    add_options(parser, "the core, for any --backend but float", CORE_OPTIONS)

    given = vars(parser.parse_intermixed_args(arguments))
    as_json = given.pop("json", False)
    result = run(given.pop("workload"), *given.pop("inputs"), **given)
    print_result(result, as_json)
    return int(result.exit_status)
