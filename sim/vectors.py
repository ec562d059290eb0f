"""Golden vectors: what to drive and what to expect, as plain numbers for any bench."""

from typing import NamedTuple

import numpy as np

from coopmc.golden.cores.sampling import NO_LABEL, SEEDS, SamplingSpec
from coopmc.golden.cores.spec import Beats, BlockSpec
from coopmc.golden.designs.design import SoftmaxDesign
from coopmc.golden.designs.gumbel import GumbelDesign
from coopmc.golden.designs.logistic import LogisticDesign
from coopmc.golden.formats import Field, Ints, ceil_div
from coopmc.golden.ports import ports_of

_MOST_LABELS_PUSHED = 64
_MOST_BEATS_OF_A_CASE = 16
_MOST_BANKS_RESEEDED = 1 << 22

# A row is left as it is, pushed to the edge of drawing another label, or pushed just over it.
AS_IT_IS, TO_THE_EDGE, OVER_THE_EDGE = range(3)


class Draw(NamedTuple):
    codes: list[int]
    beats: list[int]  # tdata, with noise in the bits that the core must ignore
    ends_with_tlast: bool
    tid: int
    label: int
    none: bool


Reseed = tuple[int, list[Draw]]  # a seed, and the draws that follow it


class Interruption(NamedTuple):
    beats: int  # the seed comes in the cycle that takes the last of these
    seed: int
    draws: list[Draw]


class PortVectors(NamedTuple):
    """Each beat maps a port's name to its value."""

    inputs: list[dict[str, int]]
    outputs: list[dict[str, int]]


def stream_vectors(
    spec: SamplingSpec,
    seed: int,
    rows: list[Ints],
    rng: np.random.Generator,
    pushes: tuple[int, ...] = (AS_IT_IS, OVER_THE_EDGE, AS_IT_IS, TO_THE_EDGE),
) -> list[Draw]:
    """The draws that follow `seed`. The rows take `pushes` in turn."""
    from coopmc.golden.models.constants import seeded_model
    from coopmc.golden.models.core import draw_label
    from coopmc.golden.models.directed import push_to_the_edge

    model, design = seeded_model(spec, seed), spec.design
    highest = design.impossible + (1 << design.values.bits) - 1
    width = next(port.width for port in ports_of(spec) if port.name == "s_axis_tdata")
    draws = []
    for number, row in enumerate(rows):
        codes, push = np.array(row, np.int64), pushes[number % len(pushes)]
        if push != AS_IT_IS and len(codes) <= 4096:
            pushed = rng.permutation(len(codes))[:_MOST_LABELS_PUSHED]
            push_to_the_edge(model, codes, pushed, highest, model.state.copy())
            if push == OVER_THE_EDGE:
                rival = pushed[codes[pushed] > np.array(row)[pushed]][-1:]
                codes[rival] = np.minimum(codes[rival] + 1, highest)
                push_to_the_edge(model, codes, pushed, highest, model.state.copy())
        label = draw_label(model, codes, len(codes))

        beats = ceil_div(len(codes), design.lanes)
        lanes = rng.integers(design.impossible, highest, beats * design.lanes, endpoint=True)
        lanes[: spec.labels] = design.impossible
        lanes[: len(codes)] = codes
        top_padding = rng.integers(1 << (width - design.values.width), size=beats).tolist()
        words = [
            design.values.pack(beat) | padding << design.values.width
            for beat, padding in zip(lanes.reshape(beats, -1), top_padding, strict=True)
        ]
        tlast = beats < design.beats or rng.random() < 0.7 or number == len(rows) - 1
        tid = int(rng.integers(1 << spec.id_bits))
        draws.append(Draw(codes.tolist(), words, tlast, tid, max(label, 0), label == NO_LABEL))
    return draws


def _rare_noise_vectors(spec: SamplingSpec, most: int, rng: np.random.Generator) -> list[Reseed]:
    """Seeds that start deep in the noise's tail, each with a draw that its noise just decides."""
    from coopmc.golden.models.constants import seeded_model
    from coopmc.golden.models.directed import seeds_of_new_noise

    design = spec.design
    assert isinstance(design, GumbelDesign | LogisticDesign)
    tries = min(8 << design.word_bits, _MOST_BANKS_RESEEDED // len(spec.generator.banks))
    seeds = seeds_of_new_noise(seeded_model(spec, 0), tries)[-most:]
    row = np.full(max(design.lanes, 2), design.impossible + 1)
    return [
        (seed, stream_vectors(spec, seed, [row], rng, (push,)))
        for seed in seeds
        for push in (TO_THE_EDGE, OVER_THE_EDGE)
    ]


def close_call_vectors(
    spec: SamplingSpec, count: int, seeds: int, rng: np.random.Generator
) -> list[Reseed]:
    """Draws that the least error would change: `count` in a row, and others after chosen seeds."""
    if isinstance(spec.design, GumbelDesign | LogisticDesign):
        longest = _MOST_BEATS_OF_A_CASE * spec.design.lanes
        rows = [row[:longest] for row in spec.stimulus(rng, count)[-count:]]
        in_a_row = stream_vectors(spec, spec.seed, rows, rng, (OVER_THE_EDGE,))
        return [(spec.seed, in_a_row), *_rare_noise_vectors(spec, seeds, rng)]

    from coopmc.sim.close_calls import CloseCalls

    pool = CloseCalls(spec, seeds, rng)
    runs = [*pool.after_seeds(), (spec.seed, pool.in_a_row(count))]
    return [(seed, stream_vectors(spec, seed, rows, rng, (AS_IT_IS,))) for seed, rows in runs]


def nearly_forbidden_rows(spec: SamplingSpec, most: int, rng: np.random.Generator) -> list[Ints]:
    """In each, one lane is a single bit away from the forbidden code, and the rest have it."""
    design, rows = spec.design, []
    for place in rng.permutation(design.lanes * design.values.bits)[:most]:
        lane, bit = divmod(place, design.values.bits)
        rows.append(design.impossible + (np.arange(design.lanes) == lane) * (1 << bit))
    return rows


def interruption(spec: SamplingSpec, late: bool, rng: np.random.Generator) -> Interruption:
    """A new seed in the first distribution after reset, and the draws that follow.

    The model knows whole distributions only, so one seed must decide the label. The paper's
    samplers draw by the first beat's bits. Gumbel noise comes with each beat, so labels are allowed
    only before the new seed or, if `late`, only in the beat after it.
    """
    design, seed = spec.design, int(rng.integers(*SEEDS))
    # With equal codes the random bits alone decide, and the dither has no say.
    code = design.ceiling if isinstance(design, SoftmaxDesign) else 1
    even = np.full(min(spec.labels, _MOST_BEATS_OF_A_CASE * design.lanes), code)
    beats = int(rng.integers(1, max(ceil_div(len(even), design.lanes), 2)))
    cut, row = beats * design.lanes, even.copy()
    by_beat = isinstance(design, GumbelDesign) and cut < len(even)
    if by_beat:
        row[0 if late else cut :] = design.impossible
    (first,) = stream_vectors(spec, spec.seed, [row], rng, (AS_IT_IS,))
    rest = [even[cut:][: design.lanes if by_beat and late else None]] * (cut < len(even))
    draws = stream_vectors(spec, seed, [*rest, even, even, even], rng, (AS_IT_IS,))
    if by_beat and late:
        words, label = first.beats[:beats] + draws[0].beats, cut + draws[0].label
        codes = first.codes[:cut] + draws[0].codes
        first = first._replace(codes=codes, beats=words, label=label, none=False)
    return Interruption(beats, seed, [first, *draws[len(rest) :]])


def block_vectors(spec: BlockSpec, count: int, rng: np.random.Generator) -> PortVectors:
    inputs = spec.stimulus(rng, count)
    return PortVectors(
        _packed("i", spec.inputs, inputs), _packed("o", spec.outputs, spec.model(inputs))
    )


def _packed(prefix: str, fields: list[Field], beats: Beats) -> list[dict[str, int]]:
    return [
        {f"{prefix}_{field.name}": field.pack(beats[field.name][beat]) for field in fields}
        for beat in range(len(beats[fields[0].name]))
    ]
