"""The runner's threads beside a plain loop and beside processes, on short runs and on long ones.

Processes are spawned, since a fork is not safe once a notebook or a library has started threads.
"""

import argparse
import multiprocessing
import os
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path
from unittest.mock import patch

from tabulate import tabulate

from coopmc.golden.backends import Backend
from coopmc.golden.workloads.sat.formula import Formula
from coopmc.studies.runner import Runner
from coopmc.workloads.judging import Judge, Outcome
from coopmc.workloads.sat import Sat
from coopmc.workloads.workload import Setting

CORES = os.cpu_count() or 1
CASES = {
    "4,000 short runs": (Sat().judge([Formula.random(20, 70, seed=1)]), 4000),
    "8 long runs": (Sat(max_flips=2 * 10**6).judge([Formula.random(100, 600, seed=1)]), 8),
}


def run(judge: Judge, seed: int) -> Outcome:
    return judge.run(Setting(Backend(fault_rate=0.1), seed, threads=1))


def in_a_loop(judge: Judge, runs: int) -> list[Outcome]:
    return [run(judge, seed) for seed in range(runs)]


def by_the_runner(judge: Judge, runs: int) -> list[Outcome]:
    with Runner() as runner:
        return runner.map(partial(run, judge), range(runs), "runs")


def in_processes(judge: Judge, runs: int) -> list[Outcome]:
    with ProcessPoolExecutor(CORES, multiprocessing.get_context("spawn")) as pool:
        return list(pool.map(partial(run, judge), range(runs), chunksize=runs // (8 * CORES) or 1))


def main() -> None:
    argparse.ArgumentParser(description=__doc__).parse_args()
    ways = {
        "loop": in_a_loop,
        "runner": by_the_runner,
        "runner again": by_the_runner,
        "processes": in_processes,
    }
    rows = []
    for case, (judge, runs) in CASES.items():
        run(judge, 0)  # compiles it
        for name, way in ways.items():
            wall, cpu = time.perf_counter(), sum(os.times()[:4])
            way(judge, runs)
            rows.append((case, name, time.perf_counter() - wall, sum(os.times()[:4]) - cpu))
    print(tabulate(rows, [f"on {CORES} cores", "", "seconds", "CPU seconds"], floatfmt=".2f"))


if __name__ == "__main__":
    with (
        tempfile.TemporaryDirectory() as empty,
        patch("coopmc.studies.journal.cache_root", lambda: Path(empty)),
    ):
        main()
