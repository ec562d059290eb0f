"""Arrays of numbers, given as they are or in .npy files."""

import io
import os
import warnings
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from coopmc.errors import InputError
from coopmc.formats.text import cause_of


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
    if is_path(source) and Path(name).exists() and not Path(name).is_file():
        raise InputError(f"{name}: an array must be in a file, not a folder, a pipe or a device")
    try:
        # Mapping checks the header against the file's size, and loads nothing until it is used.
        with warnings.catch_warnings(action="ignore"):  # of headers that Python 2 wrote
            array = np.lib.format.open_memmap(name, "r") if is_path(source) else np.asarray(source)
    except OSError as error:
        raise InputError(f"{name}: {cause_of(error)}") from None
    except Exception as error:  # a header is Python source, and fails in as many ways
        raise InputError(f"{name}: truncated, or not a NumPy array ({cause_of(error)})") from None
    if array.dtype.kind not in "biuf" or array.size == 0:
        raise InputError(f"{name}: must hold numbers, not {array.dtype} of shape {array.shape}")
    return np.asarray(array)


def encode_array(array: NDArray[Any]) -> bytes:
    buffer = io.BytesIO()
    np.save(buffer, array)
    return buffer.getvalue()
