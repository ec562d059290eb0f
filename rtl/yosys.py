"""Running yosys. It gets a process of its own, because an error ends the process."""

import subprocess
import sys
from collections.abc import Sequence
from pathlib import Path

from coopmc.errors import ToolError

_RUNNER = "from pyosys import libyosys as y; y.run_pass('script script.ys', y.Design())"


def run_yosys(commands: Sequence[str], folder: Path) -> str:
    """Run a script in `folder` and return its log.

    Scripts name only files that we put in the folder, so that no user's text is ever parsed.
    """
    (folder / "script.ys").write_text("\n".join(commands))
    done = subprocess.run(
        [sys.executable, "-c", _RUNNER],
        cwd=folder,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        errors="replace",
        check=False,
    )
    if done.returncode:
        lines = done.stdout.strip().splitlines() or [f"exit status {done.returncode}"]
        cause = next((line for line in lines if "ERROR" in line), lines[-1])
        raise ToolError(f"yosys failed: {cause.strip()}")
    return done.stdout
