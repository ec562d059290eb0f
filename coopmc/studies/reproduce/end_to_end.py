"""CoopMC's Table IV: four versions of a whole MRF engine."""

from collections.abc import Mapping
from typing import Any, NamedTuple

from coopmc.manifest import resolve_core
from coopmc.registry import make_spec
from coopmc.studies.pages import Paragraph, Table
from coopmc.studies.reproduce.claims import NEAR_ENOUGH, Claim, Finding, gain_claim
from coopmc.studies.reproduce.lab import Lab
from coopmc.synth.liberty import nangate45
from coopmc.synth.power import ACTIVITY, estimate_power, has_opensta
from coopmc.synthesis import Report

_LABELS, _CLOCK_MHZ = 64, 500


class Version(NamedTuple):
    """Each figure over the baseline's."""

    area: float | None
    power: float | None
    speed: float


PAPER = {
    "baseline": Version(1, 1, 1),
    "pg": Version(9719 / 14491, 0.38, 0.98),
    "ts": Version(25657 / 14491, None, 1.59),
    "pg+ts": Version(19874 / 14491, 1.2, 1.53),
}
# The paper does not give this study's table, so its savings are judged on the largest that its
# workloads need, which is kinder to it than Table III's.
SMALL = "pg, 128 × 16"
_DESIGNS: dict[str, dict[str, Any]] = {
    name: {"core": "mrf-engine", "labels": _LABELS, "table_iv": name} for name in PAPER
}
_DESIGNS[SMALL] = _DESIGNS["pg"] | {"table_size": 128, "table_bits": 16}
PAPER[SMALL] = PAPER["pg"]
_PAPER_CYCLES = {"baseline": 2078 / 15, "pg+ts": 2078 / 22}  # bits an update, over bits a cycle


def run(lab: Lab) -> Finding:
    built = lab.sized(quick=["baseline", SMALL], full=list(PAPER))
    reports = lab.synthesized({version: _DESIGNS[version] for version in built})
    powers = lab.runner.map(_milliwatts, built, "power") if has_opensta() else []
    cycles = {version: make_spec(**_DESIGNS[version]).cycles_per_sample for version in PAPER}
    return finding(reports, dict(zip(built, powers, strict=False)), cycles)


def _milliwatts(version: str) -> float:
    core = resolve_core(**_DESIGNS[version])
    return estimate_power(core.verilog(), core.name, nangate45(), _CLOCK_MHZ).total


def finding(
    reports: Mapping[str, Report], powers: Mapping[str, float], cycles: Mapping[str, float]
) -> Finding:
    areas = {version: report.area_um2 for version, report in reports.items()}

    def relative(figures: Mapping[str, float], version: str) -> float | None:
        return figures[version] / figures["baseline"] if version in figures else None

    ours = {
        name: Version(relative(areas, name), relative(powers, name), cycles["baseline"] / count)
        for name, count in cycles.items()
    }
    method = (
        f"Each version is the mrf-engine with {_LABELS} labels, one lane and 32 bits throughout, "
        "on Nangate45; memories are in neither area nor power. “pg” has DyNorm and a TableExp of "
        "1,024 × 32 bits in place of the approximate exp, and “ts” has TreeSampler. The paper does "
        "not give this study's table, so its savings are judged on one of 128 × 16 bits, the "
        "largest that its workloads need, which narrows the sampler too. Speed is in cycles. Our "
        "baseline's sampler waits for its last weight before it sums, which pg's does not and the "
        "paper's need not, so the speed-up is judged against the faster of the two. The paper's "
        f"bandwidths imply about {_PAPER_CYCLES['baseline']:.0f} cycles an update for its baseline "
        f"and {_PAPER_CYCLES['pg+ts']:.0f} for pg+ts."
    )
    assumption = (
        f"Power is OpenSTA's estimate at the paper's {_CLOCK_MHZ} MHz, whether or not a version "
        f"reaches that here. It assumes that every net makes {ACTIVITY:g} transitions a cycle and "
        "is high half the time, with the library's wire-load model and no clock tree or gating, "
        "so it cannot see a block that idles. The paper's power figures are from its text: the "
        "percentages in its table are the areas'. A dash is a figure not measured, or not given."
    )
    rows = [
        (
            version,
            _shown(areas.get(version), "{:,.0f}"),
            _shown(powers.get(version), "{:.1f}"),
            f"{cycles[version]:g}",
            *(
                f"{_shown(mine, '{:.2f}')} ({_shown(theirs, '{:.2f}')})"
                for mine, theirs in zip(ours[version], PAPER[version], strict=True)
            ),
        )
        for version in PAPER
    ]
    ratios = (f"{name} × (the paper's)" for name in Version._fields)
    table = Table(("version", "µm²", "mW", "cycles an update", *ratios), rows)
    parts = Paragraph(method), Paragraph(assumption), table
    return Finding("CoopMC Table IV: end to end", _claims(ours, reports, cycles), parts)


def _claims(
    ours: Mapping[str, Version], reports: Mapping[str, Report], cycles: Mapping[str, float]
) -> list[Claim]:
    source, base, pg = "CoopMC Table IV", reports["baseline"], reports[SMALL]
    registers = pg.register_area_um2 - base.register_area_um2
    logic = pg.area_um2 - base.area_um2 - registers
    changes = (
        f"The baseline's {base.area_um2:,.0f} µm² change by {registers:+,.0f} in registers, where "
        f"DyNorm holds {_LABELS} log-weights until it knows their largest, and by {logic:+,.0f} in "
        "logic. An MRF has no divider for LogFusion to remove."
    )

    def saving(figure: str, cause: str) -> Claim:
        small, large, theirs = (getattr(v, figure) for v in (ours[SMALL], ours["pg"], PAPER["pg"]))
        shown = _change(small) + (f"; {_change(large)} with 1,024 × 32 bits" if large else "")
        return Claim(
            source=source,
            statement=f"DyNorm, TableExp and LogFusion save {1 - theirs:.0%} of the {figure}",
            paper=_change(theirs),
            ours=shown,
            rule=f"The saving is at least {NEAR_ENOUGH:.0%} of the paper's.",
            holds=None if small is None else 1 - small >= NEAR_ENOUGH * (1 - theirs),
            cause="OpenSTA is not on PATH." if small is None else cause,
        )

    sequential = min(cycles["baseline"], cycles["pg"])
    return [
        gain_claim(
            source,
            "With TreeSampler too, the engine is {} as fast",
            PAPER["pg+ts"].speed,
            sequential / cycles["pg+ts"],
            f"It takes {cycles['pg+ts']:g} cycles against {sequential:g}, and weighing "
            f"{_LABELS} labels in one lane takes {_LABELS} of them.",
        ),
        saving("area", changes),
        saving("power", "With one activity for every net, power follows the cells: see the area."),
    ]


def _change(ratio: float | None) -> str:
    if ratio is None:
        return "not measured"
    return f"{abs(1 - ratio):.0%} {'less' if ratio <= 1 else 'more'}"


def _shown(value: float | None, style: str) -> str:
    return "-" if value is None else style.format(value)
