"""The examples run as a user runs them. Each checks itself, and fails if it is wrong."""

import os
import shutil
import subprocess
import sys
import textwrap
from pathlib import Path

import pytest

EXAMPLES = Path(__file__).parents[1] / "examples"


def run_example(script, folder):
    # Under pytest, cocotb's runner checks the results itself; a user's run must do without.
    environment = {**os.environ, "PYTEST_CURRENT_TEST": ""}
    return subprocess.run(
        [sys.executable, script], cwd=folder, env=environment, capture_output=True, text=True
    )


@pytest.mark.parametrize(
    ("script", "verdict"),
    [
        ("amaranth_design.py", "all 200 days match"),
        pytest.param("verilog_top/run.py", "PASS=1 FAIL=0", marks=pytest.mark.signoff),
    ],
)
def test_a_design_matches_the_golden_model(script, verdict, tmp_path):
    done = run_example(EXAMPLES / script, tmp_path)
    assert done.returncode == 0, done.stdout + done.stderr
    assert verdict in done.stdout


@pytest.mark.signoff
def test_the_verilog_tops_test_notices_a_lost_sign(tmp_path):
    top = shutil.copytree(EXAMPLES / "verilog_top", tmp_path / "copy") / "policy.v"
    top.write_text(top.read_text().replace("scores[8*i+7]", "1'b0"))
    done = run_example(top.with_name("run.py"), tmp_path)
    assert done.returncode == 1
    assert "PASS=0 FAIL=1" in done.stdout


@pytest.mark.signoff
def test_the_own_model_prints_what_the_index_says(tmp_path):
    done = run_example(EXAMPLES / "own_model.py", tmp_path)
    assert done.returncode == 0, done.stderr
    assert "rtl" in done.stdout
    assert textwrap.indent(done.stdout, "    ") in (EXAMPLES / "README.md").read_text()
