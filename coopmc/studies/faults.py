"""`faults`: many runs of a workload at each of several rates of a fault."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import numpy as np

from coopmc.backend_choice import BackendChoice
from coopmc.errors import InputError
from coopmc.files import PathLike
from coopmc.golden.cores.options import Option, construct, option, validate
from coopmc.outputs import check_destinations, files_named, write_outputs
from coopmc.studies.campaign import AtRate, Campaign, report_paths
from coopmc.studies.runner import Runner
from coopmc.studies.tally import Tally
from coopmc.studies.trials import baseline_runs, calibrated, judged_runs, run_seeds
from coopmc.studies.upsets import (
    GROUPS,
    MOST_DEFAULT_RUNS,
    HardwareCampaign,
    faulty_runs,
    read_groups,
)
from coopmc.workloads import workload_class
from coopmc.workloads.judging import Judge
from coopmc.workloads.workload import Workload

MOST_RUNS = 10**6  # over all rates

_DEFAULT_RATES = {
    "move": "0,0.001,0.01,0.1,0.2",
    "upset": "0,0.0001,0.01,0.1",
    "stuck": "0,0.01,0.1",
}
_RATE = Option("", (0.0, 1.0))


@dataclass(frozen=True, kw_only=True)
class FaultOptions:
    fault: str = option(
        "move",
        "the fault: a uniform move, or a flipped or stuck flip-flop in the generated core",
        choices=_DEFAULT_RATES,
    )
    rates: Any = option(
        None,
        "chances of a fault: in a move, in a clock cycle (upset) or in a flip-flop (stuck) "
        f"(default: {'; '.join(f'{fault} {rates}' for fault, rates in _DEFAULT_RATES.items())})",
        metavar="P,P,...",
    )
    groups: Any = option(
        None, f"flip-flops to strike, in turn (default: {','.join(GROUPS)})", metavar="G,G,..."
    )
    runs: int | None = option(None, "at each rate (default: by the workload)", (1, MOST_RUNS))
    max_loss: float | None = option(
        None,
        "how much worse than fault-free float a right answer may be (default: by the workload)",
        (0.0, 1e6),
    )
    backend: str | None = option(
        None, "what makes the draws (default: float)", choices=("float", "fixed", "rtl")
    )
    seed: int = option(1, "seed of the whole campaign", (0, 2**63 - 1))
    download: bool = option(True, "fetch Verilator from conda-forge if it is needed")

    def __post_init__(self) -> None:
        validate(self)


def faults(
    workload: str,
    *inputs: Any,
    fault: str = FaultOptions.fault,
    rates: str | float | Sequence[float] | None = None,
    groups: str | Sequence[str] | None = None,
    runs: int | None = None,
    max_loss: float | None = None,
    backend: str | None = None,
    seed: int = FaultOptions.seed,
    download: bool = FaultOptions.download,
    workers: int | None = None,
    scheduler: str | None = None,
    output: PathLike | None = None,
    plot: PathLike | None = None,
    **options: Any,
) -> Campaign:
    """Judge `runs` seeded runs at each fault rate. Runs that were done before are not repeated.

    `options` are the workload's own and, for `fixed` and `rtl`, those of a `gibbs` core.
    """
    asked = FaultOptions(
        fault=fault,
        groups=groups,
        runs=runs,
        max_loss=max_loss,
        backend=backend,
        seed=seed,
        download=download,
    )
    chances = read_rates(_DEFAULT_RATES[asked.fault] if rates is None else rates)
    places, owner = _struck_groups(asked), workload_class(workload)
    choice = BackendChoice.take("rtl" if places else asked.backend, asked.download, options)
    job: Workload = construct(owner, workload, **{**owner.study_defaults, **options})
    job.check_inputs(inputs)
    check_destinations(files_named(inputs, options), report_paths(output), plot)

    with Runner(workers=workers, scheduler=scheduler) as runner:
        judge = job.judge(inputs)
        count = asked.runs or min(judge.default_runs, MOST_DEFAULT_RUNS if places else MOST_RUNS)
        if (total := count * len(chances) * max(len(places), 1)) > MOST_RUNS:
            raise InputError(f"that is {total:,} runs in all, and the limit is {MOST_RUNS:,}")
        seeds = run_seeds(asked.seed, count)
        judge = calibrated(judge, runner, asked.seed, asked.max_loss)
        shared: dict[str, Any] = {
            "workload": workload,
            "backend": choice,
            "seed": asked.seed,
            "seeds": seeds,
            "judge": judge,
        }
        if places:
            found = faulty_runs(judge, choice, runner, asked.fault, places, chances, seeds)
            campaign: Campaign = HardwareCampaign(
                **shared, rates=[*found[places[0]]], fault=asked.fault, groups=found
            )
        else:
            campaign = Campaign(**shared, rates=_at_rates(judge, choice, runner, chances, seeds))

    write_outputs(output, campaign.files, plot, campaign.plots)
    return campaign


def _at_rates(
    judge: Judge, choice: BackendChoice, runner: Runner, rates: list[float], seeds: list[int]
) -> list[AtRate]:
    chains = judged_runs(judge, choice, runner, rates, seeds)
    baselines = baseline_runs(judge, runner, rates, seeds) if judge.baseline else {}
    return [
        AtRate(chains[rate], rate, Tally(baselines[rate]) if baselines else None) for rate in rates
    ]


def _struck_groups(asked: FaultOptions) -> list[str]:
    """Those of the core's flip-flops; the paper's fault has none."""
    if asked.fault == "move":
        if asked.groups is not None:
            raise InputError("--groups are of flip-flops; add --fault upset or --fault stuck")
        return []
    if asked.backend not in (None, "rtl"):
        raise InputError(f"--fault {asked.fault} runs on the generated Verilog; drop --backend")
    return read_groups(asked.groups)


def read_rates(given: Any) -> list[float]:
    """From numbers, or from text such as `0,0.01,10%`. Each stands once, in the order given."""
    parts = given.split(",") if isinstance(given, str) else np.ravel(np.array(given, object))
    if not len(parts):
        raise InputError("--rates needs at least one rate")
    return list(dict.fromkeys(abs(_RATE.checked("rates", _number(part))) for part in parts))


def _number(part: Any) -> Any:
    if isinstance(part, str):
        with suppress(ValueError):
            return float(part.strip().replace("%", "e-2"))
    return part
