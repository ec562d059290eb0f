"""Finding Verilator and Icarus Verilog, and installing them if need be."""

import os
import re
import shutil
import subprocess
import sys
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from coopmc.errors import ToolError
from coopmc.golden.cache import by_size_and_time, cache_root, cached_folder, digest
from coopmc.golden.tools import is_plain, run_tool
from coopmc.sim.plain_paths import plain_alias, plain_home


class _Requirement(NamedTuple):
    program: str
    version_flag: str
    oldest: str
    companions: tuple[str, ...] = ()


_REQUIREMENTS = {
    # cocotb cannot build with an older Verilator. ccache spares compiling its runtime every time.
    "verilator": _Requirement("verilator", "--version", "5.036", ("ccache",)),
    "icarus": _Requirement("iverilog", "-V", "11.0"),
}
SIMULATORS = tuple(_REQUIREMENTS)


@dataclass(frozen=True)
class Simulator:
    name: str
    version: str
    search_path: str

    @property
    def _variables(self) -> dict[str, str]:
        # conda-forge's Verilator brings a Python of its own, which must not run under our paths.
        python = plain_alias(Path(sys.executable).parent) / Path(sys.executable).name
        tuned = {"PATH": self.search_path, "MAKEFLAGS": f"PYTHON3={python}"}
        if shutil.which("ccache", path=self.search_path):
            tuned |= {"OBJCACHE": "ccache", "CCACHE_DIR": str(cache_root() / "ccache")}
        return tuned

    @property
    def environment(self) -> dict[str, str]:
        return {**os.environ, **self._variables}

    def run(
        self, command: Sequence[str], folder: Path, **variables: str
    ) -> subprocess.CompletedProcess[str]:
        """`run_tool`, with this simulator on PATH."""
        return run_tool(self.name, command, folder, variables=self._variables | variables)

    def build_failure(self, log: str) -> ToolError:
        lines = log.strip().splitlines()
        causes = [line for line in lines if re.search(r"(?i)error|\*\*\*", line)] or lines[-3:]
        return ToolError(f"{self.name} could not build the design:\n" + "\n".join(causes[:5]))


def find_simulator(name: str, *, download: bool = True) -> Simulator:
    """The one on PATH if it is new enough; otherwise conda-forge's, from the user's cache."""
    need = _REQUIREMENTS[name]
    search_path = os.environ.get("PATH", os.defpath)
    if version := _usable_version(need, search_path):
        return Simulator(name, version, search_path)

    packages = [f"{need.program}>={need.oldest}", *need.companions]

    def install(prefix: Path) -> None:
        if not download:
            raise ToolError(
                f"{need.program} {need.oldest} or newer is not on PATH, and --no-download forbids "
                "fetching it from conda-forge"
            )
        _install(packages, prefix)

    key = f"{name}-{digest(packages)[:8]}"
    root = cache_root() if is_plain(cache_root()) else plain_home()
    prefix = cached_folder("simulators", key, install, by_size_and_time, root)
    search_path = f"{prefix / 'bin'}{os.pathsep}{search_path}"
    if version := _usable_version(need, search_path):
        return Simulator(name, version, search_path)
    raise ToolError(
        f"the {need.program} in {prefix} does not run; delete that folder and try again"
    )


def _usable_version(need: _Requirement, search_path: str) -> str | None:
    if not (program := shutil.which(need.program, path=search_path)):
        return None
    command = [program, need.version_flag]
    banner = run_tool(need.program, command, variables={"PATH": search_path}).stdout
    found = re.search(r"(?:Verilator|Icarus Verilog version) (\d+\.\d+)", banner)
    return found[1] if found and float(found[1]) >= float(need.oldest) else None


def _install(packages: list[str], prefix: Path) -> None:
    print(f"coopmc: installing {packages[0]} from conda-forge into {prefix}", file=sys.stderr)
    command = [sys.executable, "-m", "coopmc.sim.install", str(prefix), *packages]
    done = run_tool("the installer", command, prefix)
    if done.returncode:
        raise ToolError(
            f"could not install {packages[0]} from conda-forge ({done.stdout.strip()}); "
            "put it on PATH instead"
        )
