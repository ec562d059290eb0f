"""The configurations that the hardware tests cover."""

import pytest

from coopmc.registry import CORES

SAMPLERS = ("gumbel", "sequential", "tree", "pipe-tree")
LABEL_COUNTS = (2, 3, 16, 27, 64, 128, 1000)


def case(core, slow=False, **options):
    name = "-".join([core, *(f"{key}={value}" for key, value in options.items())])
    return pytest.param(core, options, id=name, marks=[pytest.mark.signoff] * slow)


def every_core(slow=False):
    """Each core but the engines once, and each data path of `gibbs`."""
    return [
        *(case(core, slow, labels=3) for core in CORES if core != "gibbs" and "engine" not in core),
        *(case("gibbs", slow, labels=5, lanes=2, sampler=name, id_bits=3) for name in SAMPLERS),
        case("gibbs", slow, labels=2),
    ]


SIZES = [
    *(case("gibbs", labels == 1000, labels=labels) for labels in LABEL_COUNTS[1:]),
    *(case("gibbs", labels > 64, labels=labels, sampler="pipe-tree") for labels in LABEL_COUNTS),
    *(
        case("gibbs", labels > 3, labels=labels, sampler=name)
        for labels in LABEL_COUNTS[:-1]
        for name in ("sequential", "tree")
    ),
    *(case("gibbs", True, labels=1000, lanes=10, sampler=name) for name in ("sequential", "tree")),
    case("gibbs", labels=1000, lanes=16),
    case("gibbs", labels=64, lanes=1),
    case("gibbs", labels=2, lanes=1),
    case("gibbs", True, labels=1000, lanes=7, sampler="pipe-tree"),
    case("gibbs", True, labels=64, lanes=1, sampler="sequential"),
    case("gibbs", True, labels=50_257, lanes=16),
    case("norm-tree", labels=1000),
    *(
        case(core, True, labels=labels)
        for labels in (2, 27, 128)
        for core in ("dynorm", "pipe-tree-sampler")
    ),
    case("log-fusion", True, labels=27),
    case("log-fusion", True, labels=128, lanes=4),
]

OPTIONS = [
    case("gibbs", labels=5, reset="async", reset_polarity="low"),
    case("gibbs", labels=5, lanes=2, sampler="tree", reset="async"),
    case("gibbs", labels=5, pipeline_depth=1, reset_polarity="low", seed=0),
    case("gibbs", labels=27, lanes=3, pipeline_depth=3, id_bits=1),
    case("gibbs", labels=5, sampler="pipe-tree", pipeline_depth=1),
    case("gibbs", labels=5, sampler="pipe-tree", pipeline_depth=14),
    case("gibbs", labels=5, lanes=2, id_bits=2, harden=True),
    case("gibbs", labels=3, lanes=2, sampler="sequential", reset="async", harden=True),
    case("gibbs", True, labels=5, lanes=2, sampler="tree", reset_polarity="low", harden=True),
    case("gibbs", True, labels=5, sampler="pipe-tree", harden=True),
    case("gibbs", True, labels=2, harden=True),
    case("gibbs", labels=4, fraction_bits=0),
    case("gibbs", labels=4, input_bits=32, fraction_bits=12, unit="log2"),
    case("gibbs", labels=4, input_bits=2),
    case("gibbs", labels=5, table_size=128, table_bits=16, index="floor"),
    case("gibbs", labels=5, table_size=32, table_bits=8, dynorm=False, lanes=2),
    case("gibbs", labels=5, table_size=3),
    case("gibbs", labels=5, exp="approx"),
    case("gibbs", labels=5, exp="approx", dynorm=False, lanes=2, sampler="sequential"),
    case("sequential-sampler", labels=5, lanes=2, input_bits=32),
    case("tree-sampler", labels=5, lanes=2, input_bits=1, threshold_bits=2),
    case("dynorm", labels=7, lanes=2, gap_bits=4, reset="async"),
    case("dynorm", labels=3, lanes=1),
    case("table-exp", index="dither", table_size=100),
    case("table-exp", index="round", table_size=1024, table_bits=32),
    case("table-exp", input_bits=4, table_size=2, table_bits=1),
    case("table-log", input_bits=5, fraction_bits=0, unit="log2"),
    case(
        "approx-exp",
        unit="log2",
        input_bits=8,
        fraction_bits=3,
        output_bits=9,
        output_fraction_bits=6,
    ),
    case("divider", input_bits=6, fraction_bits=0, pipeline_depth=6),
    case("log-fusion", labels=5, lanes=2, log="approx", exp="approx"),
    case("log-fusion", labels=1, exp="none", max_factors=2),
]
