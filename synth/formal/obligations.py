"""What there is to prove of each core. The properties themselves are in `properties/`."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace

from msgspec import structs

from coopmc.golden.cores.norm import DyNormSpec, NormTreeSpec
from coopmc.golden.cores.sampling import SamplingSpec
from coopmc.golden.cores.spec import BlockSpec, CoreSpec
from coopmc.golden.designs.generator import WARM_UP_STEPS
from coopmc.golden.designs.paper import PaperDesign
from coopmc.golden.designs.sampler import TREE_BLOCKS, SamplerDesign
from coopmc.golden.formats import Field
from coopmc.golden.schedule import cuts_of_blocks
from coopmc.synth.formal.netlist import Tap

_DRAWN = Tap("drawn", ("core.queue.queue_i",))


@dataclass(frozen=True)
class Obligation:
    """That the assertions of `properties/NAME.sv` always hold, from a reset at power-up.

    With `cycles`, only so many are unrolled. From that reset, it is then a bounded proof. From any
    state it is still unbounded, since every stretch of a run starts in some state.
    """

    name: str
    claim: str
    constants: dict[str, int]
    shown: tuple[Field, ...]  # the columns of a counterexample
    taps: tuple[Tap, ...] = ()
    macros: dict[str, str] = field(default_factory=dict)
    cycles: int | None = None
    from_reset: bool = True

    @property
    def bound(self) -> int | None:
        return self.cycles if self.from_reset else None


def obligations(spec: CoreSpec) -> list[Obligation]:
    if isinstance(spec, SamplingSpec):
        return [*_of_shell(spec), *_of_draw(spec)]
    if isinstance(spec, BlockSpec):
        return list(_of_block(spec))
    channels = [*(f"s_axil_{name}" for name in ("aw", "w", "b", "ar", "r")), "m_axis_t"]
    shown = _columns("reset", *(f"{name}{end}" for name in channels for end in ("valid", "ready")))
    claim = "stalled words and responses stay; each AXI4-Lite request has one response"
    return [Obligation("handshakes", claim, {}, shown)]


def _columns(*names: str) -> tuple[Field, ...]:
    return tuple(Field(name, 64, "") for name in names)


def _cut(*taps: Tap) -> tuple[Tap, ...]:
    return tuple(replace(tap, cut=True) for tap in taps)


_INCOMING = _columns("reset", "s_axis_tvalid", "s_axis_tready", "s_axis_tlast")
_OUTGOING = _columns("m_axis_tvalid", "m_axis_tready")


def _of_block(spec: BlockSpec) -> Iterator[Obligation]:
    given, result = spec.inputs[0], spec.outputs[0]
    constants = {
        "LATENCY": spec.latency,
        "BURST": spec.burst,
        "LANES": given.count,
        "BITS": given.bits,
        "RESULT_BITS": result.bits,
    }
    flags = ["i_last" for each in spec.inputs if each.name == "last"]
    macros = {"COUNTS": " && ".join(["i_valid", *flags])}
    timing = _columns("reset", "i_valid", *flags, "o_valid")
    claim = "each result comes exactly on time, and nothing else comes"
    yield Obligation("valid", claim, constants, timing, macros=macros)

    names = [(given, f"i_{given.name}"), (result, f"o_{result.name}"), (result, "expected")]
    numbers = tuple(structs.replace(port, name=name) for port, name in names)
    if isinstance(spec, NormTreeSpec):
        claim, cycles = "NormTree equals a plain loop", spec.latency + 1
        yield Obligation("largest", claim, constants, numbers, cycles=cycles, from_reset=False)
    if isinstance(spec, DyNormSpec):
        # Beats may be any time apart, so no stretch of cycles is sure to hold a distribution.
        streams = spec.beats > 1
        yield Obligation(
            "gaps",
            "DyNorm equals a plain loop",
            constants,
            (*timing, *numbers),
            macros=macros,
            cycles=spec.latency + (3 * spec.beats if streams else 1),
            from_reset=streams,
        )


def _framing(spec: SamplingSpec) -> dict[str, int]:
    design = spec.design
    return {
        "LABELS": spec.labels,
        "LABEL_BITS": spec.label_bits,
        "LANES": design.lanes,
        "BITS": design.values.bits,
        "IMPOSSIBLE": -design.impossible,
        "BEATS": design.beats,
        "FEWEST_BEATS": design.fewest_beats(spec.cuts),
        "LATENCY": spec.latency,
        "QUEUE_DEPTH": spec.queue_depth,
        "ID_BITS": spec.id_bits,
    }


def _banks(spec: SamplingSpec) -> tuple[Tap, ...]:
    names = (f"bank_{number}" for number in range(len(spec.generator.banks)))
    return tuple(Tap(name, (f"core.generator.{name}",)) for name in names)


def _any_randomness(spec: SamplingSpec) -> tuple[Tap, ...]:
    """Free random bits and a warm-up of any length make a proof both quicker and stronger."""
    return _cut(*_banks(spec), Tap("warmed", ("core.generator.warmed",)))


def _of_shell(spec: SamplingSpec) -> Iterator[Obligation]:
    any_label = (*_any_randomness(spec), *_cut(_DRAWN))
    claim = "one label for each distribution, in order and on time; a stalled output stays"
    shown = (*_INCOMING, *_OUTGOING, *_columns("m_axis_tdata", "m_axis_tuser", "due", "drawn"))
    yield Obligation("stream", claim, _framing(spec), shown, any_label)
    if spec.id_bits:
        shown = (*_INCOMING, *_columns("s_axis_tid"), *_OUTGOING, *_columns("m_axis_tid"))
        yield Obligation("ids", "each label has its own tid", _framing(spec), shown, any_label)

    wait = max(WARM_UP_STEPS + 2, spec.cycles_per_sample)
    claim = f"the input is ready within {wait} cycles of a beat, stall, reseed or reset"
    shown = (*_INCOMING, *_OUTGOING, *_columns("seed_valid"))
    yield Obligation("ready", claim, {"LONGEST_WAIT": wait}, shown)

    banks = _banks(spec)
    yield Obligation(
        "generator",
        "the generator never locks up, whatever the seeds and whenever they come",
        {},
        _columns("reset", "seed_valid", "seed", "s_axis_tready", *(tap.name for tap in banks)),
        banks,
        {"SOME_BANK_IS_ZERO": " || ".join(f"{tap.name} == 0" for tap in banks)},
    )


def _of_draw(spec: SamplingSpec) -> Iterator[Obligation]:
    design = spec.design
    values = structs.replace(design.values, name="s_axis_tdata")
    beats = (*_INCOMING, values, *_columns("watched_beat"))
    if isinstance(design, SamplerDesign | PaperDesign):
        sampler = design.sampler if isinstance(design, PaperDesign) else design
        yield from _of_paper_sampler(spec, sampler, beats)
    else:
        claim = "no forbidden or out-of-range label is drawn; tuser means all are forbidden"
        shown = (*beats, *_columns("due", "label", "none"))
        yield Obligation("allowed", claim, _framing(spec), shown, (*_any_randomness(spec), _DRAWN))


def _of_paper_sampler(
    spec: SamplingSpec, sampler: SamplerDesign, beats: tuple[Field, ...]
) -> Iterator[Obligation]:
    """A multiplier defeats a proof from end to end, so these meet at the sampler's inner ports."""
    design, scans = spec.design, sampler.method == "sequential"
    if scans:
        path = "core.data_path.sequential_sampler"
        summing, scaling, walking = spec.labels, 0, spec.labels
        state = tuple(f"{path}.{name}" for name in ("index", "summing", "scaling", "scanning"))
        handed: tuple[Tap, ...] = (
            Tap("weights", (f"{path}.sequential_sampler_i__weights",)),
            Tap("start", (f"{path}.sequential_sampler_i_valid",)),
            Tap("scan_state", state),
        )
    else:
        path, cuts = "core.data_path", (*spec.cuts[:-1], False)
        summing, scaling, walking = (
            sum(cuts_of_blocks(design.steps, cuts, block)) for block in TREE_BLOCKS
        )
        handed = (Tap("weights", (f"{path}.tree_sum.tree_sum_i__weights",)),)
    total, uniform, threshold = (
        Tap(name, (f"{path}.threshold_gen.threshold_gen_{side}__{name}",))
        for side, name in [("i", "total"), ("i", "uniform"), ("o", "threshold")]
    )
    busy = summing + scaling + walking
    start = spec.latency - 1 - busy
    arriving = design.lanes if scans and sampler.back_to_back else spec.labels
    arrived = start + (spec.labels - 1) // arriving
    constants = _framing(spec) | {
        "TAKES_WEIGHTS": sampler is design,
        "WEIGHT_BITS": sampler.weight_bits,
        "TOTAL_BITS": sampler.total_bits,
        "UNIFORM_BITS": sampler.threshold_bits,
        "HELD": sampler.method != "pipe-tree",
        "WALKS": sampler.method == "tree",
        "ARRIVING": arriving,
        "START": start,
        "ARRIVED": arrived,
        "TOTAL_CYCLE": summing,
        "THRESHOLD_CYCLE": summing + scaling,
    }
    macros = {"SCANS": ""} if scans else {}
    weights = Field("weights", sampler.weight_bits, "", spec.labels)

    def from_any_state(
        name: str, claim: str, shown: tuple[Field, ...], taps: tuple[Tap, ...], cycles: int
    ) -> Obligation:
        return Obligation(name, claim, constants, shown, taps, macros, cycles, from_reset=False)

    what = "the weights as sent" if sampler is design else "a weight of zero for a forbidden label"
    claim, shown = f"the sampler gets {what}, and zero for padding", (*beats, weights)
    taps = (*_any_randomness(spec), *handed, uniform)
    yield Obligation("handover", claim, constants, shown, taps, macros)
    if isinstance(design, PaperDesign) and design.weigher.normalised:
        claim = "some weight is above zero unless all labels are forbidden"
        proof = from_any_state("normalised", claim, shown, taps, arrived + 1)
        bounded = replace(proof, cycles=arrived + design.beats + 4, from_reset=True)
        yield proof if design.beats == 1 else bounded
    yield from_any_state(
        "sum",
        f"{'the total' if scans else 'TreeSum'} equals a plain loop",
        (weights, *_columns("total", "expected")),
        (*_cut(*handed), total),
        busy + 1,
    )
    yield from_any_state(
        "threshold",
        "the threshold is floor(total * uniform), and so below the total",
        _columns("total", "uniform", "threshold", "expected"),
        (*_cut(total, uniform), threshold),
        scaling + 1,
    )
    yield from_any_state(
        "sampler",
        "for all weights and thresholds: a sequential scan's label, never of weight zero",
        (weights, *_columns("threshold", "label", "none", "expected")),
        (*_cut(*handed, threshold), _DRAWN),
        busy + 1,
    )
