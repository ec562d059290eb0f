"""The four samplers on an ECP5-85F, built for the same error on the yardstick.

The default pipeline depths suit standard cells, while an FPGA has a flip-flop beside every LUT. So
each design is also tried with a register after every step, and shown at the better of the two.
"""

import argparse
from typing import Any

from hardware import YARDSTICK, show

from coopmc.api import FpgaReport, make_spec, synth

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


def tuned(labels: int, sampler: str) -> tuple[int, FpgaReport]:
    options = YARDSTICK | DESIGNS[sampler] | {"labels": labels, "sampler": sampler}
    spec = make_spec(**options)
    reports = synth(target="ecp5", pipeline_depth=[None, len(spec.steps)], **options)
    tried = zip((sum(spec.cuts), len(spec.steps)), reports, strict=True)
    return max(tried, key=lambda pair: pair[1].samples_per_second_per_lut)


def row(labels: int, sampler: str) -> list[str]:
    stages, report = tuned(labels, sampler)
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
    for labels in parser.parse_args().labels:
        show([row(labels, sampler) for sampler in DESIGNS], *HEADERS)


if __name__ == "__main__":
    main()
