"""Progress bars: on standard error, and only on a terminal."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager


@contextmanager
def progress_bar(title: str, unit: str) -> Iterator[Callable[[int, int], None]]:
    """Yields a function to call with the work done so far and its total."""
    if not sys.stderr.isatty():
        yield lambda done, total: None
        return

    from tqdm import tqdm

    with tqdm(desc=title, unit=unit, leave=False) as bar:

        def show(done: int, total: int) -> None:
            bar.total = total
            bar.update(done - bar.n)

        yield show
