"""Mapping a design to a library's cells, with yosys and abc."""

import gzip
import hashlib
import importlib.metadata
import json
import re
from pathlib import Path
from typing import NamedTuple

import msgspec

from coopmc.errors import ToolError
from coopmc.golden.cache import cached_folder, digest
from coopmc.golden.tools import scratch_folder
from coopmc.rtl.yosys import run_yosys

_LOAD_FF = 1.2
_ABC_SCRIPT = "strash; &get -n; &dch; &nf; &put; topo; buffer -p -N 10; upsize; dnsize; stime -p"

# The rest of yosys's `synth`, but a memory with a write port stays whole. Tables become logic.
_FINE_STEPS = (
    "opt -fast -full",
    "memory_map -rom-only",
    "opt -full",
    "techmap",
    "opt -fast",
    "abc",
    "opt -fast",
)

# Cells alone, a bit to a wire, for a timing tool. The memories' pins become ports.
_NETLIST_STEPS = (
    "rename -enumerate -pattern memory_% t:$mem*",
    "expose -evert -sep _ t:$mem*",
    "delete t:$* m:*",
    "splitnets",
    "opt_clean -purge",
    "write_verilog -noattr -noexpr -simple-lhs netlist.v",
)


class Job(NamedTuple):
    verilog: str
    top: str
    liberty: Path
    driver: str | None = None  # the cell that drives every input
    flatten: bool = True


class Mapping(msgspec.Struct, frozen=True):
    """What yosys and abc report. A module's area includes that of its sub-modules."""

    module_areas: dict[str, float]
    register_area: float
    memory_bits: int
    cell_counts: dict[str, int]
    logic_delay_ns: float


def map_to_cells(job: Job) -> Mapping:
    return msgspec.json.decode((_mapped(job) / "mapping.json").read_bytes(), type=Mapping)


def netlist_of(job: Job) -> bytes:
    return gzip.decompress((_mapped(job) / "netlist.v.gz").read_bytes())


def _mapped(job: Job) -> Path:
    def build(folder: Path) -> None:
        with scratch_folder() as scratch:
            mapping, netlist = _run(job, scratch), (scratch / "netlist.v").read_bytes()
        (folder / "netlist.v.gz").write_bytes(gzip.compress(netlist, compresslevel=1))
        (folder / "mapping.json").write_bytes(msgspec.json.encode(mapping))

    with job.liberty.open("rb") as file:
        cells = hashlib.file_digest(file, "sha256").hexdigest()
    flow = (Path(__file__).read_bytes(), importlib.metadata.version("pyosys"))
    key = digest(job.verilog, job.top, job.driver, job.flatten, cells, flow)
    return cached_folder("synth", key, build)


def _run(job: Job, folder: Path) -> Mapping:
    verilog, top, liberty, driver, flatten = job
    (folder / "core.v").write_text(verilog)
    (folder / "cells.lib").symlink_to(liberty)
    (folder / "abc.script").write_text(_ABC_SCRIPT.replace("; ", "\n") + "\n")
    drive = f"set_driving_cell {driver}\n" if driver else ""
    (folder / "abc.constr").write_text(f"{drive}set_load {_LOAD_FF}\n")
    log = run_yosys(
        [
            "read_verilog core.v",
            f"synth -top {top}" + " -flatten" * flatten + " -run :fine",
            *_FINE_STEPS,
            "dfflibmap -liberty cells.lib",
            "abc -liberty cells.lib -constr abc.constr -script abc.script",
            "opt_clean",
            "memory_unpack",  # so that their bits are counted
            "tee -q -o stat.json stat -json -liberty cells.lib",
            *_NETLIST_STEPS,
        ],
        folder,
    )
    modules = json.loads((folder / "stat.json").read_text())["modules"]
    counts = modules[f"\\{top}"]["num_cells_by_type"]
    delays = re.findall(r"Delay\s*=\s*([\d.]+) ps", log)
    if not delays or any(cell.startswith("$_") for cell in counts):
        raise ToolError("yosys could not map the design to the library's cells")
    return Mapping(
        module_areas={
            name.lstrip("\\"): module.get("area", 0.0) for name, module in modules.items()
        },
        register_area=modules[f"\\{top}"].get("sequential_area", 0.0),
        memory_bits=modules[f"\\{top}"]["num_memory_bits"],
        cell_counts={cell: count for cell, count in counts.items() if not cell.startswith("$")},
        logic_delay_ns=max(map(float, delays)) / 1000,
    )
