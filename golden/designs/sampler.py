"""The paper's three samplers (CoopMC section III-D). They differ in schedule, never in result."""

from dataclasses import dataclass

import numpy as np

from coopmc.golden.designs.design import Design
from coopmc.golden.formats import Field, Floats, Ints, index_bits
from coopmc.golden.schedule import (
    Cuts,
    Step,
    add_delay,
    carry_save_delay,
    cuts_of_blocks,
    multiply_delay,
    select_delay,
)

METHODS = ("sequential", "tree", "pipe-tree")
TREE_BLOCKS = ("tree_sum", "threshold_gen", "traverse_tree")


@dataclass(frozen=True, kw_only=True)
class SamplerDesign(Design):
    """The label is the first whose running sum exceeds floor(total × uniform).

    Flooring the threshold and comparing strictly is what keeps a weight of zero from being drawn.
    """

    kind = "sampler"

    method: str
    weight_bits: int
    threshold_bits: int
    back_to_back: bool = False  # the beats of a distribution are known to come without gaps

    @property
    def values(self) -> Field:
        return Field("weights", self.weight_bits, "unsigned weights", self.lanes)

    @property
    def draw_bits(self) -> list[int]:
        return [self.threshold_bits]

    @property
    def total_bits(self) -> int:
        return (self.labels * ((1 << self.weight_bits) - 1)).bit_length()

    @property
    def has_prob_reg(self) -> bool:
        return self.method != "pipe-tree" or self.beats > 1

    @property
    def steps(self) -> list[Step]:
        steps = [Step("prob_reg", 0.05, stateful=True)] if self.has_prob_reg else []
        if self.method == "sequential":
            return [*steps, Step("scan", multiply_delay(self.total_bits, self.threshold_bits))]
        widths = [self.weight_bits + level for level in range(index_bits(self.labels))]
        return [
            *steps,
            *(Step("tree_sum", add_delay(bits)) for bits in widths),
            Step("threshold_gen", carry_save_delay(self.threshold_bits)),
            Step("threshold_gen", add_delay(self.total_bits + self.threshold_bits)),
            *(Step("traverse_tree", select_delay(bits + 1)) for bits in reversed(widths)),
        ]

    @property
    def stage_budget(self) -> float:
        # Every stage of the pipelined tree pays for its delay lines, so it takes two levels.
        if self.method == "pipe-tree":
            return 2 * add_delay(self.weight_bits + 4)
        return max(step.delay for step in self.steps)

    @property
    def facts(self) -> dict[str, str]:
        return {
            "Weights": f"{self.weight_bits} bits",
            "Threshold": f"{self.threshold_bits} random bits",
        }

    @property
    def _head_start(self) -> int:
        """The sequential sum can begin with the first beat if the others are sure to follow."""
        return self.beats - 1 if self.back_to_back else 0

    def waiting(self) -> int:
        """The cycles of latency that are not pipeline stages."""
        return 2 * self.labels - self._head_start if self.method == "sequential" else 0

    def latency(self, cuts: Cuts) -> int:
        return sum(cuts) + self.waiting()

    def rest(self, cuts: Cuts) -> int:
        """ProbReg is busy until the label is known."""
        if self.method == "tree":
            return sum(cuts_of_blocks(self.steps, cuts, *TREE_BLOCKS)) - 1
        return self.waiting()

    def probabilities(self, values: Ints) -> Floats:
        sums = np.cumsum(values, axis=-1)
        total = np.maximum(sums[..., -1:], 1)
        # Count the uniforms under each sum, ceil(sum × 2**bits / total), in two halves to fit.
        low_bits = self.threshold_bits // 2
        high, remainder = np.divmod(sums << (self.threshold_bits - low_bits), total)
        counts = (high << low_bits) - (-(remainder << low_bits) // total)
        return np.asarray(np.diff(counts, prepend=0, axis=-1) / 2.0**self.threshold_bits)
