"""What the runner asks of a pool of workers, and the pool of this machine's threads."""

import os
import time
from collections.abc import Callable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor, wait
from contextlib import suppress
from threading import Event
from typing import Any, Protocol

from coopmc.errors import Abandoned
from coopmc.golden.stopping import stopped_by

Work = Callable[[Any], Any]
Submit = Callable[[Sequence[Any]], Future[list[Any]]]

_SLICE_SECONDS = 0.1
_GRACE_SECONDS = 2  # for an abandoned job to reach its next report of progress


class Pool(Protocol):
    slots: int  # batches to keep under way
    failures: tuple[type[BaseException], ...]  # errors of the pool itself, and not of a job

    def start(self, work: Work) -> Submit:
        """A function that submits a batch of jobs, whose future is that of `run_slice`."""

    def abandon(self, futures: Sequence[Future[list[Any]]]) -> None:
        """End these batches as soon as can be."""

    def close(self) -> None: ...


def run_slice(work: Work, jobs: Sequence[Any], stop: Event | None = None) -> list[Any]:
    """The results of as many of the first jobs as fill a slice of time.

    Short jobs thus share the cost of a hand-over, and long ones are saved one by one.
    """
    results, deadline = [], time.monotonic() + _SLICE_SECONDS
    with suppress(Abandoned), stopped_by(stop or Event()):
        for job in jobs:
            results.append(work(job))
            if time.monotonic() > deadline:
                break
    return results


class Threads:
    """Kernels, simulators and yosys all run outside the GIL.

    Unlike processes, threads share the inputs and the compiled code, start at once, need no
    `__main__` guard, and cannot outlive their parent.
    """

    failures: tuple[type[BaseException], ...] = ()

    def __init__(self, workers: int | None) -> None:
        self.slots = workers or os.cpu_count() or 1
        self._executor, self._stop = ThreadPoolExecutor(self.slots), Event()

    def start(self, work: Work) -> Submit:
        self._stop = stop = Event()
        return lambda jobs: self._executor.submit(run_slice, work, jobs, stop)

    def abandon(self, futures: Sequence[Future[list[Any]]]) -> None:
        self._stop.set()
        wait(futures, _GRACE_SECONDS)

    def close(self) -> None:
        self._executor.shutdown(wait=False, cancel_futures=True)
