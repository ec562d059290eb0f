"""`synth`: area, clock and throughput."""

import os
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from itertools import product
from pathlib import Path
from typing import TYPE_CHECKING, Any

from coopmc.files import PathLike
from coopmc.golden.cores.gibbs import GibbsSpec
from coopmc.golden.cores.options import option, validate
from coopmc.manifest import Core, CoreLike, resolve_core
from coopmc.progress import progress_bar

if TYPE_CHECKING:
    from coopmc.synth.asic import AsicResult


@dataclass(frozen=True, kw_only=True)
class SynthOptions:
    target: str = option("nangate45", "the technology", choices=("nangate45",))
    liberty: PathLike | None = option(None, "your own cell library instead", metavar="FILE")
    blocks: bool = option(True, "report area by sub-block, which takes a second synthesis")

    def __post_init__(self) -> None:
        validate(self)


@dataclass(frozen=True)
class Report:
    """The last four are those of `gibbs` cores, and None for others."""

    name: str
    core: str
    labels: int
    lanes: int
    library: str
    area_um2: float
    register_area_um2: float
    blocks: dict[str, float]
    fmax_mhz: float
    latency: int
    cycles_per_sample: int
    samples_per_second: float
    samples_per_second_per_mm2: float
    sampler: str | None = None
    mean_tv: float | None = None
    worst_tv: float | None = None
    reach: float | None = None


def synth(
    core: CoreLike = "gibbs",
    *,
    name: str | None = None,
    target: str = SynthOptions.target,
    liberty: PathLike | None = None,
    blocks: bool = SynthOptions.blocks,
    **options: Any,
) -> Any:
    """A core's `Report`. If options are given as lists, a list with one for each combination."""
    from coopmc.synth.asic import synthesize
    from coopmc.synth.liberty import nangate45, users_library

    SynthOptions(target=target, blocks=blocks)
    varied = {key: value for key, value in options.items() if isinstance(value, list | tuple)}
    combinations = (dict(zip(varied, values, strict=True)) for values in product(*varied.values()))
    library = nangate45() if liberty is None else users_library(Path(liberty))
    cores = [resolve_core(core, name, **options | combination) for combination in combinations]
    with ThreadPoolExecutor(os.cpu_count()) as pool, progress_bar("synth", "core") as progress:
        jobs = [
            pool.submit(synthesize, each.verilog(), each.name, library, by_block=blocks)
            for each in cores
        ]
        reports = []
        for each, job in zip(cores, jobs, strict=True):
            reports.append(_report(each, library.name, job.result()))
            progress(len(reports), len(jobs))
    return reports if varied else reports[0]


def _report(core: Core, library: str, result: "AsicResult") -> Report:
    spec, manifest = core.spec, core.manifest()
    rate = 1e9 / result.period_ns / spec.cycles_per_sample
    return Report(
        name=core.name,
        **{
            key: manifest[key]
            for key in ("core", "labels", "lanes", "latency", "cycles_per_sample")
        },
        library=library,
        area_um2=round(result.area_um2, 2),
        register_area_um2=round(result.register_area_um2, 2),
        blocks={block: round(area, 2) for block, area in result.blocks.items()},
        fmax_mhz=1e3 / result.period_ns,
        samples_per_second=rate,
        samples_per_second_per_mm2=rate / (result.area_um2 * 1e-6),
        **({"sampler": spec.method, **manifest["error"]} if isinstance(spec, GibbsSpec) else {}),
    )
