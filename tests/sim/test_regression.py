"""`verify` passes the generated Verilog, and fails Verilog that is wrong."""

import json
import re
import shlex

import pytest

from coopmc.api import generate, verify
from coopmc.golden.stored import restore
from core_cases import OPTIONS, SIZES, case, every_core


def assert_passes(result, tests):
    assert not result.failures, result.failures[0].failure
    assert result.passed >= tests


@pytest.mark.parametrize(("core", "options"), [*every_core(), *SIZES, *OPTIONS])
def test_under_icarus(core, options):
    assert_passes(verify(core, sim="icarus", vectors=30, **options), 3)


@pytest.mark.parametrize(
    ("core", "options"),
    [
        case("gibbs", labels=27, lanes=8, id_bits=2),
        case("gibbs", labels=16, sampler="pipe-tree"),
        case("log-fusion", labels=3),
        *every_core(slow=True),
        case("gibbs", True, labels=5, reset="async", reset_polarity="low"),
        case("gibbs", True, labels=128),
        case("gibbs", True, labels=262_144, lanes=8, unit="log2", max_error=0.024),
    ],
)
def test_under_verilator(core, options):
    assert_passes(verify(core, sim="verilator", seed=2, **options), 3)


@pytest.mark.signoff
@pytest.mark.parametrize("seed", [3, 4, 5])
@pytest.mark.parametrize("sampler", ["gumbel", "pipe-tree"])
def test_further_seeds(sampler, seed):
    result = verify(labels=27, lanes=4, sampler=sampler, id_bits=2, seed=seed, vectors=600)
    assert_passes(result, 18)


@pytest.mark.parametrize("labels", [2, 8])
@pytest.mark.parametrize("more_noise", [False, True])
def test_a_fault_deep_in_the_noises_tail_is_caught(tmp_path, labels, more_noise):
    right = generate(labels=labels, name="top", output=tmp_path)
    manifest = json.loads(right.manifest.read_text())
    thresholds = manifest["spec"]["resolved"]["sized"]["design"]["thresholds"]
    thresholds[-1] = thresholds[-3] if more_noise else 0
    wrong = restore(manifest["spec"], type(right.spec))
    generate(wrong, name="top", output=tmp_path / "wrong").verilog.replace(right.verilog)
    assert "close_calls" in [
        failure.test for failure in verify(right.manifest, sim="icarus", vectors=60).failures
    ]


def test_a_synchronous_reset_does_not_pass_for_an_asynchronous_one(tmp_path):
    core = generate(labels=3, name="top", reset="async", output=tmp_path)
    generate(labels=3, name="top", output=tmp_path / "sync").verilog.replace(core.verilog)
    assert verify(core.manifest, sim="icarus", vectors=5).failed


def test_a_failure_tells_how_to_repeat_it(tmp_path, cli):
    core = generate("norm-tree", labels=4, output=tmp_path / "a folder")
    core.verilog.write_text(core.verilog.read_text().replace(") > $signed(", ") < $signed(", 1))
    status, report, _ = cli("verify", core.manifest, "--sim", "icarus", "--seed", 77)
    assert status == 1
    for part in ("seed 77", "input: ", "model: ", "hardware: "):
        assert part in report
    _, *again = shlex.split(re.search(r"repeat: +(.*)", report)[1])
    assert cli(*again) == (1, report, "")


@pytest.mark.parametrize(
    "simulator", ["icarus", pytest.param("verilator", marks=pytest.mark.signoff)]
)
def test_a_register_that_lacks_its_reset_is_caught(tmp_path, simulator):
    core = generate(labels=3, output=tmp_path)
    unreset, changes = re.subn(
        r"if \(rst\) (filled <= )", r"if (1'b0) \1", core.verilog.read_text()
    )
    assert changes == 1
    core.verilog.write_text(unreset)
    assert "full_rate" in [
        failure.test for failure in verify(core.manifest, sim=simulator).failures
    ]


@pytest.mark.parametrize(
    "simulator", ["icarus", pytest.param("verilator", marks=pytest.mark.signoff)]
)
def test_waves(tmp_path, monkeypatch, simulator):
    monkeypatch.chdir(tmp_path)
    (waves,) = verify("norm-tree", labels=2, sim=simulator, waves=True, vectors=5).waves
    assert waves.parent == tmp_path
    assert waves.stat().st_size > 200


def test_a_syntax_error_names_the_users_file(tmp_path, cli):
    core = generate("norm-tree", labels=2, output=tmp_path / "a folder")
    core.verilog.write_text("\n\nnot Verilog;\n" + core.verilog.read_text())
    status, _, message = cli("verify", core.manifest, "--sim", "icarus")
    assert status == 2 and f"{core.verilog}:3" in message
