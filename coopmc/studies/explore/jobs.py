"""What is done to one design, as jobs for the runner."""

from functools import partial
from typing import Any, NamedTuple, NoReturn

import numpy as np

from coopmc.errors import InputError
from coopmc.golden.cores.gibbs import GibbsSpec
from coopmc.golden.error.measure import total_variation
from coopmc.golden.error.suite import CLIP_NATS, standard_suite
from coopmc.golden.formats import LogFormat
from coopmc.golden.stored import restore, store
from coopmc.studies.explore.estimate import Cost
from coopmc.studies.explore.goal import ASIC
from coopmc.studies.explore.space import Options
from coopmc.synthesis import synth
from coopmc.verification import verify
from coopmc.workloads.judging import Judge
from coopmc.workloads.workload import Setting

_UNROUNDED = LogFormat(31, 24)
_TOP = "candidate"  # one name for all, so that the user's own choice of name costs no new build


class Sizing(NamedTuple):
    spec: GibbsSpec
    rounded_error: float


def size(subject: int | Judge, options: Options) -> Sizing | str:
    """The core for a label count or a workload, or why there is none with these options."""
    try:
        if isinstance(subject, Judge):
            spec = workloads_core(subject, options)
        else:
            spec = GibbsSpec(labels=subject, **dict(options))
        return Sizing(settled(spec), error_with_rounding(spec))
    except InputError as error:
        return str(error)


def settled(spec: GibbsSpec) -> GibbsSpec:
    """With all its tables worked out, since they are part of a job's key in the cache."""
    whole: GibbsSpec = restore(store(spec), GibbsSpec)
    return whole


class _Asked(Exception):
    pass


def workloads_core(judge: Judge, options: Options = ()) -> GibbsSpec:
    """A workload says what it needs only by asking for streams, so it is stopped there."""
    from coopmc.golden.backends import Demand, FixedBackend

    class Probe(FixedBackend):
        def streams(self, demand: Demand, *_: Any) -> NoReturn:
            raise _Asked(self.core_for(demand))

    try:
        judge.run(Setting(Probe(**dict(options)), 1, 1))
    except _Asked as asked:
        spec: GibbsSpec = asked.args[0]
        return spec
    raise InputError("this input is answered without a single draw, so it needs no core")


def error_with_rounding(spec: GibbsSpec) -> float:
    """The worst total variation over the suite, from the softmax of log-weights not yet rounded."""
    design, log = spec.design, spec.log
    fine = standard_suite(spec.labels, _UNROUNDED, 0)
    depth = min(CLIP_NATS + 2, (design.ceiling + log.highest) * log.nats_per_code)
    codes = log.encode(
        np.maximum(fine * _UNROUNDED.nats_per_code, -depth) + design.ceiling * log.nats_per_code
    )
    errors = map(partial(total_variation, design), codes, _UNROUNDED.softmax(fine))
    return max(spec.accuracy.worst_tv, float(f"{max(errors):.4g}"))


def synthesize(target: str, device: str | None, spec: GibbsSpec) -> Cost | str:
    """Its cost, or which of the FPGA's resources ran out."""
    try:
        report = synth(spec, name=_TOP, target=target, device=device, blocks=False)
    except InputError as error:
        return str(error).removeprefix("the ")
    return Cost(report.area_um2 if target == ASIC else report.luts, report.samples_per_second)


def failures(download: bool, job: tuple[GibbsSpec, str]) -> list[str]:
    spec, simulator = job
    verification = verify(spec, name=_TOP, sim=simulator, download=download)
    return [f"{outcome.test} on {simulator}" for outcome in verification.failures]
