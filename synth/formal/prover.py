"""Settling a core's obligations, side by side. Verdicts are cached; the lack of one is not."""

import importlib.metadata
import json
import os
import shutil
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

from coopmc.errors import NoAnswerError
from coopmc.golden.cache import cached_folder, digest, source_digest
from coopmc.golden.cores.spec import CoreSpec
from coopmc.golden.ports import ports_of
from coopmc.golden.stopping import ToolPool
from coopmc.golden.tools import scratch_folder
from coopmc.synth.formal import abc, model, netlist
from coopmc.synth.formal.obligations import Obligation

_COVER_CYCLES = 1000
_ADVICE = "raise --proof-seconds, or try the same options with --labels 4"


@dataclass(frozen=True)
class Proof:
    name: str
    claim: str
    bound: int | None  # the cycles after power-up that it covers; None for all of them
    verdict: str  # proved, failed or undecided
    details: str = ""  # a counterexample, or why there is no answer
    waveform: Path | None = None


def run_proofs(
    obligations: list[Obligation], verilog: str, top: str, spec: CoreSpec, seconds: float
) -> list[Proof]:
    """Each step of each proof is allowed `seconds`. Waveforms are in the cache."""
    sources = [path.read_bytes() for path in sorted(model.PROPERTIES.iterdir())]
    tools = source_digest(Path(__file__).parent), importlib.metadata.version("pyosys")
    subject = digest(verilog, top, spec.reset_port, sources, tools)

    def flatten(folder: Path) -> None:
        netlist.flatten(verilog, top, folder, seconds)

    def settle(obligation: Obligation) -> Proof:
        def build(kept: Path) -> None:
            with scratch_folder() as folder:
                core = netlist.read_flat(flat, top, ports_of(spec))
                model.build(core, spec.reset_port, obligation, folder, seconds)
                counterexample = _search(obligation, folder, seconds)
                (kept / "counterexample.json").write_text(json.dumps(counterexample))
                if counterexample:
                    shutil.copy(folder / "trace.vcd", kept)

        proof = Proof(obligation.name, obligation.claim, obligation.bound, "proved")
        try:
            kept = cached_folder("proof", digest(subject, obligation), build)
        except NoAnswerError as error:
            return replace(proof, verdict="undecided", details=str(error))
        if counterexample := json.loads((kept / "counterexample.json").read_text()):
            return replace(
                proof, verdict="failed", details=counterexample, waveform=kept / "trace.vcd"
            )
        return proof

    flat = cached_folder("flat", subject, flatten)
    with ToolPool(os.cpu_count()) as pool:
        return list(pool.map(settle, obligations))


def _search(obligation: Obligation, folder: Path, seconds: float) -> str | None:
    """A counterexample, or None for a proof that is not vacuous."""
    try:
        if obligation.cycles:
            trace = abc.find_trace_within(folder, "assertions.aig", obligation.cycles, seconds)
        else:
            trace = abc.find_trace_ever(folder, "assertions.aig", seconds)
    except NoAnswerError as error:
        raise NoAnswerError(f"{error}; {_ADVICE}") from None
    if trace is not None:
        return model.replay(trace, obligation, folder, seconds)
    reach = f"bmc3 -F {obligation.cycles or _COVER_CYCLES}"
    with suppress(NoAnswerError):
        if abc.find_trace(folder, "cover.aig", reach, seconds):
            return None
    raise NoAnswerError("nothing fails, but no run was found that puts the claim to the test")
