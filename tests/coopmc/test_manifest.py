import json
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
        (lambda text: "{}", "'format' is missing"),
        (lambda text: text.replace('"format": 1', '"format": 9'), "it has format 9"),
        (lambda text: text.replace('"input_bits": 10', '"input_bits": "ten"'), "Expected `int`"),
        (lambda text: text.replace('"top": "top"', '"top": "top; shell"'), "Verilog identifier"),
    ],
)
def test_a_damaged_manifest_is_named(tmp_path, damage, message):
    path = generate("norm-tree", labels=2, name="top", output=tmp_path).manifest
    path.write_text(damage(path.read_text()))
    with pytest.raises(InputError, match=rf"top\.json: .*{message}"):
        read_manifest(path)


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
