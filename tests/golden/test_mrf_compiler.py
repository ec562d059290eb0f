"""What the `mrf-engine` is given stands for the model, and what it cannot hold is refused."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from coopmc.errors import InputError
from coopmc.golden.engines.mrf.costs import CostModel
from coopmc.golden.engines.mrf.layout import Packing, Raster, pack_beats, unpack_beats
from coopmc.golden.engines.mrf.spec import MrfEngineSpec
from coopmc.golden.workloads.grid.model import GridModel, smoothness_table

powers = st.floats(-2, 2).map(lambda power: 10.0**power)


def to_sample(data, weight=1.0, edges=None, temperature=1.0):
    table = smoothness_table("linear", data.shape[2], weight, 2.5)
    model = GridModel(data.astype(np.float32), table, edges)
    return CostModel(model, model.cheapest_labels(), np.array([temperature]), samples=True)


def softmax(log_weights):
    weights = np.exp(log_weights - log_weights.max())
    return weights / weights.sum()


@given(powers, powers, st.sampled_from(["none", "switches", "positive", "signed"]), st.integers(0))
def test_a_pixels_codes_give_its_conditional_distribution(spread, weight, kind, seed):
    rng = np.random.default_rng(seed)
    data = rng.normal(100, spread, (3, 3, 5))
    data[1, 1, :2] = np.inf, 1e9
    factors = rng.uniform(-2, 2, (2, 3, 3)).astype(np.float32)
    edges = {"none": None, "switches": factors > 0, "positive": abs(factors), "signed": factors}
    costs = to_sample(data, weight, edges[kind])
    spec = MrfEngineSpec.sized_for(costs)
    codes, (beta,) = costs.quantised(spec.cost_bits, spec.edge_bits), spec.betas(costs)

    model, around = costs.model, rng.integers(5, size=4)
    across, down = model.padded_edges()[:, 1:, 1:]
    true_factors = np.array([down[0, 1], down[1, 1], across[1, 0], across[1, 1]])
    exact = softmax(-(model.data[1, 1] + true_factors @ model.smoothness[around].astype(float)))

    unit = 1 << max(spec.edge_bits - 2, 0)
    negative, size = np.divmod(codes.edges[1, 1] if spec.edge_bits else np.ones(4), 2 * unit)
    rows = np.where(negative[:, None], spec.forbidden - codes.table[around], codes.table[around])
    totals = codes.costs[1, 1] + size / unit @ rows
    log_codes = np.floor(totals * beta / 2**spec.cost_bits)
    lost = (codes.costs[1, 1] == spec.forbidden) | (log_codes >= 2**spec.beta_bits - 1)
    drawn = softmax(np.where(lost, -np.inf, -log_codes * np.log(2) / 2**spec.fraction_bits))
    assert beta < 2**spec.beta_bits
    assert lost[:2].all() and exact[lost].sum() < 1e-12
    assert np.abs(drawn - exact).sum() / 2 < 0.03


def test_whole_costs_are_held_exactly():
    data = np.random.default_rng(0).integers(61, size=(4, 4, 16))
    costs = to_sample(data, weight=10, temperature=2)
    assert MrfEngineSpec.sized_for(costs, cost_bits=6).cost_bits == 6
    codes = costs.quantised(8, 0)
    assert np.array_equal(codes.costs, 4 * (data - data.min(axis=2, keepdims=True)))
    assert np.array_equal(codes.table, 4 * costs.model.smoothness)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"labels": 4}, "--labels 5, and this mrf-engine has 4"),
        ({"columns": 32}, "--columns 33, and this mrf-engine has 32"),
        ({"pixels": 330, "elements": 4}, "--pixels 400, and this mrf-engine has 330"),
        ({"edge_bits": 0}, "--edge-bits [2-9], and this mrf-engine has 0"),
        ({"cost_bits": 5}, "--cost-bits [6-9], and this mrf-engine has 5"),
        ({"input_bits": 10}, "--input-bits 1[1-9], and this mrf-engine has 10"),
        ({"edge_bits": 1}, "--edge-bits must be 0, or at least 2"),
        ({"table_iv": "pg"}, "--edge-bits must be at most 2 with --cost-bits 32"),
    ],
)
def test_a_limit_is_named(options, message):
    rng = np.random.default_rng(0)
    costs = to_sample(rng.uniform(0, 9, (10, 33, 5)), edges=rng.random((2, 10, 33), np.float32))
    with pytest.raises(InputError, match=message):
        MrfEngineSpec.sized_for(costs, **options)


def test_a_version_of_the_paper_gives_way_to_options():
    spec = MrfEngineSpec(table_iv="ts", lanes=2)
    assert (spec.sampler, spec.dynorm, spec.cost_bits, spec.lanes) == ("tree", False, 32, 2)


def test_a_sweep_takes_one_colour_and_then_the_other():
    raster, grid = Raster(2, 5, 2), np.arange(10).reshape(2, 5)
    groups = raster.grouped(grid, -1)
    assert groups.tolist() == [[0, 2], [4, -1], [6, 8], [-1, -1], [1, 3], [-1, -1], [5, 7], [9, -1]]
    assert np.array_equal(raster.ungrouped(groups)[:, :5], grid)


@given(st.integers(1, 32), st.integers(1, 9))
def test_numbers_are_packed_lowest_first(bits, count):
    numbers = np.random.default_rng(bits).integers(1 << bits, size=(3, count), dtype=np.uint32)
    beats = pack_beats((numbers[:, :1] & 7, 3), (numbers, bits))
    whole = sum(int(number) << place * bits for place, number in enumerate(numbers[2]))
    assert int.from_bytes(beats[2].tobytes(), "little") >> 3 == whole
    assert np.array_equal(unpack_beats(beats, 3, count, bits), numbers)
    packing = Packing(3, count, bits)
    assert np.array_equal(packing.unpack(packing.pack(numbers))[:3], numbers)
