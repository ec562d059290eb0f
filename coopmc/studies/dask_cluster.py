"""A Dask cluster as the runner's pool."""

import asyncio
from collections.abc import Sequence
from concurrent.futures import CancelledError, Executor, Future, ThreadPoolExecutor
from functools import partial
from typing import Any

from coopmc.errors import ToolError
from coopmc.studies.journal import sources_digest
from coopmc.studies.pools import Submit, Work, run_slice

_PATIENCE_SECONDS = 10


class Cluster:
    """It is sent the work whole, so its workers need none of the user's files."""

    def __init__(self, address: str, workers: int | None) -> None:
        try:
            from distributed import Client, KilledWorker
            from distributed.client import ClosedClientError
        except ImportError:
            raise ToolError("--scheduler needs Dask: pip install 'distributed>=2024.1'") from None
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
        self.failures: tuple[type[BaseException], ...]
        self.failures = (CancelledError, ClosedClientError, KilledWorker)
        # A second batch waits behind each, to hide the network's delay.
        self.slots = workers or 2 * sum(self._client.nthreads().values())
        self._executor: Executor = self._client.get_executor(pure=False)

    def start(self, work: Work) -> Submit:
        (sent,) = self._client.scatter([work], broadcast=True, hash=False)
        sources = sources_digest()
        # In a partial, since Dask would look into the jobs for keys and tasks of its own.
        return lambda jobs: self._executor.submit(partial(_run_remotely, sources, jobs), sent)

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


def _run_remotely(sources: str, jobs: Sequence[Any], work: Work) -> list[Any]:
    _check_sources(sources)  # again, since workers can join at any time
    return run_slice(work, jobs)
