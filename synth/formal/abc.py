"""Asking abc, which comes with pyosys, whether an output of an AIGER file can ever be 1.

`NoAnswerError` means that it gave up or ran out of time.
"""

import importlib.metadata
import re
import time
from contextlib import suppress
from pathlib import Path

from coopmc.errors import NoAnswerError, ToolError
from coopmc.golden.tools import run_tool

# Merge the signals that induction shows to be equal, then run the last of dprove's engines, PDR.
FOR_EVER = "scorr -F 2; dprove -cbrmfij -V 0 -T 0"
# These may prove what PDR is slow at, but give no usable trace. Decision diagrams count what is
# under way, and abstraction drops arithmetic that does not matter.
SHORTCUTS = (
    "scorr -F 2; orpos; &get; &reachy",
    "orpos; &get; &gla -F 20; &gla_derive; &put; pdr",
)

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


def find_trace_ever(folder: Path, aiger: str, seconds: float) -> list[str] | None:
    """The same, by PDR and the shortcuts, which take ever longer turns."""
    end = time.monotonic() + seconds
    for turn in (6, 24, seconds):
        with suppress(NoAnswerError):
            return find_trace(folder, aiger, FOR_EVER, min(turn, end - time.monotonic()))
        for script in SHORTCUTS:
            with suppress(NoAnswerError):
                if proves(folder, aiger, script, min(turn, end - time.monotonic())):
                    return None
    raise NoAnswerError(f"abc did not finish within {seconds:g} s")


def proves(folder: Path, aiger: str, script: str, seconds: float) -> bool:
    return "Status = 1 " in _run(folder, aiger, f"{script}; print_status", seconds)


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
    if trace := find_trace(folder, aiger, f"bmc3 -F {cycles}", seconds):
        return trace
    raise ToolError("abc failed: two of its solvers disagree")


def _run(folder: Path, aiger: str, commands: str, seconds: float) -> str:
    abc = importlib.metadata.distribution("pyosys").locate_file("pyosys/yosys-abc")
    command = [str(abc), "-s", "-q", f"read_aiger {aiger}; {commands}"]
    return run_tool("abc", command, folder, seconds=seconds).stdout


def _ask(folder: Path, aiger: str, commands: str, answer: str, seconds: float) -> str:
    log = _run(folder, aiger, commands, seconds)
    if found := re.search(answer, log):
        return found[1]
    raise ToolError(f"abc failed: {' '.join(log.split()[-30:])}")
