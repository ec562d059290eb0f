"""`graph-engine` on the public networks: its Verilog's cycles, at its routed ECP5 clock."""

import argparse
import json
import os
import time
from pathlib import Path
from typing import Any

from hardware import show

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
    started = time.process_time()
    run("bn", path, **options)
    software = time.process_time() - started
    result = run("bn", path, backend="engine", target="ecp5", **options)
    timed, exact = result.engine, case["marginals"]
    errors = [abs(result.marginals[name][s] - p) for name in exact for s, p in exact[name].items()]
    return [
        path.stem,
        f"{max(errors):.4f}",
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
    parser = argparse.ArgumentParser(description=__doc__)
    folder = os.environ.get("COOPMC_DATA")
    parser.add_argument("--data", type=Path, default=folder, required=not folder)
    data = parser.parse_args().data / "bn"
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
