"""Marginals by sampling until the diagnostics pass, or no answer at all."""

import math
import time
from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from coopmc.errors import NoAnswerError
from coopmc.golden.formats import Floats
from coopmc.golden.workloads.bn.blocks import coupling
from coopmc.golden.workloads.bn.graph import Graph, Hold
from coopmc.golden.workloads.diagnostics import Shares, diagnose_visits

CHAINS = 32
HIGHEST_R_HAT = 1.01
QUENCH_SHARPNESS, QUENCH_SWEEPS = 8.0, 16
SCOUTS = 3  # for each rare state
SETTLING = 8  # sweeps for which a scout is held
_ABSENCE = 8  # sweeps without a visit, after which a scout has left
_MOST_SCOUTED = 2048  # rare states; beyond that, those of the most tightly tied variables
_STANDARD_ERRORS = 5  # in an error bound, which must hold for hundreds of states at once
_FEWEST_BATCHES, _FIRST_BATCH = 8, 32
_RARE = 0.1  # of an even share: a state with less is scouted
_ENTRIES = 10  # times that the chains should have entered a mode as heavy as the tolerance
_HOPELESS = 32  # times the budget that a run must seem to need, to be given up early
_BUDGET_READS, _BUDGET_SWEEPS = 1e10, (1 << 13, 1 << 20)  # at a tolerance of 0.01


class Chains(ABC):
    """`CHAINS` chains on one graph, wherever they run."""

    graph: Graph
    barren: Collection[int]  # variables that no other depends on, so that they hold no chain
    blocks: int  # with only one, every sweep is an independent draw
    reads: int  # the work of one chain's sweep, in table entries read by a compiled loop

    @property
    @abstractmethod
    def updates(self) -> int: ...

    @abstractmethod
    def start(self) -> None:
        """Scattered starts find broad modes; half are quenched, to find deep ones."""

    @abstractmethod
    def advance(self, sweeps: int) -> NDArray[np.integer]:
        """The visits of each chain to each of the graph's `labels`, in that many more sweeps."""

    @abstractmethod
    def find_trap(self, holds: Sequence[Hold], patience: int) -> Hold | None:
        """One of these states in which a scout, once it has settled there, `stays`."""


def stays(visited: Callable[[int], Any], patience: int) -> bool:
    """Whether a scout is seen all through `patience` sweeps.

    `visited(sweeps)` runs one or several scouts on, and says which of them were seen.
    """
    present = np.True_
    for _ in range(0, patience, _ABSENCE):
        present = present & visited(_ABSENCE)
        if not present.any():
            return False
    return True


class Check(NamedTuple):
    """The worst figures of any state, after `sweeps` sweeps of each chain."""

    sweeps: int
    error_bound: float
    r_hat: float
    effective_samples: float


class Goal(NamedTuple):
    tolerance: float
    max_sweeps: int | None
    progress: Callable[[int, int], None]


class Posterior(NamedTuple):
    marginals: list[Floats]
    checks: list[Check]  # the last one passed
    blocks: int
    updates: int
    seconds: float


def settled(graph: Graph) -> Posterior:
    """For a graph with no free variable."""
    return Posterior(graph.marginals(np.empty(0)), [Check(0, 0.0, 1.0, 0.0)], 0, 0, 0.0)


def converge(chains: Chains, goal: Goal) -> Posterior:
    tolerance, max_sweeps, progress = goal
    if max_sweeps is None:
        affordable = np.clip(_BUDGET_READS / (CHAINS * chains.reads), *_BUDGET_SWEEPS)
        max_sweeps = int(affordable * max(1, (0.01 / tolerance) ** 2))
    started = time.perf_counter()
    chains.start()
    shares, checks = _sample(chains, tolerance, max_sweeps, progress)
    seconds = time.perf_counter() - started
    marginals = chains.graph.marginals(shares.means)
    return Posterior(marginals, checks, chains.blocks, chains.updates, seconds)


def _sample(
    chains: Chains, tolerance: float, max_sweeps: int, progress: Callable[[int, int], None]
) -> tuple[Shares, list[Check]]:
    graph, is_exact, length = chains.graph, chains.blocks == 1, _FIRST_BATCH
    batches: list[NDArray[np.integer]] = []
    while len(batches) < _FEWEST_BATCHES:
        progress(len(batches) * length, _FEWEST_BATCHES * length)
        batches.append(chains.advance(length))
    checks, scout_from, trap = [], 0, None
    while True:
        sweeps = len(batches) * length
        shares = diagnose_visits(np.array(batches), length)
        bound = _STANDARD_ERRORS * float(shares.errors.max())
        checks.append(Check(sweeps, bound, shares.r_hat, shares.effective_samples))
        agreed = bound <= tolerance and shares.r_hat <= HIGHEST_R_HAT
        if agreed and sweeps >= scout_from:
            patience = math.ceil(CHAINS * sweeps * tolerance / _ENTRIES)
            trap = None if is_exact else chains.find_trap(_suspects(chains, shares), patience)
            if trap is None:
                return shares, checks
            scout_from = 2 * sweeps

        if len(batches) == 2 * _FEWEST_BATCHES:
            batches = [batches[n] + batches[n + 1] for n in range(0, len(batches), 2)]
            length *= 2
        needed = max(sweeps + length, int(sweeps * (bound / tolerance) ** 2))
        if sweeps + length > max_sweeps or needed > _HOPELESS * max_sweeps:
            break
        progress(sweeps, min(needed, max_sweeps))
        batches.append(chains.advance(length))

    if agreed and trap:
        cause = f"the chains seldom reach {graph.name(*trap)}, yet one that starts there stays"
    else:
        worst = graph.name(*graph.labels()[shares.errors.argmax()])
        cause = (
            f"the chains disagree on {worst} (error bound {bound:.2g} for a tolerance of "
            f"{tolerance:g}, R-hat {shares.r_hat:.3f})"
        )
    cure = "raise --max-sweeps" if is_exact else "use larger blocks, or raise --max-sweeps"
    raise NoAnswerError(
        f"no trustworthy answer within {max_sweeps:,} sweeps: after {sweeps:,}, {cause}; {cure}"
    )


def _suspects(chains: Chains, shares: Shares) -> list[Hold]:
    """The rare states, which scouts are to try.

    Chains that all miss a mode agree perfectly. But a state with much weight that is seldom
    entered must also be seldom left, so a scout is put there to see whether it stays.
    """
    graph = chains.graph
    holds = [
        (variable, state)
        for (variable, state), share in zip(graph.labels(), shares.means, strict=True)
        if share * graph.sizes[variable] < _RARE and variable not in chains.barren
    ]
    if len(holds) > _MOST_SCOUTED:
        ties = np.zeros(len(graph.sizes))
        for factor in graph.factors:
            ties[list(factor.scope)] += coupling(factor) * (len(factor.scope) > 1)
        holds = sorted(holds, key=lambda hold: -ties[hold[0]])[:_MOST_SCOUTED]
    return holds
