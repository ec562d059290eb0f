"""The tables of docs/upsets.md: what every single upset does, and what hardening costs."""

import argparse
from typing import Any

import numpy as np

from common import show
from coopmc import api
from coopmc.manifest import resolve_core
from coopmc.sim.flip_flops import CONTROL, DATA_PATH, GENERATOR
from coopmc.sim.injection import InjectableCore
from coopmc.sim.single_upsets import Effect, strike_all
from coopmc.synth.liberty import nangate45

STRUCK = {"labels": 16, "lanes": 4, "id_bits": 2}
SIZES = [
    {"labels": 2},
    {"labels": 16},
    {"labels": 64},
    {"labels": 64, "lanes": 8},
    {"labels": 64, "lanes": 1},
    {"labels": 16, "sampler": "pipe-tree"},
    {"labels": 16, "sampler": "sequential", "lanes": 1},
]


def single() -> None:
    columns = []
    for harden in (False, True):
        struck = strike_all(InjectableCore(api.make_spec(harden=harden, **STRUCK)))
        for group in (GENERATOR, DATA_PATH, CONTROL):
            effects = np.array([row for each, row in struck.items() if each.group == group])
            counts = np.bincount(effects.ravel(), minlength=len(Effect))
            name = f"hardened {group}" if harden else group
            columns.append(
                [name, *(f"{count:,}" for count in (len(effects), effects.size, *counts))]
            )
    names = ["", "flip-flops", "upsets", *(each.name.lower().replace("_", " ") for each in Effect)]
    headers, *rows = map(list, zip(names, *columns, strict=True))
    show(rows, *headers)


def cost() -> None:
    def measured(**options: Any) -> tuple[int, float, float]:
        core, report = resolve_core("gibbs", **options), api.synth(blocks=False, **options)
        cells = nangate45().map(core.emit(), core.name).cell_counts
        flip_flops = sum(count for cell, count in cells.items() if cell.startswith("DFF"))
        return flip_flops, report.area_um2, report.fmax_mhz

    rows = []
    for size in SIZES:
        spec = api.make_spec(**size)
        pairs = zip(measured(**size), measured(harden=True, **size), strict=True)
        changes = [f"{old:,.0f} → {new:,.0f} ({new / old - 1:+.1%})" for old, new in pairs]
        rows.append([spec.method, str(spec.labels), str(spec.design.lanes), *changes])
    show(rows, "sampler", "labels", "lanes", "flip-flops", "µm²", "MHz")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("table", choices=("single", "cost"))
    {"single": single, "cost": cost}[parser.parse_args().table]()


if __name__ == "__main__":
    main()
