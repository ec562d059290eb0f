"""How a deterministic baseline fares under faults."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Literal, NamedTuple

from coopmc.golden.backends import Backend, Demand, Stream


class Outcome(NamedTuple):
    verdict: Literal["right", "wrong", "crashed"]
    steps: int  # moves, each of which could have been replaced by a fault
    cause: str = ""  # what was wrong, or which check caught the crash


@contextmanager
def fault_stream(backend: Backend, seed: int) -> Iterator[Stream]:
    """A baseline draws no labels, so it takes the backend's faults and needs no core."""
    with Backend(fault_rate=backend.fault_rate).streams(Demand(2, 0.0), seed, 1) as (stream,):
        yield stream
