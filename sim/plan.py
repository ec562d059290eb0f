"""What one run of the cocotb benches will do. It is worked out here and read by the simulator."""

import os
import pickle
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from coopmc.golden.cores.sampling import SEEDS, SamplingSpec
from coopmc.golden.cores.spec import BlockSpec, CoreSpec
from coopmc.golden.engines.image import Program
from coopmc.golden.engines.spec import EngineSpec
from coopmc.golden.formats import Ints
from coopmc.sim.engine_plan import Job, engine_jobs
from coopmc.sim.vectors import (
    Draw,
    Interruption,
    PortVectors,
    Reseed,
    block_vectors,
    close_call_vectors,
    interruption,
    nearly_forbidden_rows,
    stream_vectors,
)

PLAN_VARIABLE = "COOPMC_BENCH_PLAN"

STREAM_RUNS = ("full_rate", "source", "sink", "both", "before_reset", "after_reset")
BLOCK_RUNS = ("full_rate", "idle", "before_reset", "after_reset")

# One vector is worth this many cycles of a small core; wide or slow cores get fewer vectors.
_CYCLES_PER_VECTOR = 16
_MOST_BEATS = 2048


@dataclass(frozen=True)
class Plan:
    spec: CoreSpec
    seed: int
    bench: str  # the module that runs it
    draws: dict[str, list[Draw]] = field(default_factory=dict)
    reseeds: list[Reseed] = field(default_factory=list)
    close_calls: list[Reseed] = field(default_factory=list)
    interruptions: list[Interruption] = field(default_factory=list)
    beats: dict[str, PortVectors] = field(default_factory=dict)
    jobs: list[Job] = field(default_factory=list)
    # Given mutants, the bench's keenest test, or else the others, run with each number on the port.
    mutant_port: str = ""
    mutants: tuple[int, ...] = ()
    keenest: bool = False

    def save(self, path: Path) -> None:
        path.write_bytes(pickle.dumps(self))

    @staticmethod
    def load() -> "Plan":
        plan: Plan = pickle.loads(Path(os.environ[PLAN_VARIABLE]).read_bytes())
        return plan


def make_plan(spec: CoreSpec, seed: int, vectors: int, program: Program | None = None) -> Plan:
    rng = np.random.default_rng(seed)
    if isinstance(spec, EngineSpec):
        return Plan(spec, seed, "engine_bench", jobs=engine_jobs(spec, rng, vectors, program))
    if isinstance(spec, BlockSpec):
        count = _affordable(vectors, spec.cycles_per_sample, spec.inputs[0].count)
        beats = {run: block_vectors(spec, count, rng) for run in BLOCK_RUNS}
        return Plan(spec, seed, "block_bench", beats=beats)

    assert isinstance(spec, SamplingSpec)
    count = _affordable(vectors, spec.cycles_per_sample, spec.design.lanes)
    draws = {
        run: stream_vectors(
            spec, spec.seed, _stream_rows(spec, count, rng, run == "full_rate"), rng
        )
        for run in STREAM_RUNS
    }
    shortest = [row[: spec.design.lanes] for row in spec.stimulus(rng, spec.queue_depth + 2)[4:]]
    draws["blocked"] = stream_vectors(spec, spec.seed, shortest, rng)
    reseeds = [
        (new, stream_vectors(spec, new, _stream_rows(spec, count // 4, rng), rng))
        for new in (*SEEDS, *rng.integers(*SEEDS, 2).tolist())
    ]
    lanes = spec.design.lanes
    in_a_row = _affordable(8 * vectors, 4 * spec.cycles_per_sample, lanes)
    close_calls = close_call_vectors(spec, in_a_row, _affordable(vectors // 4, 1, 2 * lanes), rng)
    lonely = nearly_forbidden_rows(spec, count // 2, rng)
    close_calls.append((spec.seed, stream_vectors(spec, spec.seed, lonely, rng)))
    interruptions = [interruption(spec, late, rng) for late in (False, True)]
    return Plan(spec, seed, "stream_bench", draws, reseeds, close_calls, interruptions)


def port_vectors(
    spec: CoreSpec, vectors: int, program: Program | None = None
) -> PortVectors | list[Job]:
    """One run from reset, for the plain Verilog bench. The same spec gives the same vectors."""
    rng = np.random.default_rng(0)
    if isinstance(spec, EngineSpec):
        return engine_jobs(spec, rng, vectors, program)
    if isinstance(spec, BlockSpec):
        return block_vectors(
            spec, _affordable(vectors, spec.cycles_per_sample, spec.inputs[0].count), rng
        )

    assert isinstance(spec, SamplingSpec)
    count = _affordable(vectors, spec.cycles_per_sample, spec.design.lanes)
    rows = _stream_rows(spec, count, rng, thorough=spec.design.beats <= _MOST_BEATS)
    draws = stream_vectors(spec, spec.seed, rows, rng)
    inputs = [
        {
            "s_axis_tdata": word,
            "s_axis_tlast": int(draw.ends_with_tlast and beat == len(draw.beats)),
            "s_axis_tid": draw.tid,
        }
        for draw in draws
        for beat, word in enumerate(draw.beats, 1)
    ]
    outputs = [
        {"m_axis_tdata": d.label, "m_axis_tuser": int(d.none), "m_axis_tid": d.tid} for d in draws
    ]
    return PortVectors(inputs, outputs)


def _affordable(vectors: int, cycles: int, lanes: int) -> int:
    return max(3, min(vectors, vectors * _CYCLES_PER_VECTOR // (cycles * max(1, lanes // 16))))


def _stream_rows(
    spec: SamplingSpec, count: int, rng: np.random.Generator, thorough: bool = False
) -> list[Ints]:
    """Random rows; if `thorough`, after the corner cases. Very long ones are mostly cut short."""
    rows = spec.stimulus(rng, max(count, 2))
    if spec.design.beats > _MOST_BEATS:
        cut = [row[: rng.integers(1, 300 * spec.design.lanes)] for row in rows]
        return [rows[1], *cut] if thorough else cut
    return rows if thorough or count > 12 else rows[-max(count, 2) :]
