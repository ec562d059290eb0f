"""Bayesian networks and other discrete factor graphs (CoopMC section II-C)."""

import os
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

from coopmc.errors import InputError
from coopmc.formats.networks import read_network
from coopmc.formats.networks.uai import read_evidence
from coopmc.formats.text import content_suffix
from coopmc.golden.cores.options import option, unknown_name
from coopmc.golden.engines.graph.schedule import Problem
from coopmc.golden.workloads.bn.blocks import WHOLE_LIMIT, Plan, blocked, single_sites
from coopmc.golden.workloads.bn.builtin import BUILT_IN, built_in
from coopmc.golden.workloads.bn.convergence import CHAINS, Goal, Posterior
from coopmc.golden.workloads.bn.graph import Graph
from coopmc.golden.workloads.bn.network import Network
from coopmc.progress import progress_bar
from coopmc.workloads.bn_judge import MarginalJudge
from coopmc.workloads.bn_result import NetworkResult
from coopmc.workloads.workload import Setting, Workload


@dataclass(frozen=True, kw_only=True)
class BayesianNetwork(Workload):
    """Every variable's posterior marginal, sampled until the diagnostics pass.

    NETWORK is a BIF, XMLBIF or UAI file, or one of asia, earthquake and survey. EVID is evidence in
    UAI's format. The output may be .json or .MAR.
    """

    engine = "graph-engine"
    inputs = ("NETWORK", "[EVID]")

    evidence: Mapping[str, Any] | Sequence[str] | None = option(
        None, "an observed state; repeat it for more", metavar="VARIABLE=STATE", repeated=True
    )
    evid_beside: bool = option(True, "read MODEL.uai.evid, if it is there and no EVID is given")
    tolerance: float = option(0.01, "largest sampling error of any marginal", (0.0001, 0.1))
    max_sweeps: int | None = option(
        None, "sweeps of each chain before giving up (default: by the network's size)", (256, 10**9)
    )
    schedule: str = option(
        "blocked",
        "draw variables in blocks, or singly as in the paper",
        choices=("blocked", "single-site"),
    )
    block_limit: int | None = option(
        None,
        "most joint states in one table of a block (default: one block if it fits, else 64)",
        (2, WHOLE_LIMIT),
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.block_limit and self.schedule != "blocked":
            raise InputError("--schedule single-site has no blocks, so it takes no --block-limit")

    def output_paths(self, output: Path) -> list[Path]:
        if output.suffix.lower() not in (".json", ".mar"):
            raise InputError(f"{output}: marginals are saved as .json or .MAR")
        return [output]

    def run(self, inputs: Sequence[Any], setting: Setting) -> NetworkResult:
        from coopmc.golden.engines.backend import EngineBackend

        if not isinstance(setting.backend, EngineBackend):
            return self.infer(*self._planned(inputs), setting)

        from coopmc.golden.engines.graph.host import infer

        problem = self.engine_model(*inputs)
        return self._result(problem.graph.network, partial(infer, problem), setting)

    def engine_model(self, source: Any, evid: Any = None) -> Problem:
        return Problem(self._graph(source, evid), self.schedule != "blocked", self.block_limit)

    def judge(self, inputs: Sequence[Any]) -> MarginalJudge:
        graph, plan = self._planned(inputs)
        # The run and its reference may each be off by the tolerance.
        return MarginalJudge(workload=self, graph=graph, plan=plan, max_loss=2 * self.tolerance)

    def _graph(self, *inputs: Any) -> Graph:
        network = self._network(*inputs)
        return Graph.of(network.given(*self._observations(network)))

    def _planned(self, inputs: Sequence[Any]) -> tuple[Graph, Plan]:
        graph = self._graph(*inputs)
        if self.schedule == "blocked":
            return graph, blocked(graph, self.block_limit)
        return graph, single_sites(graph)

    def infer(self, graph: Graph, plan: Plan, setting: Setting) -> NetworkResult:
        from coopmc.golden.workloads.bn.inference import infer

        return self._result(graph.network, partial(infer, graph, plan), setting)

    def _result(
        self, network: Network, sample: Callable[..., Posterior], setting: Setting
    ) -> NetworkResult:
        with progress_bar("bn", "sweep") as progress:
            goal = Goal(self.tolerance, self.max_sweeps, progress)
            posterior = sample(setting.backend, goal, seed=setting.seed, threads=setting.threads)
        named = zip(network.variables, network.states, posterior.marginals, strict=True)
        return NetworkResult(
            **setting.provenance(),
            **posterior.checks[-1]._asdict(),
            updates=posterior.updates,
            seconds=posterior.seconds,
            marginals={
                name: dict(zip(states, chances.tolist(), strict=True))
                for name, states, chances in named
            },
            evidence=network.named_evidence,
            blocks=posterior.blocks,
            chains=CHAINS,
            tolerance=self.tolerance,
            checks=posterior.checks,
        )

    def _network(self, source: Any, evid: Any = None) -> Network:
        if isinstance(source, Network):
            network = source
        elif not isinstance(source, str | os.PathLike):
            raise InputError(
                f"expected a network, its name or its file, not {type(source).__name__}"
            )
        elif (name := str(source).lower()) in BUILT_IN:
            network = built_in(name)
        elif not Path(source).suffix and not Path(source).exists():
            raise unknown_name("built-in network", name, BUILT_IN)
        else:
            network = read_network(source)
            if evid is None and self.evid_beside and content_suffix(source) == ".uai":
                evid = _evid_beside(Path(source))
        return network if evid is None else read_evidence(evid, network)

    def _observations(self, network: Network) -> list[tuple[str, str]]:
        if isinstance(self.evidence, Mapping):
            return [(str(name), str(state)) for name, state in self.evidence.items()]
        pieces = [self.evidence] if isinstance(self.evidence, str) else self.evidence or []
        observations, known = [], set(network.variables)
        for piece in pieces:
            if not isinstance(piece, str) or "=" not in piece:
                raise InputError(f"--evidence must be VARIABLE=STATE, not {piece!r}")
            # Either name may hold an equals sign, as in CO2Report=>=7.5.
            signs = [place for place, letter in enumerate(piece) if letter == "="]
            splits = [(piece[:sign].strip(), piece[sign + 1 :].strip()) for sign in signs]
            observations.append(next((pair for pair in splits if pair[0] in known), splits[0]))
        return observations


def _evid_beside(model: Path) -> Path | None:
    unpacked = model if model.suffix.lower() == ".uai" else model.with_suffix("")
    evid = unpacked.with_name(f"{unpacked.name}.evid")
    return evid if evid.is_file() else None
