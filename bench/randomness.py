"""Run dieharder on the random bits of the default 64-label core, in the order that it takes them.

Needs `dieharder` on PATH. It reads about 40 GB, in about a quarter of an hour.
"""

import argparse
import subprocess
from collections import Counter
from contextlib import suppress

import numba
import numpy as np
from tabulate import tabulate

from coopmc.golden.cores.gibbs import GibbsSpec
from coopmc.golden.formats import Ints
from coopmc.golden.models.constants import seeded_model
from coopmc.golden.models.generator import read, step

# Every test of `dieharder -a`, with its settings there, but for two: test 14 is marked "do not
# use", and the lagged sums are of 50,000 terms, where a million would read 220 GB.
RUNS = [
    *(["-d", test] for test in (*range(14), 15, 16, 17, 100, 101, 102, *range(204, 210))),
    *(["-d", 200, "-n", bits] for bits in range(1, 13)),
    *(["-d", 201, "-n", size, "-t", 10000, "-p", 1000] for size in range(2, 6)),
    *(["-d", 202, "-n", size] for size in range(2, 6)),
    *(["-d", 203, "-n", lag, "-t", 50000] for lag in range(33)),
]


@numba.njit
def consumed_bits(state: Ints, banks: Ints, slices: Ints, widths: Ints, beats: int) -> np.ndarray:
    """Each beat's slices end to end. With a multiple of 32 beats, they fill whole words."""
    words = np.empty(widths.sum() * beats // 32, np.uint32)
    pending = filled = written = 0
    for _ in range(beats):
        for consumer, width in enumerate(widths):
            pending |= read(state, slices, consumer) << filled
            filled += width
            if filled >= 32:
                words[written] = pending
                pending, filled, written = pending >> 32, filled - 32, written + 1
        step(state, banks)
    return words


def main() -> None:
    argparse.ArgumentParser(description=__doc__).parse_args()
    spec = GibbsSpec(labels=64)
    core = seeded_model(spec, spec.seed)
    widths = np.array([piece.bits for piece in spec.generator.slices])
    results = []
    for run in RUNS:
        command = ["dieharder", "-g", "200", *map(str, run)]
        with subprocess.Popen(command, 0, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as battery:
            with suppress(BrokenPipeError):
                while True:
                    battery.stdin.write(
                        consumed_bits(core.state, core.banks, core.slices, widths, 2048)
                    )
            rows = [line.split("|") for line in battery.stdout.read().decode().splitlines()]
        results += [
            [cell.strip() for cell in row]
            for row in rows
            if len(row) == 6 and "p-value" not in row[4]
        ]

    print(f"{spec.generator.state_bits} bits of state, {widths.sum()} bits a beat:")
    print(dict(Counter(row[5] for row in results)))
    doubtful = [row for row in results if row[5] != "PASSED"]
    print(tabulate(doubtful, ("test", "n", "samples", "p-samples", "p", "verdict"), "github"))


if __name__ == "__main__":
    main()
