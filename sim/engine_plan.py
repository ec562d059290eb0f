"""What an engine's benches will do, and what its model says will come of it."""

from typing import NamedTuple

import numpy as np

from coopmc.golden.cores.sampling import SEEDS
from coopmc.golden.engines.image import Program
from coopmc.golden.engines.spec import EngineSpec

_MOST_BEATS = 20_000  # of a user's own model, for a bench to run it
_VECTORS_PER_MODEL = 100
_TRIES = 20


class Job(NamedTuple):
    """One model's turn on an engine: maybe a reseed, a load, then runs that end in reports."""

    seed: int | None
    image: list[int]
    settings: dict[str, int]
    data: list[int]  # the beats of one sweep
    sweeps: int
    runs: list["Expected"]


class Expected(NamedTuple):
    sweeps_done: int
    solved: bool
    report: list[int]


def engine_jobs(
    spec: EngineSpec, rng: np.random.Generator, vectors: int, own: Program | None = None
) -> list[Job]:
    """Jobs that follow each other from reset. The user's `own` model is first, unless it is big."""
    programs = [_left_to_chance(spec, rng)]
    programs += [spec.stimulus(rng) for _ in range(max(1, vectors // _VECTORS_PER_MODEL - 1))]
    if (
        own
        and len(own.image) + (0 if own.data is None else len(own.data)) * own.sweeps <= _MOST_BEATS
    ):
        programs.insert(0, own)
    model, jobs = spec.model(), []
    for number, program in enumerate(programs):
        seed = int(rng.integers(*SEEDS)) if number % 2 else None
        if seed is not None:
            model.set("seed", seed)
        model.install(program)
        runs = [
            Expected(model.run(program.sweeps, program.data), model.solved, model.report().tolist())
            for _ in range(2 if number == len(programs) - 1 else 1)
        ]
        beats = np.empty(0) if program.data is None else program.data
        data = [int.from_bytes(beat.tobytes(), "little") for beat in beats]
        jobs.append(
            Job(seed, program.image.tolist(), dict(program.settings), data, program.sweeps, runs)
        )
    return jobs


def _left_to_chance(spec: EngineSpec, rng: np.random.Generator) -> Program:
    """A random model whose report depends on the seed, as that of an easy formula does not."""
    for _ in range(_TRIES):
        program, reports = spec.stimulus(rng), set()
        for seed in (spec.seed, spec.seed ^ 1, spec.seed ^ 3):
            model = spec.model()
            model.set("seed", seed)
            model.install(program)
            model.run(program.sweeps, program.data)
            reports.add(model.report().tobytes())
        if len(reports) == 3:
            break
    return program
