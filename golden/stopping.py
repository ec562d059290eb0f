"""Telling work in other threads, and the tools that it runs, to stop."""

from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from contextvars import ContextVar
from threading import Event

from coopmc.errors import Abandoned

ending = Event()  # set when the whole program is told to end
_stops: ContextVar[tuple[Event, ...]] = ContextVar("stops", default=())


@contextmanager
def stopped_by(stop: Event) -> Iterator[None]:
    """Once `stop` is set, work inside ends at its next report of progress, and its tools too."""
    token = _stops.set((*_stops.get(), stop))
    try:
        yield
    finally:
        _stops.reset(token)


def in_background() -> bool:
    return bool(_stops.get())


def check_stop() -> None:
    if any(stop.is_set() for stop in (ending, *_stops.get())):
        raise Abandoned


class ToolPool(ThreadPoolExecutor):
    """Threads whose tools are stopped when an error or Ctrl-C leaves the `with` block."""

    def __init__(self, workers: int | None = None) -> None:
        self._stop = Event()
        super().__init__(workers, initializer=_stops.set, initargs=((*_stops.get(), self._stop),))

    def __exit__(self, error: type[BaseException] | None, *_: object) -> None:
        try:
            if error is None:
                self.shutdown()
        finally:
            self._stop.set()
            self.shutdown(cancel_futures=True)
