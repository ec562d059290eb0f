"""Every core, by name. A new core is a spec, a component and a line here."""

from importlib import import_module
from typing import Any

from coopmc.golden.cores.divider import DividerSpec
from coopmc.golden.cores.exp import ApproxExpSpec, TableExpSpec
from coopmc.golden.cores.gibbs import GibbsSpec
from coopmc.golden.cores.log import ApproxLogSpec, TableLogSpec
from coopmc.golden.cores.log_fusion import LogFusionSpec
from coopmc.golden.cores.norm import DyNormSpec, NormTreeSpec
from coopmc.golden.cores.options import construct, unknown_name
from coopmc.golden.cores.sampling import (
    PipeTreeSamplerSpec,
    SequentialSamplerSpec,
    TreeSamplerSpec,
)
from coopmc.golden.cores.spec import CoreSpec
from coopmc.golden.engines.graph.spec import GraphEngineSpec
from coopmc.golden.engines.mrf.spec import MrfEngineSpec
from coopmc.golden.engines.sat.spec import SatEngineSpec

# Components go by their name in `coopmc.rtl`, so that listing the cores does not load Amaranth.
_COMPONENTS: dict[type[CoreSpec], str] = {
    GibbsSpec: "SamplingCore",
    NormTreeSpec: "NormTree",
    DyNormSpec: "DyNorm",
    TableExpSpec: "TableExp",
    TableLogSpec: "TableLog",
    LogFusionSpec: "LogFusion",
    SequentialSamplerSpec: "SamplingCore",
    TreeSamplerSpec: "SamplingCore",
    PipeTreeSamplerSpec: "SamplingCore",
    DividerSpec: "Divider",
    ApproxExpSpec: "ApproxExp",
    ApproxLogSpec: "ApproxLog",
    SatEngineSpec: "SatEngine",
    MrfEngineSpec: "MrfEngine",
    GraphEngineSpec: "GraphEngine",
}

CORES = {owner.kind: owner for owner in _COMPONENTS}


def spec_class(core: str) -> type[CoreSpec]:
    if core not in CORES:
        raise unknown_name("core", core, CORES)
    return CORES[core]


def make_spec(core: str = "gibbs", **options: Any) -> CoreSpec:
    spec: CoreSpec = construct(spec_class(core), core, **options)
    return spec


def component_class(spec: CoreSpec) -> Any:
    """The Amaranth component that is made from `spec`."""
    return getattr(import_module("coopmc.rtl"), _COMPONENTS[type(spec)])
