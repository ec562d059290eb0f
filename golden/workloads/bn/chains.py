"""A set of chains on one graph: their starts, their sweeps, and the scouts that check them."""

from collections.abc import Callable, Sequence
from concurrent.futures import Executor

import numpy as np

from coopmc.golden.backends import Stream
from coopmc.golden.formats import Ints
from coopmc.golden.workloads.bn.blocks import Plan
from coopmc.golden.workloads.bn.feasible import Constraints
from coopmc.golden.workloads.bn.graph import Graph
from coopmc.golden.workloads.bn.kernels import NO_HOLD, Counts, Hold, pass_messages, run_sweeps
from coopmc.golden.workloads.bn.program import Indices, Layout, Workspace

_SCOUTS = 3  # for each rare state
_SETTLING = 8  # sweeps for which a scout is held
_ABSENCE = 8  # sweeps without a visit, after which a scout has left


class Chains:
    """Chain n always draws from stream n, so the thread that runs it changes nothing."""

    def __init__(
        self,
        graph: Graph,
        plan: Plan,
        layout: Layout,
        streams: Sequence[Stream],
        span: float,
        pool: Executor,
        threads: int,
    ) -> None:
        self._graph, self._plan, self._program = graph, plan, layout.program
        self._streams, self._span, self._pool = streams, span, pool
        self._updates_per_sweep = sum(map(len, plan.blocks))
        self._sweeps = [0] * len(streams)
        self._states = [np.zeros(len(graph.sizes), np.uint32) for _ in streams]
        self._spaces = []
        for _ in range(min(threads, len(streams))):
            tables = layout.logs, layout.inputs
            # Only one block's messages never change, and can be shared.
            logs, inputs = tables if plan.is_exact else map(np.copy, tables)
            self._spaces.append(Workspace.around(logs, inputs, max(graph.sizes)))
        # Compile before the clock starts.
        self._run(0, self._spaces[0], self._states[0], 0, NO_HOLD, self._no_visits())

    @property
    def updates(self) -> int:
        return sum(self._sweeps) * self._updates_per_sweep

    def start(self, seed: int) -> None:
        """Scatter the chains over the joint states that are possible, likely or not."""
        if self._plan.is_exact:
            pass_messages(self._program, self._spaces[0], self._states[0], 0, NO_HOLD)
            return
        barren = set(self._plan.barren.values())
        factors = [factor for n, factor in enumerate(self._graph.factors) if n not in barren]
        self._constraints = Constraints(self._graph.sizes, factors)
        self._rng = np.random.default_rng(seed)
        self._starts: list[Ints] = []
        for state in self._states:
            start = self._constraints.solve(self._rng, {})
            if start is None:
                raise self._graph.network.impossible()
            self._starts.append(start)
            state[:] = start

    def advance(self, sweeps: int) -> Counts:
        """The visits of each chain to each state, in that many more sweeps."""
        visits = [self._no_visits() for _ in self._streams]
        self._each(
            lambda n, space: self._run(n, space, self._states[n], sweeps, NO_HOLD, visits[n])
        )
        return np.array(visits)

    def find_trap(self, rare: Sequence[Hold], patience: int) -> Hold | None:
        """One of the `rare` states that keeps a chain for `patience` sweeps, if there is one.

        Chains that all miss a mode agree perfectly. But a state with much weight that is seldom
        entered must also be seldom left, so a scout is put there to see whether it stays.
        """
        missions = [
            (hold, start)
            for hold in rare
            if hold[0] not in self._plan.barren
            for start in self._starts_with(*hold)
        ]
        traps: dict[int, Hold] = {}

        def scout(chain: int, space: Workspace) -> None:
            for hold, start in missions[chain :: len(self._streams)]:
                if self._stays(chain, space, start.astype(np.uint32), hold, patience):
                    traps[chain] = hold
                    return

        self._each(scout)
        return traps[min(traps)] if traps else None

    def _starts_with(self, variable: int, label: int) -> list[Ints]:
        """A start for each scout, or none if the state turns out to be impossible."""
        found = [start for start in self._starts if start[variable] == label]
        if not found:
            start = self._constraints.solve(self._rng, {variable: label})
            if start is None:
                return []
            self._starts.append(start)
            found = [start]
        return [found[pick] for pick in self._rng.integers(len(found), size=_SCOUTS)]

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
        if not run_sweeps(stream, self._program, space, state, self._span, sweeps, hold, visits):
            raise self._graph.network.impossible()
        self._sweeps[chain] += sweeps

    def _each(self, job: Callable[[int, Workspace], None]) -> None:
        def run_share(thread: int) -> None:
            for chain in range(thread, len(self._streams), len(self._spaces)):
                job(chain, self._spaces[thread])

        list(self._pool.map(run_share, range(len(self._spaces))))
