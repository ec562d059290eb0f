"""A core's Verilog as one flat module, and taps that bring its inner wires out as ports."""

from dataclasses import dataclass
from itertools import count
from pathlib import Path
from typing import Any

from coopmc.errors import InputError, NoAnswerError
from coopmc.golden.ports import Port
from coopmc.rtl.yosys import JsonModule, read_module, run_yosys


@dataclass(frozen=True)
class Tap:
    """Inner wires, side by side, as the output `name`.

    If it is `cut`, their readers get the input `name_forced`, and `name_driven` is what they lose.
    """

    name: str
    wires: tuple[str, ...]
    cut: bool = False


def flatten(verilog: str, top: str, folder: Path, seconds: float) -> None:
    """Write `flat.json`. Its registers have no initial values, and an engine has no machine."""
    (folder / "core.v").write_text(verilog)
    script = [
        "read_verilog -defer core.v",
        f"hierarchy -check -top {top}",
        f"delete t:{top}__core__machine",
        f"hierarchy -top {top}",
        "proc -norom",
        "flatten -noscopeinfo",
        "memory_map",
        "chformal -remove",
        "setattr -unset init -unset keep -unset src",
        "write_json flat.json",
    ]
    run_yosys(script, folder, seconds=seconds)


def read_flat(folder: Path, top: str, ports: list[Port]) -> JsonModule:
    module = read_module(folder / "flat.json", top)
    for port in ports:
        if len(module["ports"].get(port.name, {}).get("bits", ())) != port.width:
            raise InputError(f"the Verilog has no {port.width}-bit port {port.name}, as it should")
    clock = module["ports"]["clk"]["bits"]
    for cell in module["cells"].values():
        # An AIGER file has one clock, and would hide such a fault.
        edge = cell["parameters"].get("CLK_POLARITY", "1")
        if cell["connections"].get("CLK", clock) != clock or not int(edge, 2):
            raise NoAnswerError("a register is not on the rising edge of clk, as the proofs need")
    return module


def add_taps(module: JsonModule, taps: tuple[Tap, ...]) -> None:
    wires, ports = module["netnames"], module["ports"]
    used = (bit for wire in wires.values() for bit in wire["bits"] if isinstance(bit, int))
    unused = count(max(used) + 1)
    nets = {tap: [net for name in tap.wires for net in _nets(wires, name)] for tap in taps}
    forced = {tap: [next(unused) for _ in nets[tap]] for tap in taps if tap.cut}
    moved = {
        old: new
        for tap in forced
        for old, new in zip(nets[tap], forced[tap], strict=True)
        if isinstance(old, int)
    }

    def move(bits: list[int | str]) -> list[int | str]:
        return [moved.get(bit, bit) if isinstance(bit, int) else bit for bit in bits]

    for cell in module["cells"].values():
        for port, bits in cell["connections"].items():
            if cell["port_directions"][port] == "input":
                cell["connections"][port] = move(bits)
    for name, wire in wires.items():
        if name not in ports:
            wire["bits"] = move(wire["bits"])
        elif ports[name]["direction"] == "output":
            wire["bits"] = ports[name]["bits"] = move(wire["bits"])
    for tap, bits in nets.items():
        ports[tap.name] = {"direction": "output", "bits": move(bits)}
        if tap.cut:
            ports[f"{tap.name}_driven"] = {"direction": "output", "bits": bits}
            ports[f"{tap.name}_forced"] = {"direction": "input", "bits": forced[tap]}


def _nets(wires: dict[str, Any], name: str) -> list[int | str]:
    if name not in wires:
        raise NoAnswerError(f"the proof needs the inner wire {name}, which the Verilog lacks")
    return list(wires[name]["bits"])
