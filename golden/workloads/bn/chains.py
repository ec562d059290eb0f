"""A set of chains on one graph: their starts, their sweeps, and the scouts that check them."""

from collections.abc import Callable, Sequence
from concurrent.futures import Executor
from threading import Event
from typing import Any

import numpy as np
from numpy.typing import NDArray

from coopmc.golden.backends import Stream
from coopmc.golden.workloads.bn.convergence import (
    QUENCH_SHARPNESS,
    QUENCH_SWEEPS,
    SCOUTS,
    SETTLING,
    Chains,
    stays,
)
from coopmc.golden.workloads.bn.graph import Hold
from coopmc.golden.workloads.bn.kernels import NO_HOLD, Bounds, Counts, pass_messages, run_sweeps
from coopmc.golden.workloads.bn.program import Indices, Layout, Workspace
from coopmc.golden.workloads.bn.starts import Starts


def _rows_apart(rows: int, columns: int, kind: type) -> NDArray[Any]:
    """Zeros, with no cache line in two rows, so that threads do not slow each other."""
    return np.zeros((rows, columns + 32), kind)[:, :columns]


class BlockChains(Chains):
    """Chain n always draws from stream n, so the thread that runs it changes nothing."""

    def __init__(
        self,
        layout: Layout,
        streams: Sequence[Stream],
        bounds: Bounds,
        seed: int,
        pool: Executor,
        threads: int,
    ) -> None:
        graph, plan = layout.graph, layout.plan
        self.graph, self.barren = graph, plan.barren
        self.blocks, self.reads = len(plan.blocks), layout.reads
        self._plan, self._layout, self._program = plan, layout, layout.program
        self._starts = Starts(graph, plan.barren, seed)
        self._streams, self._bounds, self._pool = streams, bounds, pool
        self._updates_per_sweep = sum(map(len, plan.blocks))
        self._sweeps = [0] * len(streams)
        self._states = _rows_apart(len(streams), len(graph.sizes), np.uint32)
        self._spaces = [layout.workspace() for _ in range(min(threads, len(streams)))]
        # Compile before the clock starts.
        self._run(0, self._spaces[0], self._states[0], 0, NO_HOLD, self._no_visits())

    @property
    def updates(self) -> int:
        return sum(self._sweeps) * self._updates_per_sweep

    def start(self) -> None:
        if self._plan.is_exact:
            pass_messages(self._program, self._spaces[0], self._states[0], 0, NO_HOLD)
            return
        self._states[:] = self._starts.scattered(len(self._streams))
        cold = self._layout.workspace(QUENCH_SHARPNESS)
        for chain in range(0, len(self._streams), 2):
            self._run(chain, cold, self._states[chain], QUENCH_SWEEPS, NO_HOLD, self._no_visits())

    def advance(self, sweeps: int) -> Counts:
        visits = _rows_apart(len(self._streams), self._program.first_label[-1], np.int32)
        self._each(
            lambda n, space: self._run(n, space, self._states[n], sweeps, NO_HOLD, visits[n])
        )
        return visits

    def find_trap(self, holds: Sequence[Hold], patience: int) -> Hold | None:
        missions = [(hold, start) for hold in holds for start in self._starts.having(*hold, SCOUTS)]
        traps: dict[int, Hold] = {}

        def scout(chain: int, space: Workspace) -> None:
            for hold, start in missions[chain :: len(self._streams)]:
                if self._stays(chain, space, start, hold, patience):
                    traps[chain] = hold
                    return

        self._each(scout)
        return traps[min(traps)] if traps else None

    def _stays(self, chain: int, space: Workspace, state: Indices, hold: Hold, sweeps: int) -> bool:
        visits, place = self._no_visits(), self._program.first_label[hold[0]] + hold[1]

        def visited(length: int) -> bool:
            visits[place] = 0
            self._run(chain, space, state, length, NO_HOLD, visits)
            return bool(visits[place])

        self._run(chain, space, state, SETTLING, hold, visits)
        return stays(visited, sweeps)

    def _no_visits(self) -> Counts:
        return np.zeros(self._program.first_label[-1], np.int32)

    def _run(
        self, chain: int, space: Workspace, state: Indices, sweeps: int, hold: Hold, visits: Counts
    ) -> None:
        stream = self._streams[chain]
        if not run_sweeps(stream, self._program, space, state, self._bounds, sweeps, hold, visits):
            raise self.graph.network.impossible()
        self._sweeps[chain] += sweeps

    def _each(self, job: Callable[[int, Workspace], None]) -> None:
        abandoned = Event()  # so that an interrupt waits for one chain, and not for them all

        def run_share(thread: int) -> None:
            for chain in range(thread, len(self._streams), len(self._spaces)):
                if not abandoned.is_set():
                    job(chain, self._spaces[thread])

        try:
            list(self._pool.map(run_share, range(len(self._spaces))))
        finally:
            abandoned.set()
