"""Times every command and its Python function, cold and warm, on a small input and a large one."""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

from coopmc.golden.cache import cache_root
from coopmc.golden.cores.options import flags_for
from coopmc.sim.simulators import SIMULATORS, find_simulator
from large_inputs import RECIPES, SIZES, write_case

COLUMNS = ("command", "input", "cold s", "warm s", "Python, cold s", "Python, warm s", "peak MB")
SATISFIABLE = 10  # the exit status of `run sat`

# These spend a cold run in outside tools, whoever calls them, so a large input gets only one.
IN_TOOLS = ("verify", "synth", "explore")

# The first call's time includes the import.
CALL_TWICE = f"""
import json, sys, time
name, inputs, options = json.loads(sys.argv[1])
started = time.perf_counter()
from coopmc import api
for _ in range(2):
    result = getattr(api, name)(*inputs, **options)
    if (status := getattr(result, "exit_status", 0)) not in (0, {SATISFIABLE}):
        sys.exit(status)
    del result
    print(time.perf_counter() - started)
    started = time.perf_counter()
"""


class Call(NamedTuple):
    """`coopmc.api.command(*inputs, **options)`."""

    command: str
    inputs: list[str]
    options: dict[str, Any]


class Timed(NamedTuple):
    seconds: float
    megabytes: float
    output: str


Maker = Callable[[Path], Call]  # it may write inputs in the folder


def plain(command: str, **options: Any) -> Maker:
    return lambda folder: Call(command, [], options)


def on_workload(command: str, workload: str, size: str, **options: Any) -> Maker:
    def make(folder: Path) -> Call:
        with ProcessPoolExecutor(1) as pool:  # a child's peak memory starts from ours
            case = pool.submit(write_case, folder, workload, size).result()
        return Call(command, [workload, *map(str, case.files)], case.options | options)

    return make


generate = partial(plain, "generate", output="out")
explore = partial(plain, "explore", output="out", sampler="gumbel")
ROWS: dict[str, dict[str, Maker]] = {
    "generate": {"small": generate(labels=16), "large": generate(labels=640)},
    "verify": {"small": plain("verify", labels=16), "large": plain("verify", labels=640, lanes=16)},
    "synth": {"small": plain("synth", labels=16), "large": plain("synth", labels=640, lanes=16)},
    **{f"run {name}": {s: on_workload("run", name, s) for s in SIZES} for name in RECIPES},
    "faults": {
        size: on_workload("faults", "ldpc", size, rates="0,0.01,0.1", runs=100, frames=1)
        for size in SIZES
    },
    "explore": {"small": explore(labels=4, lanes=1), "large": explore(labels=640, lanes=1)},
    "reproduce": {"small": plain("reproduce", output="out", quick=True, only="exp-error,mcsort")},
}


@contextmanager
def fresh_start() -> Iterator[Path]:
    """A folder to work in, whose cache has nothing but the installed simulators."""
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "cache").mkdir()
        if (cache_root() / "simulators").exists():
            Path(folder, "cache", "simulators").symlink_to(cache_root() / "simulators")
        yield Path(folder)


def timed(folder: Path, *arguments: str) -> Timed:
    """Python with these arguments. The memory is that of its largest process, tools included."""
    started, command = time.perf_counter(), [sys.executable, *arguments]
    variables = os.environ | {"COOPMC_CACHE": str(folder / "cache")}
    with subprocess.Popen(command, cwd=folder, env=variables, stdout=subprocess.PIPE) as child:
        output = child.stdout.read().decode()
        _, status, usage = os.wait4(child.pid, 0)
        child.returncode = os.waitstatus_to_exitcode(status)
    if child.returncode not in (0, SATISFIABLE):
        raise subprocess.CalledProcessError(child.returncode, command)
    unit = 1 if sys.platform == "darwin" else 1024
    return Timed(time.perf_counter() - started, usage.ru_maxrss * unit / 1e6, output)


def measure(call: Call, cold_twice: bool) -> list[str]:
    words = ["-m", "coopmc", call.command, *call.inputs, *flags_for(call.options)]
    with fresh_start() as folder, fresh_start() as other:
        cold, warm = timed(folder, *words), timed(folder, *words)
        script = ("-c", CALL_TWICE, json.dumps(call, default=str))
        python = timed(other if cold_twice else folder, *script)
    first, second = map(float, python.output.split())
    seconds = [cold.seconds, warm.seconds, first if cold_twice else None, second]
    peak = max(each.megabytes for each in (cold, warm, python))
    shown = ("-" if s is None else format(s, ".2g" if s < 1 else ".1f") for s in seconds)
    return [*shown, f"{peak:,.0f}"]


def cells(row: str, size: str, everything: bool) -> list[str]:
    with tempfile.TemporaryDirectory() as folder:
        call = ROWS[row][size](Path(folder))
        return measure(call, everything or size == "small" or row not in IN_TOOLS)


def print_row(*texts: str) -> None:
    print("|", " | ".join(texts), "|", flush=True)


def main() -> int:
    names = sorted({word for row in ROWS for word in row.split()})
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("rows", nargs="*", help=f"of {', '.join(names)} (default: all)")
    parser.add_argument("--size", choices=SIZES, help="only this one")
    parser.add_argument("--everything", action="store_true", help="leave no cell empty")
    given = parser.parse_args()
    if unknown := set(given.rows) - set(names):
        parser.error(f"no row is named {', '.join(sorted(unknown))}")
    chosen = [row for row in ROWS if set(given.rows or names) & set(row.split())]
    if {"verify", "explore"} & set(chosen):
        for simulator in SIMULATORS:
            find_simulator(simulator)  # so that no row includes a download

    print_row(*COLUMNS)
    print_row("---", "---", *["---:"] * (len(COLUMNS) - 2))
    failed = False
    for row in chosen:
        for size in (size for size in ROWS[row] if given.size in (None, size)):
            try:
                print_row(f"`{row}`", size, *cells(row, size, given.everything))
            except subprocess.CalledProcessError as error:
                print_row(f"`{row}`", size, f"failed with status {error.returncode}")
                failed = True
    return int(failed)


if __name__ == "__main__":
    sys.exit(main())
