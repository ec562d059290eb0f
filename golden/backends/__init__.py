"""Where a workload's draws come from.

A workload states its `Demand`, opens streams from a `Backend`, and passes one to a compiled kernel,
which calls the functions below. Numba compiles the kernel once for each kind of stream.
"""

from coopmc.golden.backends.backend import Backend, Demand, Factors, FixedBackend
from coopmc.golden.backends.calls import Stream, draw, draw_batch, has_core, log_products
from coopmc.golden.backends.host import has_faults, or_fault, uniform, uniform_int

__all__ = [
    "Backend",
    "Demand",
    "Factors",
    "FixedBackend",
    "Stream",
    "draw",
    "draw_batch",
    "has_core",
    "has_faults",
    "log_products",
    "or_fault",
    "uniform",
    "uniform_int",
]
