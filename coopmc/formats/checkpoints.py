"""LDA chains saved between two sweeps, with everything that decides how they go on."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np

from coopmc.errors import InputError
from coopmc.files import write_whole
from coopmc.formats.archives import encode_archive, read_archive
from coopmc.golden.cores.options import flag
from coopmc.golden.workloads.lda.model import Snapshot

KIND, FORMAT = "lda checkpoint", 1


def read_checkpoint(path: Path, run: dict[str, Any]) -> Snapshot:
    """Refuses one that was made by any other `run`: a corpus's digest and size, and options."""
    with read_archive(path, KIND, FORMAT, dict, Snapshot._fields) as (saved, arrays):
        for key, value in run.items():
            if key in saved and saved[key] != value:
                raise InputError(
                    f"{path}: was made {_difference(key, saved[key], value)}; "
                    "match that to resume it, or name another checkpoint"
                )
        assigned, curves = arrays["assigned"], arrays["curves"]
        if not (
            (assigned.dtype, curves.dtype, curves.ndim) == (np.uint16, np.float64, 2)
            and assigned.shape == (len(curves), run["tokens"]) == (run["chains"], run["tokens"])
            and assigned.max() < run["topics"]
            and np.isfinite(curves.max())
        ):
            raise ValueError("its arrays do not fit its header")
        return Snapshot(np.ascontiguousarray(assigned), curves)


def _difference(key: str, saved: Any, value: Any) -> str:
    if key == "corpus":
        return "from another corpus, vocabulary or list of stop words"
    then, now = ("its default" if each is None else each for each in (saved, value))
    return f"with {flag(key)} at {then}, not {now}"


@contextmanager
def checkpointing(
    path: Path, run: dict[str, Any], interval: float
) -> Iterator[Callable[[Snapshot], None]]:
    """Yields a function to call with each snapshot.

    The latest is saved every `interval` seconds, and on the way out, even after Ctrl-C.
    """
    unsaved: Snapshot | None = None
    due = time.monotonic() + interval

    def save() -> None:
        nonlocal unsaved, due
        if unsaved is not None:
            write_whole({path: encode_archive(KIND, FORMAT, run, **unsaved._asdict())})
        unsaved, due = None, time.monotonic() + interval

    def keep(snapshot: Snapshot) -> None:
        nonlocal unsaved
        unsaved = snapshot
        if time.monotonic() >= due:
            save()

    try:
        yield keep
    finally:
        save()
