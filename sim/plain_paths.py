"""Stand-ins for paths with spaces, quotes or accents, which make and conda's programs trip over."""

import os
import stat
from contextlib import suppress
from pathlib import Path

from coopmc.errors import ToolError
from coopmc.golden.cache import digest
from coopmc.golden.tools import is_plain

_LASTING_TEMPORARY = Path("/var/tmp")


def plain_home() -> Path:
    """A folder with a plain path, which lasts and which no other user can write to."""
    home = _LASTING_TEMPORARY / f"coopmc-{os.getuid()}"
    home.mkdir(0o700, exist_ok=True)
    status = home.lstat()
    if status.st_uid != os.getuid() or stat.S_IMODE(status.st_mode) & 0o022 or home.is_symlink():
        raise ToolError(f"{home} is not yours alone, so no program is run from it; remove it")
    return home


def plain_alias(folder: Path) -> Path:
    """The folder, by a link if need be."""
    if is_plain(folder):
        return folder
    link = plain_home() / digest(str(folder))
    with suppress(FileExistsError):
        link.symlink_to(folder)
    return link
