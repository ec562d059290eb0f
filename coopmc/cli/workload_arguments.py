"""The arguments of every command that takes a workload."""

import argparse
import inspect

from coopmc.cli.arguments import add_options
from coopmc.golden.cores.options import options_of
from coopmc.workloads import WORKLOADS, workload_class
from coopmc.workloads.workload import Workload


def add_workload(
    parser: argparse.ArgumentParser, arguments: list[str], study: bool = False
) -> type[Workload] | None:
    """Add WORKLOAD, its files and the options of the one named, and return that one.

    In a `study`, the help shows the defaults for one run among many.
    """
    parser.add_argument("workload", metavar="WORKLOAD", help=", ".join(WORKLOADS))
    files = parser.add_argument("inputs", nargs="*", default=[], metavar="FILE", help="its input")
    leading = [word for word in arguments[:1] if not word.startswith("-")]
    name = next(iter(leading or [word for word in arguments if word in WORKLOADS]), None)
    if name is None:
        return None
    owner = workload_class(name)
    options, files.help = options_of(owner), " ".join(owner.inputs)
    if study:
        options |= {key: (options[key][0], value) for key, value in owner.study_defaults.items()}
    else:
        parser.description = inspect.getdoc(owner)
    add_options(parser, f"options of {name}", options)
    return owner
