"""A mapped netlist that a simulator can run."""

from coopmc.errors import InputError
from coopmc.golden.tools import scratch_folder
from coopmc.rtl.yosys import run_yosys
from coopmc.synth.liberty import Library


def gate_level(verilog: str, top: str, library: Library) -> str:
    """The netlist that `synth` measures, then its cells' functions from the Liberty file."""
    if library.map(verilog, top).memory_bits:
        raise InputError(f"--netlist cannot simulate {top}: {library.name} has no memory cells")
    netlist = library.netlist(verilog, top).decode()
    with scratch_folder() as folder:
        (folder / "cells.lib").symlink_to(library.path)
        (folder / "netlist.v").write_text(netlist)
        script = [
            "read_liberty -ignore_miss_func cells.lib",
            "read_verilog netlist.v",
            f"hierarchy -check -top {top}",
            f"delete {top}",
            "opt_clean -purge",
            "write_verilog -noattr cells.v",
        ]
        run_yosys(script, folder)
        return netlist + (folder / "cells.v").read_text()
