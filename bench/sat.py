"""McSAT's and McSort's speed, in CPU seconds on one thread.

The peer is the probSAT walk inside CaDiCaL, if `cadical` is on the path.
"""

import re
import shutil
import subprocess
from functools import partial
from itertools import count
from pathlib import Path

import numpy as np
from tabulate import tabulate

from common import cpu_timed, data_parser, show
from coopmc.api import run
from coopmc.formats.dimacs import encode_dimacs, read_dimacs
from coopmc.golden.workloads.sat.dpll import is_found_satisfiable
from coopmc.golden.workloads.sat.formula import Formula

FLIPS = 10_000_000
PEER, PEER_ROUNDS = "CaDiCaL's walk", 12  # which make about as many flips
TURNS = 3


def flip_rate(formula: Formula, backend: str, flips: int) -> float:
    run("sat", formula, backend=backend, max_flips=1)  # loads the kernel and sizes the core
    result, seconds = cpu_timed(
        run, "sat", formula, backend=backend, terminate=False, max_flips=flips
    )
    return result.updates / seconds


def peer_flip_rate(formula: Formula) -> float:
    """By its own count of the CPU time in its walk."""
    command = ["cadical", f"-L{PEER_ROUNDS}", "-c", "0", "-v"]
    log = subprocess.run(command, input=encode_dimacs(formula), capture_output=True).stdout
    (seconds,) = re.findall(rb"([\d.]+) +[\d.]+% walk\n", log)
    return sum(map(int, re.findall(rb"minimum \d+ in (\d+) flips", log))) / float(seconds)


def flip_rates() -> str:
    # With no solution to stop at, both searches do the same work throughout.
    formulas = (Formula.random(250, 1065, seed=seed) for seed in count())
    formula = next(each for each in formulas if not is_found_satisfiable(each))
    searches = {
        f"`{each}`": partial(flip_rate, formula, each, FLIPS) for each in ("float", "fixed")
    }
    if shutil.which("cadical"):
        searches[PEER] = partial(peer_flip_rate, formula)
    # In turns, so that a busy machine slows them all alike.
    turns = [[search() for search in searches.values()] for _ in range(TURNS)]
    rates = dict(zip(searches, np.median(turns, axis=0), strict=True))
    rows = [(name, rate / 1e6, rate / rates.get(PEER, np.nan)) for name, rate in rates.items()]
    # On a large formula the peer makes too few flips in its rounds to be compared.
    large = Formula.random(100_000, 426_000, seed=0)
    rows.append(("`float`, 100,000 variables", flip_rate(large, "float", 1_500_000) / 1e6, None))
    return tabulate(rows, ("search", "M flips/s", "× CaDiCaL"), "github", ("", ".1f", ".2f"))


def satlib(folder: Path, seeds: int) -> None:
    rows = []
    for path in sorted(folder.glob("*.cnf")):
        formula = read_dimacs(path)
        runs = 1 if path.name.startswith("uuf") else seeds
        timings = [cpu_timed(run, "sat", formula, seed=n) for n in range(runs)]
        results, seconds = zip(*timings, strict=True)
        solved, flips = sum(each.succeeded for each in results), [each.updates for each in results]
        counts = f"{np.median(flips):,.0f}", f"{max(flips):,}"
        rows.append((path.stem, f"{solved} of {runs}", *counts, f"{max(seconds):.3f}"))
    show(rows, "formula", "solved", "median flips", "most flips", "most seconds")


def sorts() -> None:
    rows = []
    for size, backend, rate in (
        (1000, "float", 0.0),
        (1000, "float", 0.2),
        (1000, "fixed", 0.0),
        (1000, "fixed", 0.2),
        (10_000, "float", 0.0),
    ):
        numbers = np.random.default_rng(1).permutation(size)
        run("sort", [2, 1], backend=backend)
        result, seconds = cpu_timed(run, "sort", numbers, backend=backend, fault_rate=rate)
        cost = f"{result.updates:,}", f"{seconds:.3f}"
        rows.append((f"{size:,}", f"`{backend}`", f"{rate:.0%}", *cost))
    show(rows, "numbers", "backend", "faults", "swaps", "seconds")


def main() -> None:
    parser = data_parser(__doc__, required=False)
    parser.add_argument("--seeds", type=int, default=100, help="runs on each of SATLIB's formulas")
    given = parser.parse_args()
    print(flip_rates(), end="\n\n", flush=True)
    sorts()
    if given.data:
        satlib(given.data / "sat", given.seeds)


if __name__ == "__main__":
    main()
