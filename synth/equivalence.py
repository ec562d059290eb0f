"""Proofs by abc that a mutant cannot differ from its original at the ports."""

from pathlib import Path

from coopmc.errors import NoAnswerError
from coopmc.golden.cores.spec import CoreSpec
from coopmc.golden.ports import Port, ports_of
from coopmc.rtl.yosys import run_yosys
from coopmc.synth.formal.abc import find_trace
from coopmc.synth.mutants import MUTANT_PORT, Mutant, Mutated

# Merging the signals that induction shows to be equal settles nearly every equivalent mutant. A
# second of PDR finds those that rest on an invariant; on a real fault it would go on for long.
_QUICK = "&get; &scorr -C 20; &put; sat -C 100"
_THOROUGH = "&get; &scorr -C 100 -F 2; &put; dprove -cbrmfij -V 0 -T 1"


class Equivalence:
    """Both copies power up in the same arbitrary state, are reset, and then get any inputs at all.

    A proof holds for every cycle after that reset. Data is compared only while it is valid.
    """

    def __init__(self, mutated: Mutated, spec: CoreSpec, folder: Path) -> None:
        self.folder, self.select_bits = folder, mutated.select_bits
        (folder / "mutated.v").write_text(mutated.verilog)
        (folder / "observed.v").write_text(_observed(mutated, spec))
        script = [
            "read_verilog mutated.v observed.v",
            f"hierarchy -top {mutated.top}_observed",
            "proc",
            "flatten",
            "async2sync",
            "techmap",
            "dffunmap",
            "setundef -undriven -anyseq",
            "aigmap",
            "opt_clean",
            # Each register with no initial value gets an input for it, which the miter shares.
            "write_aiger -zinit -symbols observed.aig",
        ]
        run_yosys(script, folder)

    def is_proved(self, mutant: Mutant, seconds: float, *, thorough: bool) -> bool:
        if mutant.on_clock:  # AIGER knows of one clock only, and would not see the change
            return False
        prover = _THOROUGH if thorough else _QUICK
        script = (
            f"{self._selected(0)}; write_aiger original.aig; read_aiger observed.aig; "
            f"{self._selected(mutant.number)}; miter -n original.aig; {prover}"
        )
        try:
            return find_trace(self.folder, "observed.aig", script, seconds) is None
        except NoAnswerError:
            return False

    def _selected(self, number: int) -> str:
        ties = (f"cof select_{bit} {number >> bit & 1}" for bit in range(self.select_bits))
        return f"logic; {'; '.join(ties)}; strash"


def _observed(mutated: Mutated, spec: CoreSpec) -> str:
    """A module that resets the core in the first cycle, and shows only what counts."""
    clock, reset, *ports = ports_of(spec)
    selects = [f"select_{bit}" for bit in reversed(range(mutated.select_bits))]
    outputs = [port for port in ports if port.direction == "output"]
    valid = next(port.name for port in outputs if port.name.endswith("valid"))

    def shown(port: Port) -> str:
        counts = "started" if port.name.endswith("ready") else f"started && own_{valid}"
        return (
            f"wire [{port.width - 1}:0] own_{port.name}; "
            f"assign {port.name} = {counts} ? own_{port.name} : 0;"
        )

    header = [f"{p.direction} [{p.width - 1}:0] {p.name}" for p in (clock, reset, *ports)]
    connections = [
        f".clk(clk), .{MUTANT_PORT}({{{', '.join(selects)}}})",
        f".{reset.name}(started ? {reset.name} : 1'b{int(spec.reset_polarity == 'high')})",
        *(f".{port.name}({'own_' * (port in outputs)}{port.name})" for port in ports),
    ]
    return "\n".join(
        [
            f"module {mutated.top}_observed({', '.join(header)}, input {', '.join(selects)});",
            "reg started = 0; always @(posedge clk) started <= 1;",
            *map(shown, sorted(outputs, key=lambda port: port.name != valid)),
            f"{mutated.top} core({', '.join(connections)});",
            "endmodule",
        ]
    )
