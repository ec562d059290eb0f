"""A set of chains on one graph: their starts, their sweeps, and the scouts that check them."""

from collections.abc import Callable, Sequence
from concurrent.futures import Executor
from typing import Any

import numpy as np
from numpy.typing import NDArray

from coopmc.golden.backends import Stream
from coopmc.golden.workloads.bn.blocks import coupling
from coopmc.golden.workloads.bn.kernels import (
    NO_HOLD,
    Bounds,
    Counts,
    Hold,
    pass_messages,
    run_sweeps,
)
from coopmc.golden.workloads.bn.program import Indices, Layout, Workspace
from coopmc.golden.workloads.bn.starts import Starts

_QUENCH_SHARPNESS, _QUENCH_SWEEPS = 8.0, 16
_SCOUTS = 3  # for each rare state
_MOST_SCOUTED = 2048  # rare states; beyond that, those of the most tightly tied variables
_SETTLING = 8  # sweeps for which a scout is held
_ABSENCE = 8  # sweeps without a visit, after which a scout has left


def _rows_apart(rows: int, columns: int, kind: type) -> NDArray[Any]:
    """Zeros, with no cache line in two rows, so that threads do not slow each other."""
    return np.zeros((rows, columns + 32), kind)[:, :columns]


class Chains:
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
        self._graph, self._plan, self._layout, self._program = graph, plan, layout, layout.program
        self._starts = Starts(graph, plan, seed)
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
        """Scattered starts find broad modes; every other one is quenched, to find deep ones."""
        if self._plan.is_exact:
            pass_messages(self._program, self._spaces[0], self._states[0], 0, NO_HOLD)
            return
        self._states[:] = self._starts.scattered(len(self._streams))
        cold = self._layout.workspace(_QUENCH_SHARPNESS)
        for chain in range(0, len(self._streams), 2):
            self._run(chain, cold, self._states[chain], _QUENCH_SWEEPS, NO_HOLD, self._no_visits())

    def advance(self, sweeps: int) -> Counts:
        """The visits of each chain to each state, in that many more sweeps."""
        visits = _rows_apart(len(self._streams), self._program.first_label[-1], np.int32)
        self._each(
            lambda n, space: self._run(n, space, self._states[n], sweeps, NO_HOLD, visits[n])
        )
        return visits

    def find_trap(self, rare: Sequence[Hold], patience: int) -> Hold | None:
        """One of the `rare` states that keeps a chain for `patience` sweeps, if there is one.

        Chains that all miss a mode agree perfectly. But a state with much weight that is seldom
        entered must also be seldom left, so a scout is put there to see whether it stays.
        """
        holds = [hold for hold in rare if hold[0] not in self._plan.barren]
        if len(holds) > _MOST_SCOUTED:
            ties = np.zeros(len(self._graph.sizes))
            for factor in self._graph.factors:
                ties[list(factor.scope)] += coupling(factor) * (len(factor.scope) > 1)
            holds = sorted(holds, key=lambda hold: -ties[hold[0]])[:_MOST_SCOUTED]
        missions = [
            (hold, start) for hold in holds for start in self._starts.having(*hold, _SCOUTS)
        ]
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
        self._run(chain, space, state, _SETTLING, hold, visits)
        for _ in range(0, sweeps, _ABSENCE):
            visits[place] = 0
            self._run(chain, space, state, _ABSENCE, NO_HOLD, visits)
            if not visits[place]:
                return False
        return True

    def _no_visits(self) -> Counts:
        return np.zeros(self._program.first_label[-1], np.int32)

    def _run(
        self, chain: int, space: Workspace, state: Indices, sweeps: int, hold: Hold, visits: Counts
    ) -> None:
        stream = self._streams[chain]
        if not run_sweeps(stream, self._program, space, state, self._bounds, sweeps, hold, visits):
            raise self._graph.network.impossible()
        self._sweeps[chain] += sweeps

    def _each(self, job: Callable[[int, Workspace], None]) -> None:
        def run_share(thread: int) -> None:
            for chain in range(thread, len(self._streams), len(self._spaces)):
                job(chain, self._spaces[thread])

        list(self._pool.map(run_share, range(len(self._spaces))))
