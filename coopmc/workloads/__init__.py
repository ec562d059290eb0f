"""Each workload as users meet it: its options, its files and its result."""

from importlib import import_module
from typing import TYPE_CHECKING

from coopmc.golden.cores.options import unknown_name

if TYPE_CHECKING:
    from coopmc.workloads.workload import Workload

# A workload lives in the module of its name, as this class.
WORKLOADS = {
    "stereo": "Stereo",
    "lda": "Lda",
    "bn": "BayesianNetwork",
    "restore": "Restore",
    "segment": "Segment",
    "separate": "Separate",
    "mrf": "Mrf",
    "sat": "Sat",
    "sort": "Sort",
    "ldpc": "Ldpc",
    "cluster": "Cluster",
}


def workload_class(name: str) -> "type[Workload]":
    if name not in WORKLOADS:
        raise unknown_name("workload", name, WORKLOADS)
    owner: type[Workload] = getattr(import_module(f"{__name__}.{name}"), WORKLOADS[name])
    return owner
