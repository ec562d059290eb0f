"""The four cores of CoopMC's Table IV, as options of the `mrf-engine`."""

from typing import Any

# One pipeline of probability generation, and 32 bits throughout.
_PAPER = {
    "lanes": 1,
    "cost_bits": 32,
    "input_bits": 32,
    "fraction_bits": 16,
    "unit": "nat",
    "threshold_bits": 32,
}
_APPROXIMATED = {"exp": "approx", "table_bits": 16, "dynorm": False}
_TABULATED = {"table_size": 1024, "table_bits": 32, "index": "floor"}
VERSIONS: dict[str, dict[str, Any]] = {
    "baseline": {**_PAPER, **_APPROXIMATED, "sampler": "sequential"},
    "pg": {**_PAPER, **_TABULATED, "sampler": "sequential"},
    "ts": {**_PAPER, **_APPROXIMATED, "sampler": "tree"},
    "pg+ts": {**_PAPER, **_TABULATED, "sampler": "tree"},
}
