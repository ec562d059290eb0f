"""Amaranth components. Each is made from its spec, and has streams `i` and `o`."""

from coopmc.rtl.divider import Divider
from coopmc.rtl.engines.graph.engine import GraphEngine
from coopmc.rtl.engines.mrf.engine import MrfEngine
from coopmc.rtl.engines.sat.engine import SatEngine
from coopmc.rtl.exp import ApproxExp, TableExp
from coopmc.rtl.log import ApproxLog, TableLog
from coopmc.rtl.log_fusion import LogFusion
from coopmc.rtl.norm import DyNorm, NormTree
from coopmc.rtl.shell import SamplingCore

__all__ = [
    "ApproxExp",
    "ApproxLog",
    "Divider",
    "DyNorm",
    "GraphEngine",
    "LogFusion",
    "MrfEngine",
    "NormTree",
    "SamplingCore",
    "SatEngine",
    "TableExp",
    "TableLog",
]
