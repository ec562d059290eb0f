"""`verify`: the emitted Verilog against the golden model, bit for bit."""

import shlex
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from coopmc.files import check_writable
from coopmc.generation import option_flags
from coopmc.golden.cores.options import option, validate
from coopmc.golden.cores.sampling import SEEDS
from coopmc.manifest import Core, CoreLike, resolve_core
from coopmc.sim.plan import make_plan
from coopmc.sim.regression import Outcome, run_benches
from coopmc.sim.simulators import SIMULATORS, find_simulator


@dataclass(frozen=True, kw_only=True)
class VerifyOptions:
    sim: str = option("all", "the simulator", choices=(*SIMULATORS, "all"))
    seed: int = option(1, "seed of the stimulus, the stalls and the power-up state", SEEDS)
    vectors: int = option(200, "inputs in each test; wide or slow cores get fewer", (1, 10**6))
    waves: bool = option(False, "leave a waveform for each simulator in the current folder")
    download: bool = option(True, "fetch a missing simulator from conda-forge")

    def __post_init__(self) -> None:
        validate(self)


@dataclass(frozen=True)
class Verification:
    name: str
    seed: int
    outcomes: list[Outcome]
    repeat: dict[str, str]  # for each simulator, the command that repeats its run
    waves: list[Path]

    @property
    def failures(self) -> list[Outcome]:
        return [outcome for outcome in self.outcomes if outcome.failure]

    @property
    def failed(self) -> int:
        return len(self.failures)

    @property
    def passed(self) -> int:
        return len(self.outcomes) - self.failed


def verify(
    core: CoreLike = "gibbs",
    *,
    name: str | None = None,
    sim: str = VerifyOptions.sim,
    seed: int = VerifyOptions.seed,
    vectors: int = VerifyOptions.vectors,
    waves: bool = VerifyOptions.waves,
    download: bool = VerifyOptions.download,
    **options: Any,
) -> Verification:
    """Run the cocotb benches. Given a manifest, they check the Verilog that is beside it."""
    asked = VerifyOptions(sim=sim, seed=seed, vectors=vectors, waves=waves, download=download)
    named = resolve_core(core, name, **options)
    verilog = named.verilog()
    names = SIMULATORS if sim == "all" else (sim,)
    stems = {each: Path(f"{named.name}.{each}").absolute() for each in names if waves}
    for stem in stems.values():
        check_writable(stem)
    simulators = [find_simulator(each, download=download) for each in names]
    plan = make_plan(named.spec, asked.seed, asked.vectors, named.program)
    with ThreadPoolExecutor() as pool:
        runs = list(
            pool.map(
                lambda s: run_benches(plan, verilog, named.name, s, stems.get(s.name)), simulators
            )
        )
    return Verification(
        name=named.name,
        seed=asked.seed,
        outcomes=[outcome for outcomes, _ in runs for outcome in outcomes],
        repeat={each: _command(named, each, asked) for each in names},
        waves=[path for _, paths in runs for path in paths],
    )


def _command(core: Core, simulator: str, asked: VerifyOptions) -> str:
    run = ["--sim", simulator, "--seed", str(asked.seed), "--vectors", str(asked.vectors)]
    run += core.model_flags
    if core.manifest_path:
        return shlex.join(["coopmc", "verify", str(core.manifest_path), *run])
    subject = [core.spec.kind, *option_flags(core.spec), "--name", core.name]
    if "--seed" not in subject:
        return shlex.join(["coopmc", "verify", *subject, *run])
    # To `verify`, --seed is the bench's; only a manifest can bring the core's own.
    generate = shlex.join(["coopmc", "generate", *subject, "-o", "."])
    return f"{generate} && {shlex.join(['coopmc', 'verify', f'{core.name}.json', *run])}"
