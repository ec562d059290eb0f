"""Seeded faults from yosys's `mutate`, all in one Verilog module, where a port selects one."""

import re
from dataclasses import dataclass
from typing import Any

from coopmc.errors import ToolError
from coopmc.golden.tools import scratch_folder
from coopmc.rtl.yosys import read_module, run_yosys

MUTANT_PORT = "mutant_number"

_LISTED = re.compile(
    r"-mode (?P<mode>\w+) -module \w+ -cell (?P<cell>\w+) -port (?P<port>\w+) "
    r"-portbit (?P<bit>\d+)(?: -ctrlbit (?P<other>\d+))?"
)
_EFFECTS = {
    "inv": "inverted",
    "const0": "stuck at 0",
    "const1": "stuck at 1",
    "cnot0": "inverted while bit {other} is 0",
    "cnot1": "inverted while bit {other} is 1",
}


@dataclass(frozen=True)
class Mutant:
    number: int
    line: int
    source: str
    change: str
    on_clock: bool


@dataclass(frozen=True)
class Mutated:
    """`verilog` behaves as mutant n while `MUTANT_PORT` holds n, and as the original at 0."""

    verilog: str
    top: str
    mutants: list[Mutant]

    @property
    def select_bits(self) -> int:
        return len(self.mutants).bit_length()


def mutate(verilog: str, top: str, count: int, seed: int) -> Mutated:
    """Fewer than `count` only if the design has no more to give."""
    with scratch_folder() as folder:
        (folder / "core.v").write_text(verilog)
        listing = [
            "read_verilog core.v",
            # A table read past its end gives 0 and not X, which each tool would take its own way.
            "setparam -set B_SIGNED 0 t:$shiftx",
            "chtype -map $shiftx $shr",
            f"prep -flatten -top {top}",
            "wreduce",  # a second time, for the bits that an index has only by Verilog's rules
            "opt_clean",
            "rename -hide c:*",  # so that none of the user's names enters the next script
            "rename -enumerate c:*",
            "write_rtlil core.il",
            "write_json core.json",
            f"mutate -list {count} -seed {seed % 2**31} -o mutations.txt",
        ]
        run_yosys(listing, folder)
        text = (folder / "mutations.txt").read_text()
        listed = list(_LISTED.finditer(text))
        if not listed or len(listed) != len(text.splitlines()):
            raise ToolError("yosys listed no mutants, or some in an unknown form")
        control = f"-ctrl {MUTANT_PORT} {len(listed).bit_length()}"
        changes = [f"mutate {control} {n} {each[0]}" for n, each in enumerate(listed, 1)]
        run_yosys(["read_rtlil core.il", *changes, "write_verilog -noattr mutated.v"], folder)
        cells = read_module(folder / "core.json", top)["cells"]
        lines = verilog.split("\n")
        mutants = [
            _described(n, each, cells[each["cell"]], lines) for n, each in enumerate(listed, 1)
        ]
        return Mutated((folder / "mutated.v").read_text(), top, mutants)


def _described(number: int, listed: re.Match[str], cell: Any, lines: list[str]) -> Mutant:
    line = max(map(int, re.findall(r"core\.v:(\d+)", cell["attributes"].get("src", ""))), default=0)
    pin = f"{cell['type']} pin {listed['port']}[{listed['bit']}]"
    change = f"{pin} {_EFFECTS[listed['mode']].format(other=listed['other'])}"
    source = lines[line - 1].strip() if line else ""
    return Mutant(number, line, source, change, on_clock=listed["port"].endswith("CLK"))
