"""What the benchmarks share: their command lines, their clock and their tables."""

import argparse
import os
import time
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from tabulate import tabulate


def data_parser(description: str | None, *, required: bool = True) -> argparse.ArgumentParser:
    parser, folder = argparse.ArgumentParser(description=description), os.environ.get("COOPMC_DATA")
    parser.add_argument(
        "--data",
        type=Path,
        default=folder,
        required=required and not folder,
        help="the public data sets' folder, with bn/, sat/ and so on (default: $COOPMC_DATA)",
    )
    return parser


def cpu_timed(work: Callable[..., Any], *arguments: Any, **options: Any) -> tuple[Any, float]:
    """Its result, and the CPU seconds of this process."""
    started = time.process_time()
    return work(*arguments, **options), time.process_time() - started


def show(rows: Sequence[Sequence[Any]], *headers: str) -> None:
    """A Markdown table of cells that are formatted already."""
    print(tabulate(rows, headers, "github", disable_numparse=True), end="\n\n", flush=True)


def worst_marginal_error(case: dict[str, Any], marginals: Any) -> float:
    """`case` is a network's entry in bn/exact-marginals.json."""
    return max(
        abs(marginals[variable][state] - exact)
        for variable, marginal in case["marginals"].items()
        for state, exact in marginal.items()
    )
