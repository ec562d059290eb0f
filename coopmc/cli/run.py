"""`coopmc run`."""

import argparse
import inspect

from coopmc.cli.arguments import add_options, print_json
from coopmc.engine_runs import engine_options
from coopmc.golden.cores.options import options_of
from coopmc.running import CORE_OPTIONS, RunOptions, run
from coopmc.workloads import WORKLOADS, workload_class


def main(parser: argparse.ArgumentParser, arguments: list[str]) -> int:
    parser.add_argument("workload", metavar="WORKLOAD", help=", ".join(WORKLOADS))
    files = parser.add_argument("inputs", nargs="*", default=[], metavar="FILE", help="its input")
    parser.add_argument("-o", "--output", metavar="FILE", help="where to save the result")
    parser.add_argument("--plot", metavar="FILE", help="where to draw the convergence")
    leading = [word for word in arguments[:1] if not word.startswith("-")]
    for name in (leading or [word for word in arguments if word in WORKLOADS])[:1]:
        owner = workload_class(name)
        parser.description, files.help = inspect.getdoc(owner), " ".join(owner.inputs)
        add_options(parser, f"options of {name}", options_of(owner))
        engines = {k: v for k, v in engine_options(owner).items() if k not in CORE_OPTIONS}
        add_options(parser, f"the {owner.engine}, for --backend engine", engines)
    add_options(parser, "how", options_of(RunOptions))
    add_options(parser, "the core, for any --backend but float", CORE_OPTIONS)

    given = vars(parser.parse_intermixed_args(arguments))
    as_json = given.pop("json", False)
    result = run(given.pop("workload"), *given.pop("inputs"), **given)
    print_json(result.summary()) if as_json else print(result.text())
    return int(result.exit_status)
