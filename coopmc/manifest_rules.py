"""What the parts of a restored spec must agree on, since a manifest may have been edited.

The compiled models do not check their indices, and the hardware is built from these numbers as they
are. No rule works a default out again, so tuning the defaults never shuts an old manifest out.
"""

import math
from collections.abc import Iterator, Mapping, Sequence
from itertools import pairwise
from typing import Any

from msgspec import Struct
from msgspec.structs import asdict

from coopmc.golden.cores.exp import ApproxExpSpec, TableExpSpec
from coopmc.golden.cores.gibbs import MAX_LABELS, GibbsSpec, SamplerOptions
from coopmc.golden.cores.log import ApproxLogSpec, TableLogSpec
from coopmc.golden.cores.log_fusion import LogFusionSpec
from coopmc.golden.cores.options import options_of
from coopmc.golden.cores.sampling import SamplingSpec, WeightSamplerSpec
from coopmc.golden.cores.spec import MAX_LANES, PipelineSpec
from coopmc.golden.designs.design import Design
from coopmc.golden.designs.dither import Dither
from coopmc.golden.designs.generator import LAYERS, PERIOD_FACTORS, Bank, GeneratorDesign
from coopmc.golden.designs.gumbel import GumbelDesign
from coopmc.golden.designs.logistic import LogisticDesign
from coopmc.golden.designs.paper import PaperDesign
from coopmc.golden.designs.quadratic import GUARD_BITS, Quadratic
from coopmc.golden.designs.sampler import METHODS
from coopmc.golden.designs.weigher import Weigher
from coopmc.golden.engines.sat.spec import ANY_CLAUSE, FRACTION_BITS, SatEngineSpec
from coopmc.golden.engines.spec import EngineSpec
from coopmc.golden.formats import LogFormat, index_bits
from coopmc.golden.stored import Stored

# Each names a stored value, and says whether it fits. A rule may rely on those before it.
Rules = Iterator[tuple[str, bool]]

_MOST_BITS, _MOST_ENTRIES = 62, 1 << 13
_MOST_LISTED_BITS = 24  # of a value whose every case a model lists
_MAY_BE_NEGATIVE = ("fraction_bits", "shift")


def check_restored(value: Any, path: str = "spec") -> None:
    """Raise ValueError at the first value that is absurd, or does not fit the others."""
    if isinstance(value, tuple):
        if len(value) > _MOST_ENTRIES:
            raise ValueError(f"{path} has {len(value):,} entries; the most is {_MOST_ENTRIES:,}")
        for entry in value:
            check_restored(entry, path)
    elif isinstance(value, Stored | Struct):
        parts = asdict(value) if isinstance(value, Struct) else dict(vars(value))
        for name, part in parts.items():
            check_restored(part, f"{path}.{name}")
        for rules in (_part_rules, _design_rules, _spec_rules):
            for name, fits in rules(value):
                if not fits:
                    raise ValueError(
                        f"{path}.{name} does not agree with the rest; to change a core, "
                        "generate it again with other options"
                    )
    elif isinstance(value, int | float):
        most = _MOST_BITS if path.endswith(("bits", "shift")) else 1 << _MOST_BITS
        signed = most > _MOST_BITS or path.endswith(_MAY_BE_NEGATIVE)
        if not -most * signed <= value <= most:
            raise ValueError(f"{path} cannot be {value}")


def _matching(part: Any, path: str, wanted: Mapping[str, Any]) -> Rules:
    """None stands for an option that was left for us to work out."""
    for name, value in wanted.items():
        yield f"{path}.{name}", value is None or getattr(part, name, None) == value


def _within(entries: Sequence[int], low: int, end: int) -> bool:
    return all(low <= entry < end for entry in entries)


def _is_noise_table(thresholds: Sequence[int], word_bits: int) -> bool:
    falling = all(higher >= lower for higher, lower in pairwise(thresholds))
    return 0 < word_bits <= _MOST_BITS and falling and _within(thresholds, 1, 1 << word_bits)


def _part_rules(part: Any) -> Rules:
    match part:
        case LogFormat():
            yield "bits", part.bits >= 2
        case Dither():
            yield "shift", -8 <= part.shift < part.log.bits
            yield "bits", part.bits <= min(max(part.shift, 0), 16)
        case Bank(width, rotations, holes):
            yield "width", width in PERIOD_FACTORS
            yield "rotations", len(rotations) == LAYERS and _within(rotations, 1, width)
            yield "rotations", all(math.gcd(rotation, width) == 1 for rotation in rotations)
            yield "holes", len(holes) == LAYERS and _within(holes, 0, width)
        case GeneratorDesign(banks, slices):
            yield "banks", 0 < len(banks) <= len(slices)
            yield "slices", _within([piece.bank for piece in slices], 0, len(banks))
            yield "slices", all(0 <= p.offset < banks[p.bank].width - p.bits for p in slices)
        case Quadratic():
            yield "segment_bits", part.segment_bits < part.bits
            for name, low in (("constant", 0), ("linear", 0), ("square", -1 << part.bits)):
                entries = getattr(part, name)
                yield name, len(entries) == 1 << part.segment_bits
                yield name, _within(entries, low, 2 << part.bits)
        case Weigher():
            shared = {"labels": part.lanes, "unit": part.log.unit}
            yield from _matching(
                part.exp, "exp", shared | {"fraction_bits": part.log.fraction_bits}
            )
            yield "exp.input_bits", part.gap_bits <= part.log.bits
            if isinstance(part.exp, TableExpSpec):
                yield "exp.input_bits", part.gap_bits <= min(part.exp.gap_bits, _MOST_LISTED_BITS)
                yield "exp.index", not part.exp.dithered
            elif part.normalised:
                yield "exp.input_bits", part.gap_bits <= _MOST_LISTED_BITS
            else:
                yield "exp.input_bits", part.exp.input_bits == part.log.bits


def _design_rules(design: Any) -> Rules:
    if isinstance(design, Design):
        yield "labels", 2 <= design.labels <= MAX_LABELS
        yield "lanes", 1 <= design.lanes <= min(design.labels, MAX_LANES)
    match design:
        case GumbelDesign():
            yield "dither.log", design.dither.log == design.log
            yield "private_bits", design.private_bits > 0
            yield "head_bits", design.head_bits <= 8
            most = 1 << min(design.head_bits, index_bits(design.lanes))
            yield "group_size", 0 < design.group_size <= most and most % design.group_size == 0
            yield "thresholds", _is_noise_table(design.thresholds, design.word_bits)
            tail = 1 << design.tail_bits
            yield "thresholds", all(each < tail or each % tail == 0 for each in design.thresholds)
        case LogisticDesign():
            yield "lanes", design.labels == design.lanes == 2
            yield "shift", 0 <= design.shift <= design.log.fraction_bits
            yield "thresholds", _is_noise_table(design.thresholds, design.word_bits)
        case PaperDesign():
            yield "method", design.method in METHODS
            yield "dither.log", not design.dither or design.dither.log == design.log
            keys = design.dither.keys if design.dither else design.log
            shared = {"labels": design.labels, "lanes": design.lanes, "log": keys}
            yield from _matching(design.weigher, "weigher", shared)


def _spec_rules(spec: Any) -> Rules:
    match spec:
        case TableExpSpec():
            yield "table", 0 < len(spec.table) <= spec.table_size
            yield "table", spec.table[0] == max(spec.table) == (1 << spec.table_bits) - 1
            yield "table", min(spec.table) >= 0
        case ApproxExpSpec() | ApproxLogSpec():
            yield "quadratic.bits", spec.quadratic.bits == spec.output_fraction_bits + GUARD_BITS
        case TableLogSpec():
            size = len(spec.mantissas)
            yield (
                "mantissas",
                size > 1 and size.bit_count() == 1 and spec.table_size in (None, size),
            )
            yield "mantissas", _within(spec.mantissas, 0, 2 << spec.output_fraction_bits)
        case LogFusionSpec():
            yield from _log_fusion_rules(spec)
        case GibbsSpec():
            yield from _gibbs_rules(spec)
        case WeightSamplerSpec():
            shared = {"method": spec.method, "weight_bits": spec.input_bits, "back_to_back": False}
            yield from _matching(spec.design, "design", shared | _of(spec, "threshold_bits"))
        case EngineSpec():
            yield from _engine_rules(spec)
    if isinstance(spec, TableLogSpec | ApproxLogSpec):
        most = spec.output.highest << GUARD_BITS * isinstance(spec, ApproxLogSpec)
        yield "octaves", len(spec.octaves) == spec.input_bits and _within(spec.octaves, -most, most)
    if isinstance(spec, SamplingSpec):
        design = spec.design
        yield from _matching(design, "design", _of(spec, "labels", "lanes"))
        yield "design.threshold_bits", 2 <= getattr(design, "threshold_bits", 2) <= 32
        widths = [piece.bits for piece in spec.generator.slices]
        yield "generator.slices", widths == [*design.draw_bits, *design.beat_bits]
    if isinstance(spec, PipelineSpec):
        cuts, steps = spec.cuts, spec.steps
        yield "cuts", len(cuts) == len(steps) and cuts[-1]
        yield "cuts", all(cut for cut, step in zip(cuts, steps, strict=True) if step.stateful)
        yield "pipeline_depth", spec.pipeline_depth in (None, sum(cuts))


def _of(spec: Any, *names: str) -> dict[str, Any]:
    return {name: getattr(spec, name) for name in names}


def _exp_rules(weigher: Weigher, spec: GibbsSpec | LogFusionSpec) -> Rules:
    exp = weigher.exp
    yield "exp", isinstance(exp, ApproxExpSpec) == (spec.exp == "approx")
    if isinstance(exp, TableExpSpec):
        yield from _matching(exp, "exp", _of(spec, "table_size", "table_bits"))
        yield "index", spec.index in (None, "dither", exp.index)
    else:
        yield "table_bits", spec.table_bits in (None, exp.output_fraction_bits)


def _log_fusion_rules(spec: LogFusionSpec) -> Rules:
    yield "log", isinstance(spec.logarithm, TableLogSpec) == (spec.log == "table")
    shared = _of(spec, "input_bits", "fraction_bits", "unit")
    shared |= {"labels": spec.lane_count, "output_fraction_bits": spec.log_fraction_bits}
    yield from _matching(spec.logarithm, "logarithm", shared)
    yield "exp", (spec.weigher is None) == (spec.exp == "none")
    if spec.weigher:
        shared = {"labels": spec.labels, "lanes": spec.lane_count, "log": spec.sums}
        yield from _matching(spec.weigher, "weigher", shared | {"normalised": True})
        yield from _exp_rules(spec.weigher, spec)


def _gibbs_rules(spec: GibbsSpec) -> Rules:
    design, accuracy = spec.design, spec.accuracy
    yield "design.log", design.log == spec.log
    yield "sampler", spec.method == getattr(design, "method", "gumbel")
    yield "max_error", spec.max_error is None or accuracy.worst_tv <= spec.max_error
    yield "reach", spec.reach is None or accuracy.reach >= spec.reach
    if isinstance(design, PaperDesign):
        yield "threshold_bits", spec.threshold_bits in (None, design.threshold_bits)
        yield "dynorm", spec.dynorm == design.weigher.normalised
        yield from _exp_rules(design.weigher, spec)


def _engine_rules(spec: EngineSpec) -> Rules:
    users = _of(spec, *options_of(SamplerOptions), "pipeline_depth")
    yield from _matching(spec.gibbs, "gibbs", users | spec.sampler_options | {"id_bits": 0})
    yield "layout", spec.layout == type(spec).layout.func(spec)
    if isinstance(spec, SatEngineSpec):
        two_labels = {"labels": 2, "lanes": 2, "input_bits": ANY_CLAUSE.bits + 1}
        yield from _matching(spec.class_sampler, "class_sampler", two_labels)
        counts = {"labels": 1, "input_bits": spec.clauses.bit_length(), "fraction_bits": 0}
        counts["output_fraction_bits"] = FRACTION_BITS
        yield from _matching(spec.logarithm, "logarithm", counts)
        (first, *others) = spec.uniform.slices
        yield "uniform", not others and index_bits(spec.clauses) < first.bits <= 32
