"""The speed of the bit-exact models beside NumPy's own Gumbel-max, and of the command line."""

import subprocess
import sys
import tempfile
import time
import timeit
from collections.abc import Callable
from functools import partial

import numpy as np
from tabulate import tabulate

from coopmc.golden.cores.gibbs import GibbsSpec
from coopmc.sim.cosim import CompiledCore

CODES = 3_200_000


def best_of_five(work: Callable[[], object]) -> float:
    return min(timeit.repeat(work, number=1, repeat=5))


def numpy_draw(nats: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    return (nats - np.log(rng.standard_exponential(nats.shape, np.float32))).argmax(axis=1)


def models() -> None:
    rng, rows = np.random.default_rng(0), []
    for labels in (2, 16, 128):
        nats = rng.normal(0, 1, (CODES // labels, labels)).astype(np.float32)
        gumbel, tree = (GibbsSpec(labels=labels, sampler=name) for name in ("gumbel", "pipe-tree"))
        codes, verilog = gumbel.log.encode(nats), CompiledCore(gumbel)
        with verilog.instance() as instance:
            works = (
                partial(numpy_draw, nats, rng),
                partial(gumbel.draw, codes),
                partial(tree.draw, codes),
                partial(verilog.draw, instance, codes),
            )
            peer, *ours = (len(nats) / best_of_five(work) / 1e6 for work in works)
        rows.append([labels, f"{peer:.3g}", *(f"{rate:.3g} ({rate / peer:.2f}×)" for rate in ours)])
    headers = ("labels", "NumPy", "`gumbel` model", "`pipe-tree` model", "`gumbel` Verilog")
    print("Million draws a second, one thread:\n", tabulate(rows, headers, "github"), "", sep="\n")


def commands() -> None:
    def seconds(*arguments: object) -> float:
        started = time.perf_counter()
        subprocess.run(
            [sys.executable, "-m", "coopmc", *map(str, arguments)], check=True, capture_output=True
        )
        return time.perf_counter() - started

    with tempfile.TemporaryDirectory() as folder:
        generate = ("generate", "--labels", 64, "-o", folder, "--seed")
        seconds(*generate, 1)
        fresh = time.time_ns() % 2**32
        manifest = f"{folder}/gibbs_64.json"
        rows = [
            ["`--help`", seconds("--help"), seconds("--help")],
            ["`generate --labels 64`", seconds(*generate, fresh), seconds(*generate, fresh)],
            ["`verify` of that", seconds("verify", manifest), seconds("verify", manifest)],
            ["`synth` of that", seconds("synth", manifest), seconds("synth", manifest)],
        ]
    print(tabulate(rows, ("seconds", "new Verilog", "again"), "github", floatfmt=".2f"))


if __name__ == "__main__":
    np.seterr(divide="ignore")  # a single-precision exponential is sometimes exactly zero
    models()
    commands()
