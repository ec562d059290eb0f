"""Power of a mapped design, estimated by OpenSTA from one activity for every net."""

import re
import shutil
from typing import NamedTuple

from coopmc.errors import ToolError
from coopmc.golden.tools import run_tool, scratch_folder
from coopmc.synth.liberty import Library

ACTIVITY = 0.1  # transitions in a cycle, of every net but the clock

# OpenSTA gives no activity to logic that no clocked path reaches, hence the input delay.
_SCRIPT = """\
read_liberty cells.lib
read_verilog netlist.v
link_design {top}
create_clock -name clk -period {period_ns} [get_ports clk]
set_input_delay -clock clk 0 [delete_from_list [all_inputs] [get_ports clk]]
set_power_activity -global -activity {activity} -duty 0.5
report_power -digits 6
"""


class Power(NamedTuple):
    """In mW, without memories or a clock tree. Wires follow the library's wire-load model."""

    internal: float
    switching: float
    leakage: float
    total: float


def has_opensta() -> bool:
    return shutil.which("sta") is not None


def estimate_power(
    verilog: str, top: str, library: Library, clock_mhz: float, activity: float = ACTIVITY
) -> Power:
    """`top` is an identifier, with a port `clk`. The library's unit of time is the nanosecond."""
    if not has_opensta():
        raise ToolError("power needs OpenSTA's `sta` on PATH; Debian's package is opensta")
    script = _SCRIPT.format(top=top, period_ns=1e3 / clock_mhz, activity=activity)
    with scratch_folder() as folder:
        (folder / "cells.lib").symlink_to(library.path)
        (folder / "netlist.v").write_bytes(library.netlist(verilog, top))
        (folder / "power.tcl").write_text(script)
        done = run_tool("OpenSTA", ["sta", "-no_init", "-no_splash", "-exit", "power.tcl"], folder)
    # Its exit status is 0 even after an error.
    error = re.search(r"^Error.*", done.stdout, re.MULTILINE)
    total = re.search(r"^Total((?: +\d\S*){4})", done.stdout, re.MULTILINE)
    if error or not total:
        raise ToolError(f"OpenSTA failed: {error[0] if error else 'it reported no power'}")
    return Power(*(1e3 * float(watts) for watts in total[1].split()))
