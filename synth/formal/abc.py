"""Asking abc, which comes with pyosys, whether an output of an AIGER file can ever be 1."""

import importlib.metadata
import re
import subprocess
from pathlib import Path

from coopmc.errors import NoAnswerError, ToolError


def find_trace(folder: Path, aiger: str, script: str, seconds: float) -> list[str] | None:
    """Inputs that raise an output, as a row of 0s and 1s a cycle; None if `script` proves none do.

    `script` ends in a prover, such as `pdr` or `dprove`. `NoAnswerError` means that it gave up or
    ran out of time.
    """
    abc = importlib.metadata.distribution("pyosys").locate_file("pyosys/yosys-abc")
    commands = f"read_aiger {aiger}; {script}; print_status; write_cex -a trace.txt"
    try:
        log = subprocess.run(
            [str(abc), "-s", "-q", commands],
            cwd=folder,
            capture_output=True,
            text=True,
            timeout=seconds,
            check=False,
        ).stdout
    except subprocess.TimeoutExpired:
        raise NoAnswerError(f"abc did not finish within {seconds:g} s") from None
    status = re.search(r"^Status = (-?\d)", log, re.MULTILINE)
    if status is None:
        raise ToolError(f"abc failed: {' '.join(log.split()[-30:])}")
    if status[1] == "1":
        return None
    if status[1] != "0":
        raise NoAnswerError("abc gave up")
    _registers, *rows = (folder / "trace.txt").read_text().partition("#")[0].splitlines()
    return rows
