"""NumPy `.npz` archives with a format number, a JSON header and no pickles."""

import io
import warnings
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from typing import Any, BinaryIO
from zipfile import ZIP_DEFLATED, ZIP_STORED, ZipFile

import msgspec
import numpy as np

from coopmc.errors import InputError
from coopmc.files import PathLike
from coopmc.formats.text import cause_of, check_expansion, read_bytes

MOST_BYTES = 8 << 30


def encode_archive(kind: str, format: int, header: Any, **arrays: Any) -> bytes:
    buffer = io.BytesIO()
    text = np.bytes_(msgspec.json.encode(header))
    np.savez_compressed(buffer, kind=kind, format=format, header=text, **arrays)
    return buffer.getvalue()


@contextmanager
def opened_archive(
    path: PathLike, expected: str, tables: Collection[str] = ()
) -> Iterator[BinaryIO]:
    """The file. Whatever goes wrong while it is being read is put down to damage.

    The arrays named in `tables` may be nearly all zeros, and so shrink as much as a bomb does.
    """
    file = io.BytesIO(read_bytes(path, MOST_BYTES))
    try:
        members = ZipFile(file).infolist()
        # zipfile unpacks the other methods in one go, whatever size a member declares.
        if any(member.compress_type not in (ZIP_STORED, ZIP_DEFLATED) for member in members):
            raise ValueError("NumPy does not pack arrays that way")
        if sum(member.file_size for member in members) > MOST_BYTES:
            raise InputError(f"{path}: unpacks to more than the limit of {MOST_BYTES >> 30} GB")
        others = [member for member in members if member.filename[: -len(".npy")] not in tables]
        check_expansion(path, len(file.getvalue()), sum(member.file_size for member in others))
        file.seek(0)
        with warnings.catch_warnings(action="ignore"):  # of headers that Python 2 wrote
            yield file
    except InputError:
        raise
    except MemoryError as error:
        raise InputError(f"{path}: damaged, or too large for the memory ({error})") from None
    except Exception as error:  # zipfile, zlib, NumPy and SciPy raise a dozen kinds
        raise InputError(f"{path}: damaged, or not {expected} ({cause_of(error)})") from None


@contextmanager
def read_archive(
    path: PathLike, kind: str, format: int, header: Any, tables: Collection[str]
) -> Iterator[tuple[Any, Any]]:
    """The header, as that type, and the arrays. Raise ValueError inside if they make no sense."""
    with (
        opened_archive(path, f"an {kind}", tables) as file,
        np.load(file, allow_pickle=False) as arrays,
    ):
        if (found := arrays["kind"].item()) != kind:
            raise InputError(f"{path}: holds {found!r}, not an {kind}")
        if (number := arrays["format"].item()) > format:
            raise InputError(
                f"{path}: has format {number}, from a later coopmc; upgrade to open it"
            )
        yield msgspec.json.decode(arrays["header"].item(), type=header), arrays
