"""`sat-engine` on SATLIB's formulas, beside the software, and then its size and clock."""

import statistics
from pathlib import Path

from common import cpu_timed, data_parser, show
from coopmc.api import run, synth
from coopmc.formats.dimacs import read_formula
from coopmc.golden.backends import Backend
from coopmc.golden.engines.backend import EngineBackend
from coopmc.golden.engines.sat.spec import SatEngineSpec
from coopmc.golden.workloads.sat.formula import Formula
from coopmc.workloads.sat import Sat
from coopmc.workloads.workload import Setting

ROOMY = {
    "variables": 1024,
    "clauses": 8192,
    "literals": 32768,
    "clause_length": 11,
    "occurrences": 64,
}
TIMED_FLIPS = 50_000


def searched(formula: Formula, backend: Backend, runs: int, flips: int) -> list[str]:
    """How many runs solve it, and their median flips, counting the budget for one that does not."""
    results = [Sat(max_flips=flips).solve(formula, Setting(backend, n, 1)) for n in range(runs)]
    median = statistics.median(result.updates for result in results)
    return [str(sum(result.succeeded for result in results)), f"{median:,.0f}"]


def cycles_per_flip(formula: Formula, **capacity: int) -> float:
    """By the cycle counter of the Verilated engine, over runs from one seed after another."""
    cycles = flips = seed = 0
    while flips < TIMED_FLIPS and (seed := seed + 1) <= 10:
        options = {"seed": seed, "max_flips": TIMED_FLIPS, "clock_mhz": 1.0, **capacity}
        result = run("sat", formula, backend="engine", **options)
        cycles, flips = cycles + result.engine.cycles, flips + result.updates
    return cycles / flips


def software_flips_per_second(formula: Formula) -> float:
    """In CPU time, over one run that is long enough for its set-up not to count."""
    run("sat", formula, max_flips=1)  # loads the kernels
    result, seconds = cpu_timed(run, "sat", formula, max_flips=10**7, terminate=False)
    return result.updates / seconds


def by_formula(paths: list[Path], runs: int, flips: int) -> None:
    rows, model = [], EngineBackend(SatEngineSpec(**ROOMY))
    for path in paths:
        formula = read_formula(path)
        rows.append(
            [
                path.stem,
                *(f"{count:,}" for count in (formula.variables, formula.clause_count)),
                *searched(formula, model, runs, flips),
                *searched(formula, Backend(), runs, flips),
                f"{cycles_per_flip(formula, **ROOMY):.1f}",
            ]
        )
    searches = (f"{who}: {what}" for who in ("engine", "software") for what in ("solved", "flips"))
    show(rows, "formula", "variables", "clauses", *searches, "cycles a flip")


def by_target(path: Path) -> None:
    formula = read_formula(path)
    cycles, software = cycles_per_flip(formula), software_flips_per_second(formula)
    fpga = synth("sat-engine", model=formula, target="ecp5")
    asic = synth("sat-engine", model=formula, blocks=False)
    sizes = (
        f"{fpga.luts:,} LUTs, {fpga.flip_flops:,} flip-flops, {fpga.rams} RAMs, {fpga.dsps} DSPs",
        f"{asic.area_um2:,.0f} µm² of logic, {asic.memory_bits:,} bits of memory",
    )
    rows = []
    for target, report, size in zip((fpga.device, "Nangate45"), (fpga, asic), sizes, strict=True):
        rate = 1e6 * report.fmax_mhz / cycles
        figures = f"{report.fmax_mhz:.0f}", f"{cycles:.1f}", f"{rate / 1e6:.3g}"
        rows.append([target, size, *figures, f"{rate / software:.2g}"])
    show(rows, path.stem, "size", "MHz", "cycles a flip", "M flips/s", "times the software")


def main() -> None:
    parser = data_parser(__doc__)
    parser.add_argument("--runs", type=int, default=101)
    parser.add_argument("--max-flips", type=int, default=2_000_000)
    asked = parser.parse_args()
    folder = asked.data / "sat"
    paths = [path for path in sorted(folder.glob("*.cnf")) if not path.stem.startswith("uuf")]
    by_formula(paths, asked.runs, asked.max_flips)
    by_target(folder / "uf100-01.cnf")


if __name__ == "__main__":
    main()
