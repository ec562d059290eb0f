"""Grid MRF speed on one thread, beside THRML, and how time and memory grow with the picture."""

import os
import tracemalloc
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from tabulate import tabulate

from common import cpu_timed, data_parser
from coopmc.api import run
from coopmc.formats.pictures import read_picture
from coopmc.golden.workloads.grid.model import GridModel, smoothness_table
from coopmc.golden.workloads.grid.stereo import match_windows, matching_costs

LABELS, TEMPERATURE = 16, 10.0
SWEEPS = 80
CASES = {
    "float": {"backend": "float"},
    "fixed, gumbel": {"backend": "fixed"},
    "fixed, pipe-tree": {"backend": "fixed", "sampler": "pipe-tree"},
    "rtl, gumbel": {"backend": "rtl"},
}


def timed(job: Callable[[], Any]) -> tuple[float, Any]:
    """The least processor time of three runs, of which the first may compile; and a result."""
    results, seconds = zip(*(cpu_timed(job) for _ in range(3)), strict=True)
    return min(seconds), results[-1]


def thrml_job(model: GridModel, start: np.ndarray) -> Callable[[], float]:
    """Checkerboard Gibbs sampling of the same model, compiled whole; the job gives the energy."""
    import jax
    import thrml
    from thrml import models

    rows, columns, _ = model.data.shape
    nodes = [thrml.CategoricalNode() for _ in range(rows * columns)]
    pixels = np.arange(rows * columns).reshape(rows, columns)

    def block(chosen: np.ndarray) -> Any:
        return thrml.Block([nodes[pixel] for pixel in chosen.ravel()])

    here = np.append(pixels[:, :-1], pixels[:-1])
    there = np.append(pixels[:, 1:], pixels[1:])
    unary = jax.numpy.asarray(model.data.reshape(-1, LABELS) / -TEMPERATURE)
    pairs = jax.numpy.broadcast_to(model.smoothness / -TEMPERATURE, (len(here), LABELS, LABELS))
    factors = [
        models.CategoricalEBMFactor([block(pixels)], unary),
        models.SquareCategoricalEBMFactor([block(here), block(there)], pairs),
    ]
    colours = [np.indices(pixels.shape).sum(axis=0) % 2 == colour for colour in (0, 1)]
    spec = thrml.BlockGibbsSpec([block(pixels[colour]) for colour in colours], [])
    samplers = [models.CategoricalGibbsConditional(LABELS)] * 2
    program = thrml.FactorSamplingProgram(spec, samplers, factors, [])
    schedule, everything = thrml.SamplingSchedule(SWEEPS, 1, 1), [block(pixels)]
    state = [jax.numpy.asarray(start[colour], np.uint8) for colour in colours]
    sample = jax.jit(
        lambda key, state: thrml.sample_states(key, program, schedule, state, [], everything)
    )
    return lambda: model.energy(
        np.asarray(sample(jax.random.key(1), state)[0]).reshape(start.shape)
    )


def speed_table(left: np.ndarray, right: np.ndarray) -> str:
    """Our time is the whole API call from the pictures; THRML's is its sampling alone."""
    costs = matching_costs(left, right, LABELS, 60)
    model = GridModel(costs, smoothness_table("potts", LABELS, 20, 1))
    held = {"start_temperature": TEMPERATURE, "end_temperature": TEMPERATURE, "sweeps": SWEEPS}
    peer, energy = timed(thrml_job(model, match_windows(costs)))
    measured = {"THRML": (peer, energy)}
    for name, options in CASES.items():
        seconds, result = timed(partial(run, "stereo", left, right, threads=1, **held, **options))
        measured[name] = seconds, result.energy
    rows = [
        (name, SWEEPS * costs[..., 0].size / seconds / 1e6, peer / seconds, energy)
        for name, (seconds, energy) in measured.items()
    ]
    headers = ("sampler", "M pixels/s", "× THRML", "energy")
    return tabulate(rows, headers, "github", floatfmt=("", ".2f", ".1f", ",.0f"))


def growth_table(left: np.ndarray, right: np.ndarray) -> str:
    rows = []
    for down, across in ((1, 1), (2, 2), (5, 2)):
        pair = [np.tile(picture, (down, across, 1)) for picture in (left, right)]
        job = partial(run, "stereo", *pair, sweeps=SWEEPS // 4, threads=1)
        seconds, _ = timed(job)
        tracemalloc.start()
        job()
        rows.append((down * across, seconds, tracemalloc.get_traced_memory()[1]))
        tracemalloc.stop()
    ratios = np.array(rows) / rows[0]
    return tabulate(ratios, ("pixels ×", "time ×", "peak memory ×"), "github", floatfmt=".1f")


def main() -> None:
    data = data_parser(__doc__).parse_args().data
    if hasattr(os, "sched_setaffinity"):  # XLA starts a thread for each core that it may use
        os.sched_setaffinity(0, [max(os.sched_getaffinity(0))])
    left, right = (read_picture(data / f"stereo/tsukuba-im{side}.png", side).rgb() for side in "LR")
    print(speed_table(left, right), growth_table(left, right), sep="\n\n")


if __name__ == "__main__":
    main()
