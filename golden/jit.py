"""Numba compilation with a cache that notices an edit to a callee in another file."""

from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar, cast

import numba

from coopmc.golden.cache import cache_root, source_digest

Function = TypeVar("Function", bound=Callable[..., Any])

_GOLDEN = Path(__file__).parent


def _cache_folder(home: Path) -> str:
    """Kernels may call those in their own folder, the models and the backends."""
    sources = source_digest(home, _GOLDEN / "models", _GOLDEN / "backends")
    return str(cache_root() / "numba" / sources)


def _compile(function: Function, **options: bool | str) -> Function:
    # Numba reads its global setting while decorating; the user's own kernels keep theirs.
    users_folder = numba.config.CACHE_DIR
    numba.config.CACHE_DIR = _cache_folder(Path(function.__code__.co_filename).parent)
    try:
        decorate = numba.njit(cache=True, nogil=True, error_model="numpy", **options)
        return cast(Function, decorate(function))
    finally:
        numba.config.CACHE_DIR = users_folder


def kernel(function: Function) -> Function:
    """Compile and cache a function that releases the GIL, so that threads can share the work."""
    return _compile(function)


def hot(function: Function) -> Function:
    """A kernel for inner loops: it may not allocate, and so counts no array references."""
    return _compile(function, _nrt=False)


def inlined(function: Function) -> Function:
    """A hot kernel too small to be worth a call."""
    return _compile(function, _nrt=False, forceinline=True)
