"""Numba compilation with a cache that notices damage, and an edit to a callee in another file."""

import pickle
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
from numba.core.serialize import dumps

from coopmc.golden.cache import cache_root, claim, digest, source_digest, undamaged, with_checksum

Function = TypeVar("Function", bound=Callable[..., Any])

_GOLDEN = Path(__file__).parent


@dataclass(frozen=True)
class _CheckedFiles:
    """In place of Numba's index and numbered files: a file for each signature, with a checksum.

    Numba would run damaged machine code, and two processes can give one number to two signatures.
    """

    stem: Path
    source_stamp: object

    def _path(self, key: object) -> Path:
        return Path(f"{self.stem}.{digest(key, self.source_stamp, numba.__version__)}")

    def load(self, key: object) -> object:
        with suppress(OSError):
            if content := undamaged(self._path(key).read_bytes()):
                saved_key, compiled = pickle.loads(content)
                return compiled if saved_key == key else None
        return None

    def save(self, key: object, compiled: object) -> None:
        content = dumps((key, compiled))
        with suppress(OSError):  # on a full disk the kernel still runs
            self._path(key).write_bytes(with_checksum(content))


@cache
def _cache_folder(home: Path) -> str:
    """Kernels may call those in their own folder, the models and the backends."""
    mixing = (_GOLDEN / "designs" / "generator.py").read_bytes()  # the models compile its `mix`
    sources = source_digest(home, _GOLDEN / "models", _GOLDEN / "backends")
    return str(claim(cache_root() / "numba" / digest(sources, mixing)))


def _compile(function: Function, **options: bool | str) -> Function:
    # Numba reads its global setting while decorating; the user's own kernels keep theirs.
    users_folder = numba.config.CACHE_DIR
    numba.config.CACHE_DIR = folder = _cache_folder(Path(function.__code__.co_filename).parent)
    try:
        compiled = numba.njit(cache=True, nogil=True, error_model="numpy", **options)(function)
    finally:
        numba.config.CACHE_DIR = users_folder
    if not numba.config.DISABLE_JIT:
        files = compiled._cache._cache_file
        stem = Path(files._index_path).with_suffix("")
        # Where it cannot write to our folder, Numba takes another, which says nothing of callees.
        stamp = files._source_stamp if stem.is_relative_to(folder) else folder
        compiled._cache._cache_file = _CheckedFiles(stem, stamp)
    return cast(Function, compiled)


def kernel(function: Function) -> Function:
    """Compile and cache a function that releases the GIL, so that threads can share the work."""
    return _compile(function)


def hot(function: Function) -> Function:
    """A kernel for inner loops: it may not allocate, and so counts no array references."""
    return _compile(function, _nrt=False)


def inlined(function: Function) -> Function:
    """A hot kernel too small to be worth a call."""
    return _compile(function, _nrt=False, forceinline=True)
