"""A sampling core's constants and state, laid out for the compiled model."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from coopmc.golden.cores.sampling import SamplingSpec
from coopmc.golden.designs.dither import Dither
from coopmc.golden.designs.generator import Slice
from coopmc.golden.designs.gumbel import GumbelDesign
from coopmc.golden.designs.logistic import LogisticDesign
from coopmc.golden.designs.paper import PaperDesign
from coopmc.golden.designs.sampler import SamplerDesign
from coopmc.golden.formats import Ints, index_bits, reverse_bits
from coopmc.golden.models.generator import bank_table, reseed, slice_table

GUMBEL, LOGISTIC, PAPER, SAMPLER = range(4)

FIRST_PRIVATE = 3  # a Gumbel core's slices before this are the dither and the two sets of coins

# Nearly every word's noise is settled by this many of its top bits.
_LOOKUP_BITS = 12

_UNUSED = np.zeros(1, np.int64)


class CoreModel(NamedTuple):
    """One type for every design, so that a workload compiles once. Each uses what it needs."""

    kind: int
    state: Ints
    banks: Ints
    slices: Ints
    lanes: int
    impossible: int
    scratch: Ints
    cut: int = 0  # input bits dropped before the dither
    lift: int = 0  # zeros appended instead, where keys are finer than inputs
    dither_bits: int = 0
    random_bits: int = 0  # of the threshold, of a group's shared word, or below a logistic level
    origin: int = -1  # the key that gaps are measured from, if there is no DyNorm
    table: Ints = _UNUSED  # weights by gap, or noise thresholds
    ranks: Ints = _UNUSED  # in ties, of each lane and then of each beat
    masks: Ints = _UNUSED  # what each lane XORs into its group's word
    # The noise by the top of a word, stored with its private bits lowest; negative if unsettled.
    lookup: NDArray[np.int16] = _UNUSED.astype(np.int16)
    lookup_private_bits: int = 0
    lookup_cut: int = 0  # the low bits of a shared word that the lookup leaves out
    lookup_lanes: Ints = _UNUSED[None]  # rows of each lane's bank, offset and mask in the index


def seeded_model(spec: SamplingSpec, seed: int) -> CoreModel:
    design, banks = spec.design, bank_table(spec.generator)
    state = np.empty(len(banks) + 16, np.int64)[8:-8]  # on cache lines of its own, for threads
    reseed(state, banks, seed)
    constants: dict[str, Any]
    match design:
        case GumbelDesign():
            constants = _gumbel(design, spec.generator.slices[FIRST_PRIVATE:][: design.lanes])
        case LogisticDesign():
            table = np.array([*design.thresholds, 0])
            constants = {"kind": LOGISTIC, "random_bits": design.shift, "table": table}
        case PaperDesign():
            constants = _paper(design)
        case SamplerDesign():
            constants = {"kind": SAMPLER, "random_bits": design.threshold_bits}
    return CoreModel(
        state=state,
        banks=banks,
        slices=slice_table(spec.generator),
        lanes=design.lanes,
        impossible=design.impossible,
        scratch=np.empty(design.labels + 16, np.int64)[8:-8],
        **constants,
    )


def _dither(dither: Dither) -> dict[str, int]:
    dropped = dither.shift - dither.bits
    return {"cut": max(dropped, 0), "lift": max(-dropped, 0), "dither_bits": dither.bits}


def _paper(design: PaperDesign) -> dict[str, Any]:
    weigher, dither = design.weigher, design.dither or Dither(design.log, 0, 0)
    zero = -design.impossible >> dither.shift
    return {
        **_dither(dither),
        "kind": PAPER,
        "random_bits": design.threshold_bits,
        "origin": -1 if weigher.normalised else zero + weigher.origin,
        "table": weigher.weight_by_gap,
    }


def _gumbel(design: GumbelDesign, privates: tuple[Slice, ...]) -> dict[str, Any]:
    depths = (index_bits(design.lanes), index_bits(design.beats))
    masks = np.repeat(design.head_masks << design.tail_bits, design.groups)
    table = np.array([*design.thresholds, 0])

    index_width = min(design.word_bits, _LOOKUP_BITS)
    left_out = design.word_bits - index_width
    private_bits = min(design.private_bits, index_width)
    shared_cut = design.head_bits + design.tail_bits - (index_width - private_bits)
    lowest = np.arange(1 << index_width).reshape(1 << private_bits, -1).T.ravel() << left_out
    most, least = (np.searchsorted(-table, -lowest - more) for more in (0, (1 << left_out) - 1))
    lanes = [
        (piece.bank, piece.offset + piece.bits - private_bits, mask >> shared_cut << private_bits)
        for piece, mask in zip(privates, masks, strict=False)
    ]
    return {
        **_dither(design.dither),
        "kind": GUMBEL,
        "random_bits": design.head_bits + design.tail_bits,
        "table": table,
        "ranks": np.concatenate([reverse_bits(np.arange(1 << bits), bits) for bits in depths]),
        "masks": masks,
        "lookup": np.where(most == least, least, -1).astype(np.int16),
        "lookup_private_bits": private_bits,
        "lookup_cut": shared_cut,
        "lookup_lanes": np.array(lanes).T.copy(),
    }
