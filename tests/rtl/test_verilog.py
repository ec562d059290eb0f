"""What the emitted files promise, apart from the behaviour that `verify` checks."""

import json
import re

import pytest

from coopmc.api import generate
from coopmc.rtl.yosys import run_yosys
from coopmc.sim.simulators import find_simulator
from core_cases import OPTIONS, case, every_core
from emitted import assert_lints, run_plain_bench


@pytest.mark.parametrize(
    ("core", "options"),
    [*every_core(), *OPTIONS, case("gibbs", labels=64), case("gibbs", True, labels=1000)],
)
def test_it_lints_has_no_latch_and_passes_its_own_bench(tmp_path, core, options):
    verilog = generate(core, name="top", output=tmp_path, **options).verilog.read_text()
    assert not re.search(r"\binitial\b.*;|always @\*|\\|^ *reg .* = ", verilog, re.MULTILINE)

    assert_lints(tmp_path)
    checks = ["hierarchy -check -top top", "proc", "flatten", "check -assert"]
    run_yosys(["read_verilog top.v", *checks, "select -assert-none t:*latch*"], tmp_path)

    for standard in ("-g2005", "-g2012"):
        run = run_plain_bench(tmp_path, standard)
        assert run.returncode == 0, run.stdout
        assert "PASS" in run.stdout


def test_the_plain_bench_fails_a_wrong_core(tmp_path):
    right = generate(labels=4, name="top", output=tmp_path)
    wrong = generate(labels=4, name="top", seed=2, output=tmp_path / "other")
    wrong.verilog.replace(right.verilog)
    run = run_plain_bench(tmp_path)
    assert run.returncode != 0
    assert "FAIL" in run.stdout


@pytest.mark.signoff
def test_the_plain_bench_runs_under_verilator(tmp_path):
    generate(labels=5, lanes=2, id_bits=2, name="top", output=tmp_path)
    verilator = find_simulator("verilator")
    built = verilator.run(["verilator", "--binary", "top_tb.v", "top.v"], tmp_path)
    assert built.returncode == 0, built.stdout
    assert "PASS" in verilator.run(["obj_dir/Vtop_tb"], tmp_path).stdout


def test_a_waveform_names_the_stages_and_the_streams_fields(tmp_path):
    generate(labels=4, name="top", output=tmp_path)
    run_plain_bench(tmp_path)
    assert not list(tmp_path.glob("*.vcd"))
    find_simulator("icarus").run(["vvp", "tb", "+waves"], tmp_path)
    words = set((tmp_path / "top_tb.vcd").read_text().split())
    assert {"s1_key_0", "noise_3", "argmax_i_valid", "argmax_o__lane"} <= words


def test_two_cores_compile_into_one_design(tmp_path):
    generate(labels=4, name="first", output=tmp_path)
    generate(labels=5, name="second", output=tmp_path)
    files = ["first.v", "first_tb.v", "second.v", "second_tb.v"]
    built = find_simulator("icarus").run(["iverilog", "-o", "both", *files], tmp_path)
    assert (built.returncode, built.stdout) == (0, "")


def test_the_same_options_give_the_same_bytes_and_no_path(tmp_path, monkeypatch):
    contents = []
    for place in ("here", "there"):
        monkeypatch.setenv("COOPMC_CACHE", str(tmp_path / place / "cache"))
        core = generate("log-fusion", labels=2, output=tmp_path / place)
        contents.append({path.name: path.read_text() for path in core.files})
    assert contents[0] == contents[1]
    assert len(contents[0]) == 6
    assert not any(re.search(r"\.py\b|/tmp|site-packages", text) for text in contents[0].values())


@pytest.mark.parametrize("sampler", ["gumbel", "pipe-tree"])
def test_back_pressure_reaches_no_pipeline_register(tmp_path, sampler):
    generate(labels=16, sampler=sampler, name="top", output=tmp_path)
    run_yosys(["read_verilog top.v", "proc", "opt", "write_json top.json"], tmp_path)
    modules = json.loads((tmp_path / "top.json").read_text())["modules"]
    enabled = {
        name.split("__")[-1]
        for name, module in modules.items()
        if any("EN" in cell["connections"] for cell in module["cells"].values())
    }
    assert "queue" in enabled
    assert enabled <= {"generator", "noise", "queue", "framer"}
