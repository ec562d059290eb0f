"""`verify --formal`: proofs about the emitted Verilog."""

import textwrap
from dataclasses import dataclass, replace
from pathlib import Path

from coopmc.errors import NoAnswerError
from coopmc.files import check_writable, write_whole
from coopmc.manifest import Core
from coopmc.synth.formal.obligations import obligations
from coopmc.synth.formal.prover import Proof, run_proofs

MAX_LABELS = 64
DEFAULT_SECONDS = 60


@dataclass(frozen=True)
class Proofs:
    name: str
    proofs: list[Proof]

    @property
    def passed(self) -> int:
        return self._count("proved")

    @property
    def failed(self) -> int:
        return self._count("failed")

    @property
    def undecided(self) -> int:
        return self._count("undecided")

    @property
    def waves(self) -> list[Path]:
        return [proof.waveform for proof in self.proofs if proof.waveform]

    def _count(self, verdict: str) -> int:
        return sum(proof.verdict == verdict for proof in self.proofs)

    def text(self) -> str:
        lines = []
        for proof in self.proofs:
            verdict = "FAILED" if proof.verdict == "failed" else proof.verdict
            extent = f"{proof.bound} cycles" if proof.bound else "unbounded"
            extent *= proof.verdict == "proved"
            lines.append(f"{verdict:9}  {extent:9}  {proof.name:10}  {proof.claim}")
        for proof in self.proofs:
            if proof.details:
                lines += ["", f"{proof.name}:", textwrap.indent(proof.details, "  ")]
        lines += [f"waveform: {path}" for path in self.waves]
        counts = f"{self.name}: {self.passed} proved, {self.failed} failed"
        if self.undecided:
            counts += f", {self.undecided} undecided"
        return "\n".join([*lines, "", counts])


def prove(core: Core, *, waves: bool = False, seconds: float = DEFAULT_SECONDS) -> Proofs:
    """Try every proof that suits the core. With `waves`, each failure leaves `NAME.PROOF.vcd`."""
    spec = core.spec
    labels = getattr(spec, "labels", 0)
    if labels > MAX_LABELS:
        raise NoAnswerError(
            f"no proof was tried: {labels} labels are too many, and {MAX_LABELS} is the most; "
            "--labels 8 takes seconds"
        )
    if waves:
        check_writable(Path(f"{core.name}.vcd"))
    proofs, files = [], {}
    for proof in run_proofs(obligations(spec), core.verilog(), core.name, spec, seconds):
        path = None
        if waves and proof.waveform:
            path = Path(f"{core.name}.{proof.name}.vcd").absolute()
            files[path] = proof.waveform.read_bytes()
        proofs.append(replace(proof, waveform=path))
    write_whole(files)
    return Proofs(core.name, proofs)
