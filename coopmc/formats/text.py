"""The one place where a user's text file is opened."""

import gzip
import lzma
import zlib
from collections.abc import Callable
from pathlib import Path
from typing import Any

from coopmc.errors import InputError
from coopmc.files import PathLike

_OPENERS: dict[str, Callable[..., Any]] = {".gz": gzip.open, ".xz": lzma.open}


def read_bytes(path: PathLike, limit: int) -> bytes:
    """The file's content, unpacked if it ends in .gz or .xz. More than `limit` bytes is refused."""
    try:
        with _OPENERS.get(Path(path).suffix.lower(), open)(path, "rb") as file:
            content: bytes = file.read(limit + 1)
    except (OSError, EOFError, lzma.LZMAError, zlib.error) as error:
        raise InputError(f"{path}: {getattr(error, 'strerror', None) or error}") from None
    if len(content) > limit:
        raise InputError(f"{path}: larger than the limit of {limit >> 20} MB")
    return content


def read_text(path: PathLike, limit: int) -> str:
    """The file as UTF-8, without a byte-order mark."""
    content = read_bytes(path, limit)
    try:
        return content.decode("utf-8-sig")
    except UnicodeDecodeError as error:
        line = content.count(b"\n", 0, error.start) + 1
        raise InputError(f"{path}:{line}: not UTF-8 text; save it as UTF-8") from None


def content_suffix(path: PathLike) -> str:
    """The suffix that names the format, in lower case: `.bif` for `Alarm.BIF.gz`."""
    path = Path(path)
    return (Path(path.stem) if path.suffix.lower() in _OPENERS else path).suffix.lower()
