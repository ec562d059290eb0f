"""NumPy `.npz` archives with a format number, a JSON header and no pickles."""

import io
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, BinaryIO
from zipfile import ZipFile

import msgspec
import numpy as np

from coopmc.errors import InputError
from coopmc.files import PathLike
from coopmc.formats.documents import MOST_BYTES
from coopmc.formats.text import content_suffix, read_bytes

MOST_ARCHIVE_BYTES = 8 << 30


def encode_archive(kind: str, format: int, header: Any, **arrays: Any) -> bytes:
    buffer = io.BytesIO()
    text = np.bytes_(msgspec.json.encode(header))
    np.savez_compressed(buffer, kind=kind, format=format, header=text, **arrays)
    return buffer.getvalue()


@contextmanager
def opened_archive(path: PathLike, expected: str) -> Iterator[BinaryIO]:
    """The file. Whatever goes wrong while it is being read is put down to damage."""
    try:
        packed = content_suffix(path) != Path(path).suffix.lower()
        with io.BytesIO(read_bytes(path, MOST_BYTES)) if packed else Path(path).open("rb") as file:
            if sum(member.file_size for member in ZipFile(file).infolist()) > MOST_ARCHIVE_BYTES:
                raise InputError(f"{path}: unpacks to more than {MOST_ARCHIVE_BYTES >> 30} GB")
            file.seek(0)
            yield file
    except InputError:
        raise
    except OSError as error:
        raise InputError(f"{path}: {error.strerror or error}") from None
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
