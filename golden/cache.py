"""The user's cache: folders named by their content, built once and published whole."""

import hashlib
import os
import shutil
from collections.abc import Callable
from functools import cache
from pathlib import Path

import platformdirs

_STAMP = "complete"


def cache_root() -> Path:
    return Path(os.environ.get("COOPMC_CACHE") or platformdirs.user_cache_dir("coopmc")).absolute()


def digest(*parts: object) -> str:
    return hashlib.sha256(repr(parts).encode()).hexdigest()[:24]


@cache
def source_digest(*folders: Path) -> str:
    """Changes whenever a Python file directly in one of the folders does."""
    return digest([path.read_bytes() for folder in folders for path in sorted(folder.glob("*.py"))])


def is_cached(kind: str, key: str) -> bool:
    return (cache_root() / kind / key / _STAMP).exists()


def cached_folder(kind: str, key: str, build: Callable[[Path], None]) -> Path:
    """The folder that `build` fills, built unless a finished one is there.

    A lock keeps concurrent runs from building twice, and the stamp is written last, so that an
    interrupted build is started again. The folder is never moved: builds record their own path.
    """
    from filelock import FileLock

    folder = cache_root() / kind / key
    stamp = folder / _STAMP
    if not stamp.exists():
        folder.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(folder.with_name(f"{key}.lock")):
            if not stamp.exists():
                shutil.rmtree(folder, ignore_errors=True)
                folder.mkdir()
                build(folder)
                stamp.touch()
    return folder
