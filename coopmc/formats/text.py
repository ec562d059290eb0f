"""The one place where a user's file is opened, unpacked and turned into text."""

import bz2
import gzip
import io
import lzma
import os
import select
import stat
import zlib
from collections.abc import Callable
from contextlib import nullcontext
from pathlib import Path
from typing import Any, BinaryIO

from coopmc.errors import InputError
from coopmc.files import PathLike

UNPACKERS: dict[str, Callable[..., Any]] = {".gz": gzip.open, ".bz2": bz2.open, ".xz": lzma.open}
MOST_PIPED_BYTES = 256 << 20  # since nothing tells beforehand whether a pipe or a device ends
FREELY_UNPACKED, MOST_EXPANSION = 16 << 20, 100

_PIECE = 1 << 20
_SECONDS_FOR_A_WRITER = 1


def read_bytes(path: PathLike, limit: int) -> bytes:
    """The file's content, unpacked if its suffix says so. More than `limit` bytes is refused."""
    try:
        # A plain `open` would wait for ever on a named pipe that nothing writes to.
        with open(
            path, "rb", opener=lambda name, mode: os.open(name, mode | os.O_NONBLOCK)
        ) as file:
            return _content(path, file, limit)
    except (OSError, EOFError, lzma.LZMAError, zlib.error, MemoryError) as error:
        raise InputError(f"{path}: {cause_of(error)}") from None


def _content(path: PathLike, stored: BinaryIO, limit: int) -> bytes:
    status, unpack = os.fstat(stored.fileno()), UNPACKERS.get(Path(path).suffix.lower())
    hint = ""
    if not stat.S_ISREG(status.st_mode):
        select.select([stored], [], [], _SECONDS_FOR_A_WRITER)
        os.set_blocking(stored.fileno(), True)
        if limit > MOST_PIPED_BYTES:
            limit, hint = MOST_PIPED_BYTES, " for a pipe or a device"
    too_large = InputError(f"{path}: larger than the limit of {limit >> 20:,} MB{hint}")
    if status.st_size > limit:
        raise too_large
    content = io.BytesIO()
    with unpack(stored) if unpack else nullcontext(stored) as file:
        while content.write(file.read(_PIECE)):
            if content.tell() > limit:
                raise too_large
            if unpack and stored.seekable():
                check_expansion(path, stored.tell(), content.tell())
    if stat.S_ISFIFO(status.st_mode) and not content.tell():
        raise InputError(f"{path}: nothing was written to this pipe")
    return content.getvalue()


def check_expansion(path: PathLike, packed: int, unpacked: int) -> None:
    """Stops a compression bomb long before the format's own limit would."""
    if unpacked > max(FREELY_UNPACKED, MOST_EXPANSION * packed):
        raise InputError(
            f"{path}: unpacks to more than the limit of {MOST_EXPANSION} times its size; "
            "if that is right, save it without compression"
        )


def read_text(path: PathLike, limit: int) -> str:
    """The file as UTF-8, without a byte-order mark, and with every line end as a line feed."""
    content = read_bytes(path, limit)
    check_not_binary(path, content)
    try:
        return io.TextIOWrapper(io.BytesIO(content), "utf-8-sig").read()
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise InputError(f"{path}:{line}: not UTF-8 text; save it as UTF-8") from None


def check_not_binary(path: PathLike, content: bytes) -> None:
    if b"\0" in content:
        raise InputError(
            f"{path}: not UTF-8 text; save it as UTF-8 if it is UTF-16 or a workbook, or unpack it "
            f"if it is an archive whose name does not end in {', '.join(UNPACKERS)}"
        )


def content_suffix(path: PathLike) -> str:
    """The suffix that names the format, in lower case: `.bif` for `Alarm.BIF.gz`."""
    path = Path(path)
    return (Path(path.stem) if path.suffix.lower() in UNPACKERS else path).suffix.lower()


def excerpt(text: str | bytes) -> str:
    """A piece of a file as a message quotes it."""
    shown = text[:60].decode(errors="replace") if isinstance(text, bytes) else text[:60]
    return repr(shown + "..." * (len(text) > 60))


def cause_of(error: Exception) -> str:
    """What a library said, less the error number and the file's name."""
    if isinstance(error, MemoryError):
        return "out of memory"
    return getattr(error, "strerror", None) or str(error)[:200] or type(error).__name__
