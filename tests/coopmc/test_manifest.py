import json
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from threading import Barrier

import numpy as np
import pytest

from coopmc.api import generate, read_manifest, verify
from coopmc.errors import InputError
from coopmc.golden.engines.image import Program
from coopmc.golden.stored import resolved
from coopmc.manifest import resolve_core
from core_cases import every_core

STORED = sorted(Path(__file__).with_name("format_1").glob("*.json"))
STORED_ENGINES = sorted(Path(__file__).with_name("format_1").glob("engines/*.json"))


@pytest.mark.parametrize(("core", "options"), every_core())
def test_a_manifest_reads_back_whole(tmp_path, core, options):
    original = resolve_core(core, **options)
    path = tmp_path / "core.json"
    path.write_text(json.dumps(original.manifest()))
    restored = read_manifest(path)
    assert restored.spec == original.spec
    assert restored.manifest() == original.manifest()


def test_stored_tables_win_over_todays_defaults(tmp_path):
    core = generate("table-exp", table_size=4, table_bits=4, output=tmp_path)
    manifest = json.loads(core.manifest.read_text())
    manifest["spec"]["resolved"]["table"] = [15, 7, 3]
    core.manifest.write_text(json.dumps(manifest))
    assert verify(core.manifest, sim="icarus").failed
    generate(core.manifest, output=tmp_path)
    assert read_manifest(core.manifest).spec.table == (15, 7, 3)
    assert not verify(core.manifest, sim="icarus").failed


@pytest.mark.parametrize("path", STORED, ids=lambda path: path.stem)
def test_format_1_still_describes_the_same_core(path):
    """These files are never regenerated: users' manifests look like them, and draw these labels."""
    stored, core = json.loads(path.read_text()), read_manifest(path)
    codes = [[-3 * label * (row % 5) for label in range(core.spec.labels)] for row in range(40)]
    assert core.spec.draw(codes).tolist() == stored["labels_drawn"]
    assert (core.spec.latency, core.spec.cycles_per_sample) == (
        stored["latency"],
        stored["cycles_per_sample"],
    )


@pytest.mark.parametrize("path", STORED_ENGINES, ids=lambda path: path.stem)
def test_format_1_still_describes_the_same_engine_and_images(path):
    """Never regenerated either. Each holds an image, and the report after 40 sweeps of it."""
    stored, spec = json.loads(path.read_text()), read_manifest(path).spec
    run, model = stored["run"], spec.model()
    assert type(spec).layout.func(spec) == run["image"][0]
    assert {name: spec.registers.address(name) for name in stored["registers"]} == stored[
        "registers"
    ]
    data = run["data"] and np.array(run["data"], np.uint8).reshape(-1, spec.data_bits // 8)
    model.install(Program(np.array(run["image"], np.uint32), 40, run["settings"]))
    model.run(40, data)
    assert model.report().tolist() == run["report"]


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda text: text[:100], "not a usable coopmc manifest"),
        (lambda text: "[]", "not a usable coopmc manifest"),
        (lambda text: "[" * 10**5, "not a usable coopmc manifest"),
        (lambda text: text + " " * 2**22, "limit of 4 MB"),
        (lambda text: text.replace('"reset":', '"rest":'), "has no 'rest'"),
        (lambda text: text.replace('"labels": 2', '"labels": 3', 1), "labels only reports"),
        (lambda text: "{}", "'format' is missing"),
        (lambda text: text.replace('"format": 1', '"format": 9'), "it has format 9"),
        (
            lambda text: text.replace('"input_bits": 10', '"input_bits": "ten"'),
            "input_bits: Expected `int`",
        ),
        (lambda text: text.replace('"top": "top"', '"top": "top; shell"'), "Verilog identifier"),
    ],
)
def test_a_damaged_manifest_is_named(tmp_path, damage, message):
    path = generate("norm-tree", labels=2, name="top", output=tmp_path).manifest
    path.write_text(damage(path.read_text()))
    with pytest.raises(InputError, match=rf"top\.json: .*{message}"):
        read_manifest(path)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_manifest_may_have_been_saved_on_windows(tmp_path, encoding):
    (tmp_path / "saved.json").write_text(STORED[0].read_text(), encoding, newline="\r\n")
    assert read_manifest(tmp_path / "saved.json").manifest() == read_manifest(STORED[0]).manifest()


@pytest.mark.parametrize(
    ("stem", "old", "new", "message"),
    [
        ("gumbel", '"labels": 6', '"labels": 1000000000000', "--labels must be"),
        ("gumbel", '"private_bits": 3', '"private_bits": 1000000000000', "private_bits cannot be"),
        ("gumbel", '"private_bits": 3', '"private_bits": 4', "generator.slices does not agree"),
        ("gumbel", '"width": 48', '"width": 1000000000000', "width does not agree"),
        ("gumbel", '"max_error": 0.024', '"max_error": 0.001', "max_error does not agree"),
        ("gumbel", '"worst_tv": 0.02159', '"worst_tv": NaN', "worst_tv cannot be nan"),
        ("gumbel", '"thresholds": [', '"thresholds": [' + "52, " * 10**5, "100,006 entries"),
        ("pipe_tree", '"input_bits": 4', '"input_bits": 32', "exp.input_bits does not agree"),
        ("pipe_tree", '"method": "pipe-tree"', '"method": "*/ $stop;"', "method does not agree"),
        ("engines/sat_engine", '"format": 1', '"format": "\\n"', r"format '\\n'"),
    ],
    ids=lambda value: value[:24],
)
def test_an_edit_that_the_core_cannot_follow_is_named(tmp_path, stem, old, new, message):
    text = (STORED[0].parent / f"{stem}.json").read_text()
    (tmp_path / "edited.json").write_text(text.replace(old, new))
    with pytest.raises(InputError, match=message):
        read_manifest(tmp_path / "edited.json")


def places(value):
    """Each value inside a JSON one, as its container and its key. A list gives only its ends."""
    if isinstance(value, dict | list) and value:
        for key in value if isinstance(value, dict) else (0, -1):
            yield value, key
            yield from places(value[key])


@pytest.mark.parametrize("path", STORED, ids=lambda path: path.stem)
def test_any_one_edit_is_refused_or_leaves_a_core_that_draws(tmp_path, path):
    manifest, outcomes = json.loads(path.read_text()), Counter()
    for container, key in list(places(manifest["spec"])):
        was = container[key]
        for container[key] in (None, "text", 10**12, was + 1 if type(was) is int else []):
            (tmp_path / "edited.json").write_text(json.dumps(manifest))
            try:
                spec = read_manifest(tmp_path / "edited.json").spec
            except InputError:
                outcomes["refused"] += 1
            else:
                assert 0 <= spec.draw([[0] * spec.labels])[0] < spec.labels
                outcomes["read"] += 1
        container[key] = was
    assert outcomes["refused"] > outcomes["read"] > 0


def test_what_stands_for_a_core():
    core = read_manifest(STORED[0])
    assert resolve_core(core) == resolve_core(str(STORED[0])) == core
    with pytest.raises(InputError, match=r"give the manifest beside it, out/pick\.json"):
        resolve_core("out/pick.v")
    with pytest.raises(InputError, match="a manifest's path, not int"):
        resolve_core(4)


def test_a_manifest_takes_no_options_and_needs_its_verilog(tmp_path):
    core = generate("norm-tree", labels=2, output=tmp_path)
    with pytest.raises(InputError, match="drop --labels"):
        verify(core.manifest, labels=3)
    with pytest.raises(InputError, match="has no module named other"):
        verify(core.manifest, name="other")
    core.verilog.unlink()
    with pytest.raises(InputError, match="cannot read the manifest's Verilog"):
        verify(core.manifest, name=core.name)


def test_two_threads_can_work_out_two_specs_at_once():
    both_inside = Barrier(2, timeout=5)

    class Spec:
        @resolved
        def place(self):
            return both_inside.wait()

    with ThreadPoolExecutor(2) as pool:
        assert set(pool.map(lambda spec: spec.place, [Spec(), Spec()])) == {0, 1}
