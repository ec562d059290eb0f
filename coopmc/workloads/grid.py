"""What the grid workloads share: their options, and the way from a model to a result."""

from abc import abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from coopmc.errors import InputError
from coopmc.formats.pictures import check_map_name, read_label_map
from coopmc.golden.cores.options import flag, option, options_of
from coopmc.golden.formats import Floats
from coopmc.golden.workloads.diagnostics import diagnose
from coopmc.golden.workloads.grid.model import (
    SMOOTHNESS_POWERS,
    Costs,
    GridModel,
    Labels,
    smoothness_table,
)
from coopmc.golden.workloads.grid.summaries import NormalisedError, uncertainty
from coopmc.progress import progress_bar
from coopmc.workloads.grid_judge import EnergyJudge
from coopmc.workloads.grid_result import GridResult, uncertainty_path
from coopmc.workloads.workload import Setting, Workload

MOST_COSTS, MOST_STATES = 1 << 30, 1 << 28
MOST_LABELS = 1024
_SWEEPS = (1, 10**6)
_TEMPERATURES = (1e-9, 1e9)
_SAMPLING_CHAINS = 4


@dataclass(frozen=True)
class GridProblem:
    """A workload's inputs, read. It can be pickled."""

    model: GridModel
    guess: Labels | None = None  # rows × columns × planes, if the model is planes one above another
    finish: Callable[[GridResult], GridResult] | None = None  # adds the workload's own scores
    reference: Labels | None = None


@dataclass(frozen=True, kw_only=True)
class GridWorkload(Workload):
    engine = "mrf-engine"

    mode: str | None = option(
        None,
        "seek the lowest energy, or sample the posterior and its uncertainty "
        "(default: anneal, or sample with --chains or --burn-in)",
        choices=("anneal", "sample"),
    )
    sweeps: int = option(200, "times that each chain updates every pixel", _SWEEPS)
    chains: int | None = option(
        None, f"independent chains (default: 1 to anneal, {_SAMPLING_CHAINS} to sample)", (1, 64)
    )
    burn_in: int | None = option(
        None, "sweeps that sampling discards (default: half)", (0, _SWEEPS[1])
    )
    start: str = option(
        "guess", "first labels: a quick guess, or the paper's", choices=("guess", "random")
    )
    smoothness: str = option(
        "potts", "how the cost of neighbours grows with their distance", choices=SMOOTHNESS_POWERS
    )
    weight: float = option(1.0, "smoothness cost of neighbours at distance 1", (0.0, 1e9))
    smoothness_cap: float = option(2.0, "distance at which that cost stops growing", (0.001, 1e6))
    start_temperature: float | None = option(
        None, "of the first sweep, in units of cost (default: from the costs)", _TEMPERATURES
    )
    end_temperature: float | None = option(
        None, "of annealing's last sweep (default: from the costs)", _TEMPERATURES
    )
    temperature: float = option(1.0, "of the posterior that is sampled", _TEMPERATURES)
    reference: Any = option(None, "a saved result to measure normalised MSE from", metavar="FILE")
    reference_sweeps: int | None = option(
        None, "measure normalised MSE from a float run of this many sweeps", _SWEEPS
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        for name in ("end_temperature",) if self.samples else ("temperature", "burn_in"):
            if getattr(self, name) != options_of(self)[name][1]:
                other = "anneal" if self.samples else "sample"
                raise InputError(f"{flag(name)} has no effect without --mode {other}")
        if self._discarded >= self.sweeps:
            raise InputError(f"--burn-in must be less than --sweeps, which is {self.sweeps}")
        if self.reference is not None and self.reference_sweeps:
            raise InputError("give --reference or --reference-sweeps, not both")

    @property
    def samples(self) -> bool:
        implied = (self.chains or 1) > 1 or self.burn_in is not None
        return self.mode == "sample" if self.mode else implied

    @property
    def _discarded(self) -> int:
        return self.sweeps // 2 if self.burn_in is None else self.burn_in

    def output_paths(self, output: Path) -> list[Path]:
        check_map_name(output)
        return [output, uncertainty_path(output)] if self.samples else [output]

    def pair_costs(self, labels: int, step: float = 1) -> Costs:
        return smoothness_table(self.smoothness, labels, self.weight, self.smoothness_cap, step)

    def estimate(self, marginals: NDArray[np.float32]) -> Labels:
        """The answer after sampling: each pixel's likeliest label."""
        return marginals.argmax(axis=-1).astype(np.int32)

    @abstractmethod
    def problem(self, inputs: Sequence[Any]) -> GridProblem: ...

    def run(self, inputs: Sequence[Any], setting: Setting) -> GridResult:
        return self.infer(self._with_reference(self.problem(inputs)), setting)

    def judge(self, inputs: Sequence[Any]) -> EnergyJudge:
        return EnergyJudge(workload=self, problem=self._with_reference(self.problem(inputs)))

    def schedule(self, problem: GridProblem, seed: int) -> tuple[list[Labels], Floats]:
        """Each chain's first labels, and each sweep's temperature."""
        model, guess = problem.model, problem.guess
        chains = self.chains or (_SAMPLING_CHAINS if self.samples else 1)
        if (states := chains * model.data[..., 0].size) > MOST_STATES:
            raise InputError(
                f"chains × pixels is {states:,}, and the limit is {MOST_STATES:,}; "
                "use fewer --chains"
            )
        if self.start == "random":
            rng = np.random.default_rng(seed)
            starts = [model.random_labels(rng) for _ in range(chains)]
        else:
            starts = [model.cheapest_labels() if guess is None else stacked(guess)] * chains
        return starts, self._temperatures(model, guess is not None and self.start == "guess")

    def infer(self, problem: GridProblem, setting: Setting) -> GridResult:
        from coopmc.golden.engines.backend import EngineBackend
        from coopmc.golden.engines.mrf.chains import run_on_engines
        from coopmc.golden.workloads.grid.chain import Plan, run_chains

        model, guess = problem.model, problem.guess
        name, count = type(self).__name__.lower(), len(model.smoothness)
        error_of = self._error_measure(problem, setting)
        starts, temperatures = self.schedule(problem, setting.seed)
        plan = Plan(temperatures, self._discarded if self.samples else None)
        errors = np.empty((len(starts), self.sweeps))

        with progress_bar(name, "sweep") as progress:

            def watch(sweep: int, labels: Labels) -> None:
                progress(sweep + 1, self.sweeps)
                if error_of:
                    errors[:, sweep] = error_of(labels)

            backend, how = setting.backend, (setting.seed, setting.threads, watch)
            if isinstance(backend, EngineBackend):
                run = run_on_engines(model, starts, plan, backend, *how)
            else:
                run = run_chains(model, starts, plan, backend, *how)

        def unstacked(grid: NDArray[Any]) -> NDArray[Any]:
            if guess is None or guess.ndim == 2:
                return grid
            return np.stack(np.split(grid, guess.shape[2]), axis=2)

        if run.marginals is None:
            labels, marginals = run.labels[run.energies[:, -1].argmin()], None
        else:
            labels, marginals = self.estimate(run.marginals), unstacked(run.marginals)
        result = GridResult(
            **setting.provenance(),
            updates=run.labels.size * self.sweeps,
            seconds=run.seconds,
            workload=name,
            labels=unstacked(labels),
            label_count=count,
            energy=model.energy(labels),
            energies=run.energies,
            errors=errors if error_of else None,
            marginals=marginals,
            uncertainty=None if marginals is None else uncertainty(marginals),
            diagnosis=diagnose(run.energies[:, self._discarded :]) if self.samples else None,
            scores={"normalised_mse": float(error_of(labels))} if error_of else {},
        )
        return problem.finish(result) if problem.finish else result

    def _temperatures(self, model: GridModel, guessed: bool) -> Floats:
        """Geometric cooling: throughout to anneal, and for half the burn-in to sample."""
        # A Potts model of 16 labels melts at 0.62 of its weight, and a good guess should not.
        hot = self.start_temperature or (0.6 if guessed else 0.8) * model.cost_scale
        if not self.samples:
            cold = self.end_temperature or 0.1 * model.cost_scale
            if self.start_temperature and hot < cold:
                raise InputError(
                    f"--end-temperature, {cold:g}, is above --start-temperature, {hot:g}"
                )
            return np.geomspace(cold, max(hot, cold), self.sweeps)[::-1]
        cooling = np.geomspace(max(hot, self.temperature), self.temperature, self._discarded // 2)
        return np.append(cooling, np.full(self.sweeps - len(cooling), self.temperature))

    def _with_reference(self, problem: GridProblem) -> GridProblem:
        if self.reference is None:
            return problem
        *shape, count = problem.model.data.shape
        size = tuple(shape) if problem.guess is None else problem.guess.shape
        labels = read_label_map(self.reference, "the reference", count, size)
        return replace(problem, reference=labels)

    def _error_measure(self, problem: GridProblem, setting: Setting) -> NormalisedError | None:
        from coopmc.golden.backends import Backend

        golden = problem.reference
        if self.reference_sweeps:
            longer = replace(
                self,
                mode="sample" if self.samples else "anneal",
                sweeps=self.reference_sweeps,
                burn_in=None,
                start="guess",
                reference_sweeps=None,
            )
            # Another seed, or a float run would share its luck with its own reference.
            apart = Setting(Backend(), setting.seed + 1, setting.threads)
            golden = longer.infer(replace(problem, finish=None), apart).labels
        if golden is None:
            return None
        return NormalisedError(stacked(golden), len(problem.model.smoothness))


def tuned(name: str, default: Any) -> Any:
    """One of the shared options, with a workload's own default."""
    return field(default=default, metadata={"option": options_of(GridWorkload)[name][0]})


def stacked(planes: NDArray[Any]) -> NDArray[Any]:
    """Rows × columns × planes as one grid, with the planes one above another."""
    return np.concatenate(np.moveaxis(np.atleast_3d(planes), 2, 0))


def check_size(pixels: int, labels: int) -> None:
    if pixels * labels > MOST_COSTS:
        raise InputError(
            f"{pixels:,} pixels × {labels} labels is over the limit of {MOST_COSTS:,} costs; "
            "use a smaller input or fewer labels"
        )


def scored(result: GridResult, scores: dict[str, Any]) -> GridResult:
    return replace(result, scores=result.scores | scores)
