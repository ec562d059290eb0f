"""`coopmc synth`."""

import argparse
from dataclasses import asdict
from itertools import product
from typing import Any

from coopmc.cli.arguments import parse_core_command, print_json
from coopmc.golden.cores.options import options_of
from coopmc.synthesis import Report, SynthOptions, synth


def main(parser: argparse.ArgumentParser, arguments: list[str]) -> int:
    parser.epilog = "Several values, as in --labels 16,64 --sampler pipe-tree,gumbel, are compared."
    given = parse_core_command(parser, arguments, options_of(SynthOptions), lists=True)
    as_json = given.pop("json", False)
    varied = {key: value for key, value in given.items() if isinstance(value, list)}
    if varied and not as_json:
        given["blocks"] = False  # the table has no room for them
    result = synth(**given)
    if not varied:
        print_json(asdict(result)) if as_json else print(_single(result))
        return 0
    settings = [dict(zip(varied, values, strict=True)) for values in product(*varied.values())]
    pairs = list(zip(settings, result, strict=True))
    if as_json:
        print_json({"results": [setting | asdict(report) for setting, report in pairs]})
    else:
        print(_table([setting | _figures(report) for setting, report in pairs], headers="keys"))
    return 0


def _figures(report: Report) -> dict[str, str]:
    figures = {
        "area µm²": f"{report.area_um2:,.0f}",
        "clock MHz": f"{report.fmax_mhz:,.0f}",
        "latency": str(report.latency),
        "cycles/sample": str(report.cycles_per_sample),
        "M samples/s": f"{report.samples_per_second / 1e6:,.4g}",
        "G samples/s/mm²": f"{report.samples_per_second_per_mm2 / 1e9:,.4g}",
    }
    if report.sampler:
        figures["mean TV"], figures["worst TV"] = f"{report.mean_tv:.3%}", f"{report.worst_tv:.3%}"
        figures["reach nats"] = f"{report.reach:.1f}"
    return figures


def _single(report: Report) -> str:
    sampler = f"{report.sampler}, " if report.sampler else ""
    shape = f"{sampler}{report.labels} labels, {report.lanes} lanes"
    parts = [
        f"{report.name}: {report.core} ({shape}) on {report.library}",
        _table(list(_figures(report).items()), tablefmt="plain"),
    ]
    if report.blocks:
        areas = {**report.blocks, "(registers, of all these)": report.register_area_um2}
        rows = [
            (block, f"{area:,.0f}", f"{area / report.area_um2:.1%}")
            for block, area in areas.items()
        ]
        parts.append(_table(rows, headers=("sub-block", "area µm²", "share")))
    return "\n\n".join(parts)


def _table(rows: list[Any], **style: Any) -> str:
    from tabulate import tabulate

    return tabulate(rows, disable_numparse=True, stralign="right", colalign=("left",), **style)
