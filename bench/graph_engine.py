"""`graph-engine` on the public networks: its Verilog's cycles, at its routed ECP5 clock."""

import json
from pathlib import Path
from typing import Any

from common import cpu_timed, data_parser, show, worst_marginal_error
from coopmc.api import run, synth
from coopmc.manifest import resolve_core
from coopmc.sim.engine_cosim import CompiledEngineBackend

SCHEDULES = {
    "default": {},
    "`--block-limit 2`": {"block_limit": 2},
    "`--schedule single-site`": {"schedule": "single-site"},
}
SWEEPS = 1000


def network_row(path: Path, case: dict[str, Any]) -> list[Any]:
    """A whole run, beside the CPU seconds that `float` takes on one thread."""
    options = {"evidence": case["evidence"], "threads": 1}
    _, software = cpu_timed(run, "bn", path, **options)
    result = run("bn", path, backend="engine", target="ecp5", **options)
    timed = result.engine
    return [
        path.stem,
        f"{worst_marginal_error(case, result.marginals):.4f}",
        f"{timed.cycles / result.updates:.2f}",
        f"{timed.cycles / 1e6:.3g}",
        f"{timed.clock_mhz:.0f}",
        f"{timed.seconds * 1e3:.3g}",
        f"{software * 1e3:,.0f}",
    ]


def cycles_per_update(path: Path, **options: Any) -> float:
    core = resolve_core("graph-engine", model=path, **options)
    backend = CompiledEngineBackend(lambda _: (core.verilog(), core.name))
    with backend.devices(core.spec, 1, 1) as (engine,):
        engine.install(core.program)
        engine.run(SWEEPS)
    return backend.cycles / SWEEPS / core.program.legend["updates_per_sweep"]


def main() -> None:
    data = data_parser(__doc__).parse_args().data / "bn"
    cases = json.loads((data / "exact-marginals.json").read_text())

    fpga = synth("graph-engine", target="ecp5")
    used = [f"{n:,.0f}" for n in (fpga.luts, fpga.flip_flops, fpga.rams, fpga.dsps, fpga.fmax_mhz)]
    show([used], "LUTs", "flip-flops", "block RAMs", "DSPs", "MHz")

    alarm, evidence = data / "alarm.bif", cases["alarm.bif"]["evidence"]
    rates = [
        [name, *(f"{cycles_per_update(alarm, evidence=e, **options):.2f}" for e in (evidence, {}))]
        for name, options in SCHEDULES.items()
    ]
    show(rates, "cycles an update on alarm", "four observed", "no evidence")

    run("bn", "asia")  # loads the kernels
    rows = [network_row(data / name, case) for name, case in cases.items()]
    show(rows, "network", "worst error", "cycles an update", "M cycles", "MHz", "ms", "`float`, ms")


if __name__ == "__main__":
    main()
