"""`--backend engine`: which engine a workload runs on, and how long the hardware would take."""

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, Self

from coopmc.errors import InputError
from coopmc.files import PathLike
from coopmc.golden.cores.options import Option, flag, option, options_of, validate
from coopmc.golden.engines.spec import EngineSpec
from coopmc.manifest import Core, read_manifest, resolve_core
from coopmc.progress import notice
from coopmc.registry import spec_class
from coopmc.synthesis import synth
from coopmc.workloads import WORKLOADS, workload_class
from coopmc.workloads.workload import EngineTime, Result, Workload

if TYPE_CHECKING:
    from coopmc.golden.engines.backend import EngineBackend

_DEFAULT_TARGET = "nangate45"


@dataclass(frozen=True, kw_only=True)
class EngineRunOptions:
    engine: PathLike | None = option(
        None, "a generated engine to run on (default: one sized for the model)", metavar="MANIFEST"
    )
    target: str | None = option(
        None,
        f"where its clock is measured (default: {_DEFAULT_TARGET})",
        choices=(_DEFAULT_TARGET, "ecp5", "ice40"),
    )
    clock_mhz: float | None = option(None, "a clock that you know, in place of that", (0.001, 1e5))

    def __post_init__(self) -> None:
        validate(self)
        if self.target and self.clock_mhz:
            raise InputError("give --target or --clock-mhz, not both")


def engine_options(owner: type[Workload]) -> dict[str, tuple[Option, Any]]:
    """What `--backend engine` adds to a workload's options. The run has its own seed."""
    if owner.engine is None:
        return {}
    offered = options_of(EngineRunOptions) | options_of(spec_class(owner.engine))
    taken = {"seed", *options_of(owner)}
    return {name: described for name, described in offered.items() if name not in taken}


class EngineRun:
    def __init__(self, asked: EngineRunOptions, options: dict[str, Any], download: bool) -> None:
        self._asked, self._options, self._download = asked, options, download
        self._stored = None if asked.engine is None else read_manifest(asked.engine)
        self._target = None if asked.clock_mhz else asked.target or _DEFAULT_TARGET
        self._clock_mhz = asked.clock_mhz or 0.0
        if self._stored and options:
            raise InputError(f"--engine settles its options; drop {flag(next(iter(options)))}")

    @classmethod
    def take(cls, workload: str, download: bool, options: dict[str, Any]) -> Self:
        """Removes the engine's options from `options`."""
        owner = workload_class(workload)
        if owner.engine is None:
            able = ", ".join(name for name in WORKLOADS if workload_class(name).engine)
            raise InputError(f"no engine runs {workload}; --backend engine is for {able}")
        taken = {name: options.pop(name) for name in engine_options(owner) if name in options}
        asked = {name: taken.pop(name) for name in options_of(EngineRunOptions) if name in taken}
        return cls(EngineRunOptions(**asked), taken, download)

    def open(self, fault_rate: float) -> "EngineBackend":
        from coopmc.sim.engine_cosim import CompiledEngineBackend

        if fault_rate:
            raise InputError("an engine makes its own moves, so it takes no --fault-rate")
        spec = self._stored.spec if self._stored else None
        if spec is not None and not isinstance(spec, EngineSpec):
            raise InputError(f"{self._asked.engine}: describes a {spec.kind} core, not an engine")
        self._backend = CompiledEngineBackend(
            self._source, spec, download=self._download, **self._options
        )
        return self._backend

    def _source(self, spec: EngineSpec) -> tuple[str, str]:
        """The clock is measured here, so that a design that does not fit costs no run."""
        core: Core = self._stored or resolve_core(spec)
        if self._target:
            notice(
                f"measuring the engine's clock on {self._target}. The first time, this can take "
                "minutes; --clock-mhz skips it."
            )
            subject = core.manifest_path or spec
            self._clock_mhz = synth(subject, target=self._target, blocks=False).fmax_mhz
        return core.verilog(), core.name

    def timed(self, result: Result) -> Result:
        """A model that needed no sampling has used no engine."""
        engine, cycles = self._backend.engine, self._backend.cycles
        if engine is None or not self._clock_mhz:
            return result
        return replace(result, engine=EngineTime(engine, cycles, self._clock_mhz, self._target))
