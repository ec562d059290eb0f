"""`coopmc synth`."""

import argparse
from dataclasses import asdict
from typing import Any

from coopmc.cli.arguments import parse_core_command, print_json
from coopmc.golden.cores.options import options_of
from coopmc.synth.devices import RESOURCE_NAMES
from coopmc.synthesis import FpgaReport, Report, SynthOptions, combinations, synth


def main(parser: argparse.ArgumentParser, arguments: list[str]) -> int:
    parser.epilog = "Several values, as in --labels 16,64 --sampler pipe-tree,gumbel, are compared."
    given = parse_core_command(parser, arguments, options_of(SynthOptions), lists=True)
    as_json = given.pop("json", False)
    varied = combinations(given)
    if varied and not as_json:
        given["blocks"] = False  # the table has no room for them
    result = synth(**given)
    if not varied:
        print_json(asdict(result)) if as_json else print(_single(result))
        return 0
    pairs = list(zip(varied, result, strict=True))
    if as_json:
        print_json({"results": [setting | asdict(report) for setting, report in pairs]})
    else:
        print(_table([setting | _figures(report) for setting, report in pairs], headers="keys"))
    return 0


def _figures(report: Report | FpgaReport) -> dict[str, str]:
    if isinstance(report, Report):
        size = {"area µm²": f"{report.area_um2:,.0f}"}
        if report.memory_bits:
            size["memory bits"] = f"{report.memory_bits:,}"
        density = {"G samples/s/mm²": _scaled(report.samples_per_second_per_mm2, 1e9)}
    else:
        size = {name: f"{getattr(report, key):,}" for key, name in RESOURCE_NAMES.items()}
        density = {"k samples/s/LUT": _scaled(report.samples_per_second_per_lut, 1e3)}
    figures = {
        **size,
        "clock MHz": _scaled(report.fmax_mhz, 1),
        "latency": str(report.latency),
        "cycles/sample": f"{report.cycles_per_sample:g}",
        "M samples/s": _scaled(report.samples_per_second, 1e6),
        **density,
    }
    if report.sampler:
        figures["mean TV"], figures["worst TV"] = f"{report.mean_tv:.3%}", f"{report.worst_tv:.3%}"
        figures["reach nats"] = f"{report.reach:.1f}"
    return {name: figure for name, figure in figures.items() if figure}


def _scaled(figure: float | None, unit: float) -> str:
    return "" if figure is None else f"{figure / unit:,.4g}"


def _single(report: Report | FpgaReport) -> str:
    sampler = f"{report.sampler}, " if report.sampler else ""
    shape = f"{sampler}{report.labels} labels, {report.lanes} lanes"
    if isinstance(report, Report):
        technology, details = report.library, _area_by_block(report)
    else:
        technology, details = report.device, _use_of_device(report)
    title = f"{report.name}: {report.core} ({shape}) on {technology}"
    return "\n\n".join([title, _table(list(_figures(report).items()), tablefmt="plain"), *details])


def _area_by_block(report: Report) -> list[str]:
    if not report.blocks:
        return []
    areas = {**report.blocks, "(registers, of all these)": report.register_area_um2}
    rows = [
        (block, f"{area:,.0f}", f"{area / report.area_um2:.1%}") for block, area in areas.items()
    ]
    return [_table(rows, headers=("sub-block", "area µm²", "share"))]


def _use_of_device(report: FpgaReport) -> list[str]:
    if report.capacity is None:
        return ["These are yosys's counts. The design is not placed, so it has no clock."]
    rows = [
        (RESOURCE_NAMES[key], f"{capacity:,}", f"{getattr(report, key) / capacity:.1%}")
        for key, capacity in report.capacity.items()
        if capacity
    ]
    return [
        _table(rows, headers=(f"speed grade {report.speed_grade}", "capacity", "used")),
        "\n  ".join(["The slowest path runs through:", *(report.critical_path or [])]),
    ]


def _table(rows: list[Any], **style: Any) -> str:
    from tabulate import tabulate

    return tabulate(rows, disable_numparse=True, stralign="right", colalign=("left",), **style)
