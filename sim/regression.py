"""Running the cocotb benches on a Verilog file."""

import importlib.metadata
import json
import re
import shutil
import sys
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple
from xml.etree import ElementTree

from coopmc.errors import ToolError
from coopmc.golden.cache import cached_folder, digest
from coopmc.golden.ports import ports_of
from coopmc.golden.tools import scratch_folder
from coopmc.sim.coverage import COVERAGE_FLAGS, Coverage, read_coverage
from coopmc.sim.plan import PLAN_VARIABLE, Plan
from coopmc.sim.simulators import Simulator

_BUILD_FLAGS = {
    "verilator": [
        *("--x-initial", "unique", "--x-assign", "unique"),  # registers power up random
        *("-CFLAGS", "-O0"),  # a short bench is over sooner unoptimised
        "--no-public-flat-rw",  # cocotb would keep every wire, and the benches use only ports
        "-Wno-fatal",  # lint is another job
    ],
    "icarus": [],
}


@dataclass(frozen=True)
class Outcome:
    simulator: str
    test: str
    failure: str | None = None


class Subject(NamedTuple):
    verilog: str
    top: str
    file: str  # what a compiler's message should call it


class Run(NamedTuple):
    outcomes: list[Outcome]
    waves: list[Path]
    coverage: Coverage | None


def run_benches(
    plan: Plan,
    subject: Subject,
    simulator: Simulator,
    *,
    waves: Path | None = None,
    coverage: bool = False,
) -> Run:
    """A waveform is left at `waves`, plus its suffix. Only Verilator measures `coverage`."""
    coverage = coverage and simulator.name == "verilator"
    ports = [port.name for port in ports_of(plan.spec)] + [plan.mutant_port] * bool(plan.mutants)
    build = _built(subject, ports, simulator, waves is not None, coverage)
    with scratch_folder() as folder:
        plan.save(folder / "plan.pickle")
        power_up = ["+verilator+rand+reset+2", f"+verilator+seed+{plan.seed % (2**31 - 1) + 1}"]
        arguments = {
            "test_module": f"coopmc.sim.{'mutant_bench' if plan.mutants else plan.bench}",
            "hdl_toplevel": subject.top,
            "hdl_toplevel_lang": "verilog",
            "build_dir": str(build),
            "test_dir": str(folder),
            "results_xml": str(folder / "results.xml"),
            "seed": plan.seed,
            "plusargs": power_up if simulator.name == "verilator" else ["+dumpfile_path=dump.fst"],
            "waves": waves is not None,
        }
        _, log = _launch(simulator, "test", arguments, folder, **{PLAN_VARIABLE: "plan.pickle"})
        dumps = [Path(shutil.move(dump, f"{waves}{dump.suffix}")) for dump in folder.glob("dump.*")]
        outcomes = _outcomes(folder / "results.xml", simulator, log)
        if not coverage:
            return Run(outcomes, dumps, None)
        counts = (folder / "coverage.dat").read_text()
        return Run(outcomes, dumps, read_coverage(counts, subject.verilog))


def _built(
    subject: Subject, ports: list[str], simulator: Simulator, waves: bool, coverage: bool
) -> Path:
    verilog, top, file = subject
    flags = _BUILD_FLAGS[simulator.name] + COVERAGE_FLAGS * coverage
    sources = {"core.v": verilog}
    if simulator.name == "verilator":
        public = "".join(f'public_flat_rw -module "*" -var "{port}"\n' for port in ports)
        sources = {"ports.vlt": f"`verilator_config\n{public}", **sources}

    def build(folder: Path) -> None:
        for name, text in sources.items():
            (folder / name).write_text(text)
        arguments = {
            "sources": list(sources),
            "hdl_toplevel": top,
            "build_dir": str(folder),
            "build_args": flags,
            "timescale": ("1ns", "1ps"),
            "waves": waves,
        }
        failed, log = _launch(simulator, "build", arguments, folder)
        if failed:
            log = re.sub(r"\S*\bcore\.v\b", lambda _: file, log.partition("Traceback")[0] or log)
            raise simulator.build_failure(log)
        for intermediate in [*folder.glob("*.gch"), *folder.glob("*.[oa]")]:
            intermediate.unlink()

    # A Verilator build links to the cocotb that made it.
    cocotb = importlib.metadata.distribution("cocotb")
    tools = (simulator.name, simulator.version, cocotb.version, str(cocotb.locate_file("")))
    return cached_folder("benches", digest(sources, top, waves, tools, flags), build)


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
    done = simulator.run(command, folder, **variables)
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
