"""Verilog and a C++ harness, compiled by Verilator into a library."""

import ctypes
import shutil
from collections.abc import Mapping
from pathlib import Path

from coopmc.golden.cache import cached_folder, digest
from coopmc.golden.cores.spec import CoreSpec
from coopmc.golden.tools import scratch_folder
from coopmc.sim.simulators import find_simulator


def reset_macros(spec: CoreSpec) -> dict[str, object]:
    return {"RESET": spec.reset_port, "RESET_LEVEL": int(spec.reset_polarity == "high")}


def verilated(
    verilog: str, top: str, harness: str, macros: Mapping[str, object], *, download: bool
) -> ctypes.CDLL:
    """`harness` is the name of a file beside this one."""
    # The macros go in a file, so that Verilator's runtime compiles the same for every core.
    source = "".join(f"#define {name} {value}\n" for name, value in macros.items())
    source += "".join(Path(__file__).with_name(each).read_text() for each in ("clock.h", harness))
    command = [
        *("verilator", "--cc", "--exe", "--build", "-j", "0", "-O3", "--prefix", "Vcore"),
        *("--x-assign", "fast", "--x-initial", "fast", "--top-module", top, "-Wno-fatal"),
        *("-CFLAGS", "-fPIC -fvisibility=hidden", "-MAKEFLAGS", "OPT_FAST=-O2"),
        # The compiler's C++ library may be newer than the one that Python has loaded.
        *("-LDFLAGS", "-shared -static-libstdc++ -Wl,--exclude-libs,ALL"),
        *("-o", "../core.so", "core.v", "harness.cpp"),
    ]

    def build(folder: Path) -> None:
        simulator = find_simulator("verilator", download=download)
        with scratch_folder() as scratch:
            (scratch / "core.v").write_text(verilog)
            (scratch / "harness.cpp").write_text(source)
            done = simulator.run(command, scratch)
            if done.returncode:
                raise simulator.build_failure(done.stdout)
            shutil.move(scratch / "core.so", folder)

    return ctypes.CDLL(
        str(cached_folder("cosim", digest(verilog, source, command), build) / "core.so")
    )
