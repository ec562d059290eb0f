"""`coopmc explore`."""

import argparse

from coopmc.backend_choice import CORE_OPTIONS
from coopmc.cli.arguments import add_options, print_result
from coopmc.cli.workload_arguments import add_workload
from coopmc.golden.cores.gibbs import GibbsSpec
from coopmc.golden.cores.options import options_of
from coopmc.studies.explore.command import ExploreOptions, explore
from coopmc.studies.explore.goal import Goal
from coopmc.studies.runner import RunnerOptions
from coopmc.workloads import WORKLOADS


def main(parser: argparse.ArgumentParser, arguments: list[str]) -> int:
    parser.add_argument(
        "-o", "--output", metavar="DIR", help="folder for the front, the report and the chosen core"
    )
    constraints = options_of(Goal)
    add_options(parser, "constraints", constraints)
    add_options(parser, "how", options_of(ExploreOptions) | options_of(RunnerOptions))
    # A folder or a core may be named after a workload, so those options' values are set aside.
    _, rest = parser.parse_known_args([word for word in arguments if word not in ("-h", "--help")])
    if rest and (not rest[0].startswith("-") or WORKLOADS.keys() & rest):
        add_workload(parser, rest, study=True)
    else:
        parser.epilog = f"Or give WORKLOAD FILE... first: one of {', '.join(WORKLOADS)}."
        add_options(parser, "without a workload", {"labels": options_of(GibbsSpec)["labels"]})
    fixed = {key: value for key, value in CORE_OPTIONS.items() if key not in constraints}
    add_options(parser, "options of the core, to fix them and not search them", fixed)

    given = vars(parser.parse_intermixed_args(arguments))
    as_json = given.pop("json", False)
    found = explore(given.pop("workload", None), *given.pop("inputs", ()), **given)
    print_result(found, as_json)
    return found.exit_status
