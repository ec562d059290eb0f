"""The `mrf-engine` beside the paper's Table IV on Nangate45, and on an ECP5."""

import argparse

import numpy as np

from common import show
from coopmc.api import make_spec, run, synth
from coopmc.golden.engines.mrf.versions import VERSIONS
from coopmc.studies.reproduce.end_to_end import PAPER

TSUKUBA = (288, 384, 16)
PGMA_UPDATES_PER_SECOND = 44.6e6


def table_iv() -> None:
    designs = {version: {"table_iv": version} for version in VERSIONS}
    designs |= {"pg+ts at our widths": {"sampler": "tree", "lanes": 1}, "ours": {}}
    reports = {
        name: synth("mrf-engine", labels=64, blocks=False, **options)
        for name, options in designs.items()
    }
    base, best = reports["baseline"], reports["pg+ts"]
    rows = []
    for name, report in reports.items():
        area, _, speed = PAPER.get(name, (0, 0, 0))
        rows.append(
            [
                name,
                f"{report.area_um2:,.0f}",
                f"{report.area_um2 / base.area_um2:.2f}" + f" ({area:.2f})" * bool(area),
                f"{report.cycles_per_sample:g}",
                f"{base.cycles_per_sample / report.cycles_per_sample:.3g}"
                + f" ({speed})" * bool(speed),
                f"{report.fmax_mhz:,.0f}",
                f"{report.samples_per_second_per_mm2 / 1e6:,.0f}",
                f"{report.samples_per_second_per_mm2 / best.samples_per_second_per_mm2:.3g}×",
            ]
        )
    relative = ("area (paper's)", "cycles", "speed-up (paper's)")
    show(rows, "64 labels", "µm²", *relative, "MHz", "M updates/s/mm²", "of pg+ts")


def ecp5(elements: int) -> None:
    spec = make_spec("mrf-engine", elements=elements)
    report = synth(spec, target="ecp5")
    costs = np.random.default_rng(0).integers(60, size=TSUKUBA)  # the cycles depend on size alone
    options = {"weight": 20, "sweeps": 2, "elements": elements, "clock_mhz": report.fmax_mhz}
    result = run("mrf", costs, backend="engine", **options)
    assert result.engine.spec == spec
    rate = result.updates / result.engine.seconds
    figures = {
        "elements": f"{elements}",
        "LUTs": f"{report.luts:,}",
        "flip-flops": f"{report.flip_flops:,}",
        "RAMs": f"{report.rams}",
        "DSPs": f"{report.dsps}",
        "MHz": f"{report.fmax_mhz:.1f}",
        "updates/cycle/element": f"{result.updates / result.engine.cycles / elements:.3f}",
        "M updates/s": f"{rate / 1e6:.0f}",
        "× PGMA": f"{rate / PGMA_UPDATES_PER_SECOND:.1f}",
        "input, GB/s": f"{rate * spec.beat_bytes / elements / 1e9:.1f}",
    }
    show([list(figures.values())], *figures)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", choices=("table-iv", "ecp5"))
    parser.add_argument("--elements", type=int, default=4, help="on the ECP5")
    arguments = parser.parse_args()
    if arguments.only != "ecp5":
        table_iv()
    if arguments.only != "table-iv":
        ecp5(arguments.elements)


if __name__ == "__main__":
    main()
