"""The speed of the bit-exact models beside NumPy's own Gumbel-max."""

import argparse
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


def main() -> None:
    argparse.ArgumentParser(description=__doc__).parse_args()
    np.seterr(divide="ignore")  # a single-precision exponential is sometimes exactly zero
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


if __name__ == "__main__":
    main()
