"""What every engine promises. Each one's own tests check it against something independent."""

import json
import re
import subprocess

import numpy as np
import pytest

from coopmc.api import generate, make_spec, read_manifest, run, verify
from coopmc.errors import InputError
from coopmc.golden.engines.image import Section, pack_image, unpack_image
from coopmc.golden.engines.spec import EngineSpec
from coopmc.registry import CORES
from core_cases import case
from emitted import assert_lints, run_plain_bench

SMALL = {
    "mrf-engine": {"labels": 3, "elements": 2, "pixels": 256, "columns": 16},
    "graph-engine": {"labels": 4, "max_error": 0.02},
    "sat-engine": {},
}


def engines(slow=False, **options):
    return [case(kind, slow, **small | options) for kind, small in SMALL.items()]


def test_every_engine_is_tested_here():
    assert SMALL.keys() == {kind for kind, owner in CORES.items() if issubclass(owner, EngineSpec)}


@pytest.mark.parametrize(("kind", "options"), engines())
def test_it_lints_and_passes_its_plain_bench(tmp_path, kind, options):
    core = generate(kind, name="top", output=tmp_path, **options)
    assert not re.search(r"\binitial\b.*;|always @\*|\\", core.verilog.read_text())
    assert read_manifest(core.manifest).spec == core.spec
    assert_lints(tmp_path)
    assert "PASS" in run_plain_bench(tmp_path).stdout


@pytest.mark.parametrize(
    ("kind", "options"),
    [
        *engines(sim="icarus"),
        *engines(True, sim="verilator"),
        *engines(True, sim="icarus", sampler="pipe-tree", reset="async", reset_polarity="low"),
    ],
)
def test_it_matches_its_model(kind, options):
    verification = verify(kind, name="top", **options)
    assert (verification.passed, verification.failures) == (6, [])


@pytest.mark.signoff
@pytest.mark.parametrize(("kind", "options"), engines())
def test_both_benches_fail_an_engine_with_another_seed(tmp_path, kind, options):
    right = generate(kind, name="top", output=tmp_path, **options)
    generate(kind, name="top", seed=2, output=tmp_path / "other", **options).verilog.replace(
        right.verilog
    )
    failed = {outcome.test for outcome in verify(right.manifest, sim="icarus").failures}
    assert {"reset_in_mid_run", "stop_and_go_on", "registers"} <= failed
    assert "FAIL" in run_plain_bench(tmp_path).stdout


def test_the_header_the_datasheet_and_the_manifest_agree(tmp_path):
    core = generate("sat-engine", name="top", output=tmp_path)
    offsets = json.loads(core.manifest.read_text())["registers"]
    assert offsets["control"] == 4
    checks = [f"TOP_{name.upper()} == {offset}" for name, offset in offsets.items()]
    checks += ["TOP_CONTROL_START == 2", f"TOP_LAYOUT_VALUE == {core.spec.layout}u"]
    source = '#include "top.h"\n' + "".join(f'_Static_assert({each}, "");\n' for each in checks)
    compiler = ["cc", "-std=c11", "-Wall", "-Werror", "-fsyntax-only", "-x", "c", "-"]
    subprocess.run(compiler, input=source, text=True, cwd=tmp_path, check=True)
    datasheet = (tmp_path / "top.md").read_text()
    assert all(f"| {offset:#04x} | `{name}` |" in datasheet for name, offset in offsets.items())


def test_an_image_holds_its_sections():
    sections = [Section("a", 4, 5, ""), Section("empty", 2, 1, ""), Section("c", 1, 32, "")]
    image = pack_image(0xABC, sections, {"a": [31, -16, -1], "empty": [], "c": [2**32 - 1]})
    assert image.tolist() == [0xABC, 3, 31, 16, 31, 2 << 24 | 1, 2**32 - 1]
    contents = unpack_image(image[0], sections, image)
    unpacked = {name: words.tolist() for name, words in contents.items()}
    assert unpacked == {"a": [31, 16, 31], "empty": [], "c": [2**32 - 1]}


@pytest.mark.parametrize("words", [[32], [-17], [0] * 5])
def test_an_image_never_cuts_a_section_down(words):
    with pytest.raises(ValueError, match="do not fit"):
        pack_image(0, [Section("a", 4, 5, "")], {"a": words})


@pytest.mark.parametrize(
    "image", [[8, 1, 0], [7], [7, 0, 1, 0], [7, 1 << 24 | 1, 0], [7, 3, 0, 0, 0], [7, 2, 0]]
)
def test_the_model_refuses_the_images_that_the_hardware_does(image):
    with pytest.raises(InputError, match="image"):
        unpack_image(7, [Section("words", 2, 8, "")], np.array(image, np.uint32))


def test_an_image_names_the_engine_that_it_is_for():
    layouts = [
        make_spec("mrf-engine", **each).layout for each in ({}, {"elements": 2}, {"seed": 5})
    ]
    assert layouts[0] == layouts[2] != layouts[1]


@pytest.mark.parametrize(
    ("kind", "option", "values"),
    [("mrf-engine", "columns", (64, 256, 512)), ("sat-engine", "clause_length", (4, 5, 7))],
)
def test_an_image_names_the_limits_that_no_section_shows(kind, option, values):
    assert len({make_spec(kind, **{option: value}).layout for value in values}) == len(values)


def test_a_models_files_stay_only_beside_an_engine_that_they_suit(tmp_path):
    def models_files(**options):
        generate("sat-engine", name="top", output=tmp_path, **options)
        return {path.name for path in tmp_path.glob("top.*.*")}

    (tmp_path / "top.data.hex").write_text("00\n")
    sizes = {"variables": 64, "clauses": 16, "literals": 64, "clause_length": 2, "occurrences": 4}
    assert models_files(model=[[1, -2]], **sizes) == {"top.image.hex", "top.model.json"}
    assert models_files(seed=2, **sizes) == {"top.image.hex", "top.model.json"}
    assert models_files(**sizes | {"clauses": 32}) == set()


def test_a_new_model_needs_no_new_verilog(tmp_path, cli):
    (tmp_path / "f.cnf").write_text("p cnf 3 2\n1 -2 0\n2 3 0\n")
    empty = generate("sat-engine", name="top", output=tmp_path / "empty")
    status, *_ = cli("generate", empty.manifest, "--model", tmp_path / "f.cnf", "-o", tmp_path)
    assert status == 0
    assert (tmp_path / "top.v").read_bytes() == empty.verilog.read_bytes()
    assert int((tmp_path / "top.image.hex").read_text().split()[0], 16) == empty.spec.layout
    assert json.loads((tmp_path / "top.model.json").read_text())["settings"]


def test_the_data_file_has_a_beat_on_each_line_with_lane_0_lowest(tmp_path):
    costs = np.tile([0.0, np.inf, 1.0], (2, 4, 1))
    generate("mrf-engine", model=costs, name="top", output=tmp_path, **SMALL["mrf-engine"])
    beats = (tmp_path / "top.data.hex").read_text().split()
    assert {len(beat) for beat in beats} == {12}
    assert beats[0].endswith("ff00")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("generate graph-engine --model asia --rows 16 -o out", "needs --rows"),
        ("generate graph-engine --evidence xray=yes -o out", "needs --model"),
        ("generate gibbs --labels 4 --model asia -o out", "gibbs has no option --model"),
        ("run bn asia --links 64", "needs --backend engine"),
        ("run bn asia --backend engine --fault-rate 0.1", "takes no --fault-rate"),
        ("run bn asia --backend engine --target ecp5 --clock-mhz 5", "not both"),
        ("run lda corpus.txt --backend engine", "no engine runs lda"),
    ],
)
def test_a_mistake_gets_one_message(tmp_path, monkeypatch, cli, arguments, message):
    monkeypatch.chdir(tmp_path)
    status, output, error = cli(*arguments.split())
    assert (status, output) == (2, "")
    assert message in error
    assert not list(tmp_path.iterdir())


def test_a_run_refuses_another_workloads_engine(tmp_path):
    engine = generate("sat-engine", name="top", output=tmp_path)
    with pytest.raises(ValueError, match="runs on graph-engine, not on sat-engine"):
        run("bn", "asia", backend="engine", engine=engine.manifest)


def test_a_terminal_is_told_before_the_clock_is_measured(monkeypatch, capsys):
    def interrupted(*_, **__):
        raise KeyboardInterrupt

    monkeypatch.setattr("coopmc.engine_runs.synth", interrupted)
    monkeypatch.setattr("sys.stderr.isatty", lambda: True)
    with pytest.raises(KeyboardInterrupt):
        run("sat", [[1, -2]], backend="engine")
    assert "--clock-mhz skips it" in capsys.readouterr().err
