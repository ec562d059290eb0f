"""Deka et al.'s Fig. 13: clustering by a Dirichlet process mixture, under faults."""

from collections.abc import Callable, Mapping
from functools import partial
from itertools import pairwise

import numpy as np

from coopmc.backend_choice import BackendChoice
from coopmc.golden.formats import Floats
from coopmc.golden.workloads.cluster.kernels import mean_squared_error
from coopmc.plots import Curves, Plot, Scatter
from coopmc.prose import listed, percent
from coopmc.studies.pages import Figure, Paragraph
from coopmc.studies.reproduce.claims import Claim, Finding
from coopmc.studies.reproduce.lab import Lab
from coopmc.studies.reproduce.robustness import (
    RATES,
    run_time_claim,
    run_time_table,
    tallied,
)
from coopmc.studies.trials import setting_for
from coopmc.workloads.cluster import Cluster
from coopmc.workloads.cluster_judge import sweeps_to_settle
from coopmc.workloads.cluster_result import ClusterResult
from coopmc.workloads.judging import Outcome, Verdict
from coopmc.workloads.workload import Setting

_CLUSTERS, _POINTS, _SWEEPS = 5, 200, 100
_RADIUS = 8  # of the ring of centres, in standard deviations
_HARMLESS, _TOLERANCE = 0.001, 0.05
_PICTURED = (0.0, 0.001, 0.01)


def run(lab: Lab) -> Finding:
    truth, seeds = np.arange(_POINTS) % _CLUSTERS, lab.seeds(quick=20, full=200)
    angles = 2 * np.pi * truth / _CLUSTERS
    points = np.random.default_rng(1).normal(_RADIUS * np.c_[np.cos(angles), np.sin(angles)])
    sample = Cluster(sweeps=_SWEEPS, start="single").judge([points]).sample
    jobs = [(rate, seed) for rate in RATES for seed in seeds]
    errors = np.array(lab.runner.map(partial(_errors, sample), jobs, "clustering"))
    runs = dict(zip(RATES, np.split(errors, len(RATES)), strict=True))
    curves = {rate: np.median(each, axis=0) for rate, each in runs.items()}
    tallies = tallied({rate: [*map(_settling, each)] for rate, each in runs.items()})
    inputs = {f"{_POINTS} points": tallies}
    bounds = {
        name: mean_squared_error(points, labels.astype(np.uint8))
        for name, labels in (("one cluster", 0 * truth), ("true clusters", truth))
    }
    claims = [
        *error_claims({r: curve[-1] / bounds["true clusters"] for r, curve in curves.items()}),
        run_time_claim(13, "Clustering", inputs, "The cause was not established."),
    ]

    method = (
        f"{_POINTS} points come from {_CLUSTERS} unit Gaussians on a ring of radius {_RADIUS}; the "
        f"paper's own are not published. Each of {len(seeds)} chains at each rate starts from one "
        f"cluster and makes {_SWEEPS} sweeps; the paper's 25 are too few for our fault-free chain "
        "to find all the clusters. A fault sends a point to any cluster, or a new one. The run "
        "time is the sweeps until the mean squared error is within 5% of where it settles, "
        "however high that is."
    )
    lines = {percent(rate): curve for rate, curve in curves.items()}
    lines |= {name: np.full(_SWEEPS, error) for name, error in bounds.items()}
    plots: list[Plot] = []
    for rate in _PICTURED:
        labels = sample(setting_for(BackendChoice(), rate, seeds[0])).last_sample
        groups = {f"cluster {label}": points[labels == label] for label in np.unique(labels)}
        plots.append(Scatter(f"a last sample, at {percent(rate)} faults", "x", "y", {**groups}))
    sweeps = 1 + np.arange(_SWEEPS)
    plots.append(
        Curves("median of the runs", "sweep", "mean squared error", sweeps, {**lines}, log_y=True)
    )
    parts = Paragraph(method), Figure.of_plot(plots, "Fig. 13."), run_time_table("sweeps", inputs)
    return Finding("Deka Fig. 13: clustering", claims, parts)


def _errors(sample: Callable[[Setting], ClusterResult], job: tuple[float, int]) -> Floats:
    return sample(setting_for(BackendChoice(), *job)).mean_squared_errors[1:]


def _settling(errors: Floats) -> Outcome:
    return Outcome(Verdict.RIGHT, sweeps_to_settle(errors))


def error_claims(errors: Mapping[float, float]) -> list[Claim]:
    """From the last sample's median error at each rate, over that of the true clusters."""
    ratios = {rate: errors[rate] for rate in RATES[1:]}
    falls = [percent(high) for low, high in pairwise(ratios) if ratios[high] <= ratios[low]]
    return [
        Claim(
            source="Deka Fig. 13",
            statement=f"Clustering is still right at {percent(_HARMLESS)} faults",
            paper="right",
            ours=f"{ratios[_HARMLESS]:.2f}× the true clusters' mean squared error",
            rule=f"The median final error is within {_TOLERANCE:.0%} of the true clusters'.",
            holds=ratios[_HARMLESS] <= 1 + _TOLERANCE,
            cause=f"The last sample keeps its sweep's faults. Without any it is {errors[0]:.2f}×.",
        ),
        Claim(
            source="Deka Fig. 13",
            statement="Clustering's error grows with the fault rate",
            paper="“gradual degradation”",
            ours=listed(f"{ratio:.3g}× at {percent(rate)}" for rate, ratio in ratios.items()),
            rule=f"The median final error rises with each rate from {percent(_HARMLESS)} up.",
            holds=not falls,
            cause=f"It does not rise at {', '.join(falls)}; the cause was not established.",
        ),
    ]
