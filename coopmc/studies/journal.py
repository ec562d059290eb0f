"""Finished jobs, kept in the user's cache.

Each writer appends to a file of its own, so campaigns need no lock, even on a network drive. Each
line has a checksum, so one that was cut short or damaged is only a job to do again.
"""

import base64
import hashlib
import pickle
import uuid
from collections.abc import Collection, Mapping
from contextlib import suppress
from dataclasses import is_dataclass
from functools import cache, cached_property
from importlib.util import find_spec
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import numpy as np

from coopmc.golden.cache import cache_root, claim, digest, undamaged, with_checksum

FORMAT = 1


class _ContentPickler(pickle.Pickler):
    def reducer_override(self, value: Any) -> Any:
        """Leave out what a dataclass has only remembered, which depends on how it was used."""
        owner = type(value)
        if not (is_dataclass(owner) and hasattr(value, "__dict__")):
            return NotImplemented
        state = vars(value).items()
        return owner, tuple(
            pair for pair in state if type(getattr(owner, pair[0], None)) is not cached_property
        )


def fingerprint(value: Any) -> str:
    """Of anything picklable that does not contain itself."""
    content = hashlib.sha256()
    pickler = _ContentPickler(SimpleNamespace(write=content.update), protocol=4)
    pickler.fast = True  # or equal values would differ by which of their parts are one object
    pickler.dump(value)
    return content.hexdigest()[:32]


@cache
def sources_digest() -> str:
    """Of all our code, and of NumPy's version, which can change a chain's start."""
    names = ("coopmc", "coopmc.golden", "coopmc.rtl", "coopmc.sim", "coopmc.synth")
    folders = [Path(spec.origin).parent for spec in map(find_spec, names) if spec and spec.origin]
    # Installed, the first folder holds the others; in a checkout it does not.
    files = {
        path
        for folder in folders
        for path in folder.rglob("*")
        if path.suffix in (".py", ".cpp", ".h", ".j2")
    }
    return digest(
        sorted(hashlib.sha256(path.read_bytes()).digest() for path in files), np.__version__
    )


class Journal:
    """The results of one piece of work, by the fingerprint of each job."""

    def __init__(self, work: Any) -> None:
        key = digest(FORMAT, sources_digest(), fingerprint(work))
        self._folder = claim(cache_root() / "jobs" / key)
        self._own = self._folder / f"{uuid.uuid4().hex}.log"

    def read(self, wanted: Collection[str]) -> dict[str, Any]:
        results = {}
        for path in self._folder.glob("*.log"):
            with suppress(OSError), path.open("rb") as lines:
                for line in lines:
                    if entry := undamaged(line.rstrip(b"\n")):
                        job, result = entry.decode().split()
                        if job in wanted:
                            results[job] = pickle.loads(base64.b64decode(result))
        return results

    def add(self, results: Mapping[str, Any]) -> None:
        entries = [
            b"%s %s" % (job.encode(), base64.b64encode(pickle.dumps(result)))
            for job, result in results.items()
        ]
        with suppress(OSError):  # a full cache is no reason to lose the campaign
            self._folder.mkdir(parents=True, exist_ok=True)
            with self._own.open("ab") as lines:
                lines.writelines(with_checksum(entry) + b"\n" for entry in entries)
