"""CoopMC's Table III: LogFusion's area beside a divider's."""

from collections.abc import Mapping

from coopmc.prose import listed
from coopmc.studies.pages import Paragraph, Table
from coopmc.studies.reproduce.claims import Claim, Finding, gain_claim
from coopmc.studies.reproduce.lab import Design, Lab

PAPER = {"divider": 3831, "LOG": 267, "ADD": 76, "DN": 84, "approximate EXP": 830, "TableExp": 80}

_LANES = 8
_GAPS = {"core": "table-exp", "input_bits": 32, "fraction_bits": 16}
_DESIGNS: dict[str, Design] = {
    "divider": {"core": "divider"},
    "LOG": {"core": "approx-log"},
    "LOG and ADD": {
        "core": "log-fusion",
        "labels": 1,
        "exp": "none",
        "log": "approx",
        "log_fraction_bits": 16,
        "max_factors": 2048,  # for sums of 32 bits
    },
    "DN": {"core": "dynorm", "labels": _LANES, "input_bits": 32},
    "approximate EXP": {"core": "approx-exp"},
    "TableExp": _GAPS | {"table_size": 1024, "table_bits": 32},
    "small table": _GAPS | {"table_size": 128, "table_bits": 16},
}


def run(lab: Lab) -> Finding:
    reports = lab.synthesized(_DESIGNS)
    areas = {name: report.area_um2 for name, report in reports.items()}
    areas["ADD"] = areas["LOG and ADD"] - areas["LOG"]
    areas["DN"] /= _LANES
    method = (
        "Each kernel is synthesized by itself on Nangate45, with its pipeline registers, in 16.16 "
        f"fixed point. The divider is a restoring one of {reports['divider'].latency} stages. LOG "
        "and the approximate EXP are piecewise quadratics, and TableExp is 1,024 × 32 bits. ADD is "
        f"what its accumulator adds to LOG, and DN is one lane's share of {_LANES}. The paper's "
        "areas are for a 12 nm process, so only ratios carry over. With a table of 128 × 16 bits, "
        f"the largest that its workloads need, the reduction is "
        f"{_reduction(areas, 'small table'):.3g}×."
    )
    rows = [
        (name, f"{areas[name]:,.0f}", _share(areas, name), f"{area:,}", _share(PAPER, name))
        for name, area in PAPER.items()
    ]
    table = Table(("kernel", "µm²", "of the divider", "the paper's µm²", "of its divider"), rows)
    title = "CoopMC Table III: the area of probability generation"
    return Finding(title, claims(areas), [Paragraph(method), table])


def claims(areas: Mapping[str, float]) -> list[Claim]:
    return [
        gain_claim(
            "CoopMC Table III",
            f"{design} is {{}} smaller than a divider",
            _reduction(PAPER, exp),
            _reduction(areas, exp),
            _cause(areas, exp),
        )
        for design, exp in (
            ("DyNorm + LogFusion", "approximate EXP"),
            ("DyNorm + LogFusion + TableExp", "TableExp"),
        )
    ]


def _kernels(exp: str) -> tuple[str, ...]:
    return "LOG", "ADD", "DN", exp


def _reduction(areas: Mapping[str, float], exp: str) -> float:
    return areas["divider"] / sum(areas[name] for name in _kernels(exp))


def _share(areas: Mapping[str, float], name: str) -> str:
    return f"{areas[name] / areas['divider']:.1%}"


def _cause(areas: Mapping[str, float], exp: str) -> str:
    excess = {n: areas[n] / areas["divider"] - PAPER[n] / PAPER["divider"] for n in _kernels(exp)}
    worst = sorted(excess, key=lambda name: -excess[name])[:2]
    shares = (f"{n} is {_share(areas, n)} (the paper's: {_share(PAPER, n)})" for n in worst)
    rom = " Our table is standard cells; the paper's is a ROM." * ("TableExp" in worst)
    return f"Of the divider's area, {listed(shares)}.{rom}"
