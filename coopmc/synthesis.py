"""`synth`: area or FPGA resources, clock and throughput."""

import os
import re
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from itertools import product
from pathlib import Path
from typing import TYPE_CHECKING, Any

from coopmc.errors import InputError
from coopmc.files import PathLike
from coopmc.golden.cores.options import option, options_of, validate
from coopmc.golden.stopping import ToolPool
from coopmc.manifest import Core, CoreLike, resolve_core
from coopmc.progress import progress_bar
from coopmc.registry import CORES
from coopmc.synth.devices import FAMILIES, Device, find_device

if TYPE_CHECKING:
    from coopmc.synth.liberty import Library


@dataclass(frozen=True, kw_only=True)
class SynthOptions:
    target: str = option("nangate45", "the technology", choices=("nangate45", *FAMILIES))
    device: str | None = option(
        None, "the FPGA part (default: LFE5U-85F-6 or iCE40HX8K)", metavar="PART"
    )
    liberty: PathLike | None = option(None, "your own cell library instead", metavar="FILE")
    blocks: bool = option(True, "report ASIC area by sub-block, which takes a second synthesis")

    def __post_init__(self) -> None:
        validate(self)
        if self.target in FAMILIES and self.liberty is not None:
            raise InputError(f"--liberty is for standard cells; drop it or --target {self.target}")
        if self.target not in FAMILIES and self.device is not None:
            raise InputError("--device names an FPGA part, so it needs --target ecp5 or ice40")
        if self.target in FAMILIES:
            find_device(self.target, self.device)


@dataclass(frozen=True, kw_only=True)
class CoreFacts:
    """What every report says of its core. The last four are None if it has no `gibbs`."""

    name: str
    core: str
    labels: int
    lanes: int
    latency: int
    cycles_per_sample: float
    sampler: str | None = None
    mean_tv: float | None = None
    worst_tv: float | None = None
    reach: float | None = None


@dataclass(frozen=True, kw_only=True)
class Report(CoreFacts):
    """On standard cells. Memories are in `memory_bits` alone, and in none of the areas."""

    library: str
    area_um2: float
    register_area_um2: float
    memory_bits: int
    blocks: dict[str, float]
    fmax_mhz: float
    samples_per_second: float
    samples_per_second_per_mm2: float


@dataclass(frozen=True, kw_only=True)
class FpgaReport(CoreFacts):
    """On an FPGA. Xilinx designs are not placed, so they have no capacity, clock or throughput."""

    target: str
    device: str
    speed_grade: str | None
    tools: list[str]
    luts: int
    flip_flops: int
    rams: int
    dsps: int
    cells: dict[str, int]
    capacity: dict[str, int] | None
    fmax_mhz: float | None = None
    critical_path: list[str] | None = None
    samples_per_second: float | None = None
    samples_per_second_per_lut: float | None = None


def synth(
    core: CoreLike = "gibbs",
    *,
    name: str | None = None,
    target: str = SynthOptions.target,
    device: str | None = None,
    liberty: PathLike | None = None,
    blocks: bool = SynthOptions.blocks,
    **options: Any,
) -> Any:
    """A core's `Report`, or its `FpgaReport` for an FPGA target.

    If options are given as lists, a list with one for each combination.
    """
    flow = _flow(SynthOptions(target=target, device=device, liberty=liberty, blocks=blocks))
    varied = combinations(options)
    cores = [resolve_core(core, name, **options | each) for each in varied or [{}]]
    reports = []
    with ToolPool(os.cpu_count()) as pool, progress_bar("synth", "core") as progress:
        progress(0, len(cores))
        for report in pool.map(flow, cores, (each.verilog() for each in cores)):
            reports.append(report)
            progress(len(reports), len(cores))
    return reports if varied else reports[0]


def combinations(options: dict[str, Any]) -> list[dict[str, Any]]:
    """Of the core's options that have several values, if any has. A model's are not compared."""
    varied = {
        key: value
        for key, value in options.items()
        if isinstance(value, list | tuple) and any(key in options_of(c) for c in CORES.values())
    }
    settings = (dict(zip(varied, values, strict=True)) for values in product(*varied.values()))
    return list(settings) if varied else []


def _flow(how: SynthOptions) -> Callable[[Core, str], CoreFacts]:
    from coopmc.synth.liberty import nangate45, users_library

    if how.target in FAMILIES:
        return partial(_fpga_report, device=find_device(how.target, how.device))
    library = nangate45() if how.liberty is None else users_library(Path(how.liberty))
    return partial(_asic_report, library=library, blocks=how.blocks)


def _asic_report(core: Core, verilog: str, library: "Library", blocks: bool) -> Report:
    from coopmc.synth.asic import synthesize

    result = synthesize(verilog, core.name, library, by_block=blocks)
    rate = 1e9 / result.period_ns / core.spec.cycles_per_sample
    return Report(
        **_facts(core),
        library=library.name,
        area_um2=round(result.area_um2, 2),
        register_area_um2=round(result.register_area_um2, 2),
        memory_bits=result.memory_bits,
        blocks={block: round(area, 2) for block, area in result.blocks.items()},
        fmax_mhz=1e3 / result.period_ns,
        samples_per_second=rate,
        samples_per_second_per_mm2=rate / (result.area_um2 * 1e-6),
    )


def _fpga_report(core: Core, verilog: str, device: Device) -> FpgaReport:
    from coopmc.synth.fpga import implement

    code = re.sub(r"//[^\n]*|/\*.*?\*/", "", verilog, flags=re.DOTALL)
    if device.capacity and not re.search(rf"\bmodule\s+{core.name}\b[^;]*\bclk\b", code):
        raise InputError(f"module {core.name} has no port named clk, so it cannot be timed")
    result = implement(verilog, core.name, device)
    report = FpgaReport(
        **_facts(core),
        target=device.family,
        device=device.name,
        speed_grade=device.speed_grade,
        tools=result.tools,
        **result.resources._asdict(),
        cells=result.cells,
        capacity=device.capacity._asdict() if device.capacity else None,
    )
    if result.timing is None:
        return report
    rate = 1e6 * result.timing.fmax_mhz / core.spec.cycles_per_sample
    return replace(
        report,
        fmax_mhz=result.timing.fmax_mhz,
        critical_path=result.timing.critical_path,
        samples_per_second=rate,
        samples_per_second_per_lut=rate / report.luts if report.luts else None,
    )


def _facts(core: Core) -> dict[str, Any]:
    manifest = core.manifest()
    keys = ("core", "labels", "lanes", "latency", "cycles_per_sample")
    return {
        "name": core.name,
        **{key: manifest[key] for key in keys},
        **({"sampler": core.gibbs.method, **manifest["error"]} if core.gibbs else {}),
    }
