"""Marginals by sampling until the diagnostics pass, or no answer at all."""

import math
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple

import numpy as np

from coopmc.errors import NoAnswerError
from coopmc.golden.backends import Backend
from coopmc.golden.formats import Floats
from coopmc.golden.workloads.bn.blocks import Plan
from coopmc.golden.workloads.bn.chains import Chains
from coopmc.golden.workloads.bn.demand import demand_for
from coopmc.golden.workloads.bn.graph import Graph
from coopmc.golden.workloads.bn.program import Layout
from coopmc.golden.workloads.diagnostics import Shares, diagnose_visits

CHAINS = 32
HIGHEST_R_HAT = 1.01
_STANDARD_ERRORS = 5  # in an error bound, which must hold for hundreds of states at once
_FEWEST_BATCHES, _FIRST_BATCH = 8, 32
_RARE = 0.1  # of an even share: a state with less is scouted
_ENTRIES = 10  # times that the chains should have entered a mode as heavy as the tolerance
_HOPELESS = 32  # times the budget that a run must seem to need, to be given up early
_BUDGET_READS, _BUDGET_SWEEPS = 1e10, (1 << 13, 1 << 20)  # at a tolerance of 0.01


class Check(NamedTuple):
    """The worst figures of any state, after `sweeps` sweeps of each chain."""

    sweeps: int
    error_bound: float
    r_hat: float
    effective_samples: float


class Posterior(NamedTuple):
    marginals: list[Floats]
    checks: list[Check]  # the last one passed
    updates: int
    seconds: float


def infer(
    graph: Graph,
    plan: Plan,
    backend: Backend,
    *,
    tolerance: float,
    max_sweeps: int | None,
    seed: int,
    threads: int,
    progress: Callable[[int, int], None],
) -> Posterior:
    if not graph.free:
        return Posterior(graph.marginals(np.empty(0)), [Check(0, 0.0, 1.0, 0.0)], 0, 0.0)
    layout = Layout(graph, plan)
    demand = demand_for(backend, max(graph.sizes), layout.most_terms)
    if max_sweeps is None:
        affordable = np.clip(_BUDGET_READS / (CHAINS * layout.reads), *_BUDGET_SWEEPS)
        max_sweeps = int(affordable * max(1, (0.01 / tolerance) ** 2))

    with backend.streams(demand, seed, CHAINS) as streams, ThreadPoolExecutor(threads) as pool:
        # Without DyNorm, the exp table has no entries for log-weights above zero.
        highest = demand.span if not backend.core or backend.core.dynorm else 0.0
        chains = Chains(layout, streams, (-demand.span, highest), seed, pool, threads)
        started = time.perf_counter()
        chains.start()
        shares, checks = _converge(chains, graph, plan, tolerance, max_sweeps, progress)
        seconds = time.perf_counter() - started
    return Posterior(graph.marginals(shares.means), checks, chains.updates, seconds)


def _converge(
    chains: Chains,
    graph: Graph,
    plan: Plan,
    tolerance: float,
    max_sweeps: int,
    progress: Callable[[int, int], None],
) -> tuple[Shares, list[Check]]:
    labels, length = graph.labels(), _FIRST_BATCH
    batches = [chains.advance(length) for _ in range(_FEWEST_BATCHES)]
    checks, scout_from, trap = [], 0, None
    while True:
        sweeps = len(batches) * length
        shares = diagnose_visits(np.array(batches), length)
        bound = _STANDARD_ERRORS * float(shares.errors.max())
        checks.append(Check(sweeps, bound, shares.r_hat, shares.effective_samples))
        agreed = bound <= tolerance and shares.r_hat <= HIGHEST_R_HAT
        if agreed and sweeps >= scout_from:
            rare = [
                (variable, state)
                for (variable, state), share in zip(labels, shares.means, strict=True)
                if share * graph.sizes[variable] < _RARE
            ]
            patience = math.ceil(CHAINS * sweeps * tolerance / _ENTRIES)
            trap = None if plan.is_exact else chains.find_trap(rare, patience)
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
        worst = graph.name(*labels[shares.errors.argmax()])
        cause = (
            f"the chains disagree on {worst} (error bound {bound:.2g} for a tolerance of "
            f"{tolerance:g}, R-hat {shares.r_hat:.3f})"
        )
    cure = "raise --max-sweeps" if plan.is_exact else "use larger blocks, or raise --max-sweeps"
    raise NoAnswerError(
        f"no trustworthy answer within {max_sweeps:,} sweeps: after {sweeps:,}, {cause}; {cure}"
    )
