"""Resources and routed clock on an FPGA."""

import importlib.metadata
from collections import Counter
from pathlib import Path

import msgspec

from coopmc.errors import InputError
from coopmc.golden.cache import cached_folder, digest
from coopmc.golden.tools import scratch_folder
from coopmc.rtl.yosys import JsonModule, read_module, run_yosys
from coopmc.synth.devices import RESOURCE_NAMES, Device, Resources
from coopmc.synth.nextpnr import Timing, place_and_route, tool_version


class FpgaResult(msgspec.Struct, frozen=True):
    resources: Resources
    cells: dict[str, int]
    timing: Timing | None
    tools: list[str]


def implement(verilog: str, top: str, device: Device) -> FpgaResult:
    """Synthesize, and place and route unless the device stands for a family."""
    tools = [f"pyosys {importlib.metadata.version('pyosys')}"]
    if device.capacity:
        tools.append(tool_version(device.family))

    def build(folder: Path) -> None:
        with scratch_folder() as scratch:
            module = _netlist(verilog, top, device, scratch)
            cells = dict(Counter(cell["type"] for cell in module["cells"].values()).most_common())
            resources = device.resources(cells)
            placeable = device.capacity and not _shortages(resources, device)
            timing = place_and_route(module, device, scratch) if placeable else None
        result = FpgaResult(resources, cells, timing, tools)
        (folder / "result.json").write_bytes(msgspec.json.encode(result))

    flow = [Path(__file__).with_stem(name).read_bytes() for name in ("fpga", "nextpnr", "devices")]
    key = digest(verilog, top, device, tools, flow)
    stored = cached_folder("fpga", key, build) / "result.json"
    result = msgspec.json.decode(stored.read_bytes(), type=FpgaResult)
    if shortages := _shortages(result.resources, device):
        raise InputError(f"{top} does not fit the {device.name}: it needs {', '.join(shortages)}")
    return result


def _netlist(verilog: str, top: str, device: Device, folder: Path) -> JsonModule:
    (folder / "core.v").write_text(verilog)
    run_yosys(
        [
            "read_verilog core.v",
            # The last step renames every net after its neighbours, slowly and unreadably.
            f"{device.synthesis} -top {top} -run :check",
            "delete t:$scopeinfo",
            f"json -o netlist.json {top}",
        ],
        folder,
    )
    return read_module(folder / "netlist.json", top)


def _shortages(resources: Resources, device: Device) -> list[str]:
    if device.capacity is None:
        return []
    return [
        f"{need:,} {name} of {capacity:,}"
        for name, need, capacity in zip(
            RESOURCE_NAMES.values(), resources, device.capacity, strict=True
        )
        if need > capacity
    ]
