"""Whether a core keeps a workload's result right, judged against `float` and its own spread."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from coopmc.backend_choice import BackendChoice
from coopmc.errors import NoAnswerError
from coopmc.golden.formats import Floats
from coopmc.golden.workloads.diagnostics import Diagnosis
from coopmc.studies.explore.goal import Goal
from coopmc.studies.explore.space import Options
from coopmc.studies.runner import Runner
from coopmc.studies.trials import calibrated, run_seeds, setting_for
from coopmc.workloads.judging import ComparingJudge, Judge, Outcome, Verdict

SPREADS_IN_HAND = 3  # standard deviations between the mean loss and the limit, for unseen seeds
R_HAT_MARGIN = 0.05
_SEEDS = 5
_FIRST_SEEDS = 2  # are enough to turn a poor core away
_FLOAT_DIAGNOSES = 3


@dataclass(frozen=True)
class Assessment:
    outcomes: list[Outcome]
    losses: Floats  # one for each seed, in the terms of `max_loss`
    diagnosis: Diagnosis | None = None
    misses: tuple[tuple[str, float, str], ...] = ()

    @property
    def spread(self) -> float:
        return float(self.losses.std(ddof=1))

    def figures(self) -> dict[str, Any]:
        figures = {
            "quality": np.mean([np.nan if o.quality is None else o.quality for o in self.outcomes]),
            "loss": self.losses.mean(),
            "loss_spread": self.spread,
            **(self.diagnosis._asdict() if self.diagnosis else {}),
        }
        known = {
            key: float(value) if np.isfinite(value) else None for key, value in figures.items()
        }
        return {**known, "seeds": len(self.outcomes)}


class Assessor:
    def __init__(
        self, judge: Judge, goal: Goal, runner: Runner, seed: int, seeds: int | None
    ) -> None:
        self._goal, self._runner = goal, runner
        self.compares = isinstance(judge, ComparingJudge)
        # The limit stays out of the judge, so that another one needs no new runs.
        self.judge = judge = calibrated(judge, runner, seed)
        usual = judge.max_loss if isinstance(judge, ComparingJudge) else 0.0
        self.max_loss = usual if goal.max_loss is None else goal.max_loss
        count = seeds or (_SEEDS if self.compares else judge.default_runs)
        self.seeds = run_seeds(seed, count, family=2)
        (self._float_runs,) = self._map(_outcome, [None], self.seeds, "float runs")
        self.floating = Assessment(self._float_runs, self._losses(self._float_runs))
        self._check_float()
        (diagnoses,) = self._map(_diagnosis, [None], self.seeds[:_FLOAT_DIAGNOSES], "float chains")
        if None not in diagnoses:
            r_hats, samples = zip(*diagnoses, strict=True)
            self.floating = replace(self.floating, diagnosis=Diagnosis(max(r_hats), min(samples)))

    @property
    def limit(self) -> float:
        """On a core's mean loss. Where answers are checked, float's own failures are allowed."""
        return self.max_loss + (0 if self.compares else float(self.floating.losses.mean()))

    def _like_float(self, runs: int) -> float:
        """The most that so many runs can lose, and not be told from float."""
        return float(self.floating.losses.mean() + 2 * self.floating.spread * np.sqrt(2 / runs))

    def _check_float(self) -> None:
        """If float itself fails, every core would pass or none would."""
        losses = self.floating.losses
        if np.isnan(losses).any() or (not self.compares and self._like_float(len(losses)) >= 1):
            raise NoAnswerError(
                "no answer: float itself fails too often for a core to be judged against it; give "
                "the workload a larger budget, or an easier input"
            )

    def assess(self, cores: Sequence[Options]) -> list[Assessment]:
        """In rounds, so that a core that fails one costs nothing in the next."""
        found: dict[Options, Assessment] = {}

        def hopeful() -> list[Options]:
            return [core for core in cores if core not in found or not found[core].misses]

        first_round = [self.seeds[:_FIRST_SEEDS]] * self.compares
        for seeds in [*first_round, self.seeds]:
            tried = hopeful()
            for core, runs in zip(tried, self._map(_outcome, tried, seeds, "runs"), strict=True):
                found[core] = self._by_results(runs)
        if self.floating.diagnosis:
            tried = hopeful()
            diagnoses = self._map(_diagnosis, tried, self.seeds[:1], "chains")
            for core, (diagnosis,) in zip(tried, diagnoses, strict=True):
                found[core] = self._by_chain(found[core], diagnosis)
        return [found[core] for core in cores]

    def pictures(self, cores: Sequence[Options | None]) -> list[NDArray[np.uint8] | None]:
        """The result of the first seed on each core; None stands for `float`."""
        return [picture for (picture,) in self._map(_picture, cores, self.seeds[:1], "pictures")]

    def _map(
        self, measure: Any, cores: Sequence[Options | None], seeds: list[int], title: str
    ) -> list[list[Any]]:
        jobs = [(core, seed) for core in cores for seed in seeds]
        answers = self._runner.map(partial(measure, self.judge), jobs, title)
        return [answers[start : start + len(seeds)] for start in range(0, len(jobs), len(seeds))]

    def _losses(self, runs: list[Outcome]) -> Floats:
        """Where answers are checked, a run loses all or nothing."""
        if not isinstance(self.judge, ComparingJudge):
            return np.array([run.verdict != Verdict.RIGHT for run in runs], float)
        qualities, floats = (
            np.array([run.quality for run in each], float) for each in (runs, self._float_runs)
        )
        return self.judge.loss(qualities, float(floats.mean()))

    def _by_results(self, runs: list[Outcome]) -> Assessment:
        assessment, floating = Assessment(runs, self._losses(runs)), self.floating
        loss, misses = float(assessment.losses.mean()), []
        spread = max(floating.spread, assessment.spread * (len(runs) == len(self.seeds)))
        # A core that cannot be told from float passes, however tight the limit.
        in_hand = SPREADS_IN_HAND * spread * self.compares
        allowed = max(self.limit - in_hand, self._like_float(len(runs)))
        if np.isnan(loss):
            misses.append(("max_loss", np.inf, "a run gave no trustworthy answer"))
        elif loss > allowed:
            how = f"it loses {loss:.3g}, where the spread between seeds allows {allowed:.3g}"
            misses.append(("max_loss", loss / max(allowed, 1e-12), how))
        elif not self.compares and self._goal.min_ess:
            median, usual = _steps(runs, 50), _steps(self._float_runs, 75)
            if median > usual:
                how = f"its median run takes {median:,.0f} steps, past float's 75th percentile"
                misses.append(("min_ess", median / max(usual, 1), how))
        return replace(assessment, misses=tuple(misses))

    def _by_chain(self, assessment: Assessment, diagnosis: Diagnosis | None) -> Assessment:
        assert self.floating.diagnosis is not None
        (usual_r_hat, usual_samples), misses = self.floating.diagnosis, []
        r_hat, samples = diagnosis or (np.inf, 0.0)
        if samples < self._goal.min_ess * usual_samples:
            how = f"its effective sample size is {samples / usual_samples:.0%} of float's"
            misses.append(
                ("min_ess", self._goal.min_ess * usual_samples / max(samples, 1e-12), how)
            )
        elif self._goal.min_ess and r_hat > usual_r_hat + R_HAT_MARGIN:
            how = f"its R-hat is {r_hat:.3f}, and float's {usual_r_hat:.3f}"
            misses.append(("min_ess", r_hat / usual_r_hat, how))
        return replace(assessment, diagnosis=diagnosis, misses=tuple(misses))


def _steps(runs: list[Outcome], percentile: int) -> float:
    steps = [np.inf if run.steps is None else run.steps for run in runs]
    return float(np.percentile(steps, percentile, method="higher"))


Job = tuple[Options | None, int]


def _setting(job: Job) -> Any:
    core, seed = job
    return setting_for(BackendChoice() if core is None else BackendChoice("fixed", core), 0.0, seed)


def _outcome(judge: Judge, job: Job) -> Outcome:
    return judge.run(_setting(job))


def _diagnosis(judge: Judge, job: Job) -> Diagnosis | None:
    return judge.diagnose(_setting(job))


def _picture(judge: Judge, job: Job) -> NDArray[np.uint8] | None:
    return judge.picture(_setting(job))
