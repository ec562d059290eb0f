"""A plan's blocks, sampled with a backend's draws."""

from concurrent.futures import ThreadPoolExecutor

from coopmc.golden.backends import Backend
from coopmc.golden.workloads.bn.blocks import Plan
from coopmc.golden.workloads.bn.chains import BlockChains
from coopmc.golden.workloads.bn.convergence import CHAINS, Goal, Posterior, converge, settled
from coopmc.golden.workloads.bn.demand import demand_for
from coopmc.golden.workloads.bn.graph import Graph
from coopmc.golden.workloads.bn.program import Layout


def infer(
    graph: Graph, plan: Plan, backend: Backend, goal: Goal, *, seed: int, threads: int
) -> Posterior:
    if not graph.free:
        return settled(graph)
    layout = Layout(graph, plan)
    demand = demand_for(backend, max(graph.sizes), layout.most_terms)
    with backend.streams(demand, seed, CHAINS) as streams, ThreadPoolExecutor(threads) as pool:
        # Without DyNorm, the exp table has no entries for log-weights above zero.
        highest = demand.span if not backend.core or backend.core.dynorm else 0.0
        bounds = -demand.span, highest
        return converge(BlockChains(layout, streams, bounds, seed, pool, threads), goal)
