"""The commands as functions. Options are the command line's, with underscores for dashes."""

from coopmc.drawing import Sampler
from coopmc.generation import Generated, generate
from coopmc.golden.workloads.bn.network import Factor, Network
from coopmc.manifest import read_manifest
from coopmc.registry import make_spec
from coopmc.running import run
from coopmc.sim.simulators import find_simulator
from coopmc.studies.campaign import Campaign
from coopmc.studies.explore.command import explore
from coopmc.studies.explore.exploration import Exploration
from coopmc.studies.faults import faults
from coopmc.studies.reproduce.command import reproduce
from coopmc.studies.reproduce.reproduction import Reproduction
from coopmc.synthesis import FpgaReport, Report, synth
from coopmc.verification import Verification, verify

__all__ = [
    "Campaign",
    "Exploration",
    "Factor",
    "FpgaReport",
    "Generated",
    "Network",
    "Report",
    "Reproduction",
    "Sampler",
    "Verification",
    "explore",
    "faults",
    "find_simulator",
    "generate",
    "make_spec",
    "read_manifest",
    "reproduce",
    "run",
    "synth",
    "verify",
]
