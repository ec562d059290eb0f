"""FPGA families and parts: what their cells count as, and what the tools call them."""

import fnmatch
import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import NamedTuple

from coopmc.errors import InputError

RESOURCE_NAMES = {"luts": "LUTs", "flip_flops": "flip-flops", "rams": "block RAMs", "dsps": "DSPs"}

# For each resource, how many a cell takes, by a pattern of the cell's type.
_COSTS = {
    "ecp5": {
        "luts": {"LUT4": 1, "CCU2C": 2, "TRELLIS_DPR16X4": 6},
        "flip_flops": {"TRELLIS_FF": 1},
        "rams": {"DP16KD": 1, "PDPW16KD": 1},
        "dsps": {"MULT18X18D": 1},
    },
    "ice40": {
        "luts": {"SB_LUT4": 1},
        "flip_flops": {"SB_DFF*": 1},
        "rams": {"SB_RAM40_4K*": 1},
        "dsps": {"SB_MAC16": 1},
    },
    "xilinx": {
        "luts": {
            **dict.fromkeys(("LUT?", "INV", "SRL*", "RAM32X1S*", "RAM64X1S*"), 1),
            **dict.fromkeys(("RAM32X1D*", "RAM64X1D*", "RAM128X1S*"), 2),
            **dict.fromkeys(("RAM32M", "RAM64M", "RAM128X1D", "RAM256X1S"), 4),
        },
        "flip_flops": {"FD*": 1},
        "rams": {"RAMB18E1": 1, "RAMB36E1": 2},
        "dsps": {"DSP48E1": 1},
    },
}


class Resources(NamedTuple):
    luts: int
    flip_flops: int
    rams: int
    dsps: int


@dataclass(frozen=True)
class Device:
    """One with no capacity stands for a whole family, and is not placed."""

    family: str
    name: str
    synthesis: str
    capacity: Resources | None = None
    nextpnr_flags: str = ""
    speed_grade: str | None = None

    def resources(self, cells: Mapping[str, int]) -> Resources:
        return Resources(
            **{
                resource: sum(
                    cost * cells[cell]
                    for pattern, cost in costs.items()
                    for cell in fnmatch.filter(cells, pattern)
                )
                for resource, costs in _COSTS[self.family].items()
            }
        )


def _ecp5(size: int, luts: int, rams: int, dsps: int) -> list[Device]:
    return [
        Device(
            "ecp5",
            f"LFE5U-{size}F-{grade}",
            "synth_lattice -family ecp5 -nowidelut",
            Resources(luts, luts, rams, dsps),
            f"--{size}k --speed {grade} --out-of-context",
            grade,
        )
        for grade in "678"
    ]


def _ice40(part: str, package: str, cells: int, rams: int, dsps: int = 0) -> Device:
    """An iCE40 has no speed grades but its series."""
    series = part[:2]
    return Device(
        "ice40",
        f"iCE40{part.upper()}",
        "synth_ice40 -device " + ("u -dsp" if series == "up" else series),
        Resources(cells, cells, rams, dsps),
        f"--{part} --package {package}",
        series.upper(),
    )


# The first of each family is its default.
DEVICES = (
    *_ecp5(85, 83_640, 208, 156),
    *_ecp5(45, 43_848, 108, 72),
    *_ecp5(25, 24_288, 56, 28),
    _ice40("hx8k", "ct256", 7680, 32),
    _ice40("hx1k", "tq144", 1280, 16),
    _ice40("lp8k", "cm225", 7680, 32),
    _ice40("up5k", "sg48", 5280, 30, 8),
    Device("xilinx", "7-series", "synth_xilinx -family xc7 -flatten -noiopad -noclkbuf"),
)
FAMILIES = tuple(_COSTS)


def find_device(family: str, name: str | None) -> Device:
    """A name may leave out the family's prefix, and the speed grade, which is then the slowest."""
    devices = [device for device in DEVICES if device.family == family]
    if name is None:
        return devices[0]
    for device in devices:
        if _short(name) in (_short(device.name), re.sub(r"-\d$", "", _short(device.name))):
            return device
    names = ", ".join(device.name for device in devices)
    raise InputError(f"--device for {family} must be one of {names}, not {name!r}")


def _short(name: str) -> str:
    return re.sub("^(lfe5u|ecp5|ice40)-?", "", str(name).lower())
