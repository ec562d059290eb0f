"""What every workload and every result has. Importing a workload must not load Numba."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar, NamedTuple

import msgspec

from coopmc.errors import InputError
from coopmc.golden.cores.gibbs import GibbsSpec
from coopmc.golden.cores.options import chosen_options, validate
from coopmc.golden.engines.spec import EngineSpec
from coopmc.plots import Curves
from coopmc.workloads.judging import Judge

if TYPE_CHECKING:
    from coopmc.golden.backends import Backend

AGREEING_R_HAT = 1.05  # the highest of chains that agree


@dataclass(frozen=True)
class Setting:
    """How a workload is to be run."""

    backend: "Backend"
    seed: int
    threads: int

    def provenance(self) -> dict[str, Any]:
        """The fields of a `Result` that the setting knows, once the run is over."""
        return {"backend": self.backend.name, "seed": self.seed, "core": self.backend.core}


class EngineTime(NamedTuple):
    """What a run would take in hardware, on one engine whose data never has to be waited for."""

    spec: EngineSpec
    cycles: int
    clock_mhz: float
    target: str | None  # where the clock was measured, unless the user gave it

    @property
    def seconds(self) -> float:
        return self.cycles / self.clock_mhz / 1e6


@dataclass(frozen=True, kw_only=True)
class Result(ABC):
    backend: str
    seed: int
    core: GibbsSpec | None
    updates: int
    seconds: float  # of sampling alone
    engine: EngineTime | None = None

    @property
    def exit_status(self) -> int:
        return 0

    @abstractmethod
    def figures(self) -> dict[str, Any]:
        """The workload's own JSON keys."""

    @abstractmethod
    def files(self, output: Path) -> dict[Path, bytes]:
        """What `-o output` writes."""

    @abstractmethod
    def convergence(self) -> Curves:
        """What `--plot` draws."""

    def lines(self) -> list[str]:
        """The answer, for a person to read."""
        return [f"{key.replace('_', ' ')}: {value:,.10g}" for key, value in self.figures().items()]

    def summary(self) -> dict[str, Any]:
        summary = {key: getattr(self, key) for key in ("backend", "seed", "updates", "seconds")}
        if core := self.core:
            summary["core"] = {
                "sampler": core.method,
                "input": msgspec.to_builtins(core.log),
                **msgspec.to_builtins(core.accuracy),
            }
        if timed := self.engine:
            summary |= {
                "engine": {"core": timed.spec.kind, **chosen_options(timed.spec)},
                "cycles": timed.cycles,
                "clock_mhz": timed.clock_mhz,
                "target": timed.target,
                "hardware_seconds": timed.seconds,
            }
        return summary | self.figures()

    def text(self) -> str:
        backend = self.backend
        if core := self.core:
            error = core.accuracy.worst_tv
            backend += f" ({core.method}, {core.log.bits}-bit input, worst TV {error:.2%})"
        rate = self.updates / max(self.seconds, 1e-9) / 1e6
        speed = f"{self.updates:,} updates in {self.seconds:.2f} s ({rate:.3g} M/s) on {backend}"
        lines = [*self.lines(), speed]
        if timed := self.engine:
            clock = f"{timed.clock_mhz:,.4g} MHz" + f" on {timed.target}" * bool(timed.target)
            took = f"{timed.cycles:,} cycles, which is {timed.seconds:.3g} s"
            lines.append(f"{timed.spec.kind}: {took} at {clock}")
        return "\n".join(lines)


@dataclass(frozen=True, kw_only=True)
class Workload(ABC):
    """Its fields are its options, and its docstring is its help."""

    engine: ClassVar[str | None] = None  # the one that can run it by itself
    inputs: ClassVar[tuple[str, ...]]  # as the usage shows them; [BRACKETS] if optional
    study_defaults: ClassVar[Mapping[str, Any]] = {}  # smaller budgets, for one run among many

    def __post_init__(self) -> None:
        validate(self)

    def check_inputs(self, inputs: Sequence[Any]) -> None:
        required = sum(not name.startswith("[") for name in self.inputs)
        if not required <= len(inputs) <= len(self.inputs):
            raise InputError(f"this workload takes {' '.join(self.inputs)}; {len(inputs)} given")

    def output_paths(self, output: Path) -> list[Path]:
        """All that `-o output` will write. It refuses a name that the result cannot have."""
        return [output]

    def engine_model(self, source: Any) -> Any:
        """What an engine's spec compiles, for a workload whose files it takes."""
        raise NotImplementedError

    @abstractmethod
    def run(self, inputs: Sequence[Any], setting: Setting) -> Result: ...

    @abstractmethod
    def judge(self, inputs: Sequence[Any]) -> Judge:
        """Read the inputs once, for any number of judged runs."""
