"""Seeded, judged runs of a workload, as jobs for the runner."""

from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from coopmc.errors import InputError
from coopmc.running import BackendChoice
from coopmc.studies.runner import Runner
from coopmc.workloads.judging import ComparingJudge, Judge
from coopmc.workloads.workload import Setting

REFERENCE_RUNS = 3


def run_seeds(seed: int, count: int, family: int = 0) -> list[int]:
    """More runs add to the list, and change none of it. 48 bits survive a spreadsheet."""
    words = np.random.SeedSequence(seed, spawn_key=[family]).generate_state(count, np.uint64)
    return [int(word) >> 16 for word in words]


def calibrated(judge: Judge, runner: Runner, seed: int, max_loss: float | None = None) -> Judge:
    """`judge`, ready to run: if it compares, it has seen `float` on seeds of its own."""
    if not isinstance(judge, ComparingJudge):
        if max_loss is not None:
            raise InputError("this workload's answers are checked, so it takes no --max-loss")
        return judge
    seeds = run_seeds(seed, REFERENCE_RUNS, family=1)
    judge = judge.against(runner.map(partial(_reference, judge), seeds, "float reference"))
    return judge if max_loss is None else replace(judge, max_loss=max_loss)


def _reference(judge: ComparingJudge, seed: int) -> Any:
    return judge.reference(Setting(BackendChoice().open(), seed, threads=1))
