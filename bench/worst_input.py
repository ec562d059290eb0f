"""Search for the input on which a core errs most, to see how far past the suite's worst it gets."""

import argparse

import numpy as np
from tabulate import tabulate

from coopmc.golden.cores.gibbs import GibbsSpec
from coopmc.golden.error.measure import total_variation
from coopmc.golden.error.suite import standard_suite

CORES = {
    "gumbel, defaults": {},
    "gumbel, yardstick": {"unit": "log2", "max_error": 0.024, "reach": 0},
    "gumbel, defaults, 1 lane": {"lanes": 1},
    "pipe-tree, defaults": {"sampler": "pipe-tree"},
    "pipe-tree, yardstick": {
        "sampler": "pipe-tree",
        "unit": "log2",
        "max_error": 0.024,
        "reach": 0,
    },
}
STARTS, STEPS = 4, 2500


def climbed(spec: GibbsSpec, codes: np.ndarray, rng: np.random.Generator) -> float:
    """Move one label, or a strided set of them, for as long as that raises the error."""
    worst, log = total_variation(spec.design, codes), spec.log
    for _ in range(STEPS):
        stride = 1 << rng.integers(7)
        moved, trial = slice(rng.integers(stride), None, stride), codes.copy()
        if rng.random() < 0.3:
            trial[moved] = rng.choice(codes)
        else:
            trial[moved] += int(rng.normal(0, rng.choice([3, 20, 100])))
        trial = np.clip(trial, -log.highest, log.highest)
        if (error := total_variation(spec.design, trial)) >= worst:
            codes, worst = trial, error
    return worst


def main() -> None:
    argparse.ArgumentParser(description=__doc__).parse_args()
    rng, rows = np.random.default_rng(0), []
    for name, options in CORES.items():
        spec = GibbsSpec(labels=64, **options)
        suite = standard_suite(spec.labels, spec.log, spec.design.ceiling)
        found = max(climbed(spec, codes, rng) for codes in rng.choice(suite, STARTS))
        rows.append([name, 100 * spec.accuracy.worst_tv, 100 * found])
    print(
        tabulate(
            rows, ("64 labels", "suite's worst TV %", "worst found %"), "github", floatfmt=".2f"
        )
    )


if __name__ == "__main__":
    main()
