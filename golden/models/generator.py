"""The random generator, bit for bit. Its state is one integer a bank."""

import numpy as np

from coopmc.golden.designs import generator
from coopmc.golden.designs.generator import LAYERS, WARM_UP_STEPS, GeneratorDesign
from coopmc.golden.formats import Ints
from coopmc.golden.jit import hot, inlined

_mix = inlined(generator.mix)

# A row of the bank table is these, then each layer's rotation and mask.
_WIDTH, _GATED_TAP, _GATE, _FIRST_LAYER = range(4)


def bank_table(design: GeneratorDesign) -> Ints:
    rows = [
        [bank.width, bank.gated_tap, bank.holes[0]]
        + [entry for layer in range(LAYERS) for entry in (bank.rotations[layer], bank.mask(layer))]
        for bank in design.banks
    ]
    return np.array(rows, np.int64)


def slice_table(design: GeneratorDesign) -> Ints:
    """A row a consumer: its bank, offset and mask."""
    return np.array([(s.bank, s.offset, (1 << s.bits) - 1) for s in design.slices], np.int64)


@inlined
def read(state: Ints, slices: Ints, consumer: int) -> int:
    row = np.uint64(consumer)
    bits: int = (state[np.uint64(slices[row, 0])] >> slices[row, 1]) & slices[row, 2]
    return bits


@inlined
def step(state: Ints, banks: Ints, warming: int = 0) -> None:
    for bank in range(len(banks)):
        word, width = state[bank], banks[bank, _WIDTH]
        gated = ((word >> banks[bank, _GATE]) & warming) << banks[bank, _GATED_TAP]
        for layer in range(_FIRST_LAYER, _FIRST_LAYER + 2 * LAYERS, 2):
            word = _mix(word, width, banks[bank, layer], banks[bank, layer + 1] & ~gated)
            gated = 0
        state[bank] = word


@hot
def reseed(state: Ints, banks: Ints, seed: int) -> None:
    state[:] = 2 * seed + 1
    for _ in range(WARM_UP_STEPS):
        step(state, banks, 1)
