"""Golden vectors: what to drive and what to expect, as plain numbers for any bench."""

from typing import NamedTuple

import numpy as np

from coopmc.golden.cores.sampling import NO_LABEL, SamplingSpec
from coopmc.golden.cores.spec import Beats, BlockSpec
from coopmc.golden.designs.gumbel import GumbelDesign
from coopmc.golden.designs.logistic import LogisticDesign
from coopmc.golden.formats import Field, Ints
from coopmc.golden.ports import ports_of

_MOST_LABELS_PUSHED = 64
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
        label = draw_label(model, codes, len(codes))

        beats = -(-len(codes) // design.lanes)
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


def rare_noise_vectors(
    spec: SamplingSpec, most: int, rng: np.random.Generator
) -> list[tuple[int, list[Draw]]]:
    """Seeds that start deep in the noise's tail, each with a draw that its noise just decides."""
    from coopmc.golden.models.constants import seeded_model
    from coopmc.golden.models.directed import seeds_of_new_noise

    design = spec.design
    if not isinstance(design, GumbelDesign | LogisticDesign):
        return []
    tries = min(8 << design.word_bits, _MOST_BANKS_RESEEDED // len(spec.generator.banks))
    seeds = seeds_of_new_noise(seeded_model(spec, 0), tries)[-most:]
    row = np.full(max(design.lanes, 2), design.impossible + 1)
    return [
        (seed, stream_vectors(spec, seed, [row], rng, (push,)))
        for seed in seeds
        for push in (TO_THE_EDGE, OVER_THE_EDGE)
    ]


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
