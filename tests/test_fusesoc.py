"""FuseSoC runs the targets of a generated `.core`."""

import sys
from pathlib import Path

import pytest

from coopmc.api import find_simulator, generate

pytestmark = pytest.mark.signoff

TOOLS = {"lint": "verilator", "sim": "icarus"}


def fusesoc(target, folder):
    command = ["--cores-root", "ip", "run", "--clean", "--target", target, "coopmc:cores:top"]
    homes = {f"XDG_{kind}_HOME": str(folder / kind) for kind in ("CACHE", "CONFIG", "DATA")}
    program = str(Path(sys.executable).with_name("fusesoc"))
    return find_simulator(TOOLS[target]).run([program, *command], folder, **homes)


@pytest.mark.parametrize(
    ("core", "options", "fault"),
    [
        ("norm-tree", {"labels": 4}, (" > ", " < ")),
        ("gibbs", {"labels": 4}, (" ^ ", " | ")),
        ("graph-engine", {"model": "asia"}, (" ^ ", " | ")),
    ],
)
def test_lint_and_sim_pass_until_the_verilog_is_broken(core, options, fault, tmp_path):
    verilog = generate(core, name="top", output=tmp_path / "ip", **options).verilog
    right = verilog.read_text()
    linted, simulated = fusesoc("lint", tmp_path), fusesoc("sim", tmp_path)
    assert linted.returncode == 0, linted.stdout
    assert simulated.returncode == 0, simulated.stdout
    assert "PASS" in simulated.stdout

    undriven = "wire loose; wire tied = loose;\nendmodule"  # of which only -Wall complains
    verilog.write_text(right.replace(*fault).replace("endmodule", undriven))
    linted, simulated = fusesoc("lint", tmp_path), fusesoc("sim", tmp_path)
    assert linted.returncode != 0
    assert "%Warning-UNDRIVEN" in linted.stdout
    assert simulated.returncode != 0
    assert "FAIL" in simulated.stdout
