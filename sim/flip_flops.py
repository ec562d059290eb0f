"""Every flip-flop in a sampling core's Verilog, and its group, both read from the netlist.

A flip-flop's group follows from the input ports that can reach it, through any number of others:

- control: the reset can, and `s_axis_tdata`, `s_axis_tid` and `seed` cannot;
- generator: `seed` can, and it lies in the generator's module;
- data path: all others.
"""

import re
from collections import defaultdict
from collections.abc import Hashable
from typing import NamedTuple

from coopmc.golden.tools import scratch_folder
from coopmc.rtl.yosys import JsonModule, read_module, run_yosys

GENERATOR, DATA_PATH, CONTROL = "generator", "data-path", "control"


class FlipFlop(NamedTuple):
    scope: str  # the instance path below the top module
    register: str
    bit: int
    group: str


def find_flip_flops(verilog: str, top: str) -> list[FlipFlop]:
    module = _flattened(verilog, top)
    seeded = _reached(module, "seed")
    data = _reached(module, "seed", "s_axis_tdata", "s_axis_tid")
    control = _reached(module, "rst", "rst_n") - data
    found = []
    for name, wire in sorted(module["netnames"].items()):
        if "is_register" in wire["attributes"]:
            scope, _, register = name.rpartition(".")
            for bit, net in enumerate(wire["bits"]):
                random = net in seeded and scope == "core.generator"
                group = CONTROL if net in control else GENERATOR if random else DATA_PATH
                found.append(FlipFlop(scope, register, bit, group))
    return found


def _reached(module: JsonModule, *ports: str) -> set[Hashable]:
    """The nets and cells that these ports can affect, if the module has them."""
    fanout: dict[Hashable, list[Hashable]] = defaultdict(list)
    for name, cell in module["cells"].items():
        for port, nets in cell["connections"].items():
            if cell["port_directions"][port] == "output":
                fanout[name] += nets
            else:
                for net in nets:
                    fanout[net].append(name)
    waiting = [
        net for port in module["ports"].keys() & ports for net in module["ports"][port]["bits"]
    ]
    reached = set(waiting)
    while waiting:
        new = set(fanout[waiting.pop()]) - reached
        reached |= new
        waiting += new
    return reached


def _flattened(verilog: str, top: str) -> JsonModule:
    with scratch_folder() as folder:
        (folder / "core.v").write_text(verilog)
        # Nothing is optimised, so each flip-flop still drives the `reg` that declares it.
        mark = "setattr -set is_register 1 t:$*dff* %co1:+[Q] w:* %i"
        script = [f"hierarchy -top {top}", "proc -noopt", mark, "flatten", "write_json core.json"]
        run_yosys(["read_verilog core.v", *script], folder)
        return read_module(folder / "core.json", top)


def with_public_registers(verilog: str) -> str:
    """The same Verilog, with the comment on each `reg` that lets Verilator's caller write it."""
    return re.sub(r"(?m)^( *reg .*);$", r"\1 /* verilator public_flat_rw */;", verilog)
