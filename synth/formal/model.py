"""A core and its properties as one circuit: for abc to search, and for yosys to replay."""

import json
import re
import shutil
from pathlib import Path

from tabulate import tabulate

from coopmc.golden.formats import Field
from coopmc.rtl.yosys import JsonModule, run_yosys
from coopmc.synth.formal.netlist import add_taps
from coopmc.synth.formal.obligations import Obligation

PROPERTIES = Path(__file__).with_name("properties")

_BUILD = (
    "read_json core.json",
    "read_verilog -sv -formal -noautowire {name}.sv",
    "hierarchy -check -top {name}",
    "proc -norom",
    "flatten -noscopeinfo",
    "setundef -undriven -expose",
    "chformal -lower",
    "write_rtlil replay.il",
    "delete t:$print",
    "async2sync",
    # Nothing may merge registers or choose a value for an X, so each X is first made an input.
    "setundef -anyseq",
    "opt_clean",
    "opt_expr",
    "opt_clean",
    "techmap -map select.sv",
    # This makes adders that ripple, which SAT solvers follow far better than techmap's.
    "aigmap",
    "techmap",
    "dffunmap",
    "setundef -anyseq",
    "aigmap",
    "design -save both",
    "chformal -cover -remove",
    "write_aiger -zinit -no-startoffset -map inputs.map assertions.aig",
    "design -load both",
    "chformal -assert -remove",
    "techmap -map cover.sv",
    "write_aiger -zinit cover.aig",
)


def build(
    core: JsonModule, reset_port: str, obligation: Obligation, folder: Path, seconds: float
) -> None:
    """Write `assertions.aig`, whose outputs mark failures, and `cover.aig`, with the cover."""
    add_taps(core, obligation.taps)
    shutil.copytree(PROPERTIES, folder, dirs_exist_ok=True)
    (folder / "core.json").write_text(json.dumps({"modules": {"core": core}}))
    (folder / "core.vh").write_text(_header(core, reset_port, obligation))
    run_yosys([line.format(name=obligation.name) for line in _BUILD], folder, seconds=seconds)


def _header(core: JsonModule, reset_port: str, obligation: Obligation) -> str:
    """What each module of properties includes. A wire that nothing drives is a free input."""
    widths = {name: len(port["bits"]) for name, port in core["ports"].items() if name != "clk"}
    columns = [column.name for column in obligation.shown]
    lines = [
        *(f"`define {name} {text}" for name, text in obligation.macros.items()),
        *(f"localparam {name} = {value:d};" for name, value in obligation.constants.items()),
        f"localparam CYCLES = {obligation.cycles or 0};",
        *(f"wire [{width - 1}:0] {name};" for name, width in widths.items()),
        "core dut (.*);",
        "reg powered = 0;",
        "always @(posedge clk) powered <= 1;",
        "wire reset_again;",
        f"wire reset = {'!powered || reset_again' if obligation.from_reset else '0'};",
        f"assign {reset_port} = {'!' * reset_port.endswith('_n')}reset;",
        f'always @(posedge clk) $display("row{" %b" * len(columns)}", {", ".join(columns)});',
    ]
    return "\n".join(lines) + "\n"


def replay(trace: list[str], obligation: Obligation, folder: Path, seconds: float) -> str:
    """Simulate a counterexample into `trace.vcd`, and tell what fails and how it came to."""
    names = (folder / "inputs.map").read_text().splitlines(keepends=True)
    (folder / "free.map").write_text("".join(n for n in names if n.startswith(("input", "init"))))
    # First come the registers, which that map leaves out. A row is displayed by the edge after it.
    (folder / "trace.aiw").write_text("\n".join(["00", *trace, trace[-1], ".", ""]))
    simulate = "sim -clock clk -r trace.aiw -map free.map -vcd trace.vcd"
    log = run_yosys(["read_rtlil replay.il", simulate], folder, seconds=seconds)

    last_cycle = log.split("Simulating cycle")[len(trace)]
    broken = dict.fromkeys(re.findall(r"Failed assertion (\w+)", last_cycle)) or ["the claim"]
    rows = [
        [cycle, *map(_cell, obligation.shown, row.split())]
        for cycle, row in enumerate(re.findall(r"(?m)^row (.*)", log))
    ]
    headers = ["cycle", *(column.name for column in obligation.shown)]
    return "\n".join(
        [
            *(f"false in the last cycle: {name.replace('_', ' ')}" for name in broken),
            tabulate(rows, headers, tablefmt="plain", stralign="right", disable_numparse=True),
        ]
    )


def _cell(column: Field, bits: str) -> str:
    return "x" if bits.strip("01") else ",".join(map(str, column.unpack(int(bits, 2))))
