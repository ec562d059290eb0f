"""`run`: a workload on a backend."""

import os
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from coopmc.backend_choice import CORE_OPTIONS, BackendChoice
from coopmc.engine_runs import EngineRun, engine_options
from coopmc.errors import InputError
from coopmc.files import PathLike
from coopmc.golden.cores.options import construct, flag, option, validate
from coopmc.outputs import check_destinations, files_named, write_outputs
from coopmc.workloads import workload_class
from coopmc.workloads.workload import Setting, Workload


@dataclass(frozen=True, kw_only=True)
class RunOptions:
    backend: str | None = option(
        None, "what makes the draws (default: float)", choices=("float", "fixed", "rtl", "engine")
    )
    seed: int = option(1, "seed of the whole run", (0, 2**63 - 1))
    fault_rate: float = option(0.0, "chance that a move is replaced by a uniform one", (0.0, 1.0))
    threads: int | None = option(
        None, "threads to use; no result depends on it (default: all cores)", (1, 1024)
    )
    download: bool = option(True, "fetch Verilator from conda-forge if it is needed")

    def __post_init__(self) -> None:
        validate(self)


def run(
    workload: str,
    *inputs: Any,
    backend: str | None = None,
    seed: int = RunOptions.seed,
    fault_rate: float = RunOptions.fault_rate,
    threads: int | None = None,
    download: bool = RunOptions.download,
    output: PathLike | None = None,
    plot: PathLike | None = None,
    **options: Any,
) -> Any:
    """Run a workload on files or arrays, and return its result.

    `options` are the workload's own and, for `fixed` and `rtl`, those of a `gibbs` core, or
    for `engine`, the engine's.
    """
    asked = RunOptions(
        backend=backend, seed=seed, fault_rate=fault_rate, threads=threads, download=download
    )
    owner, read = workload_class(workload), files_named(inputs, options)
    choice: BackendChoice | EngineRun
    if asked.backend == "engine":
        choice = EngineRun.take(workload, asked.download, options)
    else:
        for name in options.keys() & engine_options(owner).keys() - CORE_OPTIONS.keys():
            raise InputError(f"{flag(name)} describes an engine, so it needs --backend engine")
        choice = BackendChoice.take(asked.backend, asked.download, options)
    job: Workload = construct(owner, workload, **options)
    job.check_inputs(inputs)
    check_destinations(read, [] if output is None else job.output_paths(Path(output)), plot)

    threads = asked.threads or os.cpu_count() or 1
    setting = Setting(choice.open(asked.fault_rate), asked.seed, threads)
    result = job.run(inputs, setting)
    if isinstance(choice, EngineRun):
        result = choice.timed(result)
    write_outputs(output, result.files, plot, result.convergence)
    return result
