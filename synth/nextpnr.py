"""Placing and routing a netlist with nextpnr's WebAssembly build."""

import importlib.metadata
import json
import re
import subprocess
import sys
from pathlib import Path
from typing import Any

import msgspec

from coopmc.errors import InputError, ToolError
from coopmc.golden.cache import cached_folder, digest
from coopmc.golden.tools import failure, run_tool
from coopmc.rtl.yosys import JsonModule
from coopmc.synth.devices import Device

_FLAGS = "--seed 1 --timing-allow-fail --json design.json --report report.json"
_PORT = "$port$"

# A plain flip-flop of each family: its type, its parameters, and its clock and data pins.
_REGISTERS = {
    "ecp5": ("TRELLIS_FF", {"CEMUX": "1 ", "GSR": "DISABLED"}, "CLK", "DI"),
    "ice40": ("SB_DFF", {}, "C", "D"),
}
_SITE_NAMES = {
    "ICESTORM_LC": "logic cells",
    "TRELLIS_COMB": "LUTs",
    "TRELLIS_FF": "flip-flops",
    "TRELLIS_RAMW": "distributed RAMs",
}


class Timing(msgspec.Struct, frozen=True):
    fmax_mhz: float
    critical_path: list[str]


def tool_version(family: str) -> str:
    package = f"yowasp-nextpnr-{family}"
    try:
        return f"{package} {importlib.metadata.version(package)}"
    except importlib.metadata.PackageNotFoundError:
        raise ToolError(
            f"--target {family} needs nextpnr: pip install '{package}>=0.11,<0.12'"
        ) from None


def place_and_route(module: JsonModule, device: Device, folder: Path) -> Timing:
    """Time a module of yosys's JSON netlist between registers, working in `folder`."""
    module = _between_registers(module, device.family)
    (folder / "design.json").write_bytes(msgspec.json.encode({"modules": {"top": module}}))
    flags = f"{device.nextpnr_flags} {_FLAGS}"
    done = _run(device.family, flags, folder, _compiled(device.family))
    if done.returncode:
        _check_packed_size(done.stdout, device)
        raise failure("nextpnr", done)
    report = json.loads((folder / "report.json").read_text())
    if not report["fmax"]:
        raise ToolError("nextpnr found no path between two registers")
    return Timing(
        fmax_mhz=min(clock["achieved"] for clock in report["fmax"].values()),
        critical_path=_signals_on(report["critical_paths"][0]["path"], module),
    )


def _between_registers(module: JsonModule, family: str) -> JsonModule:
    """Replace each port bit but the clock with a flip-flop, as a user's design would have there.

    Synthesis is over, and nextpnr removes nothing, so these need no pins: one that drives an input
    holds its own value, and one that takes an output drives nothing.
    """
    kind, parameters, clock, data = _REGISTERS[family]
    ports = dict(module["ports"])
    clk = ports.pop("clk")
    registers = {
        f"{_PORT}{name}[{index}]": {
            "type": kind,
            "parameters": parameters,
            "port_directions": {clock: "input", data: "input", "Q": "output"},
            "connections": {
                clock: clk["bits"],
                data: [bit],
                "Q": [bit] if port["direction"] == "input" else [],
            },
        }
        for name, port in ports.items()
        for index, bit in enumerate(port["bits"])
    }
    return module | {"ports": {"clk": clk}, "cells": module["cells"] | registers}


def _signals_on(path: list[dict[str, Any]], module: JsonModule) -> list[str]:
    """The signals on a path that still have their names from the Verilog, and where it ends."""
    nets = [step["net"] for step in path if "net" in step]
    names = dict.fromkeys([*nets, _register_name(path[-1]["to"]["cell"], module)])
    return [name for name in names if "$" not in name]


def _register_name(placed: str, module: JsonModule) -> str:
    pins = {name: cell["connections"] for name, cell in module["cells"].items()}
    # An iCE40's logic cell is named after its flip-flop, or after the LUT that feeds it.
    cell = re.sub("_(DFF)?LC$", "", placed)
    if fed := pins.get(cell, {}).get("O"):
        cell = next((name for name in pins if pins[name].get("D") == fed), cell)
    held = set(pins.get(cell, {}).get("Q", []))
    names = (name for name, net in module["netnames"].items() if held.intersection(net["bits"]))
    readable = (name for name in names if "$" not in name)
    return min(readable, key=len, default=cell.removeprefix(_PORT))


def _check_packed_size(log: str, device: Device) -> None:
    """Packing can take more sites than the cells that yosys counted."""
    for site, need, capacity in re.findall(r"(\w+):\s+(\d+)/\s*(\d+)\s+\d+%", log):
        if int(need) > int(capacity):
            raise InputError(
                f"the design does not fit the {device.name}: with a register on each port, it "
                f"needs {int(need):,} {_SITE_NAMES.get(site, site)} of {int(capacity):,}"
            )


def _compiled(family: str) -> Path:
    """The folder of nextpnr's machine code. YoWASP takes no lock to write it, so we do."""

    def build(folder: Path) -> None:
        done = _run(family, "--version", folder, folder)
        if done.returncode:
            raise failure("nextpnr", done)

    key = digest(tool_version(family), importlib.metadata.version("wasmtime"))
    return cached_folder("nextpnr", key, build)


def _run(family: str, flags: str, folder: Path, compiled: Path) -> subprocess.CompletedProcess[str]:
    runner = (
        f"import sys, yowasp_nextpnr_{family} as tool; "
        f"sys.exit(tool.run_nextpnr_{family}(sys.argv[1:]))"
    )
    command = [sys.executable, "-c", runner, *flags.split()]
    return run_tool("nextpnr", command, folder, variables={"YOWASP_CACHE_DIR": str(compiled)})
