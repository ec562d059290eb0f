"""CoopMC's Fig. 12: the exp table that a Bayesian network needs."""

from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import Any

import numpy as np

from coopmc.golden.formats import Floats
from coopmc.golden.workloads.bn.blocks import single_sites
from coopmc.golden.workloads.bn.chains import BlockChains
from coopmc.golden.workloads.bn.convergence import CHAINS
from coopmc.golden.workloads.bn.demand import demand_for
from coopmc.golden.workloads.bn.graph import Graph
from coopmc.golden.workloads.bn.program import Layout
from coopmc.prose import listed
from coopmc.studies.pages import Paragraph
from coopmc.studies.reproduce.claims import Finding
from coopmc.studies.reproduce.inputs import EVIDENCE
from coopmc.studies.reproduce.lab import Lab
from coopmc.studies.reproduce.parity import CORE_METHOD, Measure, compare
from coopmc.studies.reproduce.table_sweep import ExpTable, Sweep, control_table
from coopmc.workloads.judging import Quality
from coopmc.workloads.workload import Setting

_MEASURE = Measure(Quality("MSE of the marginals"), 0.01**2)  # `run bn`'s default tolerance
_CLAIMED, _BURN_IN = ExpTable(128, 8), 200


def run(lab: Lab) -> Finding:
    sweep, sweeps = Sweep.of(lab), lab.sized(quick=4000, full=10_000)
    seeds = lab.seeds(quick=1, full=3)
    chains = {name: partial(_error, graph, sweeps) for name, graph in lab.inputs.networks.items()}
    runs = compare(lab, _MEASURE, chains, sweep.cores(_CLAIMED), seeds)
    evidence = "; ".join(
        f"{listed(map('='.join, given.items()))} in {name}" for name, given in EVIDENCE.items()
    )
    method = (
        f"{sweep.method} Products go through LogFusion, with TableLog. {CHAINS} chains update one "
        f"variable at a time (eq. 5) for {sweeps:,} sweeps, after {_BURN_IN} that are discarded; "
        f"seeds: {len(seeds)}. The paper gives no evidence, so ours is {evidence}. Asia's frees "
        "the chain from its deterministic OR. The score is the MSE from the exact marginals, where "
        f"the paper's is from an average of float runs. {CORE_METHOD}"
    )
    claim = sweep.claim("Fig. 12", "Bayesian networks", runs, _CLAIMED)
    figure = sweep.figure(runs, "Fig. 12: lower is better.", log_y=True)
    title = "CoopMC Fig. 12: TableExp on Bayesian networks"
    return Finding(title, [claim], [Paragraph(method), figure, control_table(runs, _CLAIMED)])


def exact_marginals(graph: Graph) -> Floats:
    """In the order of `graph.labels`, by summing the whole joint distribution."""
    operands: list[Any] = [part for scope, table in graph.factors for part in (table, scope)]
    sums = [np.einsum(*operands, [variable]) for variable in range(len(graph.sizes))]
    return np.concatenate(sums) / sums[0].sum()


def _error(graph: Graph, sweeps: int, setting: Setting) -> Floats:
    """For a fixed number of sweeps, where `run bn` would go on until its diagnostics pass."""
    layout, backend, seed = Layout(graph, single_sites(graph)), setting.backend, setting.seed
    demand = demand_for(backend, max(graph.sizes), layout.most_terms)
    with backend.streams(demand, seed, CHAINS) as streams, ThreadPoolExecutor(1) as pool:
        chains = BlockChains(layout, streams, (-demand.span, demand.span), seed, pool, 1)
        chains.start()
        chains.advance(_BURN_IN)
        shares = chains.advance(sweeps).mean(axis=0) / sweeps
    return np.mean((shares - exact_marginals(graph)) ** 2, keepdims=True)
