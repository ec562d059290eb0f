"""Asking abc, which comes with pyosys, whether an output of an AIGER file can ever be 1.

`NoAnswerError` means that it gave up or ran out of time.
"""

import importlib.metadata
import re
from pathlib import Path

from coopmc.errors import NoAnswerError, ToolError
from coopmc.golden.tools import run_tool

# Merge the signals that induction shows to be equal, then run the last of dprove's engines, PDR.
FOR_EVER = "scorr -F 2; dprove -cbrmfij -V 0 -T 0"

_STATUS = r"Status = (-?\d)"


def find_trace(folder: Path, aiger: str, script: str, seconds: float) -> list[str] | None:
    """Inputs that raise an output, as a row of 0s and 1s a cycle; None if `script` proves none do.

    `script` ends in a prover, such as `pdr` or `dprove`.
    """
    commands = f"{script}; print_status; write_cex -a trace.txt"
    status = _ask(folder, aiger, commands, _STATUS, seconds)
    if status == "1":
        return None
    if status != "0":
        raise NoAnswerError("abc gave up")
    _registers, *rows = (folder / "trace.txt").read_text().partition("#")[0].splitlines()
    return rows


def find_trace_within(folder: Path, aiger: str, cycles: int, seconds: float) -> list[str] | None:
    """The same for the first `cycles`.

    Kissat is by far the best at arithmetic, but it gives no trace, and aborts on a constant.
    """
    unroll = f"frames -F {cycles} -i; orpos; ifraig -C 10000; write_aiger unrolled.aig"
    status = _ask(folder, aiger, f"{unroll}; dsat -C 1000; print_status", _STATUS, seconds)
    if status == "-1":
        status = _ask(folder, "unrolled.aig", "&get; &kissat -v", r"(Unsat|Sat)isfiable", seconds)
    if status in ("1", "Unsat"):
        return None
    return find_trace(folder, aiger, f"bmc3 -F {cycles}", seconds)


def _ask(folder: Path, aiger: str, commands: str, answer: str, seconds: float) -> str:
    abc = importlib.metadata.distribution("pyosys").locate_file("pyosys/yosys-abc")
    command = [str(abc), "-s", "-q", f"read_aiger {aiger}; {commands}"]
    log = run_tool("abc", command, folder, seconds=seconds).stdout
    if found := re.search(answer, log):
        return found[1]
    raise ToolError(f"abc failed: {' '.join(log.split()[-30:])}")
