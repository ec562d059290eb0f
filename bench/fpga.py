"""The four samplers on an ECP5-85F, built for the same error on the yardstick.

The default pipeline depths suit standard cells, while an FPGA has a flip-flop beside every LUT. So
at the first label count each sampler is also tried with a register after every step, and it keeps
the better of the two at every count.
"""

import argparse
import os
from functools import partial
from typing import Any

from common import show
from coopmc.api import FpgaReport, make_spec, synth
from coopmc.golden.stopping import ToolPool
from hardware import YARDSTICK

DESIGNS: dict[str, dict[str, Any]] = {
    "gumbel": {},
    "pipe-tree": {},
    "tree": {},
    "sequential": {"lanes": 1},
}
HEADERS = (
    *("labels", "sampler", "stages", "LUTs", "flip-flops", "RAMs", "DSPs", "MHz", "cycles"),
    *("worst TV %", "M samples/s", "k samples/s/LUT"),
)


def built(labels: int, sampler: str, deepest: bool) -> tuple[int, FpgaReport]:
    options = YARDSTICK | DESIGNS[sampler] | {"labels": labels, "sampler": sampler}
    spec = make_spec(**options)
    depth = len(spec.steps) if deepest else None
    return depth or sum(spec.cuts), synth(target="ecp5", pipeline_depth=depth, **options)


def deepest_is_better(labels: int, sampler: str) -> bool:
    default, deepest = (built(labels, sampler, each)[1] for each in (False, True))
    return deepest.samples_per_second_per_lut > default.samples_per_second_per_lut


def row(labels: int, sampler: str, deepest: bool) -> list[str]:
    stages, report = built(labels, sampler, deepest)
    return [
        str(labels),
        sampler,
        *(f"{n:,}" for n in (stages, report.luts, report.flip_flops, report.rams, report.dsps)),
        f"{report.fmax_mhz:.0f}",
        str(report.cycles_per_sample),
        f"{100 * report.worst_tv:.2f}",
        f"{report.samples_per_second / 1e6:.3g}",
        f"{report.samples_per_second_per_lut / 1e3:.3g}",
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--labels", type=int, nargs="+", default=[16, 64])
    counts = parser.parse_args().labels
    with ToolPool(os.cpu_count()) as pool:
        deepest = list(pool.map(partial(deepest_is_better, counts[0]), DESIGNS))
        for labels in counts:
            show(list(pool.map(partial(row, labels), DESIGNS, deepest)), *HEADERS)


if __name__ == "__main__":
    main()
