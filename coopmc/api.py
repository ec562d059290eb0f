"""The commands as functions. Options are the command line's, with underscores for dashes."""

from coopmc.generation import Generated, generate
from coopmc.manifest import read_manifest
from coopmc.registry import make_spec
from coopmc.running import run
from coopmc.synthesis import FpgaReport, Report, synth
from coopmc.verification import Verification, verify

__all__ = [
    "FpgaReport",
    "Generated",
    "Report",
    "Verification",
    "generate",
    "make_spec",
    "read_manifest",
    "run",
    "synth",
    "verify",
]
