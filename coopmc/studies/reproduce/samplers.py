"""CoopMC's Fig. 9, 14 and 15: TreeSampler beside the sequential sampler."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from coopmc.golden.formats import Floats
from coopmc.plots import Curves
from coopmc.prose import spanned
from coopmc.registry import make_spec
from coopmc.studies.pages import Figure, Paragraph, Table
from coopmc.studies.reproduce.claims import Claim, Finding, gain_claim
from coopmc.studies.reproduce.lab import Lab
from coopmc.synthesis import Report

NAMES = {"sequential": "sequential", "tree": "TreeSampler", "pipe-tree": "PipeTreeSampler"}
_LABELS, _MOST_LABELS, _WEIGHT_BITS = 64, 128, 32
_SPEED_UP, _EFFICIENCY = 8.7, 1.9

Reports = Mapping[tuple[str, int], Report]


def run(lab: Lab) -> Finding:
    counts = lab.sized(quick=(4, _LABELS), full=(2, 4, 8, 16, 32, _LABELS, _MOST_LABELS))
    reports = lab.synthesized({(kind, n): _design(kind, n) for n in counts for kind in NAMES})
    sequential, tree = reports["sequential", _LABELS], reports["tree", _LABELS]
    method = (
        f"Each sampler takes {_WEIGHT_BITS}-bit weights, all in one beat, and is synthesized on "
        "Nangate45 with its ProbReg, ThresholdGen, random generator and stream ports. The paper "
        "runs every design at 500 MHz, so speeds here are in cycles. At each one's own clock, "
        f"TreeSampler is {tree.samples_per_second / sequential.samples_per_second:.3g}× as fast "
        f"with {_LABELS} labels. It is {tree.area_um2 / sequential.area_um2:.3g}× as large, where "
        f"the paper's figures imply {_SPEED_UP / _EFFICIENCY:.2g}×. The paper does not say what "
        "its areas include, and parts that both samplers have bring this ratio nearer to 1."
    )
    rows = [
        (
            NAMES[kind],
            f"{report.area_um2:,.0f}",
            f"{report.cycles_per_sample:g}",
            f"{report.fmax_mhz:,.0f}",
            f"{_efficiency(reports, [_LABELS])[kind][0]:.3g}×",
        )
        for (kind, labels), report in reports.items()
        if labels == _LABELS
    ]
    header = (f"{_LABELS} labels", "µm²", "cycles a sample", "MHz", "samples a cycle per area")
    parts = (
        Paragraph(method),
        Table(header, rows),
        Figure.of_plot([*_plots(reports, counts)], "Fig. 9, 14 and 15."),
    )
    return Finding("CoopMC Fig. 9, 14 and 15: TreeSampler", claims(reports, counts), parts)


def claims(reports: Reports, counts: Sequence[int]) -> list[Claim]:
    sequential, tree = reports["sequential", _LABELS], reports["tree", _LABELS]
    speed_up = sequential.cycles_per_sample / tree.cycles_per_sample
    growth = tree.area_um2 / sequential.area_um2
    efficiency = _efficiency(reports, counts)
    leads = efficiency["pipe-tree"] / np.maximum(efficiency["tree"], 1)
    return [
        gain_claim(
            "CoopMC Fig. 9, 15",
            f"TreeSampler is {{}} as fast with {_LABELS} labels",
            _SPEED_UP,
            speed_up,
            f"It takes {tree.cycles_per_sample:g} cycles against "
            f"{sequential.cycles_per_sample:g}; the paper's figure implies "
            f"{(2 * _LABELS + 1) / _SPEED_UP:.0f} against {2 * _LABELS + 1}.",
        ),
        gain_claim(
            "CoopMC Fig. 14, 15",
            "TreeSampler has {} the throughput per area",
            _EFFICIENCY,
            speed_up / growth,
            f"It is {speed_up:.3g}× as fast and {growth:.3g}× as large; the paper's figures imply "
            f"{_SPEED_UP / _EFFICIENCY:.2g}× as large.",
        ),
        Claim(
            source="CoopMC Fig. 15",
            statement="PipeTreeSampler always leads in throughput per area",
            paper="from 2 to 128 labels",
            ours=f"{spanned(leads, '{:.2g}×')} the next best, from {spanned(counts, '{}')} labels",
            rule="It leads both others at every label count that was synthesized.",
            holds=leads.min() > 1,
            cause=f"With {counts[int(leads.argmin())]} labels, its area outweighs its speed.",
        ),
    ]


def _design(kind: str, labels: int) -> dict[str, Any]:
    return {"core": f"{kind}-sampler", "labels": labels, "input_bits": _WEIGHT_BITS}


def _series(reports: Reports, counts: Sequence[int], figure: str) -> dict[str, Floats]:
    return {k: np.array([getattr(reports[k, n], figure) for n in counts]) for k in NAMES}


def _efficiency(reports: Reports, counts: Sequence[int]) -> dict[str, Floats]:
    areas, cycles = (_series(reports, counts, each) for each in ("area_um2", "cycles_per_sample"))
    return {k: areas["sequential"] * cycles["sequential"] / (areas[k] * cycles[k]) for k in NAMES}


def _plots(reports: Reports, counts: Sequence[int]) -> list[Curves]:
    every = range(2, _MOST_LABELS + 1)
    cycles = {
        kind: np.array([make_spec(**_design(kind, n)).cycles_per_sample for n in every])
        for kind in NAMES
    }
    speed_ups = {kind: cycles["sequential"] / cycles[kind] for kind in NAMES}

    def plot(title: str, y_label: str, x: Any, lines: Mapping[str, Floats], log_y: bool) -> Curves:
        named: dict[str, Any] = {NAMES[kind]: values for kind, values in lines.items()}
        return Curves(title, "labels", y_label, x, named, log_y=log_y)

    ticks, times = [str(count) for count in counts], "× the sequential sampler's"
    return [
        plot("Fig. 9: TreeSampler's speed", times, every, {"tree": speed_ups["tree"]}, False),
        plot("Fig. 14: area", "µm²", ticks, _series(reports, counts, "area_um2"), False),
        plot("Fig. 15: throughput", times, every, speed_ups, True),
        plot("Fig. 15: throughput per area", times, ticks, _efficiency(reports, counts), True),
    ]
