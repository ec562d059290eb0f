"""Dithered Gumbel-max: the largest of log-weight plus Gumbel noise is a softmax draw."""

from dataclasses import dataclass
from functools import cached_property, lru_cache

import numpy as np

from coopmc.golden.designs.design import SoftmaxDesign
from coopmc.golden.designs.dither import Dither
from coopmc.golden.formats import Floats, Ints, ceil_div, index_bits, reverse_bits
from coopmc.golden.schedule import Cuts, Step, add_delay, select_delay


@dataclass(frozen=True, kw_only=True)
class GumbelDesign(SoftmaxDesign):
    """Each lane turns a random word into noise, adds it to its dithered key, and enters an argmax.

    Only the word's top `private_bits` are the lane's own. The rest matter only when those are
    small, so a group of lanes shares them: a head, which each member XORs with its own mask, and a
    tail. Every lane's word is exactly uniform, and at most one member has a head of zero and so
    reaches the tail, much as one of a few independent lanes would.

    The noise is made a step ahead: a beat's words come from the generator's state one step before
    its dither and coins.

    Ties go by one coin per level of a binary tree over the labels. Its leaves pair lanes that are
    half a beat apart, so that it stays balanced for any label count and any short distribution.
    The beats form its upper levels in the same way.
    """

    kind = "gumbel"

    dither: Dither
    private_bits: int
    group_size: int
    head_bits: int
    tail_bits: int
    thresholds: tuple[int, ...]

    @property
    def word_bits(self) -> int:
        return self.private_bits + self.head_bits + self.tail_bits

    @property
    def groups(self) -> int:
        """Lane i is member `i // groups` of group `i % groups`."""
        return (1 << index_bits(self.lanes)) // self.group_size

    @cached_property
    def head_masks(self) -> Ints:
        return np.asarray(reverse_bits(np.arange(self.group_size), self.head_bits))

    @property
    def noise_bits(self) -> int:
        """Key 0 is a forbidden label's, so noise counts from 1."""
        return (len(self.thresholds) + 1).bit_length()

    @property
    def key_bits(self) -> int:
        return ((1 << (self.dither.keys.bits - 1)) + len(self.thresholds) + 1).bit_length()

    @property
    def draw_bits(self) -> list[int]:
        """The dither, and the coins for ties between beats."""
        return [self.dither.bits, index_bits(self.beats)]

    @property
    def beat_bits(self) -> list[int]:
        """The coins for ties between lanes, each lane's private bits, each group's shared ones."""
        shared = [self.head_bits + self.tail_bits] * self.groups
        return [index_bits(self.lanes), *[self.private_bits] * self.lanes, *shared]

    @property
    def steps(self) -> list[Step]:
        streams = self.beats > 1
        steps = [
            Step("keys", add_delay(self.key_bits), stateful=streams),
            *[Step("argmax", select_delay(self.key_bits))] * index_bits(self.lanes),
        ]
        if streams:
            contest = select_delay(self.key_bits + index_bits(self.beats))
            steps += [Step("running_best", contest, stateful=True), Step("running_best", 0.1)]
        return steps

    @property
    def stage_budget(self) -> float:
        return select_delay(self.key_bits)

    def fewest_beats(self, cuts: Cuts) -> int:
        """Short distributions finish early, but never so early that two labels must queue."""
        return min(self.beats, self.latency(cuts) + 1)

    @property
    def facts(self) -> dict[str, str]:
        sharing = f"{self.private_bits} random bits a lane"
        if self.group_size > 1:
            shared = self.head_bits + self.tail_bits
            sharing += f", and {shared} shared by each group of up to {self.group_size} lanes"
        step = 2.0**-self.dither.keys.fraction_bits
        return {
            "Keys": f"{self.key_bits} bits, in steps of {step:g} {self.log.unit}",
            "Dither": f"{self.dither.bits} bits",
            "Noise": f"{len(self.thresholds) + 1} levels from {sharing}",
        }

    @cached_property
    def _noise_under(self) -> Floats:
        """[k, head as seen]: the chance of noise under k - 1, from 0 to 1."""
        heads, tail = 1 << self.head_bits, 1 << self.tail_bits
        whole, part = np.divmod(np.array(self.thresholds, np.int64)[:, None], heads * tail)
        partly = np.clip(part - tail * np.arange(heads), 0, tail) / tail
        under = 1 - (whole + partly) / 2.0**self.private_bits
        return np.vstack([np.zeros((2, heads)), under, np.ones(heads)])

    @property
    def drawable_gap(self) -> int:
        # The best label may share its head with the other, and so miss the very lowest noise.
        lowest = int((self._noise_under[2:] == 0).sum(axis=0).max())
        return self.dither.widest_gap(len(self.thresholds) - lowest)

    def probabilities(self, values: Ints) -> Floats:
        from coopmc.golden.error.argmax import ABSENT, win_chances

        leaf, leaves, noise, heads = _tournament(self, len(values))
        placed = np.full(leaves, ABSENT)
        placed[leaf] = np.where(values == self.log.forbidden, ABSENT, self.dither.trimmed(values))
        return win_chances(placed, self.dither.bits, noise, heads)[leaf]


@lru_cache(maxsize=16)
def _tournament(design: GumbelDesign, length: int) -> tuple[Ints, int, Floats, int]:
    """Each label's leaf, the count of leaves, each member's noise, and the heads that it has.

    Lanes and beats that a distribution of this length does not reach are left out of the tree.
    """
    lanes = 1 << index_bits(min(design.lanes, length))
    beats = 1 << index_bits(ceil_div(length, design.lanes))
    beat, lane = np.divmod(np.arange(length), design.lanes)
    masks, under = design.head_masks[: max(1, lanes // design.groups)], design._noise_under
    if len(masks) == 1:
        under = under.mean(axis=1, keepdims=True)
    heads = under.shape[1]
    noise = np.array([under[:, np.arange(heads) ^ mask].ravel() for mask in masks])
    return lane * beats + beat, lanes * beats, noise, heads
