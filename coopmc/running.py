"""`run`: a workload on a backend."""

import os
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

from coopmc import outputs
from coopmc.engine_runs import EngineRun, engine_options
from coopmc.errors import InputError
from coopmc.files import PathLike, check_writable
from coopmc.golden.cores.gibbs import GibbsSpec
from coopmc.golden.cores.options import construct, flag, option, options_of, validate
from coopmc.outputs import files_named, write_outputs
from coopmc.plots import check_plot_name
from coopmc.workloads import workload_class
from coopmc.workloads.workload import Setting, Workload

if TYPE_CHECKING:
    from coopmc.golden.backends import Backend

# The workload decides the label count and the seeds, and a tid changes nothing.
CORE_OPTIONS = {
    name: described
    for name, described in options_of(GibbsSpec).items()
    if name not in ("labels", "seed", "id_bits")
}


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


@dataclass(frozen=True)
class BackendChoice:
    """A backend as the user asked for it, which unlike a backend can be pickled."""

    name: str = "float"
    core_options: tuple[tuple[str, Any], ...] = ()
    download: bool = True

    @classmethod
    def take(cls, name: str | None, download: bool, options: dict[str, Any]) -> Self:
        """Removes the core's options from `options`."""
        core_options = tuple(
            (key, described.checked(key, options.pop(key)))
            for key, (described, _) in CORE_OPTIONS.items()
            if key in options
        )
        if core_options and name is None:
            raise InputError(
                f"{flag(core_options[0][0])} describes a core, and the default backend has none; "
                "add --backend fixed or --backend rtl"
            )
        return cls(name, core_options, download) if name in ("fixed", "rtl") else cls()

    def open(self, fault_rate: float = 0.0) -> "Backend":
        if self.name == "rtl":
            from coopmc.sim.cosim import RtlBackend

            return RtlBackend(
                download=self.download, fault_rate=fault_rate, **dict(self.core_options)
            )

        from coopmc.golden.backends import Backend, FixedBackend

        if self.name == "fixed":
            return FixedBackend(fault_rate=fault_rate, **dict(self.core_options))
        return Backend(fault_rate=fault_rate)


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
    outputs.check_destinations(read, [] if output is None else job.output_paths(Path(output)), plot)

    threads = asked.threads or os.cpu_count() or 1
    setting = Setting(choice.open(asked.fault_rate), asked.seed, threads)
    result = job.run(inputs, setting)
    if isinstance(choice, EngineRun):
        result = choice.timed(result)
    write_outputs(output, result.files, plot, result.convergence)
    return result


def check_destinations(
    arguments: list[Any],
    output: PathLike | None,
    check_output: Callable[[Path], None],
    plot: PathLike | None,
) -> None:
    """Refuse, before any long work, an `-o` or a `--plot` that could not or must not be written."""
    read = {Path(each).resolve() for each in arguments if isinstance(each, str | os.PathLike)}
    for name, check_name in ((output, check_output), (plot, check_plot_name)):
        if name is not None:
            check_writable(path := Path(name))
            check_name(path)
            if path.resolve() in read and path.exists():
                raise InputError(f"{name}: is an input of this run, so it will not be overwritten")
