"""Deka et al.'s Fig. 12: LDPC decoding under faults."""

from collections.abc import Mapping
from functools import partial
from typing import Any

import numpy as np

from coopmc.backend_choice import BackendChoice
from coopmc.golden.workloads.ldpc.code import Code
from coopmc.golden.workloads.ldpc.rates import Rate, bit_error_rate
from coopmc.plots import Curves, Plot
from coopmc.prose import listed, percent, spanned
from coopmc.studies.charts import RunTimes
from coopmc.studies.pages import Figure, Paragraph
from coopmc.studies.reproduce.claims import Claim, Finding
from coopmc.studies.reproduce.lab import Lab
from coopmc.studies.reproduce.robustness import (
    RATES,
    labelled,
    lost_moves,
    run_time_claim,
    run_time_table,
    tallied,
)
from coopmc.studies.trials import setting_for
from coopmc.workloads.judging import Outcome, Verdict
from coopmc.workloads.ldpc import BETAS, FLIPS_PER_BIT, Ldpc

DECIBELS, _TIMED_AT = (4, 5, 6), 5
_LOW_RATES = (0.001, 0.01)


def run(lab: Lab) -> Finding:
    code, frames = lab.inputs.code, lab.sized(quick=300, full=2000)
    jobs = [(rate, ebn0) for rate in RATES for ebn0 in DECIBELS]
    decoded = lab.runner.map(partial(_simulate, code, frames), jobs, "decoding")
    results = dict(zip(jobs, decoded, strict=True))
    errors = {r: [bit_error_rate(results[r, db][1], code.bits) for db in DECIBELS] for r in RATES}
    tallies = tallied({r: [*map(_outcome, *results[r, _TIMED_AT])] for r in RATES})
    inputs = {f"frames at {_TIMED_AT} dB": tallies}

    method = (
        f"McWBF, with the energy of the paper's Fig. 5 and our β of {BETAS['paper']}, decodes "
        f"{frames:,} frames from a Gaussian channel at each fault rate and Eb/N0. A fault flips "
        f"any bit. A frame fails on a wrong codeword, or after {FLIPS_PER_BIT * code.bits:,} "
        "flips, and counts as never ending."
    )
    values = {percent(rate): np.transpose(each) for rate, each in errors.items()}
    plots: list[Plot] = [
        RunTimes(f"McWBF at {_TIMED_AT} dB", "fault rate", "flips", labelled(tallies)),
        Curves(
            "at each fault rate",
            "Eb/N0 (dB)",
            "bit error rate",
            DECIBELS,
            {name: each[0] for name, each in values.items()},
            {name: (each[1], each[2]) for name, each in values.items()},
            log_y=True,
        ),
    ]
    claims = [run_time_claim(12, "McWBF", inputs, lost_moves(inputs)), error_claim(errors)]
    figure = Figure.of_plot(plots, "Fig. 12. Bands are 95% intervals.")
    parts = Paragraph(method), figure, run_time_table("flips", inputs)
    return Finding("Deka Fig. 12: LDPC decoding", claims, parts)


def _simulate(code: Code, frames: int, job: tuple[float, int]) -> tuple[Any, Any]:
    """Each frame's flips and wrong bits."""
    rate, ebn0 = job
    workload = Ldpc(ebn0=ebn0, frames=frames, energy="paper")
    result: Any = workload.run([code], setting_for(BackendChoice(), rate, 1))
    return result.flips, result.bit_errors


def _outcome(flips: int, wrong_bits: int) -> Outcome:
    return Outcome(Verdict.WRONG if wrong_bits else Verdict.RIGHT, int(flips))


def error_claim(errors: Mapping[float, list[Rate]]) -> Claim:
    pairs = {
        f"{percent(rate)} and {ebn0} dB": (free, faulted)
        for rate in _LOW_RATES
        for ebn0, free, faulted in zip(DECIBELS, errors[0], errors[rate], strict=True)
    }
    changed = [
        f"{faulted.value:.2g} against {free.value:.2g} at {place}"
        for place, (free, faulted) in pairs.items()
        if faulted.low > free.high or faulted.high < free.low
    ]
    ratios = [faulted.value / free.value for free, faulted in pairs.values() if free.value]
    return Claim(
        source="Deka Fig. 12",
        statement=f"Faults of {listed(map(percent, _LOW_RATES))} do not change the bit errors",
        paper="unchanged",
        ours=f"{spanned(ratios or [1], '{:.2f}×')} the fault-free rate",
        rule="Its 95% interval overlaps the fault-free one, at both rates and every Eb/N0.",
        holds=not changed,
        cause=f"It is {'; '.join(changed)}. Fig. 5's energy has no term for a bit's own received "
        "value, so only the checks can pull a faulted bit back.",
    )
