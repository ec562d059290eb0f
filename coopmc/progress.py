"""Progress bars: on standard error, and only on a terminal."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from threading import Event, Thread

_stop: ContextVar[Event | None] = ContextVar("stop", default=None)


class Abandoned(BaseException):
    """What an interrupt is to a thread that cannot be sent one."""


@contextmanager
def in_background(stop: Event) -> Iterator[None]:
    """Work done inside shows no bars, and once `stop` is set it ends at its next report."""
    token = _stop.set(stop)
    try:
        yield
    finally:
        _stop.reset(token)


def _report_unseen(done: int, total: int) -> None:
    if (stop := _stop.get()) and stop.is_set():
        raise Abandoned


def _is_watched() -> bool:
    return not _stop.get() and sys.stderr.isatty()


def notice(text: str) -> None:
    """Say why a wait is about to begin."""
    if _is_watched():
        print(f"coopmc: {text}", file=sys.stderr)


@contextmanager
def progress_bar(title: str, unit: str) -> Iterator[Callable[[int, int], None]]:
    """Yields a function to call with the work done so far and its total."""
    if not _is_watched():
        yield _report_unseen
        return

    from tqdm import tqdm

    with tqdm(desc=title, unit=unit, leave=False) as bar:

        def show(done: int, total: int) -> None:
            bar.total = total
            bar.update(done - bar.n)

        def tick() -> None:  # so that the clock moves through a step that takes minutes
            while not ended.wait(1):
                bar.refresh()

        ended, ticker = Event(), Thread(target=tick, daemon=True)
        ticker.start()
        try:
            yield show
        finally:
            ended.set()
            ticker.join()
