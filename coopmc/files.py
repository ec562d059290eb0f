"""Writing outputs whole or not at all."""

import json
import os
import tempfile
from collections.abc import Mapping
from contextlib import ExitStack
from pathlib import Path
from typing import Any

from coopmc.errors import InputError

PathLike = str | os.PathLike[str]


def encode_json(format_number: int, summary: Mapping[str, Any]) -> bytes:
    """A result as it is saved, with the number of its format first."""
    return (json.dumps({"format": format_number, **summary}, indent=2) + "\n").encode()


def check_writable(path: Path) -> None:
    """Refuse, before any long work, a place where a file cannot go."""
    folder = next(parent for parent in path.absolute().parents if parent.exists())
    if path.is_dir():
        raise InputError(f"{path}: is a folder, so a file cannot be written there")
    if not folder.is_dir():
        raise InputError(f"{path}: cannot be written, since {folder} is not a folder")
    if not os.access(folder, os.W_OK):
        raise InputError(f"{path}: cannot be written, since {folder} is read-only")


def write_whole(contents: Mapping[Path, bytes]) -> None:
    """Write files so that none replaces an older one until all are on the disk."""
    for path in contents:
        check_writable(path)
    staged = {}
    with ExitStack() as folders:
        for path, content in contents.items():
            try:
                path.parent.mkdir(parents=True, exist_ok=True)
                staging = tempfile.TemporaryDirectory(dir=path.parent, prefix=".coopmc-")
                staged[path] = Path(folders.enter_context(staging), path.name)
                staged[path].write_bytes(content)
            except OSError as error:
                raise InputError(f"{path}: cannot be written ({error.strerror})") from None
        for path, finished in staged.items():
            finished.replace(path)
