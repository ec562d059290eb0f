"""NumPy `.npz` archives with a format number, a JSON header and no pickles."""

import io
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any
from zipfile import ZipFile

import msgspec
import numpy as np

from coopmc.errors import InputError
from coopmc.files import PathLike
from coopmc.formats.text import read_bytes

MOST_ARCHIVE_BYTES = 8 << 30


def encode_archive(kind: str, format: int, header: Any, **arrays: Any) -> bytes:
    buffer = io.BytesIO()
    text = np.bytes_(msgspec.json.encode(header))
    np.savez_compressed(buffer, kind=kind, format=format, header=text, **arrays)
    return buffer.getvalue()


@contextmanager
def opened_archive(path: PathLike, expected: str) -> Iterator[io.BytesIO]:
    """The file. Whatever goes wrong while it is being read is put down to damage."""
    file = io.BytesIO(read_bytes(path, MOST_ARCHIVE_BYTES))
    try:
        if sum(member.file_size for member in ZipFile(file).infolist()) > MOST_ARCHIVE_BYTES:
            raise InputError(f"{path}: unpacks to more than {MOST_ARCHIVE_BYTES >> 30} GB")
        file.seek(0)
        yield file
    except InputError:
        raise
    except Exception as error:  # zipfile, zlib, NumPy and SciPy raise a dozen kinds
        raise InputError(f"{path}: damaged, or not {expected} ({error})") from None


@contextmanager
def read_archive(path: PathLike, kind: str, format: int, header: Any) -> Iterator[tuple[Any, Any]]:
    """The header, as that type, and the arrays. Raise ValueError inside if they make no sense."""
    with opened_archive(path, f"an {kind}") as file, np.load(file, allow_pickle=False) as arrays:
        if (found := arrays["kind"].item()) != kind:
            raise InputError(f"{path}: holds {found!r}, not an {kind}")
        if (number := arrays["format"].item()) > format:
            raise InputError(
                f"{path}: has format {number}, from a later coopmc; upgrade to open it"
            )
        yield msgspec.json.decode(arrays["header"].item(), type=header), arrays
