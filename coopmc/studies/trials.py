"""Seeded, judged runs of a workload, as jobs for the runner."""

import copy
import threading
from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache, partial
from typing import TYPE_CHECKING, Any

import numpy as np

from coopmc.backend_choice import BackendChoice
from coopmc.errors import InputError
from coopmc.studies.runner import Runner
from coopmc.workloads.judging import ComparingJudge, Judge, Outcome
from coopmc.workloads.workload import Setting

if TYPE_CHECKING:
    from coopmc.golden.backends import Backend


def run_seeds(seed: int, count: int, family: int = 0) -> list[int]:
    """More runs add to the list, and change none of it. 48 bits survive a spreadsheet."""
    words = np.random.SeedSequence(seed, spawn_key=[family]).generate_state(count, np.uint64)
    return [int(word) >> 16 for word in words]


def calibrated(judge: Judge, runner: Runner, seed: int, max_loss: float | None = None) -> Judge:
    """`judge`, ready to run: it has seen any references that it needs, on seeds of their own."""
    if max_loss is not None and not isinstance(judge, ComparingJudge):
        raise InputError("this workload's answers are checked, so it takes no --max-loss")
    if seeds := run_seeds(seed, judge.reference_runs, family=1):
        judge = judge.against(runner.map(partial(_reference, judge), seeds, "references"))
    if max_loss is not None and isinstance(judge, ComparingJudge):
        return replace(judge, max_loss=max_loss)
    return judge


def judged_runs(
    judge: Judge, backend: BackendChoice, runner: Runner, rates: Sequence[float], seeds: list[int]
) -> dict[float, list[Outcome]]:
    """For each fault rate, a run on each seed."""
    jobs = [(rate, seed) for seed in seeds for rate in rates]  # mixed, so that progress is even
    outcomes = runner.map(partial(_run, judge, backend), jobs, "runs")
    return {rate: outcomes[n :: len(rates)] for n, rate in enumerate(rates)}


def baseline_runs(
    judge: Judge, runner: Runner, rates: Sequence[float], seeds: list[int]
) -> dict[float, list[Outcome]]:
    """The same for the judge's baseline. Without faults its runs are alike, so one is done."""
    jobs = [(rate, seed if rate else 0) for seed in seeds for rate in rates]
    outcomes = runner.map(partial(_run_baseline, judge), jobs, str(judge.baseline))
    return {rate: outcomes[n :: len(rates)] for n, rate in enumerate(rates)}


def _reference(judge: Judge, seed: int) -> Any:
    return judge.reference(setting_for(BackendChoice(), 0.0, seed))


def _run(judge: Judge, backend: BackendChoice, job: tuple[float, int]) -> Outcome:
    return judge.run(setting_for(backend, *job))


def _run_baseline(judge: Judge, job: tuple[float, int]) -> Outcome:
    return judge.run_baseline(setting_for(BackendChoice(), *job))


def setting_for(choice: BackendChoice, rate: float, seed: int) -> Setting:
    backend = _opened(choice, threading.get_ident())
    backend.fault_rate = rate
    return Setting(backend, seed, threads=1)


_opening, _first_opened = threading.Lock(), lru_cache(BackendChoice.open)


@lru_cache(maxsize=1024)
def _opened(choice: BackendChoice, thread: int) -> "Backend":
    """Designing or building a core takes longer than a run, so each thread keeps its backend."""
    with _opening:
        return copy.copy(_first_opened(choice))
