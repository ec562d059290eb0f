"""What DPLL and QuickSort share."""

from collections.abc import Iterator
from contextlib import contextmanager

from coopmc.golden.backends import Backend, Demand, Stream


@contextmanager
def fault_stream(backend: Backend, seed: int) -> Iterator[Stream]:
    """A baseline draws no labels, so it takes the backend's faults and needs no core."""
    with Backend(fault_rate=backend.fault_rate).streams(Demand(2, 0.0), seed, 1) as (stream,):
        yield stream
