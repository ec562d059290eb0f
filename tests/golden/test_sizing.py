"""`--max-error` and `--reach`, checked on vectors that the search never saw."""

import numpy as np
import pytest

from coopmc.errors import InputError
from coopmc.golden.cores.gibbs import GibbsSpec
from coopmc.golden.error.measure import measure, total_variation

signoff = pytest.mark.signoff


def case(labels, *marks, **options):
    return pytest.param({"labels": labels, **options}, marks=marks, id=f"{labels}-{options}")


@pytest.mark.parametrize(
    "options",
    [
        case(2),
        case(2, max_error=0.0005),
        case(3),
        case(16, lanes=1),
        case(27, lanes=4),
        case(64),
        case(64, unit="log2", max_error=0.024, reach=0),
        case(16, sampler="pipe-tree"),
        case(16, sampler="tree", max_error=0.0001, reach=18),
        case(16, sampler="tree", index="floor", unit="log2"),
        case(4, fraction_bits=0),
        case(4, fraction_bits=8, max_error=0.001),
        case(64, signoff, max_error=0.0005),
        case(100, signoff, lanes=7, max_error=0.002),
        case(128, signoff, unit="log2"),
        case(1000, signoff),
        case(1000, signoff, sampler="pipe-tree"),
        case(50_257, signoff),
        case(262_144, signoff, lanes=1),
    ],
)
def test_the_bounds_hold_on_fresh_vectors(options):
    spec = GibbsSpec(**options)
    fresh = measure(spec.design, seed=1)
    assert 0 < fresh.mean_tv < fresh.worst_tv <= options.get("max_error", 0.01)
    assert fresh.reach >= options.get("reach", 12)


def test_the_bound_holds_on_a_long_tail_that_outweighs_the_best_label():
    spec = GibbsSpec(labels=4096, lanes=1)
    codes = spec.log.encode(np.append(np.full(4095, -7.5), 0.0))
    assert spec.log.softmax(codes)[-1] < 0.5
    assert total_variation(spec.design, codes) <= 0.01


def test_a_looser_bound_gives_a_smaller_core():
    loose, tight = (
        GibbsSpec(labels=16, sampler="tree", max_error=e, reach=0).design for e in (0.05, 0.001)
    )
    assert loose.weigher.weight_bits < tight.weigher.weight_bits
    assert loose.threshold_bits < tight.threshold_bits


@pytest.mark.parametrize(("size", "bits", "reach"), [(128, 16, 11.9), (32, 8, 6.5)])
def test_the_papers_table_is_built_as_given(size, bits, reach):
    spec = GibbsSpec(labels=64, table_size=size, table_bits=bits, index="floor")
    exp = spec.design.weigher.exp
    assert (spec.method, exp.table_bits, 2.0**exp.step_exponent) == ("pipe-tree", bits, 16 / size)
    assert spec.accuracy.reach == pytest.approx(reach, abs=0.07)
    assert spec.accuracy.worst_tv > 0.02


def test_dither_beats_rounding_which_beats_the_floor():
    table = {"labels": 16, "table_size": 64, "table_bits": 18, "threshold_bits": 20}
    errors = [
        GibbsSpec(index=index, **table).accuracy.mean_tv for index in ("dither", "round", "floor")
    ]
    assert 10 * errors[0] < errors[1] < errors[2]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"max_error": 0.0001}, "best that --sampler gumbel can promise is 0.0005"),
        (
            {"table_size": 32, "table_bits": 8, "max_error": 0.001},
            r"best with these options is 0\.0\d+",
        ),
        ({"table_bits": 8, "reach": 12}, r"best with these options is 6\.\d+ nats"),
        ({"input_bits": 8, "reach": 20}, r"is 15\.88 nats .*raise --input-bits"),
        ({"sampler": "gumbel", "table_size": 32}, "one of sequential, tree, pipe-tree"),
        ({"labels": 2000, "sampler": "tree"}, "from 2 to 1024 with --sampler tree"),
    ],
)
def test_what_cannot_be_met_is_refused_with_the_best_that_can(options, message):
    with pytest.raises(InputError, match=message):
        _ = GibbsSpec(**{"labels": 4, **options}).design
