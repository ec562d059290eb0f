"""`bn` on engines. They make every draw; the host gives starts and reads counters."""

from collections.abc import Sequence
from concurrent.futures import Executor, ThreadPoolExecutor
from functools import partial

import numpy as np

from coopmc.errors import NoAnswerError
from coopmc.golden.engines.backend import EngineBackend
from coopmc.golden.engines.device import Device
from coopmc.golden.engines.graph.compiler import Linker
from coopmc.golden.engines.graph.schedule import Problem
from coopmc.golden.engines.graph.spec import GraphEngineSpec
from coopmc.golden.formats import Ints, ceil_div
from coopmc.golden.workloads.bn.convergence import (
    CHAINS,
    QUENCH_SHARPNESS,
    QUENCH_SWEEPS,
    SCOUTS,
    SETTLING,
    Chains,
    Goal,
    Posterior,
    converge,
    settled,
    stays,
)
from coopmc.golden.workloads.bn.graph import Hold
from coopmc.golden.workloads.bn.program import Indices
from coopmc.golden.workloads.bn.starts import Starts

_SCOUT_ENGINES = 4
_READS_PER_CYCLE = 32  # that a compiled loop makes in the time of a simulated cycle
_CYCLES_PER_RUN = 1 << 22  # Ctrl-C waits for a thread to end its run


def infer(
    problem: Problem, backend: EngineBackend, goal: Goal, *, seed: int, threads: int
) -> Posterior:
    if not problem.graph.free:
        return settled(problem.graph)
    spec = backend.engine_for(GraphEngineSpec, problem)
    linker = Linker(spec, problem)
    count = CHAINS // linker.chains + _SCOUT_ENGINES
    with backend.devices(spec, seed, count) as devices, ThreadPoolExecutor(threads) as pool:
        return converge(EngineChains(spec, linker, devices, seed, pool), goal)


class EngineChains(Chains):
    """The last engines are the scouts', so that the others keep their chains."""

    def __init__(
        self,
        spec: GraphEngineSpec,
        linker: Linker,
        devices: Sequence[Device],
        seed: int,
        pool: Executor,
    ) -> None:
        schedule, links = linker.schedule, len(linker.assembly.links)
        self.graph, self.barren = schedule.graph, schedule.barren
        self.blocks, self.reads = schedule.blocks, links * _READS_PER_CYCLE
        self._spec, self._linker, self._pool = spec, linker, pool
        self._engines, self._scouts = devices[:-_SCOUT_ENGINES], devices[-_SCOUT_ENGINES:]
        self._sweeps = dict.fromkeys(devices, 0)
        self._longest_run = min(
            (1 << spec.counter_bits) - 1, ceil_div(_CYCLES_PER_RUN, links * linker.chains)
        )
        self._starts = Starts(self.graph, self.barren, seed)
        self._first_labels = np.cumsum([0, *self.graph.sizes])
        variables, states, self._counters = np.array(list(linker.counted())).T
        self._labels = self._first_labels[variables] + states
        self._clearing, self._releasing = linker.patch(), linker.patch(tables=linker.tables())

    @property
    def updates(self) -> int:
        """Draws, so a merged group counts once."""
        return sum(self._sweeps.values()) * self._linker.chains * len(self._linker.schedule.draws)

    def start(self) -> None:
        linker = self._linker
        starts = linker.schedule.first_states(self._starts, CHAINS)
        for engine, own in zip(self._engines, np.split(starts, len(self._engines)), strict=True):
            engine.load(linker.whole(own))
        if self.blocks == 1:
            return
        for scout in self._scouts:
            scout.load(linker.whole(starts[: linker.chains]))
        sharpened = np.concatenate(linker.assembly.tables(self._spec.log, QUENCH_SHARPNESS))
        for engine in self._engines[::2]:
            self._prepare(engine, QUENCH_SWEEPS, tables=sharpened)

    def advance(self, sweeps: int) -> Ints:
        return np.vstack(list(self._pool.map(partial(self._visits, sweeps=sweeps), self._engines)))

    def find_trap(self, holds: Sequence[Hold], patience: int) -> Hold | None:
        chains = self._linker.chains
        missions = [
            (hold, starts)
            for hold in holds
            for _ in range(ceil_div(SCOUTS, chains))
            if len(starts := self._starts.having(*hold, chains))
        ]

        def scout(number: int) -> Hold | None:
            own = missions[number::_SCOUT_ENGINES]
            engine = self._scouts[number]
            return next((hold for hold, at in own if self._stays(engine, at, hold, patience)), None)

        return next(filter(None, list(self._pool.map(scout, range(_SCOUT_ENGINES)))), None)

    def _stays(self, engine: Device, starts: Indices, hold: Hold, patience: int) -> bool:
        linker, place = self._linker, self._first_labels[hold[0]] + hold[1]
        self._prepare(engine, SETTLING, tables=linker.tables(hold), labels=linker.labels(starts))
        return stays(lambda sweeps: self._visits(engine, sweeps)[:, place] > 0, patience)

    def _prepare(self, engine: Device, sweeps: int, **sections: Ints) -> None:
        """Run under other tables, and put the model's back."""
        engine.load(self._linker.patch(**sections))
        self._sweeps[engine] += engine.run(sweeps)
        engine.load(self._releasing)

    def _visits(self, engine: Device, sweeps: int) -> Ints:
        visits = np.zeros((self._linker.chains, self._first_labels[-1]), np.int64)
        for done in range(0, sweeps, self._longest_run):
            engine.load(self._clearing)
            self._sweeps[engine] += engine.run(min(self._longest_run, sweeps - done))
            report = engine.report().astype(np.int64)
            if report[-1]:  # no run is long enough to overflow a counter
                raise NoAnswerError(
                    "no answer: a draw found every weight rounded to zero; give the sampler DyNorm"
                )
            counters = report[:-1].reshape(len(visits), -1)
            np.add.at(visits.T, self._labels, counters.T[self._counters])
        return visits
