"""`graph-engine`'s Verilog: in the corners of its options, and on real networks."""

import json
from contextlib import suppress

import numpy as np
import pytest

from coopmc.api import generate, read_manifest, run, verify
from coopmc.errors import NoAnswerError
from coopmc.golden.engines.backend import EngineBackend
from coopmc.golden.engines.graph.spec import GraphEngineSpec
from coopmc.manifest import resolve_core
from coopmc.sim.engine_cosim import CompiledEngineBackend
from coopmc.workloads.bn import BayesianNetwork
from coopmc.workloads.workload import Setting
from networks import exact_marginals, network_of, opposed_network

SYMPTOMS = {"xray": "yes", "dysp": "yes"}
SMALLEST = {"variables": 4, "counters": 16, "links": 16, "offsets": 16, "rows": 16, "labels": 4}
UNEVEN = {"variables": 23, "counters": 99, "links": 300, "offsets": 77, "rows": 333, "labels": 13}
UNDERFLOWING = {"sampler": "tree", "table_size": 32, "table_bits": 8, "dynorm": False}
UNDERFLOWING |= {"model": opposed_network(1, 1e-9), "schedule": "single-site"}
NETWORKS = "asia earthquake survey cancer sachs child alarm insurance hepar2 win95pts andes"


@pytest.fixture(scope="module")
def verilated():
    """The default engine, which every small network shares."""
    core = resolve_core("graph-engine")
    source = core.verilog(), core.name
    return lambda: CompiledEngineBackend(lambda _: source, core.spec)


@pytest.fixture
def public(data):
    """A public network's file, its evidence and its exact marginals."""
    cases = json.loads(data("bn/exact-marginals.json").read_text())

    def find(name):
        case = cases[f"{name}.bif"]
        return data(f"bn/{name}.bif"), case["evidence"], case["marginals"]

    return find


def infer(source, backend, **options):
    return BayesianNetwork(**options).run([source], Setting(backend, seed=1, threads=2))


def worst_error(result, exact):
    return max(abs(result.marginals[v][s] - p) for v in exact for s, p in exact[v].items())


def cycles_per_update(backend, source, **options):
    problem = BayesianNetwork(**options).engine_model(source)
    spec, sweeps = backend.engine_for(GraphEngineSpec, problem), 200
    program = spec.compile(problem)
    with backend.devices(spec, 1, 1) as (engine,):
        engine.install(program)
        engine.run(sweeps)
    return backend.cycles / sweeps / program.legend["updates_per_sweep"]


@pytest.mark.parametrize(
    "options",
    [
        {**SMALLEST, "counter_bits": 4, "input_bits": 6, "fraction_bits": 2},
        pytest.param({**UNEVEN, "sampler": "pipe-tree"}, marks=pytest.mark.signoff),
        pytest.param({**UNEVEN, "labels": 6, "sampler": "sequential"}, marks=pytest.mark.signoff),
        pytest.param({**UNEVEN, "labels": 40, "rows": 2000}, marks=pytest.mark.signoff),
        pytest.param(UNDERFLOWING, marks=pytest.mark.signoff),
    ],
    ids=["overflowing", "pipe-tree", "sequential", "many-beats", "underflowing"],
)
def test_corners_match_the_model(options):
    outcome = verify("graph-engine", sim="icarus", **options)
    assert outcome.passed and not outcome.failed


@pytest.mark.parametrize(
    ("name", "evidence"), [("asia", {}), ("asia", SYMPTOMS), ("earthquake", {}), ("survey", {})]
)
@pytest.mark.parametrize("block_limit", [None, pytest.param(2, marks=pytest.mark.signoff)])
def test_the_papers_networks_are_within_a_hundredth(verilated, name, evidence, block_limit):
    options = {"evidence": evidence, "block_limit": block_limit}
    network = BayesianNetwork(**options).engine_model(name).graph.network
    result = infer(name, verilated(), **options)
    for marginal, exact in zip(result.marginals.values(), exact_marginals(network), strict=True):
        assert list(marginal.values()) == pytest.approx(exact, abs=0.01)


def test_quenches_and_scouts_go_alike_on_the_verilog_and_the_model(verilated):
    options = {"evidence": SYMPTOMS, "block_limit": 2, "tolerance": 0.05}
    hardware, model = (infer("asia", each, **options) for each in (verilated(), EngineBackend()))
    assert hardware.updates > hardware.chains * hardware.sweeps * hardware.blocks
    assert (hardware.marginals, hardware.updates) == (model.marginals, model.updates)


@pytest.mark.parametrize("options", [{}, {"block_limit": 2}, {"schedule": "single-site"}], ids=str)
def test_alarm_takes_at_most_eight_cycles_an_update(verilated, public, options):
    path, evidence, _ = public("alarm")
    assert cycles_per_update(verilated(), path, evidence=evidence, **options) <= 8
    assert cycles_per_update(verilated(), path, **options) <= 8


def test_a_draw_that_reads_the_last_one_waits_for_the_stated_latency(verilated):
    line = network_of([2] * 200, *(((n, n + 1), 1 + np.eye(2)) for n in range(199)))
    assert cycles_per_update(verilated(), line) == pytest.approx(GraphEngineSpec().latency, abs=0.2)


def test_generated_files_turn_a_report_into_named_marginals(tmp_path):
    made = generate("graph-engine", model="asia", evidence=SYMPTOMS, output=tmp_path)
    image = [int(word, 16) for word in (tmp_path / "graph_engine.image.hex").read_text().split()]
    legend = json.loads((tmp_path / "graph_engine.model.json").read_text())
    model = read_manifest(made.manifest).spec.model()
    model.load(np.array(image, np.uint32))
    model.run(5000)
    shares = model.report()[:-1].reshape(legend["chains"], -1).mean(axis=0) / 5000
    assert shares[legend["counters"]["lung"]["yes"]].sum() == pytest.approx(0.6213, abs=0.01)
    assert legend["settled"] == SYMPTOMS


def test_evidence_that_settles_everything_needs_no_engine(cli, tmp_path):
    (tmp_path / "n.uai").write_text("MARKOV 1 2 1 1 0 2 1 3")
    model = (tmp_path / "n.uai", "--evidence", "0=1")
    assert cli("run", "bn", *model, "--backend", "engine")[0] == 0
    status, _, err = cli("generate", "graph-engine", "--model", *model, "-o", tmp_path / "out")
    assert status == 2 and "nothing to sample" in err


def test_chains_that_are_stuck_are_exit_3(cli):
    engine = ("--backend", "engine", "--clock-mhz", 100)
    status, out, err = cli("run", "bn", "asia", "--schedule", "single-site", *engine)
    assert (status, out) == (3, "") and "no trustworthy answer" in err


@pytest.mark.signoff
def test_alarm_is_right_on_the_verilog(public):
    path, evidence, exact = public("alarm")
    result = run("bn", path, evidence=evidence, backend="engine", clock_mhz=100)
    assert worst_error(result, exact) < 0.01 and result.engine.cycles <= 8 * result.updates


@pytest.mark.signoff
@pytest.mark.parametrize("name", NETWORKS.split())
def test_public_networks_are_right_on_the_model(public, name):
    path, evidence, exact = public(name)
    assert worst_error(infer(path, EngineBackend(), evidence=evidence), exact) < 0.01


@pytest.mark.signoff
def test_a_grid_is_refused_until_its_tables_may_be_large_enough(data, tmp_path):
    path = data("uai/Grids_12.uai")
    with pytest.raises(NoAnswerError, match="larger blocks"):
        infer(path, EngineBackend())
    [saved] = infer(path, EngineBackend(), block_limit=1 << 16).files(tmp_path / "n.MAR").values()
    exact = data("uai/Grids_12.uai.MAR").read_bytes()
    ours, theirs = (np.array(text.split()[1:], float) for text in (saved, exact))
    assert np.abs(ours - theirs).max() < 0.01


@pytest.mark.signoff
@pytest.mark.parametrize("name", ["alarm", "insurance", "win95pts", "andes"])
@pytest.mark.parametrize("options", [{"schedule": "single-site"}, {"block_limit": 2}], ids=str)
def test_chains_that_may_be_stuck_never_give_a_wrong_answer(public, name, options):
    path, evidence, exact = public(name)
    options = {**options, "evidence": evidence, "tolerance": 0.1, "max_sweeps": 512}
    with suppress(NoAnswerError):
        assert worst_error(infer(path, EngineBackend(), **options), exact) < 0.1
