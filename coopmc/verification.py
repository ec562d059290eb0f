"""`verify`: the emitted Verilog against the golden model, bit for bit."""

import shlex
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any

from coopmc.errors import InputError
from coopmc.files import check_writable
from coopmc.generation import core_files, option_flags
from coopmc.golden.cores.options import chosen_options, flag, option, validate
from coopmc.golden.cores.sampling import SEEDS
from coopmc.golden.engines.spec import EngineSpec
from coopmc.golden.stopping import ToolPool
from coopmc.manifest import Core, CoreLike, resolve_core
from coopmc.sim.coverage import Coverage
from coopmc.sim.plan import make_plan
from coopmc.sim.regression import Outcome, Run, Subject, run_benches
from coopmc.sim.simulators import SIMULATORS, Simulator, find_simulator

if TYPE_CHECKING:  # whatever runs yosys loads Amaranth
    from coopmc.mutation import MutationScore
    from coopmc.proving import Proofs

# An option, why it rules others out, and those others.
_EXCLUSIONS = (
    ("formal", "runs no simulator", ("sim", "seed", "vectors", "mutants", "coverage", "netlist")),
    ("netlist", "runs on gates, not on the Verilog's lines", ("mutants", "coverage")),
)


@dataclass(frozen=True, kw_only=True)
class VerifyOptions:
    sim: str = option("all", "the simulator", choices=(*SIMULATORS, "all"))
    seed: int = option(1, "seed of the stimulus, the stalls, the power-up state and mutants", SEEDS)
    vectors: int = option(200, "inputs in each test; wide or slow cores get fewer", (1, 10**6))
    waves: bool = option(False, "leave a waveform for each simulator in the current folder")
    coverage: bool = option(False, "measure line and toggle coverage under Verilator")
    mutants: int | None = option(None, "see how many of N seeded faults the tests catch", (1, 5000))
    netlist: bool = option(False, "test the Nangate45 netlist instead of the Verilog")
    formal: bool = option(False, "run proofs instead of the tests")
    proof_seconds: int = option(60, "time allowed for each proof", (1, 10**6))
    download: bool = option(True, "fetch a missing simulator from conda-forge")

    def __post_init__(self) -> None:
        validate(self)
        chosen = chosen_options(self)
        for name, reason, others in _EXCLUSIONS:
            if name in chosen and (excluded := [flag(each) for each in others if each in chosen]):
                raise InputError(f"{flag(name)} {reason}; drop {' and '.join(excluded)}")
        if self.coverage and self.sim == "icarus":
            raise InputError("--coverage is measured by Verilator; drop --sim icarus")
        if "proof_seconds" in chosen and not (self.formal or self.mutants):
            raise InputError("--proof-seconds needs --formal or --mutants")


@dataclass(frozen=True)
class Verification:
    """`passed` and `failed` count cocotb tests or, under `formal`, proofs."""

    name: str
    seed: int
    outcomes: list[Outcome] = field(default_factory=list)
    repeat: dict[str, str] = field(default_factory=dict)  # the command for each simulator's run
    waves: list[Path] = field(default_factory=list)
    file: str = ""  # whose lines `coverage` and `mutation` name
    coverage: Coverage | None = None
    mutation: "MutationScore | None" = None  # none if a test fails even without a mutant
    formal: "Proofs | None" = None

    @property
    def failures(self) -> list[Outcome]:
        return [outcome for outcome in self.outcomes if outcome.failure]

    @property
    def failed(self) -> int:
        return self.formal.failed if self.formal else len(self.failures)

    @property
    def passed(self) -> int:
        return self.formal.passed if self.formal else len(self.outcomes) - self.failed

    @property
    def undecided(self) -> int:
        return self.formal.undecided if self.formal else 0


def verify(
    core: CoreLike = "gibbs",
    *,
    name: str | None = None,
    sim: str = VerifyOptions.sim,
    seed: int = VerifyOptions.seed,
    vectors: int = VerifyOptions.vectors,
    waves: bool = VerifyOptions.waves,
    coverage: bool = VerifyOptions.coverage,
    mutants: int | None = VerifyOptions.mutants,
    netlist: bool = VerifyOptions.netlist,
    formal: bool = VerifyOptions.formal,
    proof_seconds: int = VerifyOptions.proof_seconds,
    download: bool = VerifyOptions.download,
    **options: Any,
) -> Verification:
    """Run the cocotb benches. Given a manifest, they check the Verilog that is beside it."""
    asked = VerifyOptions(
        sim=sim,
        seed=seed,
        vectors=vectors,
        waves=waves,
        coverage=coverage,
        mutants=mutants,
        netlist=netlist,
        formal=formal,
        proof_seconds=proof_seconds,
        download=download,
    )
    named = resolve_core(core, name, **options)
    if formal:
        from coopmc.proving import prove

        proofs = prove(named, waves=waves, seconds=asked.proof_seconds)
        return Verification(named.name, asked.seed, waves=proofs.waves, formal=proofs)
    for each in ("coverage", "mutants", "netlist"):
        if getattr(asked, each) and isinstance(named.spec, EngineSpec):
            raise InputError(f"{flag(each)} is for cores without memories, not {named.spec.kind}")
    return _simulate(named, asked)


def _simulate(core: Core, asked: VerifyOptions) -> Verification:
    names = SIMULATORS if asked.sim == "all" else (asked.sim,)
    stems = {each: Path(f"{core.name}.{each}").absolute() for each in names if asked.waves}
    for stem in stems.values():
        check_writable(stem)
    subject = _subject(core, asked)
    simulators = [find_simulator(each, download=asked.download) for each in names]
    plan = make_plan(core.spec, asked.seed, asked.vectors, core.program)

    def run(simulator: Simulator) -> Run:
        waves = stems.get(simulator.name)
        return run_benches(plan, subject, simulator, waves=waves, coverage=asked.coverage)

    with ToolPool() as pool:
        runs = list(pool.map(run, simulators))
    outcomes = [outcome for each in runs for outcome in each.outcomes]
    mutation = None
    if asked.mutants and not any(outcome.failure for outcome in outcomes):
        from coopmc.mutation import score_mutants

        mutation = score_mutants(plan, subject, asked.mutants, simulators[0], asked.proof_seconds)
    return Verification(
        name=core.name,
        seed=asked.seed,
        outcomes=outcomes,
        repeat={each: _command(core, each, asked) for each in names},
        waves=[path for each in runs for path in each.waves],
        file=subject.file,
        coverage=runs[0].coverage,
        mutation=mutation,
    )


def _subject(core: Core, asked: VerifyOptions) -> Subject:
    if asked.netlist:
        from coopmc.synth.gates import gate_level
        from coopmc.synth.liberty import nangate45

        return Subject(gate_level(core.verilog(), core.name, nangate45()), core.name, "the netlist")
    if core.manifest_path:
        return Subject(core.verilog(), core.name, str(core.manifest_path.with_suffix(".v")))
    file = f"{core.name}.v"
    if asked.coverage or asked.mutants:  # they name lines, so take the file that `generate` writes
        return Subject(core_files(core, Path())[Path(file)].decode(), core.name, file)
    return Subject(core.verilog(), core.name, file)


def _command(core: Core, simulator: str, asked: VerifyOptions) -> str:
    run = ["--sim", simulator, "--seed", str(asked.seed), "--vectors", str(asked.vectors)]
    run += [*core.model_flags, *["--netlist"] * asked.netlist]
    if core.manifest_path:
        return shlex.join(["coopmc", "verify", str(core.manifest_path), *run])
    subject = [core.spec.kind, *option_flags(core.spec), "--name", core.name]
    if "--seed" not in subject:
        return shlex.join(["coopmc", "verify", *subject, *run])
    # To `verify`, --seed is the bench's; only a manifest can bring the core's own.
    generate = shlex.join(["coopmc", "generate", *subject, "-o", "."])
    return f"{generate} && {shlex.join(['coopmc', 'verify', f'{core.name}.json', *run])}"
