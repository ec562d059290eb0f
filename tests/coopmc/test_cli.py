import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from coopmc.api import generate
from coopmc.errors import InputError
from coopmc.proving import Proofs
from coopmc.registry import CORES
from coopmc.synth.formal.prover import Proof
from coopmc.workloads import WORKLOADS


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--labels 0", "--labels must be a whole number from 2 to 262144, not 0"),
        ("--labels many", "--labels must be a whole number"),
        ("--labels 4.5", "--labels must be a whole number"),
        ("", "gibbs needs --labels"),
        ("--labels 4 --lanes 5", "--lanes must be from 1 to 4"),
        ("--labels 4 --sampler best", "one of sequential, tree, pipe-tree, gumbel"),
        ("--labels 4 --max-error nan", "--max-error must be a number from 0 to 0.5"),
        ("--labels 4 --seed -1", "from 0 to 4294967295"),
        ("--labels 4 --input-bits 6 --fraction-bits 6", "--fraction-bits must be from 0 to 5"),
        ("--labels 4 --pipeline-depth 9", "--pipeline-depth must be from 1 to 3"),
        ("--labels 4 --name 9lives", "must be a Verilog identifier"),
        ("--labels 4 --name ../up", "must be a Verilog identifier"),
        ("--labels 4 --name cœur", "must be a Verilog identifier"),
        ("--labels 4 --name module", "keyword"),
        ("--labels 4 --name logic", "keyword"),
        ("--labels 4 --name clk", "ports"),
        ("--labels 4 --name p_tb", "neither end in _tb"),
        ("--labels 4 --name p__core", "two underscores"),
        ("log-fusion --labels 4 --exp none --table-bits 8", "--table-bits does not go with --exp"),
        ("log-fusion --labels 4 --exp approx --table-bits 25", "--table-bits must be from 1 to 24"),
        ("--labels 4 --exp approx --index round", "--index does not go with --exp approx"),
        ("--labels 4 --colour red", "unrecognized arguments: --colour"),
        ("gibs --labels 4", "did you mean 'gibbs'"),
        ("norm-tree --labels 4 --sampler tree", "norm-tree has no option --sampler; it takes"),
        ("table-exp --table-step 0.3", "power of two"),
        ("missing.json", "missing.json: No such file"),
    ],
)
def test_a_bad_option_gets_one_message_and_writes_nothing(cli, tmp_path, options, message):
    status, out, error = cli("generate", *options.split(), "-o", tmp_path / "out")
    assert (status, out, error.count("\n")) == (2, "", 1)
    assert message in error
    assert not list(tmp_path.iterdir())


def test_generate_writes_to_a_folder(cli, tmp_path):
    (tmp_path / "pick.v").write_text("mine")
    status, _, error = cli("generate", "--labels", 4, "-o", tmp_path / "pick.v")
    assert (status, (tmp_path / "pick.v").read_text()) == (2, "mine")
    assert "pick.v: is not a folder; -o takes one" in error


def test_generate_prints_its_manifest_and_files_as_json(cli, tmp_path):
    status, out, _ = cli("generate", "--labels", 16, "--name", "pick", "-o", tmp_path, "--json")
    printed = json.loads(out)
    endings = [".v", ".json", ".md", "_tb.v", ".core", ".sdc"]
    assert status == 0
    assert {Path(file) for file in printed.pop("files")} == {
        tmp_path / f"pick{end}" for end in endings
    }
    assert printed == json.loads((tmp_path / "pick.json").read_text())
    assert printed["input"] == {"bits": 10, "fraction_bits": 5, "stride": 10, "unit": "nat"}
    keys = ("format", "top", "core", "labels", "lanes", "cycles_per_sample", "sampler")
    assert [printed[key] for key in keys] == [1, "pick", "gibbs", 16, 16, 1, "gumbel"]
    assert f"worst TV | {printed['error']['worst_tv']} |" in (tmp_path / "pick.md").read_text()


def test_verify_prints_its_counts_as_json(cli):
    status, out, _ = cli("verify", "norm-tree", "--labels", 3, "--sim", "icarus", "--json")
    assert (status, json.loads(out)["passed"], json.loads(out)["failed"]) == (0, 3, 0)


def test_only_a_proof_that_holds_has_an_extent():
    verdicts = [("proved", None), ("proved", 9), ("failed", None), ("undecided", None)]
    proofs = Proofs("top", [Proof("p", "claim", bound, verdict) for verdict, bound in verdicts])
    assert [line.split()[:-2] for line in proofs.text().splitlines()[:4]] == [
        ["proved", "unbounded"],
        ["proved", "9", "cycles"],
        ["FAILED"],
        ["undecided"],
    ]


def test_a_failed_write_leaves_the_earlier_files(tmp_path):
    earlier = generate("norm-tree", labels=2, name="top", output=tmp_path)
    before = earlier.verilog.read_text()
    (tmp_path / "top.sdc").unlink()
    (tmp_path / "top.sdc").mkdir()
    with pytest.raises(InputError, match=r"top\.sdc: is a folder"):
        generate("norm-tree", labels=3, name="top", output=tmp_path)
    assert earlier.verilog.read_text() == before
    assert len(list(tmp_path.iterdir())) == 6


@pytest.mark.parametrize(
    "command",
    [
        [],
        ["run"],
        ["faults"],
        ["explore"],
        *([command, name] for command in ("run", "faults", "explore") for name in WORKLOADS),
        ["verify"],
        ["synth"],
        *(["generate", core] for core in CORES),
    ],
    ids=str,
)
def test_help(cli, capsys, command):
    with pytest.raises(SystemExit, match="0"):
        cli(*command, "--help")
    assert capsys.readouterr().out.startswith("usage: coopmc")


def test_core_options_without_a_core_are_refused(cli):
    status, _, message = cli("run", "stereo", "left.png", "right.png", "--table-bits", 4)
    assert status == 2
    assert "add --backend fixed" in message


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("separate a.source1.wav -o a.wav", "is an input"),
        ("separate mix.wav --truth a.source1.wav --truth b.wav -o a.png", "is an input"),
        ("restore a.uncertainty.png --mode sample -o a.png", "is an input"),
        ("bn asia --backend engine --engine e.json -o e.json", "is an input"),
        ("restore b.png -o a.png --plot ./a.png", "--plot needs another name"),
        ("restore b.png --chains 2 -o a.png --plot a.uncertainty.png", "--plot needs another name"),
    ],
)
def test_no_file_of_a_run_replaces_another(cli, tmp_path, monkeypatch, arguments, message):
    monkeypatch.chdir(tmp_path)
    for name in ("a.source1.wav", "a.uncertainty.png"):
        (tmp_path / name).write_bytes(b"precious")
    shutil.copy(Path(__file__).parent / "format_1/engines/graph_engine.json", "e.json")
    status, _, error = cli("run", *arguments.split())
    assert (status, message in error) == (2, True)


def test_an_output_never_replaces_an_input(cli, tmp_path):
    picture = tmp_path / "left.png"
    picture.write_bytes(b"precious")
    status, _, message = cli("run", "stereo", picture, picture, "-o", picture)
    assert (status, picture.read_bytes()) == (2, b"precious")
    assert "is an input" in message


def test_the_api_and_the_specs_load_neither_numba_nor_amaranth():
    script = "import sys, coopmc.api as api; api.make_spec(labels=4); print(*sys.modules)"
    loaded = subprocess.run(
        [sys.executable, "-c", script], capture_output=True, text=True, check=True
    )
    assert not {"numba", "amaranth", "scipy", "matplotlib"} & set(loaded.stdout.split())


def test_a_reader_that_has_gone_gets_no_complaint():
    reader, writer = os.pipe()
    os.close(reader)
    command = [sys.executable, "-m", "coopmc", "--version"]
    done = subprocess.run(command, stdout=writer, stderr=subprocess.PIPE)
    os.close(writer)
    assert (done.returncode, done.stderr) == (141, b"")
