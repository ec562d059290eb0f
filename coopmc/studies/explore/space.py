"""The designs that are considered: shapes, a ladder of precisions, and pipeline depths."""

import math
from collections.abc import Iterable, Mapping
from typing import Any

from coopmc.golden.cores.gibbs import MAX_FRACTION_BITS, SMALLEST_ERROR, GibbsSpec
from coopmc.golden.cores.spec import MAX_LANES
from coopmc.golden.formats import ceil_div, index_bits
from coopmc.golden.schedule import cuts_within

Options = tuple[tuple[str, Any], ...]  # of a `gibbs` core, in the order of their names

_ERRORS = (0.1, 0.05, 0.025, 0.01, 0.005, 0.002, 0.001, 0.0005)
_USUAL_LANES = 64  # wider cores take minutes to synthesize, so they must be needed
_TABLE_OPTIONS = {"table_size", "table_bits", "threshold_bits", "index", "exp"}
_SLOWEST_CLOCK = {"nangate45": 1e9, "ecp5": 8e7, "ice40": 4e7}


def shapes(
    labels: int, pinned: Mapping[str, Any], throughput: float | None, target: str
) -> list[dict[str, Any]]:
    """Samplers and lanes. The lanes double, each count the least that needs that many beats."""
    needed = labels * (throughput or 0) / _SLOWEST_CLOCK[target]
    most = min(max(_USUAL_LANES, 2 * needed), MAX_LANES)
    halved = (ceil_div(labels, 1 << power) for power in range(index_bits(labels) + 1))
    lanes = [pinned["lanes"]] if "lanes" in pinned else sorted({n for n in halved if n <= most})
    if "sampler" in pinned:
        return [{"sampler": pinned["sampler"], "lanes": count} for count in lanes]
    # The paper's slower samplers save area only beside a PG step that is as slow.
    by_sampler = {"gumbel": lanes, "pipe-tree": lanes, "tree": lanes[:1], "sequential": lanes[:1]}
    if fixes_table(pinned):
        del by_sampler["gumbel"]
    return [{"sampler": name, "lanes": n} for name, counts in by_sampler.items() for n in counts]


def fixes_table(pinned: Mapping[str, Any]) -> bool:
    """Whether the user has fixed a part of the paper's designs, which then bounds the error."""
    return bool(pinned.keys() & _TABLE_OPTIONS) or not pinned.get("dynorm", True)


def ladder(max_error: float | None, has_workload: bool) -> list[dict[str, Any]]:
    """Precisions, each finer than the one before in its error or in its input."""
    if has_workload:
        rungs = [(error, _fraction_bits(error) + more) for error in _ERRORS for more in (0, 1)]
        return [
            {"max_error": capped, "fraction_bits": bits, "reach": round(4 - math.log(capped))}
            for error, bits in rungs
            for capped in [min(error, max_error or error)]
        ] + (ladder(max_error, False)[-3:] if max_error and max_error < _ERRORS[-2] else [])
    assert max_error is not None
    # Input bits are cheap beside a finer sampler, so they come first.
    steps = [(1, 1), (1, 2), (1, 3), (1, 4), (0.8, 4), (0.6, 4), (0.4, 5)]
    return [
        {
            "max_error": float(f"{share * max_error:.3g}"),
            "fraction_bits": min(_fraction_bits(max_error) + more, MAX_FRACTION_BITS),
        }
        for share, more in steps
    ]


def _fraction_bits(error: float) -> int:
    return max(0, math.ceil(-math.log2(error)) - 3)


def core_options(
    shape: Mapping[str, Any], precision: Mapping[str, Any], pinned: Mapping[str, Any]
) -> Options:
    """Base-2 inputs spare every lane a scaling, which PG gets for nothing in its temperature."""
    options = {"unit": "log2", **shape, **precision}
    options["max_error"] = max(options["max_error"], SMALLEST_ERROR[shape["sampler"]])
    if fixes_table(pinned):
        options.pop("reach", None)
    return ordered({**options, **pinned}.items())


def without(name: str, options: Options) -> Options:
    return tuple(pair for pair in options if pair[0] != name)


def other_depths(spec: GibbsSpec) -> list[int]:
    """The shallowest pipeline, the deepest, and one between the shallowest and the tuned."""
    fewest, tuned = sum(cuts_within(spec.steps, math.inf)), sum(spec.cuts)
    return sorted({fewest, (fewest + tuned) // 2, len(spec.steps)} - {tuned})


def ordered(options: Iterable[tuple[str, Any]]) -> Options:
    return tuple(sorted(options))
