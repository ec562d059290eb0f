"""Arrays of numbers, given as they are or in .npy files."""

import io
import os
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from coopmc.errors import InputError


def is_path(source: Any) -> bool:
    return isinstance(source, str | os.PathLike)


def is_array(source: Any) -> bool:
    """Whether it is numbers in memory or in a .npy file, and not a file of another format."""
    return not is_path(source) or Path(source).suffix.lower() == ".npy"


def name_of(source: Any, role: str) -> str:
    """What a message calls an input."""
    return os.fspath(source) if is_path(source) else role


def read_array(source: Any, role: str) -> NDArray[Any]:
    name = name_of(source, role)
    try:
        # Mapping checks the header against the file's size, and loads nothing until it is used.
        array = np.lib.format.open_memmap(name, "r") if is_path(source) else np.asarray(source)
    except (OSError, ValueError) as error:
        cause = getattr(error, "strerror", None) or f"truncated, or not a NumPy array ({error})"
        raise InputError(f"{name}: {cause}") from None
    if array.dtype.kind not in "biuf" or array.size == 0:
        raise InputError(f"{name}: must hold numbers, not {array.dtype} of shape {array.shape}")
    return np.asarray(array)


def encode_array(array: NDArray[Any]) -> bytes:
    buffer = io.BytesIO()
    np.save(buffer, array)
    return buffer.getvalue()
