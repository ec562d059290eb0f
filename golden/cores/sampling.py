"""What the cores behind AXI4-Stream share, and the paper's three samplers as cores."""

from abc import abstractmethod
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np
from numpy.typing import ArrayLike

from coopmc.errors import InputError
from coopmc.golden.cores.options import Option, option
from coopmc.golden.cores.spec import (
    PipelineSpec,
    check_lanes,
    field_stimulus,
    labels_option,
    lanes_option,
)
from coopmc.golden.designs.design import Design
from coopmc.golden.designs.generator import SEED_BITS, GeneratorDesign, design_generator
from coopmc.golden.designs.sampler import SamplerDesign
from coopmc.golden.formats import Field, Floats, Ints, ceil_div, index_bits
from coopmc.golden.schedule import Step
from coopmc.golden.stored import resolved

SEEDS = (0, (1 << SEED_BITS) - 1)
NO_LABEL = -1

_SEED = Option("", SEEDS)


@dataclass(frozen=True, kw_only=True)
class SamplingSpec(PipelineSpec):
    """A design, its random generator and the stream shell around them."""

    labels: int = labels_option()
    lanes: int | None = lanes_option()
    id_bits: int = option(0, "width of a tid that travels from input to output", (0, 32))
    seed: int = option(1, "seed of the random generator after reset", SEEDS)
    harden: bool = option(False, "protect the registers in which one upset would do lasting harm")

    def _check(self) -> None:
        check_lanes(self.labels, self.lanes)

    @property
    @abstractmethod
    def design(self) -> Design: ...

    @resolved
    def generator(self) -> GeneratorDesign:
        return design_generator([*self.design.draw_bits, *self.design.beat_bits])

    @property
    def steps(self) -> list[Step]:
        return self.design.steps

    @property
    def stage_budget(self) -> float:
        return self.design.stage_budget

    @property
    def label_bits(self) -> int:
        return index_bits(self.labels)

    @property
    def latency(self) -> int:
        return self.design.latency(self.cuts)

    @property
    def cycles_per_sample(self) -> int:
        return self.design.beats + self.design.rest(self.cuts)

    @property
    def queue_depth(self) -> int:
        """The labels that can be under way when the output stalls, a cycle before input stops."""
        spacing = self.design.fewest_beats(self.cuts) + self.design.rest(self.cuts)
        return ceil_div(self.latency + 1, spacing)

    def draw(self, distributions: Iterable[ArrayLike], seed: int | None = None) -> Ints:
        """The labels that the hardware draws after `seed`, bit for bit; -1 where it draws none.

        `distributions` is a row of input codes, a 2-D array of them, or rows of any lengths.
        """
        from coopmc.golden.models.constants import seeded_model
        from coopmc.golden.models.core import draw_rows

        model = seeded_model(self, self.seed if seed is None else _SEED.checked("seed", seed))
        is_one_row = isinstance(distributions, Sequence) and any(map(np.isscalar, distributions))
        whole = is_one_row or isinstance(distributions, np.ndarray)
        labels = [np.empty(0, np.int64)]
        for rows in [distributions] if whole else ([row] for row in distributions):
            drawn = draw_rows(model, self._rows(rows), self.design.values.bits)
            if drawn is None:
                raise self._bad_codes()
            labels.append(drawn)
        return np.concatenate(labels)

    def probabilities(self, codes: ArrayLike) -> Floats:
        """The exact chance of each label, given ideal random bits, for a row or rows of codes."""
        rows = self._rows(codes)
        if ((rows - self.design.impossible) >> self.design.values.bits).any():
            raise self._bad_codes()
        return np.array([self.design.probabilities(row) for row in rows]).reshape(np.shape(codes))

    def _rows(self, codes: Any) -> Ints:
        try:
            rows = np.atleast_2d(codes)
        except ValueError:
            raise InputError(
                "rows of codes that are given together must be of one length"
            ) from None
        if rows.ndim != 2 or not 1 <= rows.shape[1] <= self.labels:
            raise InputError(
                f"distributions are rows of 1 to {self.labels} codes; got the shape {rows.shape}"
            )
        if rows.dtype.kind not in "iu":
            raise self._bad_codes()
        return rows.astype(np.int64, copy=False)

    def _bad_codes(self) -> InputError:
        low = self.design.impossible
        high = low + (1 << self.design.values.bits) - 1
        return InputError(f"codes must be whole numbers from {low} to {high}")

    def stimulus(self, rng: np.random.Generator, count: int) -> list[Ints]:
        """Distributions of every length, with the corner cases first."""
        design = self.design
        whole = Field("", design.values.bits, "", self.labels, design.values.signed)
        rows = field_stimulus(whole, rng, count)
        rows[1::2] = self._contested(rng, len(rows[1::2]))
        impossible, highest = design.impossible, design.impossible + (1 << whole.bits) - 1
        first, last = (np.arange(self.labels) == end for end in (0, self.labels - 1))
        corners = [
            np.full(self.labels, impossible),
            np.full(self.labels, highest),
            np.full(self.labels, impossible + 1),
            np.where(first, impossible + 1, impossible),
            np.where(last, impossible + 1, impossible),
            np.where(last, highest, impossible + 1),
        ]
        lengths = np.where(
            rng.random(count) < 0.2, rng.integers(1, self.labels, count), self.labels
        )
        return [*corners, *(row[:length] for row, length in zip(rows, lengths, strict=True))]

    def _contested(self, rng: np.random.Generator, count: int) -> Ints:
        """Rows in which several labels are likely, so that a small fault changes the draw."""
        bits = rng.integers(1, self.design.values.bits, (count, 1), endpoint=True)
        return rng.integers(0, 1 << bits, (count, self.labels))


@dataclass(frozen=True, kw_only=True)
class WeightSamplerSpec(SamplingSpec):
    method: ClassVar[str]

    input_bits: int = option(16, "width of one input", (1, 32))
    threshold_bits: int | None = option(
        None, "random bits in ThresholdGen (default: enough)", (2, 32)
    )

    @resolved
    def design(self) -> SamplerDesign:
        # Enough for a weight of 1 to be drawn beside any total, and for an error under 0.03 %.
        enough = min(32, index_bits(self.labels) + max(self.input_bits, 10))
        return SamplerDesign(
            labels=self.labels,
            lanes=self.lanes or self.labels,
            method=self.method,
            weight_bits=self.input_bits,
            threshold_bits=self.threshold_bits or enough,
        )


class SequentialSamplerSpec(WeightSamplerSpec):
    """The sequential sampler: draws a label in proportion to unsigned weights, in 2N + 1 cycles.

    It sums the weights one a cycle, scales the total by a random fraction, and scans for the first
    running sum above that threshold. A weight of zero is never drawn.
    """

    kind = "sequential-sampler"
    method = "sequential"


class TreeSamplerSpec(WeightSamplerSpec):
    """TreeSampler: draws a label in proportion to unsigned weights, in O(log N) cycles.

    TreeSum adds the weights, ThresholdGen scales the total by a random fraction, and TraverseTree
    walks down to the label. A weight of zero is never drawn.
    """

    kind = "tree-sampler"
    method = "tree"


class PipeTreeSamplerSpec(WeightSamplerSpec):
    """PipeTreeSampler: draws a label in proportion to unsigned weights, one every cycle.

    It is TreeSampler with delay lines from TreeSum to TraverseTree, which halve as each bit of the
    label becomes known. A weight of zero is never drawn.
    """

    kind = "pipe-tree-sampler"
    method = "pipe-tree"
