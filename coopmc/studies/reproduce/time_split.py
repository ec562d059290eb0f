"""CoopMC's Table II: how a CPU's time divides between PG, SD and PU."""

import time
from collections.abc import Callable, Mapping
from functools import partial
from itertools import cycle, islice
from typing import Any, NamedTuple

import numpy as np

from coopmc.golden.backends import Backend, Demand
from coopmc.golden.formats import Floats
from coopmc.prose import listed, spanned
from coopmc.studies.pages import Figure, Paragraph, Table
from coopmc.studies.reproduce.claims import NEAR_ENOUGH, Claim, Finding
from coopmc.studies.reproduce.lab import Lab
from coopmc.studies.reproduce.textbook import (
    BATCH,
    GridTextbook,
    LdaTextbook,
    NetworkTextbook,
    Textbook,
    sample,
)

STAGES = ("PG", "SD", "PU")
PAPER = {
    "restore": (88.00, 9.20, 2.81),
    "stereo": (76.49, 14.78, 8.73),
    "segment": (45.71, 31.69, 22.60),
    "separate": (46.14, 31.63, 22.23),
    "asia": (46.00, 52.37, 1.63),
    "earthquake": (44.97, 53.36, 1.68),
    "survey": (45.96, 52.45, 1.59),
}
PAPER_LDA = np.mean([(40.26, 53.23, 6.50), (42.84, 56.34, 0.83), (39.14, 53.20, 7.66)], axis=0)
_POINTS = 15  # of a hundred


def run(lab: Lab) -> Finding:
    rng, inputs = np.random.default_rng(1), lab.inputs
    samplers: dict[str, Textbook] = {
        **{
            name: GridTextbook(problem.model, workload.temperature, rng)
            for name, (workload, problem) in inputs.grids.items()
        },
        **{name: NetworkTextbook(graph) for name, graph in inputs.networks.items()},
        **{name: LdaTextbook(model, rng) for name, model in inputs.corpora.items()},
    }
    batches = lab.sized(quick=1000, full=5000)
    timed = lab.runner.map(partial(time_stages, batches), samplers.values(), "timing")
    return finding(dict(zip(samplers, timed, strict=True)), batches)


def time_stages(batches: int, sampler: Textbook) -> Floats:
    """Each stage's nanoseconds an update. The medians leave out compiling and interruptions."""
    weights, drawn = np.empty((BATCH, sampler.labels)), np.empty(BATCH, np.int64)
    times = []
    with Backend().streams(Demand(sampler.labels, np.inf), 1, 1) as (stream,):
        for batch in islice(cycle(sampler.batches), batches):
            # An empty batch costs what the call and the clock do.
            empty, whole = (
                [
                    _nanoseconds(sampler.generate, rows, weights),
                    _nanoseconds(sample, stream, weights, drawn[: len(rows)]),
                    _nanoseconds(sampler.update, rows, drawn),
                ]
                for rows in (batch[:0], batch)
            )
            times.append(np.subtract(whole, empty) / len(batch))
    return np.median(times, axis=0).clip(min=0)


def _nanoseconds(stage: Callable[..., None], *arguments: Any) -> int:
    started = time.thread_time_ns()
    stage(*arguments)
    return time.thread_time_ns() - started


def finding(nanoseconds: Mapping[str, Floats], batches: int) -> Finding:
    ours = {name: 100 * times / times.sum() for name, times in nanoseconds.items()}
    paper = {name: np.array(PAPER.get(name, PAPER_LDA)) for name in ours}
    gaps = {name: np.abs(ours[name] - paper[name]) for name in ours}
    far = [name for name in ours if gaps[name].max() > _POINTS]
    worst = max(gaps, key=lambda name: gaps[name].max())
    slowest_update = max(ours, key=lambda name: ours[name][2])
    floor = NEAR_ENOUGH * min(100 - shares[2] for shares in PAPER.values())

    def costs(name: str) -> str:
        pairs = zip(STAGES, nanoseconds[name], strict=True)
        return f"An update of {name} takes {listed(f'{ns:.1f} ns in {s}' for s, ns in pairs)}"

    claims = [
        Claim(
            source="CoopMC Table II",
            statement="PG and SD dominate the run time",
            paper="77% to 99%",
            ours=spanned((100 - shares[2] for shares in ours.values()), "{:.0f}%"),
            rule=f"They take at least {floor:.0f}% in every workload: "
            f"{NEAR_ENOUGH:.0%} of the paper's lowest share.",
            holds=100 - ours[slowest_update][2] >= floor,
            cause=f"{costs(slowest_update)}.",
        ),
        Claim(
            source="CoopMC Table II",
            statement="The time divides as in the table",
            paper=f"{worst}: {_shares(paper[worst])}",
            ours=f"{worst}: {_shares(ours[worst])}, the furthest off; "
            f"{len(ours) - len(far)} of {len(ours)} workloads agree",
            rule=f"Every share is within {_POINTS} points of the paper's.",
            holds=not far,
            cause=f"{costs(worst)}. A split belongs to one program on one CPU, and the paper "
            "describes neither, so the difference cannot be traced further.",
        ),
    ]
    method = (
        "Our workloads' kernels fuse the three stages, so this times plain compiled loops in "
        "double precision, written from the paper's equations. PG includes the exponential, SD is "
        "a running sum, a random number and a scan, and PU stores the label and any counts. Each "
        f"stage runs over a batch of {BATCH} updates between two readings of the thread's CPU "
        f"clock, less the time of an empty batch; the figures are medians of {batches:,} batches. "
        "A batch is pixels of one colour, one variable in many chains, or successive tokens that "
        "see the counts from before it. The corpora stand beside the mean of the paper's three."
    )
    table = Table(
        ("workload", "ns an update", "PG / SD / PU, %", "the paper's"),
        [
            (name, f"{nanoseconds[name].sum():.1f}", _shares(ours[name]), _shares(paper[name]))
            for name in ours
        ],
    )
    plots = [_Split(title, shares) for title, shares in (("ours", ours), ("the paper's", paper))]
    figure = Figure.of_plot([*plots], "Table II: each stage's share of the time.")
    return Finding(
        "CoopMC Table II: the run-time split", claims, [Paragraph(method), table, figure]
    )


def _shares(shares: Floats) -> str:
    return " / ".join(f"{share:.0f}" for share in shares)


class _Split(NamedTuple):
    title: str
    shares: Mapping[str, Floats]
    x_label: str = "share of the run time (%)"
    y_label: str = "workload"

    def draw(self, axes: Any) -> dict[str, Any]:
        shares = np.array(list(self.shares.values())).T
        axes.set(xlim=(0, 125), xticks=range(0, 101, 20))  # room for the legend
        axes.invert_yaxis()
        return {
            stage: axes.barh(list(self.shares), widths, left=ends - widths, zorder=2)
            for stage, widths, ends in zip(STAGES, shares, shares.cumsum(axis=0), strict=True)
        }
