"""Running the cocotb benches on a Verilog file."""

import importlib.metadata
import json
import shutil
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

from coopmc.errors import ToolError
from coopmc.golden.cache import cached_folder, digest
from coopmc.sim.plan import PLAN_VARIABLE, Plan
from coopmc.sim.simulators import Simulator

_BUILD_FLAGS = {
    # Registers power up random; a short bench is quicker unoptimised; lint is another job.
    "verilator": ["--x-initial", "unique", "--x-assign", "unique", "-CFLAGS", "-O0", "-Wno-fatal"],
    "icarus": [],
}


@dataclass(frozen=True)
class Outcome:
    simulator: str
    test: str
    failure: str | None = None


def run_benches(
    plan: Plan, verilog: str, top: str, simulator: Simulator, waves: Path | None = None
) -> tuple[list[Outcome], list[Path]]:
    """Each test's outcome and, given `waves`, the waveform: at that path, plus its suffix."""
    build = _built(verilog, top, simulator, waves is not None)
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        plan.save(folder / "plan.pickle")
        power_up = ["+verilator+rand+reset+2", f"+verilator+seed+{plan.seed % (2**31 - 1) + 1}"]
        arguments = {
            "test_module": f"coopmc.sim.{plan.bench}",
            "hdl_toplevel": top,
            "hdl_toplevel_lang": "verilog",
            "build_dir": str(build),
            "test_dir": scratch,
            "results_xml": str(folder / "results.xml"),
            "seed": plan.seed,
            "plusargs": power_up if simulator.name == "verilator" else ["+dumpfile_path=dump.fst"],
            "waves": waves is not None,
        }
        _, log = _launch(simulator, "test", arguments, folder, **{PLAN_VARIABLE: "plan.pickle"})
        dumps = [Path(shutil.move(dump, f"{waves}{dump.suffix}")) for dump in folder.glob("dump.*")]
        return _outcomes(folder / "results.xml", simulator, log), dumps


def _built(verilog: str, top: str, simulator: Simulator, waves: bool) -> Path:
    def build(folder: Path) -> None:
        (folder / "core.v").write_text(verilog)
        arguments = {
            "sources": ["core.v"],
            "hdl_toplevel": top,
            "build_dir": str(folder),
            "build_args": _BUILD_FLAGS[simulator.name],
            "timescale": ("1ns", "1ps"),
            "waves": waves,
        }
        failed, log = _launch(simulator, "build", arguments, folder)
        if failed:
            raise simulator.build_failure(log.partition("Traceback")[0] or log)
        for intermediate in [*folder.glob("*.gch"), *folder.glob("*.[oa]")]:
            intermediate.unlink()

    # A Verilator build links to the cocotb that made it.
    cocotb = importlib.metadata.distribution("cocotb")
    tools = (simulator.name, simulator.version, cocotb.version, str(cocotb.locate_file("")))
    return cached_folder("benches", digest(verilog, top, waves, tools, _BUILD_FLAGS), build)


def _launch(
    simulator: Simulator, action: str, arguments: dict[str, Any], folder: Path, **variables: str
) -> tuple[int, str]:
    command = [
        sys.executable,
        "-m",
        "coopmc.sim.launch",
        simulator.name,
        action,
        json.dumps(arguments),
    ]
    # The runner would let these settings of the caller's own cocotb or pytest run overrule ours.
    neutral = dict.fromkeys(("PYTEST_CURRENT_TEST", "COCOTB_TEST_FILTER", "WAVES", "GUI"), "")
    done = simulator.run(command, folder, **neutral, **variables)
    return done.returncode, done.stdout


def _outcomes(results: Path, simulator: Simulator, log: str) -> list[Outcome]:
    cases = list(ElementTree.parse(results).iter("testcase")) if results.exists() else []
    if not cases:
        ending = "\n".join(log.strip().splitlines()[-8:])
        raise ToolError(f"{simulator.name} ran no test:\n{ending}")
    outcomes = []
    for case in cases:
        problem = next(
            (child for child in case if child.tag in ("failure", "error", "skipped")), None
        )
        message = None if problem is None else problem.get("message") or problem.tag
        outcomes.append(Outcome(simulator.name, case.get("name", ""), message))
    return outcomes
