"""From `explore`'s arguments to its files."""

import os
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from coopmc.backend_choice import BackendChoice
from coopmc.errors import InputError
from coopmc.files import PathLike, encode_json, write_whole
from coopmc.generation import core_files
from coopmc.golden.cores.gibbs import DEFAULT_ERROR, GibbsSpec
from coopmc.golden.cores.options import (
    chosen_options,
    construct,
    flag,
    flags_for,
    option,
    options_of,
    validate,
)
from coopmc.manifest import resolve_core
from coopmc.outputs import check_destinations, files_named
from coopmc.studies.explore.exploration import SAVED_FORMAT, Exploration
from coopmc.studies.explore.goal import Goal
from coopmc.studies.explore.jobs import workloads_core
from coopmc.studies.explore.quality import Assessor
from coopmc.studies.explore.report import encode_report
from coopmc.studies.explore.search import Search
from coopmc.studies.runner import Runner
from coopmc.synthesis import SynthOptions
from coopmc.workloads import workload_class
from coopmc.workloads.workload import Workload

_FRONT = "front"
_OWN_FILES = (f"{_FRONT}.json", f"{_FRONT}.csv", "report.html")


@dataclass(frozen=True, kw_only=True)
class ExploreOptions:
    seeds: int | None = option(
        None,
        "runs of the workload on each core (default: 5, or more if answers are checked)",
        (3, 10_000),
    )
    seed: int = option(1, "from which those runs' seeds come", (0, 2**63 - 1))
    name: str | None = option(None, "of the chosen core (default: gibbs_LABELS)", metavar="NAME")
    download: bool = option(True, "fetch a missing simulator from conda-forge")

    def __post_init__(self) -> None:
        validate(self)
        if str(self.name).lower() == _FRONT:
            raise InputError(f"--name cannot be {_FRONT}, since {_FRONT}.json is the Pareto front")


def explore(
    workload: str | None = None,
    *inputs: Any,
    output: PathLike | None = None,
    workers: int | None = None,
    scheduler: str | None = None,
    **options: Any,
) -> Exploration:
    """Find the smallest `gibbs` core for a workload or for `labels`, and write it to `output`.

    `options` are the constraints of `Goal`, those of `ExploreOptions`, the workload's own, and any
    of a core's that are to be fixed and not searched.
    """
    goal, how = Goal(**_taken(Goal, options)), ExploreOptions(**_taken(ExploreOptions, options))
    SynthOptions(target=goal.target, device=goal.device)
    pinned = dict(BackendChoice.take("fixed", how.download, options).core_options)
    resolve_core("gibbs", how.name, labels=2)  # refuses a bad name before any work
    if output is not None:
        own = [Path(output, name) for name in _OWN_FILES]
        check_destinations(files_named(inputs, options), own)

    with Runner(workers=workers, scheduler=scheduler) as runner:
        if workload is None:
            labels, assessor, subject = _label_count(goal, how, options), None, []
            goal = replace(goal, max_error=goal.max_error or DEFAULT_ERROR)
        else:
            owner = workload_class(workload)
            job: Workload = construct(owner, workload, **{**owner.study_defaults, **options})
            job.check_inputs(inputs)
            assessor = Assessor(job.judge(inputs), goal, runner, how.seed, how.seeds)
            (labels,) = runner.map(_labels_of, [assessor.judge], "sizing")
            files = [
                str(each) if isinstance(each, str | os.PathLike) else "FILE" for each in inputs
            ]
            subject = [workload, *files, *flags_for(chosen_options(job))]
        search = Search(
            assessor.judge if assessor else labels, goal, pinned, runner, assessor, how.download
        )
        front = search.run(labels)
        found = Exploration(
            subject=subject,
            goal=goal,
            name=resolve_core(front[0].spec, how.name).name,
            front=front,
            points=list(search.points.values()),
            assessor=assessor,
        )
        if output is not None:
            write_whole(_files(found, Path(output)))
    return found


def _taken(owner: type, options: dict[str, Any]) -> dict[str, Any]:
    return {key: options.pop(key) for key in options_of(owner) if key in options}


def _label_count(goal: Goal, how: ExploreOptions, options: dict[str, Any]) -> int:
    for name in (chosen_options(goal) | chosen_options(how)).keys() & {
        "max_loss",
        "min_ess",
        "seeds",
    }:
        raise InputError(f"{flag(name)} judges a workload's result, so it needs a WORKLOAD")
    if "labels" not in options:
        raise InputError("explore needs a WORKLOAD with its files, or --labels")
    for name in options.keys() - {"labels"}:
        raise InputError(f"explore has no option {flag(name)} without a WORKLOAD")
    return GibbsSpec(labels=options["labels"]).labels


def _labels_of(judge: Any) -> int:
    return workloads_core(judge).labels


def _files(found: Exploration, folder: Path) -> dict[Path, bytes]:
    saved = encode_json(SAVED_FORMAT, found.summary())
    core = found.chosen and resolve_core(found.chosen.spec, found.name)
    contents = (saved, found.csv(), encode_report(found))
    files = {folder / name: content for name, content in zip(_OWN_FILES, contents, strict=True)}
    return files | (core_files(core, folder) if core else {})
