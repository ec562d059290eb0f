"""A core's area and throughput without synthesis: within about 30 % on standard cells."""

from itertools import accumulate, pairwise
from typing import NamedTuple

from coopmc.golden.cores.gibbs import GibbsSpec
from coopmc.golden.designs.gumbel import GumbelDesign
from coopmc.golden.designs.paper import PaperDesign

# The constants are µm² and ns on Nangate45, fitted to the cores of docs/performance.md.
_GENERATOR_BIT, _QUEUE_BIT, _REGISTER_NS = 13, 9, 0.17
_WEIGHT_BIT = {"sequential": 14, "tree": 23, "pipe-tree": 35}  # in the sampler, for each label
_AREA_AND_PERIOD_FACTORS = {"nangate45": (1.0, 1.0), "ecp5": (0.2, 11.0), "ice40": (0.25, 20.0)}


class Cost(NamedTuple):
    area: float
    samples_per_second: float


def estimate(spec: GibbsSpec, target: str) -> Cost:
    area = (
        _GENERATOR_BIT * spec.generator.state_bits
        + _QUEUE_BIT * spec.queue_depth * (spec.label_bits + 1)
        + _data_path_area(spec)
    )
    times = accumulate(step.delay for step in spec.steps)
    ends = [time for time, cut in zip(times, spec.cuts, strict=True) if cut]
    period = _REGISTER_NS + max(end - start for start, end in pairwise([0, *ends]))
    larger, slower = _AREA_AND_PERIOD_FACTORS[target]
    return Cost(area * larger, 1e9 / (period * slower * spec.cycles_per_sample))


def _data_path_area(spec: GibbsSpec) -> float:
    design, input_bits = spec.design, spec.log.bits
    framing = (150 + 30 * spec.label_bits) * (design.beats > 1)
    if isinstance(design, GumbelDesign):
        lane = 22 * design.key_bits + 2 * len(design.thresholds) + 2.5 * input_bits
        return framing + design.lanes * lane
    if isinstance(design, PaperDesign):
        bits = design.weigher.weight_bits
        return (
            design.lanes * 15 * (input_bits + bits)
            + design.labels * _WEIGHT_BIT[spec.method] * bits
            + 8 * design.threshold_bits * (bits + spec.label_bits)
        )
    return 20 * input_bits  # two labels need one subtraction
