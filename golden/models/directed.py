"""Directed stimulus: inputs on the very edge of drawing another label, and seeds of rare noise."""

import numpy as np

from coopmc.golden.formats import Ints
from coopmc.golden.jit import hot, kernel
from coopmc.golden.models.constants import FIRST_PRIVATE, GUMBEL, CoreModel
from coopmc.golden.models.core import draw_label, noise_level, write_noises
from coopmc.golden.models.generator import read, reseed


@hot
def push_to_the_edge(core: CoreModel, codes: Ints, labels: Ints, highest: int, saved: Ints) -> None:
    """Raise each of `labels` in turn as far as it goes without changing the core's next draw."""
    for bank in range(len(saved)):
        saved[bank] = core.state[bank]
    outcome = _peek(core, codes, saved)
    for label in labels:
        if label == outcome or codes[label] == core.impossible:
            continue
        keeps, changes = codes[label], highest + 1
        while changes - keeps > 1:
            codes[label] = (keeps + changes) >> 1
            if _peek(core, codes, saved) == outcome:
                keeps = codes[label]
            else:
                changes = codes[label]
        codes[label] = keeps


@hot
def _peek(core: CoreModel, codes: Ints, saved: Ints) -> int:
    label = draw_label(core, codes, len(codes))
    for bank in range(len(saved)):
        core.state[bank] = saved[bank]
    return label


@kernel
def seeds_of_new_noise(core: CoreModel, tries: int) -> list[int]:
    """Seeds whose first beat has a level of noise, in some group, that no seed before it had."""
    groups = len(core.slices) - FIRST_PRIVATE - core.lanes if core.kind == GUMBEL else 2
    seen, seeds = np.zeros((groups, len(core.table)), np.bool_), []
    for seed in range(tries):
        reseed(core.state, core.banks, seed)
        new = False
        if core.kind == GUMBEL:
            write_noises(core, core.lanes)
            for lane in range(core.lanes):
                new |= not seen[lane & (groups - 1), core.scratch[lane]]
                seen[lane & (groups - 1), core.scratch[lane]] = True
        else:  # two labels, with a sign in place of a group
            word, sign = read(core.state, core.slices, 0), read(core.state, core.slices, 2)
            new = not seen[sign, noise_level(core.table, word)]
            seen[sign, noise_level(core.table, word)] = True
        if new:
            seeds.append(seed)
    return seeds
