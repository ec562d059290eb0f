"""Verilator's line and toggle coverage, read from its `coverage.dat`."""

import re
from collections import defaultdict
from dataclasses import dataclass

from coopmc.errors import ToolError

# Verilator would leave out signals wider than 256 bits, which a beat often is.
COVERAGE_FLAGS = ["--coverage-line", "--coverage-toggle", "--coverage-max-width", str(1 << 20)]


@dataclass(frozen=True)
class Gap:
    """A line of the Verilog, and its points that were never reached."""

    line: int
    source: str
    points: list[str]


@dataclass(frozen=True)
class Measure:
    covered: int
    points: int
    percent: float
    gaps: list[Gap]


@dataclass(frozen=True)
class Coverage:
    line: Measure  # a point is a block of statements, or an arm of a condition
    toggle: Measure  # a point is a rise or a fall of one bit of a named signal


def read_coverage(data: str, verilog: str) -> Coverage:
    lines = verilog.split("\n")
    kinds: dict[bool, list[tuple[int, str, int]]] = {False: [], True: []}
    for key, count in re.findall(r"(?m)^C '(.*)' (\d+)$", data):
        point = dict(re.findall("\x01(.*?)\x02([^\x01]*)", key))
        kinds[point["page"].startswith("v_toggle")].append(
            (int(point["l"]), point["o"], int(count))
        )
    if not kinds[True]:  # any design has a clock that toggles
        raise ToolError("Verilator reported no coverage")
    return Coverage(line=_measure(kinds[False], lines), toggle=_measure(kinds[True], lines))


def _measure(points: list[tuple[int, str, int]], lines: list[str]) -> Measure:
    unreached = defaultdict(list)
    for line, name, count in points:
        if not count:
            unreached[line].append(name.replace("___05F", "__"))  # as Verilator spells it
    covered = len(points) - sum(map(len, unreached.values()))
    gaps = [Gap(line, lines[line - 1].strip(), names) for line, names in sorted(unreached.items())]
    return Measure(covered, len(points), 100 * covered / len(points) if points else 100.0, gaps)
