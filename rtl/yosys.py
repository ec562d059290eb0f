"""Running yosys. It gets a process of its own, because an error ends the process."""

import re
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import msgspec

from coopmc.golden.tools import failure, run_tool

JsonModule = dict[str, Any]  # a net is a number, and a constant a string

_RUNNER = """
import os, signal, pyosys
from pyosys import libyosys

# Python ignores this, and yosys would not notice that a limit had cut its output short.
signal.signal(signal.SIGXFSZ, signal.SIG_DFL)
# A shell is given abc's path, which must therefore be plain.
abc, design = os.environ["TMPDIR"] + "/abc", libyosys.Design()
os.symlink(pyosys.__path__[0] + "/yosys-abc", abc)
libyosys.run_pass(f"scratchpad -set abc.exe {abc}; scratchpad -set abc9.exe {abc}", design)
libyosys.run_pass("script script.ys", design)
"""


def run_yosys(commands: Sequence[str], folder: Path, *, seconds: float | None = None) -> str:
    """Run a script in `folder` and return its log.

    Scripts name only files that we put in the folder, so that no user's text is ever parsed.
    """
    (folder / "script.ys").write_text("\n".join(commands))
    done = run_tool("yosys", [sys.executable, "-c", _RUNNER], folder, seconds=seconds)
    if done.returncode:
        done.stdout = re.sub(r"\bcore\.v:(\d+)", r"line \1 of the Verilog", done.stdout)
        raise failure("yosys", done)
    return done.stdout


def read_module(path: Path, name: str) -> JsonModule:
    """From a file that `write_json` wrote."""
    return msgspec.json.decode(path.read_bytes())["modules"][name]
