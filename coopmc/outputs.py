"""`-o` and `--plot`: checked before any long work, then written together or not at all."""

import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

from coopmc.errors import InputError
from coopmc.files import PathLike, check_writable, write_whole
from coopmc.plots import Plot, check_plot_name, encode_plot


def files_named(inputs: Sequence[Any], options: Mapping[str, Any]) -> list[PathLike]:
    """The files among a command's arguments. An option may be repeated."""
    repeats = (value for value in options.values() if isinstance(value, list | tuple))
    arguments = [*inputs, *options.values(), *(each for value in repeats for each in value)]
    paths = (each for each in arguments if isinstance(each, str | os.PathLike))
    return [path for path in paths if os.path.isfile(path)]  # noqa: PTH113 - it takes any text


def check_destinations(
    read: Sequence[PathLike], results: Iterable[Path], plot: PathLike | None = None
) -> None:
    """Refuse a place that cannot be written, or where an input or another output would be lost."""
    paths = list(results)
    if plot is not None:
        check_plot_name(Path(plot))
        if Path(plot).resolve() in map(Path.resolve, paths):
            raise InputError(f"{plot}: -o writes this file, so --plot needs another name")
        paths.append(Path(plot))
    for path in paths:
        check_writable(path)
        if path.exists() and any(map(path.samefile, read)):
            raise InputError(f"{path}: is an input of this run, so it will not be overwritten")


def write_outputs(
    output: PathLike | None,
    saved: Callable[[Path], dict[Path, bytes]],
    plot: PathLike | None,
    drawn: Callable[[], Plot | list[Plot]],
) -> None:
    files = {} if output is None else saved(Path(output))
    if plot is not None:
        files[Path(plot)] = encode_plot(drawn(), Path(plot))
    write_whole(files)
