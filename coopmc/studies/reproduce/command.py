"""`reproduce`: run the papers' experiments, and report on their claims."""

import os
import shlex
from collections.abc import Sequence
from dataclasses import dataclass
from importlib import import_module
from pathlib import Path
from typing import Any

from coopmc.errors import InputError
from coopmc.files import PathLike, check_writable, write_whole
from coopmc.golden.cores.options import flags_for, option, unknown_name, validate
from coopmc.studies.reproduce.reproduction import FILES, Reproduction
from coopmc.studies.runner import Runner

# Each is a module here with a function `run`, and reads these members of `Inputs`.
EXPERIMENTS = {
    "time-split": ("grids", "corpora"),
    "dynorm": ("grids",),
    "exp-error": (),
    "mrf-tables": ("grids",),
    "bn-tables": (),
    "lda-tables": ("corpora",),
    "kernel-area": (),
    "samplers": (),
    "end-to-end": (),
    "sat-peaks": ("small_formula",),
    "mcsat": ("structured_formulas",),
    "mcsort": (),
    "mcwbf": ("code",),
    "clustering": (),
}
_QUICK_DOCUMENTS, _DOCUMENTS = 150, 500


@dataclass(frozen=True, kw_only=True)
class ReproduceOptions:
    quick: bool = option(False, "use fewer seeds, shorter chains and smaller sweeps")
    data: PathLike | None = option(
        None, "the public data sets' folder (default: generated stand-ins)", metavar="DIR"
    )
    only: Any = option(
        None, f"experiments to run, of {', '.join(EXPERIMENTS)}", metavar="NAME,NAME,..."
    )

    def __post_init__(self) -> None:
        validate(self)


def reproduce(
    output: PathLike | None = None,
    *,
    quick: bool = False,
    data: PathLike | None = None,
    only: str | Sequence[str] | None = None,
    workers: int | None = None,
    scheduler: str | None = None,
) -> Reproduction:
    """Judge the papers' claims, and write the report in `output`. No job is done twice."""
    quick = ReproduceOptions(quick=quick).quick
    names, folder = _chosen(only), None if data is None else Path(data)
    if data is not None and not os.path.isdir(data):  # noqa: PTH112 - a Path takes "" for "."
        raise InputError(f"{data}: --data must be a folder that exists")
    for name in FILES if output is not None else ():
        check_writable(Path(output or "", name))

    from coopmc.studies.reproduce.inputs import Inputs
    from coopmc.studies.reproduce.lab import Lab

    with Runner(workers=workers, scheduler=scheduler) as runner:
        inputs = Inputs(folder, _QUICK_DOCUMENTS if quick else _DOCUMENTS)
        for name in names:  # so that a bad file is refused before any long work
            for member in EXPERIMENTS[name]:
                getattr(inputs, member)
        lab = Lab(runner, inputs, quick)
        findings = {
            name: import_module(f"{__package__}.{name.replace('-', '_')}").run(lab)
            for name in names
        }

    given = {"quick": quick or None, "data": data, "only": only and ",".join(names)}
    words = flags_for({name: value for name, value in given.items() if value is not None})
    words += [] if output is None else ["-o", str(output)]
    reproduction = Reproduction(
        quick=quick,
        data=folder,
        command=shlex.join(["coopmc", "reproduce", *words]),
        substitutions=inputs.substitutions,
        findings=findings,
    )
    if output is not None:
        write_whole(reproduction.files(Path(output)))
    return reproduction


def _chosen(only: str | Sequence[str] | None) -> list[str]:
    """In the papers' order."""
    if only is None:
        return list(EXPERIMENTS)
    given = only.split(",") if isinstance(only, str) else only
    names = [str(name).strip().lower() for name in given]
    for name in names or [""]:
        if name not in EXPERIMENTS:
            raise unknown_name("experiment", name, EXPERIMENTS)
    return [name for name in EXPERIMENTS if name in names]
