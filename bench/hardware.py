"""Throughput per area of the Gumbel core beside the tuned PipeTreeSampler, in one run.

Both are built for the same error on the yardstick. The baseline also gets the best of its default
pipeline depth and the depths on either side, while the Gumbel core stays at its default.
"""

import argparse
from pathlib import Path
from typing import Any

from matplotlib.figure import Figure

from common import show
from coopmc.api import Report, make_spec, synth

YARDSTICK = {"input_bits": 10, "fraction_bits": 5, "unit": "log2", "reach": 0, "max_error": 0.024}
PAPERS_BEST = 23.7  # G samples/s/mm²: its PipeTreeSampler with a 128×10 table, tuned, no handshake
ERRORS = (0.05, 0.024, 0.01, 0.005, 0.002)


def per_area(report: Report) -> float:
    return report.samples_per_second_per_mm2 / 1e9


def built(**options: Any) -> Report:
    return synth(blocks=False, **YARDSTICK | options)


def tuned_baseline(**options: Any) -> Report:
    options = YARDSTICK | options | {"sampler": "pipe-tree"}
    spec = make_spec(**options)
    depth = sum(spec.cuts)
    tried = [each for each in (depth - 2, depth - 1, depth + 1) if 1 <= each <= len(spec.steps)]
    # One synthesis of the largest takes many minutes, so it keeps its default.
    depths = [None, *tried] if spec.labels <= 128 else [None]
    return max(synth(blocks=False, pipeline_depth=depths, **options), key=per_area)


def cells(report: Report) -> list[str]:
    return [
        f"{report.area_um2:,.0f}",
        f"{report.fmax_mhz:,.0f}",
        f"{100 * report.mean_tv:.2f} / {100 * report.worst_tv:.2f}",
        f"{per_area(report):,.1f}",
    ]


def by_labels(counts: list[int]) -> None:
    rows = []
    for labels in counts:
        ours, theirs = built(labels=labels), tuned_baseline(labels=labels)
        lead = per_area(ours) / per_area(theirs)
        rows += [
            [str(labels), "pipe-tree", *cells(theirs), ""],
            ["", "gumbel", *cells(ours), f"{lead:.1f}×"],
        ]
    show(rows, "labels", "sampler", "µm²", "MHz", "TV % mean / worst", "G samples/s/mm²", "lead")


def by_design() -> None:
    defaults = {"unit": "nat", "max_error": None, "reach": None}
    designs = {
        "gumbel, yardstick": {},
        "gumbel, yardstick, nats": {"unit": "nat"},
        "gumbel, yardstick, 8 lanes": {"lanes": 8},
        "gumbel, all defaults": defaults,
        "gumbel, all defaults, 1 lane": defaults | {"lanes": 1},
        "pipe-tree, yardstick": {"sampler": "pipe-tree"},
        "pipe-tree, all defaults": defaults | {"sampler": "pipe-tree"},
        "tree, yardstick": {"sampler": "tree"},
        "sequential, yardstick, 1 lane": {"sampler": "sequential", "lanes": 1},
    }
    reports = {name: built(labels=64, **options) for name, options in designs.items()}
    rows = [
        [
            name,
            str(report.cycles_per_sample),
            *cells(report),
            f"{per_area(report) / PAPERS_BEST:.2f}×",
        ]
        for name, report in reports.items()
    ]
    show(
        rows, "64 labels", "cycles", "µm²", "MHz", "TV % mean / worst", "G samples/s/mm²", "of 23.7"
    )


def plot_by_error(path: Path) -> None:
    figure = Figure(figsize=(6.4, 3.8), layout="constrained")
    axes = figure.subplots()
    for sampler in ("gumbel", "pipe-tree"):
        reports = synth(
            blocks=False, labels=64, sampler=sampler, **YARDSTICK | {"max_error": ERRORS}
        )
        points = sorted((100 * report.worst_tv, per_area(report)) for report in reports)
        axes.plot(*zip(*points, strict=True), "o-", label=f"coopmc {sampler}")
    axes.plot(2.4, PAPERS_BEST, "k*", markersize=11, label="the paper's best, tuned, no handshake")
    axes.set(xscale="log", ylim=0, title="64 labels on Nangate45")
    axes.set(xlabel="worst total variation (%)", ylabel="G samples/s/mm²")
    axes.set_xticks([0.2, 0.5, 1, 2, 4])
    axes.xaxis.set_major_formatter("{x:g}")
    axes.minorticks_off()
    axes.grid(alpha=0.3)
    axes.legend()
    figure.savefig(path, dpi=120)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--labels", type=int, nargs="+", default=[2, 16, 27, 64, 100, 128])
    parser.add_argument("--plot", type=Path, help="also draw throughput per area against error")
    arguments = parser.parse_args()
    by_labels(arguments.labels)
    by_design()
    if arguments.plot:
        plot_by_error(arguments.plot)


if __name__ == "__main__":
    main()
