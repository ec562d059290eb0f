"""Generate a core, build policy.v around it, and run test_policy.py under Icarus Verilog."""

import os
import sys
from pathlib import Path

from cocotb_tools.check_results import get_results
from cocotb_tools.runner import get_runner

from coopmc.api import find_simulator, generate

OUT = Path("out/verilog_top")

core = generate(labels=4, input_bits=12, fraction_bits=5, name="pick", output=OUT)

os.environ.update(find_simulator("icarus").environment)  # installs it, unless PATH has one
os.environ["COCOTB_REWRITE_ASSERTION_FILES"] = "test_*.py"  # and not all of NumPy, which is slow
runner = get_runner("icarus")
runner.build(
    sources=[Path(__file__).with_name("policy.v"), core.verilog],
    hdl_toplevel="policy",
    build_dir=OUT,
    timescale=("1ns", "1ps"),
)
tests, failed = get_results(runner.test("test_policy", hdl_toplevel="policy", seed=1))
sys.exit(failed or not tests)
