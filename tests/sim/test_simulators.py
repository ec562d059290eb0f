import subprocess
import sys

import pytest

from coopmc.api import verify
from coopmc.errors import ToolError
from coopmc.sim.simulators import find_simulator


@pytest.fixture
def bare(tmp_path, monkeypatch):
    """An empty cache, and a PATH with only what the test puts on it."""
    monkeypatch.setenv("COOPMC_CACHE", str(tmp_path / "cache"))
    monkeypatch.setenv("PATH", str(tmp_path))
    return tmp_path


def put_verilator(folder, version):
    program = folder / "verilator"
    program.write_text(f"#!/bin/sh\necho Verilator {version} 2025-01-01\n")
    program.chmod(0o755)


def test_a_new_enough_simulator_on_path_is_used(bare):
    put_verilator(bare, "5.040")
    assert find_simulator("verilator", download=False).version == "5.040"


def test_an_old_one_is_not_and_the_download_can_be_forbidden(bare):
    put_verilator(bare, "5.006")
    with pytest.raises(ToolError, match=r"verilator 5\.036 or newer .* --no-download"):
        find_simulator("verilator", download=False)


def test_the_callers_cocotb_settings_leave_no_test_out(monkeypatch):
    monkeypatch.setenv("COCOTB_TESTCASE", "full_rate")
    assert verify("norm-tree", labels=2, sim="icarus", vectors=5).passed == 3


def test_concurrent_first_uses_install_once_and_say_so(bare):
    script = "from coopmc.sim.simulators import *; print(find_simulator('icarus').version)"
    runs = [
        subprocess.Popen(
            [sys.executable, "-c", script],
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            text=True,
        )
        for _ in range(2)
    ]
    versions, notices = zip(*(run.communicate() for run in runs), strict=True)
    assert versions[0] == versions[1]
    assert float(versions[0]) >= 11
    assert "".join(notices).count("installing iverilog") == 1
    assert find_simulator("icarus", download=False).version == versions[0].strip()


@pytest.mark.signoff
def test_a_damaged_simulator_is_installed_again(bare, capsys):
    version = find_simulator("icarus").version
    (backend,) = bare.glob("cache/simulators/*/lib/ivl/vvp.tgt")
    whole = backend.read_bytes()
    backend.write_bytes(whole[:1000])
    assert find_simulator("icarus").version == version
    assert backend.read_bytes() == whole
    assert capsys.readouterr().err.count("installing iverilog") == 2
