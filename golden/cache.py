"""The user's cache: folders named by their content, built once, checked at each use and bounded."""

import fcntl
import hashlib
import json
import os
import shutil
import time
import zlib
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path

import platformdirs

from coopmc.errors import InputError

FORMAT = 1
DEFAULT_GIGABYTES = 20

_STAMP = "complete"
_USED = ".coopmc-used"  # beside an entry; nothing without one is ever pruned
_PRUNE_EVERY_SECONDS = 3600

Mark = Callable[[Path], str]


def cache_root() -> Path:
    return Path(os.environ.get("COOPMC_CACHE") or platformdirs.user_cache_dir("coopmc")).absolute()


def digest(*parts: object) -> str:
    return hashlib.sha256(repr(parts).encode()).hexdigest()[:24]


@cache
def source_digest(*folders: Path) -> str:
    """Changes whenever a Python file directly in one of the folders does."""
    return digest([path.read_bytes() for folder in folders for path in sorted(folder.glob("*.py"))])


def _checksum(content: bytes) -> bytes:
    return b"%08x" % zlib.crc32(content)


def with_checksum(content: bytes) -> bytes:
    return _checksum(content) + b" " + content


def undamaged(record: bytes) -> bytes:
    """What `with_checksum` was given; empty if the record has changed since."""
    stored, _, content = record.partition(b" ")
    return content if stored == _checksum(content) else b""


def by_content(path: Path) -> str:
    return _checksum(path.read_bytes()).decode()


def by_size_and_time(path: Path) -> str:
    """For an entry too large to read at each use."""
    status = path.stat()
    return f"{status.st_size} {int(status.st_mtime)}"


def cached_folder(
    kind: str,
    key: str,
    build: Callable[[Path], None],
    mark: Mark = by_content,
    root: Path | None = None,
) -> Path:
    """The folder that `build` fills, built unless it is there with every file as it was left.

    A lock keeps concurrent runs from building twice, and the stamp is written last, so that an
    interrupted build is started again. The folder is never moved: builds record their own path.
    """
    folder = claim((root or cache_root()) / kind / key)
    if not _is_whole(folder, mark):
        from filelock import FileLock

        with FileLock(folder.with_name(f"{key}.lock")):
            if not _is_whole(folder, mark):
                shutil.rmtree(folder, ignore_errors=True)
                folder.mkdir()
                try:
                    build(folder)
                    _seal(folder, mark)
                except BaseException:
                    shutil.rmtree(folder, ignore_errors=True)
                    raise
    return folder


def _seal(folder: Path, mark: Mark) -> None:
    files = {
        str(path.relative_to(folder)): mark(path)
        for path in folder.rglob("*")
        if path.is_file() and path.suffix != ".pyc"  # which an installed Python rewrites
    }
    (folder / _STAMP).write_text(json.dumps({"format": FORMAT, "files": files}))


def _is_whole(folder: Path, mark: Mark) -> bool:
    try:
        stamp = json.loads((folder / _STAMP).read_bytes())
        marks = stamp["files"].items()
        return stamp["format"] == FORMAT and all(mark(folder / name) == was for name, was in marks)
    except (OSError, ValueError, LookupError, TypeError, AttributeError):
        return False


def claim(entry: Path) -> Path:
    """Note the use of `<root>/<kind>/<key>`, which stays for as long as this process does."""
    _join(entry.parents[1])
    with suppress(OSError):  # a cache that is read-only or full still gives what it has
        entry.parent.mkdir(parents=True, exist_ok=True)
        entry.with_name(entry.name + _USED).touch()
    return entry


@cache
def _join(root: Path) -> None:
    """Every process holds a shared lock until it ends. One that starts alone may prune first."""
    limit, pruned = _limit(), root / "pruned"
    with suppress(OSError):
        root.mkdir(parents=True, exist_ok=True)
        lock = os.open(root / "users.lock", os.O_RDWR | os.O_CREAT, 0o666)
        with suppress(OSError):
            if not pruned.exists() or time.time() - pruned.stat().st_mtime > _PRUNE_EVERY_SECONDS:
                fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
                _prune(root, limit)
                pruned.touch()
        fcntl.flock(lock, fcntl.LOCK_SH)


def _limit() -> float:
    text = os.environ.get("COOPMC_CACHE_GB") or DEFAULT_GIGABYTES
    with suppress(ValueError):
        if float(text) >= 0:
            return float(text) * 1e9
    raise InputError(f"COOPMC_CACHE_GB must be a number of gigabytes, not {text!r}")


def _prune(root: Path, limit: float) -> None:
    """Keep the most recently used entries, as many as fit."""
    for used in sorted(root.glob(f"*/?*{_USED}"), key=os.path.getmtime, reverse=True):
        entry = used.with_suffix("")
        limit -= sum(path.lstat().st_size for path in entry.rglob("*"))
        if limit < 0:
            shutil.rmtree(entry, ignore_errors=True)
            used.with_suffix(".lock").unlink(missing_ok=True)
            used.unlink()
