"""The `mrf-engine`: its Verilog against its model, and the grid workloads on both."""

import json

import numpy as np
import pytest
from PIL import Image

from coopmc.api import make_spec, run, verify
from coopmc.errors import InputError, ToolError
from coopmc.golden.engines.backend import EngineBackend
from coopmc.golden.engines.mrf.versions import VERSIONS
from coopmc.manifest import resolve_core
from coopmc.sim.engine_cosim import CompiledEngineBackend
from coopmc.workloads import workload_class
from coopmc.workloads.workload import Setting

ELEMENTS = 4
SPEC = make_spec("mrf-engine", elements=ELEMENTS)
signoff = pytest.mark.signoff


def on_the_model(workload, *inputs, engine=None, **options):
    setting = Setting(EngineBackend(engine), seed=1, threads=1)
    return workload_class(workload)(**options).run(inputs, setting)


@signoff
def test_the_verilog_runs_the_models_chain_at_an_update_a_cycle_an_element():
    costs = np.random.default_rng(0).integers(60, size=(288, 384, 16))
    options = {"weight": 20, "sweeps": 3}
    result = run("mrf", costs, backend="engine", elements=ELEMENTS, clock_mhz=80, **options)
    model = on_the_model("mrf", costs, engine=SPEC, **options)
    assert np.array_equal(result.labels, model.labels)
    assert np.array_equal(result.energies, model.energies)
    assert (np.diff(result.energies) < 0).all()
    assert 0.95 < result.updates / result.engine.cycles / ELEMENTS < 1


@signoff
def test_one_engine_samples_a_smaller_model_with_several_chains():
    costs = np.random.default_rng(0).uniform(0, 3, (9, 13, 5))
    costs[::2, :, 1] = np.inf
    options = {"chains": 3, "sweeps": 400, "smoothness": "linear", "weight": 0.3, "start": "random"}
    result = on_the_model("mrf", costs, engine=SPEC, **options)
    assert not result.marginals[::2, :, 1].any()
    assert result.diagnosis.r_hat < 1.05
    assert len(set(result.energies[:, -1])) == 3
    assert np.abs(result.uncertainty - run("mrf", costs, **options).uncertainty).mean() < 0.03


@signoff
def test_a_frame_that_ends_early_is_an_error():
    program = SPEC.stimulus(np.random.default_rng(0))
    backend = CompiledEngineBackend(lambda spec: (resolve_core(spec).verilog(), "mrf_engine"))
    with backend.devices(SPEC, 1, 1) as (device,), pytest.raises(ToolError, match="an error"):
        device.install(program)
        with device._command("start"):
            device._send(program.data[:1])
            device._send(program.data[1:])


def test_generate_writes_what_a_host_needs_to_run_a_model(cli, tmp_path):
    costs, pairs = np.random.default_rng(0).uniform(0, 3, (5, 7, 3)), 2 - 2 * np.eye(3)
    costs[..., 1] = 0.5  # not the cheapest everywhere, but the best for the whole grid
    np.save(tmp_path / "costs.npy", costs), np.save(tmp_path / "pairs.npy", pairs)
    files = ("--model", tmp_path / "costs.npy", "--pairs", tmp_path / "pairs.npy")
    assert cli("generate", "mrf-engine", *files, "-o", tmp_path)[0] == 0

    device = resolve_core(tmp_path / "mrf_engine.json").spec.model()
    image, beats = (
        (tmp_path / f"mrf_engine.{n}.hex").read_text().split() for n in ("image", "data")
    )
    legend = json.loads((tmp_path / "mrf_engine.model.json").read_text())
    device.load(np.array([int(word, 16) for word in image], np.uint32))
    for beta in np.geomspace(*legend["betas"], 200):
        device.set("beta", round(beta))
        device.run(1, np.array([list(bytes.fromhex(beat)[::-1]) for beat in beats], np.uint8))
    slots = device.spec.label_memory.unpack(device.report())
    labels = device.spec.raster(5, 7).ungrouped(slots)[:, :7]
    assert (labels == 1).all()


def test_edge_factors_are_never_dropped():
    picture = np.random.default_rng(0).integers(256, size=(20, 20, 3), dtype=np.uint8)
    with pytest.raises(InputError, match="needs --edge-bits"):
        on_the_model("segment", picture, engine=SPEC)


@signoff
@pytest.mark.parametrize(
    "options",
    [
        {"labels": 5, "elements": 3, "lanes": 2, "edge_bits": 4, "cost_bits": 11},
        {"labels": 2, "elements": 16, "sampler": "pipe-tree", "reset": "async"},
        *({"labels": 64, "table_iv": version} for version in VERSIONS),
    ],
    ids=lambda options: options.get("table_iv", f"{options.get('elements')} elements"),
)
def test_it_matches_its_model(options):
    checked = verify("mrf-engine", sim="icarus", pixels=1024, columns=128, **options)
    assert checked.failures == [] and checked.passed


@signoff
@pytest.mark.parametrize("workload", ["restore", "segment", "separate"])
def test_a_workload_reaches_the_energy_of_floating_point(data, workload):
    if workload == "separate":
        voices = np.random.default_rng(0).normal(0, 0.1, (2, 16000)) * np.repeat(np.eye(2), 8000, 1)
        inputs = [(16000, voices.T @ [[1, 0.5], [0.5, 1]])]
    elif workload == "restore":  # in colour, whose planes are parted by edges of factor 0
        clean = np.asarray(Image.open(data("stereo/venus-imL.png")))[100:160, 100:161]
        inputs = [np.random.default_rng(0).normal(clean, 20).clip(0, 255)]
    else:
        inputs = [data("image/llama.jpg"), data("image/llama-anno.png")]
    exact, engine = run(workload, *inputs, sweeps=60), on_the_model(workload, *inputs, sweeps=60)
    assert engine.energy == pytest.approx(exact.energy, rel=0.01)
