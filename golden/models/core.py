"""The sampling cores, bit for bit. One compiled function serves every design."""

from typing import Any

import numpy as np

from coopmc.golden.cores.sampling import NO_LABEL
from coopmc.golden.formats import Ints
from coopmc.golden.jit import hot, inlined
from coopmc.golden.models.constants import FIRST_PRIVATE, GUMBEL, LOGISTIC, PAPER, CoreModel
from coopmc.golden.models.generator import read, step

_RANK_BITS = 18


def draw_rows(core: CoreModel, rows: Ints, bits: int) -> Ints | None:
    """A label for each row, or None if a code does not fit in `bits`."""
    labels = np.empty(len(rows), np.int64)
    fits = _draw_rows(core, np.ascontiguousarray(rows, np.int64), bits, labels)
    return labels if fits else None


@hot
def _draw_rows(core: CoreModel, rows: Ints, bits: int, labels: Ints) -> bool:
    for row in range(len(rows)):
        codes, used_bits = rows[row], 0
        for label in range(len(codes)):
            used_bits |= codes[label] - core.impossible
        if used_bits >> bits:
            return False
        labels[row] = draw_label(core, codes, len(codes))
    return True


@inlined
def draw_label(core: CoreModel, codes: Ints, count: int) -> int:
    """Draw from `codes[:count]`, and step the generator once for each of its beats."""
    if core.kind == GUMBEL:
        return _gumbel(core, codes, count)
    if core.kind == LOGISTIC:
        return _logistic(core, codes, count)
    step(core.state, core.banks)
    label = _by_threshold(core, codes, count)
    for _ in range(core.lanes, count, core.lanes):
        step(core.state, core.banks)
    return label


@inlined
def _key(core: CoreModel, code: int, dither: int) -> Any:
    """For a code counted from the forbidden one. Only unsigned shifts can be vectorised."""
    fine = (np.uint64(code) >> np.uint64(core.cut)) << np.uint64(core.lift)
    return np.int64((fine + np.uint64(dither)) >> np.uint64(core.dither_bits))


@inlined
def noise_level(thresholds: Ints, word: int) -> int:
    level = 0
    while word < thresholds[np.uint64(level)]:
        level += 1
    return level


@inlined
def _gumbel(core: CoreModel, codes: Ints, count: int) -> int:
    """The trees of the hardware come to one maximum, over keys with their tie ranks appended."""
    state, slices, ranks, slots = core.state, core.slices, core.ranks, len(core.masks)
    best, winner, first, beat, dither, beat_coins = 0, NO_LABEL, 0, 0, 0, 0
    while first < count:
        lanes = min(core.lanes, count - first)
        write_noises(core, lanes)
        step(state, core.banks)
        if beat == 0:
            dither, beat_coins = read(state, slices, 0), read(state, slices, 1) ^ slices[1, 2]
        lane_coins = read(state, slices, 2) ^ slices[2, 2]
        top = _best_lane(core, codes[first:], lanes, dither, lane_coins)
        ranked = (top >> _RANK_BITS << _RANK_BITS) | (ranks[np.uint64(slots + beat)] ^ beat_coins)
        if top and ranked > best:
            # Reversing the bits twice gives the lane back.
            best, winner = ranked, first + ranks[np.uint64((top ^ lane_coins) & (slots - 1))]
        first, beat = first + core.lanes, beat + 1
    return winner


@inlined
def write_noises(core: CoreModel, lanes: int) -> None:
    """By lookup, and in full only for the rare beat in which that leaves a lane unsettled."""
    state, slices, places = core.state, core.slices, core.lookup_lanes
    groups = len(slices) - FIRST_PRIVATE - core.lanes
    private_mask, unsettled = (1 << core.lookup_private_bits) - 1, 0
    for group in range(min(groups, lanes)):
        shared = read(state, slices, FIRST_PRIVATE + core.lanes + group)
        shared = shared >> core.lookup_cut << core.lookup_private_bits
        lane = np.uint64(group)
        while lane < np.uint64(lanes):
            bank, offset, mask = places[0, lane], places[1, lane], places[2, lane]
            private = state[np.uint64(bank)] >> (offset & 63) & private_mask
            noise = core.lookup[np.uint64(private | shared ^ mask)]
            core.scratch[lane] = noise
            unsettled |= noise
            lane += np.uint64(groups)
    for late in range(lanes if unsettled < 0 else 0):
        if core.scratch[late] < 0:
            shared = read(state, slices, FIRST_PRIVATE + core.lanes + (late & (groups - 1)))
            word = read(state, slices, FIRST_PRIVATE + late) << core.random_bits
            core.scratch[late] = noise_level(core.table, word | shared ^ core.masks[late])


@inlined
def _best_lane(core: CoreModel, codes: Ints, lanes: int, dither: int, coins: int) -> int:
    """The highest key with its rank, or 0 if no lane is allowed. This loop is vectorised."""
    top = 0
    for lane in range(lanes):
        code = codes[lane] - core.impossible
        key = _key(core, code, dither) + core.scratch[lane] + 1
        top = max(top, (key << _RANK_BITS | core.ranks[lane] ^ coins) * (code != 0))
    return top


@inlined
def _logistic(core: CoreModel, codes: Ints, count: int) -> int:
    state, slices = core.state, core.slices
    level = noise_level(core.table, read(state, slices, 0)) ^ -read(state, slices, 2)
    step(state, core.banks)
    noise = level << core.random_bits | read(state, slices, 1)
    first, second = codes[0], codes[1] if count > 1 else core.impossible
    if first == core.impossible:
        return NO_LABEL if second == core.impossible else 1
    return int(second != core.impossible and second - first + noise >= 0)


@hot
def _by_threshold(core: CoreModel, codes: Ints, count: int) -> int:
    sums, total = core.scratch, 0
    if core.kind == PAPER:
        dither, top = read(core.state, core.slices, 0), core.impossible
        for label in range(count):
            top = max(top, codes[label])
        top = _key(core, top - core.impossible, dither) if core.origin < 0 else core.origin
        for label in range(count):
            key = _key(core, codes[label] - core.impossible, dither)
            gap = min(max(top - key, 0), len(core.table) - 1)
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
