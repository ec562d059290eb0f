"""Where jobs run: on this machine's threads, or on a Dask cluster."""

import asyncio
import os
import time
from collections.abc import Callable, Sequence
from concurrent.futures import Executor, Future, ThreadPoolExecutor, wait
from contextlib import suppress
from threading import Event
from typing import Any, Protocol

from coopmc.errors import ToolError
from coopmc.progress import Abandoned, in_background
from coopmc.studies.journal import sources_digest

Work = Callable[[Any], Any]
Submit = Callable[[Sequence[Any]], Future[list[Any]]]

_SLICE_SECONDS = 0.1
_PATIENCE_SECONDS = 10


class Pool(Protocol):
    slots: int  # batches to keep under way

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
    with suppress(Abandoned), in_background(stop or Event()):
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

    def __init__(self, workers: int | None) -> None:
        self.slots = workers or os.cpu_count() or 1
        self._executor, self._stop = ThreadPoolExecutor(self.slots), Event()

    def start(self, work: Work) -> Submit:
        self._stop = stop = Event()
        return lambda jobs: self._executor.submit(run_slice, work, jobs, stop)

    def abandon(self, futures: Sequence[Future[list[Any]]]) -> None:
        self._stop.set()
        wait(futures)

    def close(self) -> None:
        self._executor.shutdown(wait=False, cancel_futures=True)


class Cluster:
    """A Dask cluster. It is sent the work whole, so workers need none of the user's files."""

    def __init__(self, address: str, workers: int | None) -> None:
        try:
            from distributed import Client
        except ImportError:
            raise ToolError("--scheduler needs Dask: pip install 'coopmc[dask]'") from None
        try:
            with ThreadPoolExecutor(1) as apart:  # a notebook's thread has an event loop already
                apart.submit(asyncio.run, _greet(address)).result()
            self._client = Client(address, timeout=_PATIENCE_SECONDS, set_as_default=False)
        except (OSError, ValueError) as error:
            cause = str(error) or "timed out"
            raise ToolError(f"no Dask scheduler answers at {address} ({cause})") from None
        try:
            self._client.wait_for_workers(1, timeout=_PATIENCE_SECONDS)
            self._client.run(_check_sources, sources_digest())
        except (TimeoutError, ImportError, ToolError) as error:
            self.close()
            raise ToolError(f"the cluster at {address} has no usable workers: {error}") from None
        # A second batch waits behind each, to hide the network's delay.
        self.slots = workers or 2 * sum(self._client.nthreads().values())
        self._executor: Executor = self._client.get_executor(pure=False)

    def start(self, work: Work) -> Submit:
        (sent,) = self._client.scatter([work], broadcast=True, hash=False)
        return lambda jobs: self._executor.submit(_run_remotely, sources_digest(), sent, jobs)

    def abandon(self, futures: Sequence[Future[list[Any]]]) -> None:
        for future in futures:
            future.cancel()

    def close(self) -> None:
        self._client.close()


async def _greet(address: str) -> None:
    """A client would wait for ever on a port that is open but silent, such as a web server's."""
    from distributed import Security
    from distributed.comm import connect

    connection = connect(address, **Security().get_connection_args("client"))
    await (await asyncio.wait_for(connection, _PATIENCE_SECONDS)).close()


def _check_sources(ours: str) -> None:
    if sources_digest() != ours:
        raise ToolError("a Dask worker has another version of coopmc or of NumPy")


def _run_remotely(sources: str, work: Work, jobs: Sequence[Any]) -> list[Any]:
    _check_sources(sources)  # again, since workers can join at any time
    return run_slice(work, jobs)
