"""The sampling cores, bit for bit. One compiled function serves every design."""

from typing import Any, NamedTuple, Self

import numpy as np

from coopmc.golden.cores.sampling import NO_LABEL, SamplingSpec
from coopmc.golden.designs.design import Design
from coopmc.golden.designs.gumbel import GumbelDesign
from coopmc.golden.designs.logistic import LogisticDesign
from coopmc.golden.designs.paper import PaperDesign
from coopmc.golden.designs.sampler import SamplerDesign
from coopmc.golden.formats import Ints, index_bits, reverse_bits
from coopmc.golden.jit import hot, inlined
from coopmc.golden.models.generator import bank_table, read, reseed, slice_table, step

_GUMBEL, _LOGISTIC, _PAPER, _SAMPLER = range(4)

# The noise of most words is looked up by this many of their top bits.
_LOOKUP_BITS = 12

_EMPTY = np.zeros(1, np.int64)


class CoreModel(NamedTuple):
    """A core's constants, and its generator's state. Each design uses the fields that it needs."""

    kind: int
    state: Ints
    banks: Ints
    slices: Ints
    lanes: int
    impossible: int
    cut: int = 0  # input bits dropped before the dither
    lift: int = 0  # zeros appended instead, where keys are finer than inputs
    dither_bits: int = 0
    random_bits: int = 0  # of the threshold; of a group's shared word; or below a logistic level
    origin: int = -1  # what gaps are measured from without DyNorm
    lookup_shift: int = 0
    lookup: Ints = _EMPTY
    table: Ints = _EMPTY
    ranks: Ints = _EMPTY  # in ties, of each lane and then of each beat
    masks: Ints = _EMPTY
    scratch: Ints = _EMPTY

    @classmethod
    def seeded(cls, spec: SamplingSpec, seed: int) -> Self:
        design, banks = spec.design, bank_table(spec.generator)
        state = np.empty(len(banks), np.int64)
        reseed(state, banks, seed)
        return cls(
            state=state,
            banks=banks,
            slices=slice_table(spec.generator),
            lanes=design.lanes,
            impossible=design.impossible,
            **_constants(design),
        )

    def draw(self, rows: Ints) -> Ints:
        labels = np.empty(len(rows), np.int64)
        _draw_rows(self, np.ascontiguousarray(rows, np.int64), labels)
        return labels


def _constants(design: Design) -> dict[str, Any]:
    constants: dict[str, int | Ints] = {"scratch": np.empty(max(design.labels, 2), np.int64)}
    if isinstance(design, GumbelDesign | PaperDesign) and design.dither:
        dropped = design.dither.shift - design.dither.bits
        constants.update(cut=max(dropped, 0), lift=max(-dropped, 0), dither_bits=design.dither.bits)
    if isinstance(design, GumbelDesign | LogisticDesign):
        shift = max(0, design.word_bits - _LOOKUP_BITS)
        tops = (np.arange(1 << (design.word_bits - shift)) + 1 << shift) - 1
        table = np.array([*design.thresholds, 0])
        constants.update(lookup_shift=shift, table=table, lookup=np.searchsorted(-table, -tops))
    match design:
        case GumbelDesign():
            counts = (design.lanes, design.beats)
            ranks = [reverse_bits(np.arange(1 << index_bits(n)), index_bits(n)) for n in counts]
            masks = np.repeat(design.head_masks << design.tail_bits, design.groups)
            constants.update(kind=_GUMBEL, ranks=np.concatenate(ranks), masks=masks)
            constants.update(random_bits=design.head_bits + design.tail_bits)
        case LogisticDesign():
            constants.update(kind=_LOGISTIC, random_bits=design.shift)
        case PaperDesign(weigher=weigher):
            constants.update(kind=_PAPER, table=weigher.weight_by_gap)
            constants.update(random_bits=design.threshold_bits)
            constants.update(origin=-1 if weigher.normalised else weigher.origin)
        case SamplerDesign():
            constants.update(kind=_SAMPLER, random_bits=design.threshold_bits)
    return constants


@hot
def _draw_rows(core: CoreModel, rows: Ints, labels: Ints) -> None:
    for row in range(len(rows)):
        labels[row] = draw_label(core, rows[row], rows.shape[1])


@inlined
def draw_label(core: CoreModel, codes: Ints, count: int) -> int:
    """Draw from `codes[:count]`, and step the generator once for each of its beats."""
    if core.kind == _GUMBEL:
        return _gumbel(core, codes, count)
    if core.kind == _LOGISTIC:
        label = _logistic(core, codes, count)
    else:
        label = _by_threshold(core, codes, count)
    for _ in range(0, count, core.lanes):
        step(core.state, core.banks)
    return label


@inlined
def _key(core: CoreModel, code: int, dither: int) -> int:
    return (((code >> core.cut) << core.lift) + dither) >> core.dither_bits


@inlined
def _noise(core: CoreModel, word: int) -> int:
    level: int = core.lookup[np.uint64(word >> core.lookup_shift)]
    while word < core.table[np.uint64(level)]:
        level += 1
    return level


_RANK_BITS = 18
_NOBODY = -(1 << 62)
_FIRST_PRIVATE = 3  # the slices before it are the dither and the two sets of coins


@inlined
def _gumbel(core: CoreModel, codes: Ints, count: int) -> int:
    """The trees of the hardware come to one maximum, over keys with their tie ranks appended."""
    state, slices, ranks = core.state, core.slices, core.ranks
    slots, groups = len(core.masks), len(slices) - _FIRST_PRIVATE - core.lanes
    dither, beat_coins = read(state, slices, 0), read(state, slices, 1) ^ slices[1, 2]
    best, winner = _NOBODY, NO_LABEL
    for beat, first in enumerate(range(0, count, core.lanes)):
        lane_coins = read(state, slices, 2) ^ slices[2, 2]
        for group in range(groups):
            core.scratch[group] = read(state, slices, _FIRST_PRIVATE + core.lanes + group)
        top = _NOBODY
        for lane in range(min(core.lanes, count - first)):
            shared = core.scratch[np.uint64(lane & (groups - 1))] ^ core.masks[lane]
            word = read(state, slices, _FIRST_PRIVATE + lane) << core.random_bits | shared
            code = codes[np.uint64(first + lane)]
            key = _key(core, code, dither) + _noise(core, word)
            ranked = key << _RANK_BITS | (ranks[lane] ^ lane_coins)
            top = max(top, ranked if code != core.impossible else top)
        ranked_beat = (top >> _RANK_BITS << _RANK_BITS) | (ranks[slots + beat] ^ beat_coins)
        if top > _NOBODY and ranked_beat > best:
            # Reversing the bits twice gives the lane back.
            best, winner = ranked_beat, first + ranks[(top ^ lane_coins) & (slots - 1)]
        step(state, core.banks)
    return winner


@inlined
def _logistic(core: CoreModel, codes: Ints, count: int) -> int:
    first, second = codes[0], codes[1] if count > 1 else core.impossible
    if first == core.impossible:
        return NO_LABEL if second == core.impossible else 1
    state, slices = core.state, core.slices
    size = _noise(core, read(state, slices, 0)) << core.random_bits | read(state, slices, 1)
    noise = size ^ -read(state, slices, 2)
    return int(second != core.impossible and second - first + noise >= 0)


@hot
def _by_threshold(core: CoreModel, codes: Ints, count: int) -> int:
    sums, total = core.scratch, 0
    if core.kind == _PAPER:
        dither, top = read(core.state, core.slices, 0), core.impossible
        for label in range(count):
            top = max(top, codes[label])
        top = _key(core, top, dither) if core.origin < 0 else core.origin
        for label in range(count):
            gap = min(max(top - _key(core, codes[label], dither), 0), len(core.table) - 1)
            total += core.table[np.uint64(gap)] * (codes[label] != core.impossible)
            sums[label] = total
    else:
        for label in range(count):
            total += codes[label]
            sums[label] = total
    # total × uniform can pass 64 bits, so the total is split where the product is cut.
    uniform, bits = read(core.state, core.slices, len(core.slices) - 1), core.random_bits
    low = np.uint64(total & ((1 << bits) - 1)) * np.uint64(uniform)
    threshold = (total >> bits) * uniform + np.int64(low >> np.uint64(bits))
    passed = 0
    for label in range(count):
        passed += sums[label] <= threshold
    return passed if total else NO_LABEL
