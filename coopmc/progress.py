"""Progress bars: on standard error, and only on a terminal."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from threading import Event, Thread

from coopmc.golden.stopping import check_stop, in_background


def _is_watched() -> bool:
    return not in_background() and sys.stderr.isatty()


def notice(text: str) -> None:
    """Say why a wait is about to begin."""
    if _is_watched():
        print(f"coopmc: {text}", file=sys.stderr)


@contextmanager
def progress_bar(title: str, unit: str) -> Iterator[Callable[[int, int], None]]:
    """Yields a function to call with the work done so far and its total."""
    if not _is_watched():
        yield lambda done, total: check_stop()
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
