"""Writing outputs whole or not at all."""

import json
import os
import shutil
import tempfile
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from threading import RLock
from typing import Any

from coopmc.errors import InputError

PathLike = str | os.PathLike[str]

writing = RLock()  # the program does not leave while this is held


def encode_json(format_number: int, summary: Mapping[str, Any]) -> bytes:
    """A result as it is saved, with the number of its format first."""
    return (json.dumps({"format": format_number, **summary}, indent=2) + "\n").encode()


def check_writable(path: Path) -> None:
    """Refuse, before any long work, a place where a file cannot go."""
    with _explained(path):
        if path.is_dir():
            raise InputError(f"{path}: is a folder, so a file cannot be written there")
        if _stream(path):
            return
        target = _target(path)
        folder = next(parent for parent in target.parents if parent.exists())
        if not folder.is_dir():
            raise InputError(f"{path}: cannot be written, since {folder} is not a folder")
        for place in (folder, target):
            if place.exists() and not os.access(place, os.W_OK):
                raise InputError(f"{path}: cannot be written, since {place} is read-only")


def write_whole(contents: Mapping[Path, bytes]) -> None:
    """Write files so that none replaces an older one until all are on the disk.

    A link is followed, a replaced file hands on its permissions, and a device or a pipe is
    written to as it is.
    """
    for path in contents:
        check_writable(path)
    files = dict(contents)
    for path in contents:
        if stream := _stream(path):
            with _explained(path), open(stream, "wb", closefd=stream is path) as opened:
                opened.write(files.pop(path))
    with writing, ExitStack() as folders:
        staged = {path: _stage(path, content, folders) for path, content in files.items()}
        try:
            _publish(staged)
        except KeyboardInterrupt:
            _publish(staged)  # or old files would be left among new ones
            raise


def _target(path: Path) -> Path:
    return Path(os.path.realpath(path))


def _stream(path: Path) -> Path | int | None:
    """What to open, where there is no file to replace. Our own output may be sent to a file."""
    for descriptor in (1, 2):
        with suppress(OSError):
            if os.path.samestat(path.stat(), os.fstat(descriptor)):
                return descriptor
    return path if path.exists() and not path.is_file() else None


def _stage(path: Path, content: bytes, folders: ExitStack) -> Path:
    with _explained(path):
        target = _target(path)
        target.parent.mkdir(parents=True, exist_ok=True)
        staging = tempfile.TemporaryDirectory(dir=target.parent, prefix=".coopmc-")
        staged = Path(folders.enter_context(staging), target.name)
        with staged.open("wb") as file:
            file.write(content)
            file.flush()
            os.fsync(file)
        with suppress(OSError):  # there is no older file, or it is not ours to imitate
            shutil.copymode(target, staged)
            os.chown(staged, -1, target.stat().st_gid)
            os.chown(staged, target.stat().st_uid, -1)
        return staged


def _publish(staged: Mapping[Path, Path]) -> None:
    for path, finished in staged.items():
        with _explained(path):
            if finished.exists():
                finished.replace(_target(path))


@contextmanager
def _explained(path: Path) -> Iterator[None]:
    try:
        yield
    except BrokenPipeError:
        raise
    except OSError as error:
        raise InputError(f"{path}: cannot be written ({error.strerror})") from None
