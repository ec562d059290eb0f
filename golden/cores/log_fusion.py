"""LogFusion: the probability generation core of CoopMC's Fig. 6."""

from dataclasses import dataclass

import numpy as np

from coopmc.errors import InputError
from coopmc.golden.cores.exp import TABLE_BITS, TABLE_SIZES, check_exp_options
from coopmc.golden.cores.log import ApproxLogSpec, TableLogSpec
from coopmc.golden.cores.options import REQUIRED, chosen_options, option
from coopmc.golden.cores.spec import (
    MAX_LANES,
    Beats,
    BlockSpec,
    check_lanes,
    field_stimulus,
    fraction_bits_option,
    input_bits_option,
    lanes_option,
    unit_option,
)
from coopmc.golden.designs.weigher import Weigher
from coopmc.golden.formats import Field, Ints, LogFormat, ceil_div, index_bits
from coopmc.golden.schedule import Step, add_delay
from coopmc.golden.stored import resolved


@dataclass(frozen=True, kw_only=True)
class LogFusionSpec(BlockSpec):
    """LogFusion: products and quotients of any run-time sequence of factors, with no multiplier.

    Each beat brings one factor to every lane; `i_divide` puts that beat in the denominator, and
    `i_last` ends the product. Its lanes add or subtract the factors' logs, then share one DyNorm,
    and an exp turns the gaps into weights of which the largest is 1. With fewer lanes than labels,
    successive products make up one distribution; pad the last with zero factors.

    A zero factor, above or below the line, gives weight zero. No product of up to `--max-factors`
    factors can overflow; in a longer one the running sum saturates. `--exp none` stops after the
    sums, and gives log-weights for a `gibbs` core.
    """

    kind = "log-fusion"

    labels: int = option(REQUIRED, "number of labels", (1, MAX_LANES))
    lanes: int | None = lanes_option()
    input_bits: int = input_bits_option(32)
    fraction_bits: int = fraction_bits_option(16)
    unit: str = unit_option()
    log: str = option("table", "the log kernel", choices=("table", "approx"))
    log_fraction_bits: int = option(8, "fraction bits of the logs", (0, 16))
    max_factors: int = option(16, "longest product that cannot saturate", (1, 65536))
    exp: str = option("table", "the exp kernel", choices=("table", "approx", "none"))
    table_size: int = option(1024, "entries in the exp table", TABLE_SIZES)
    table_bits: int = option(
        16, "width of a weight; under --exp approx, its fraction bits", TABLE_BITS
    )
    index: str = option("round", "how a gap becomes a table index", choices=("floor", "round"))

    def _check(self) -> None:
        check_lanes(self.labels, self.lanes)
        check_exp_options(chosen_options(self))
        if self.sums.bits > 32:
            raise InputError(
                f"the sums would need {self.sums.bits} bits, and 32 is the most; "
                "lower --max-factors or --log-fraction-bits"
            )
        if self.labels == 1 and self.exp != "none":
            raise InputError(f"--labels must be from 2 to {MAX_LANES}, or 1 with --exp none")

    @property
    def lane_count(self) -> int:
        return self.lanes or self.labels

    @property
    def cycles_per_sample(self) -> int:
        """For products of one factor; each further factor takes as long again."""
        return ceil_div(self.labels, self.lane_count)

    @property
    def burst(self) -> int:
        return self.cycles_per_sample if self.weigher else 1

    @resolved
    def logarithm(self) -> TableLogSpec | ApproxLogSpec:
        return (TableLogSpec if self.log == "table" else ApproxLogSpec)(
            labels=self.lane_count,
            input_bits=self.input_bits,
            fraction_bits=self.fraction_bits,
            unit=self.unit,
            output_fraction_bits=self.log_fraction_bits,
        )

    @property
    def sums(self) -> LogFormat:
        bits = self.logarithm.output.bits + index_bits(self.max_factors)
        return LogFormat(bits, self.log_fraction_bits, self.unit)

    @resolved
    def weigher(self) -> Weigher | None:
        if self.exp == "none":
            return None
        return Weigher.sized(
            self.labels,
            self.lane_count,
            self.sums,
            exp=self.exp,
            table_size=self.table_size,
            table_bits=self.table_bits,
            index=self.index,
        )

    @property
    def steps(self) -> list[Step]:
        accumulate = Step("accumulate", add_delay(self.sums.bits) + 0.15, stateful=True)
        return [*self.logarithm.steps, accumulate, *(self.weigher.steps if self.weigher else [])]

    @property
    def inputs(self) -> list[Field]:
        return [
            Field("factors", self.input_bits, "one unsigned factor a lane", self.lane_count),
            Field("divide", 1, "these factors belong to the denominator"),
            Field("last", 1, "these are the product's last factors"),
        ]

    @property
    def outputs(self) -> list[Field]:
        if self.weigher:
            one = "all ones" if self.exp == "table" else 1 << self.table_bits
            meaning = f"the products, scaled so that the largest is {one}"
            return [Field("weights", self.weigher.weight_bits, meaning, self.lane_count)]
        meaning = "the products' logs; the most negative code, forbidden, for zero"
        return [Field("log_weights", self.sums.bits, meaning, self.lane_count, True)]

    def model(self, beats: Beats) -> Beats:
        logs = self.logarithm.logs(beats["factors"]) * (1 - 2 * beats["divide"])
        ends = np.flatnonzero(beats["last"]) + 1
        products = zip(np.split(logs, ends), np.split(beats["factors"], ends), strict=True)
        sums = np.array([self._sum(*product) for product in products][:-1])
        if not self.weigher:
            return {"log_weights": sums}
        distributions = sums.reshape(-1, self.cycles_per_sample * self.lane_count)
        return {"weights": self.weigher.weights(distributions).reshape(sums.shape)}

    def _sum(self, logs: Ints, factors: Ints) -> Ints:
        total = np.zeros(self.lane_count, np.int64)
        for log in logs:
            total = np.clip(total + log, -self.sums.highest, self.sums.highest)
        return np.where((factors == 0).any(axis=0), self.sums.forbidden, total)

    def stimulus(self, rng: np.random.Generator, count: int) -> Beats:
        lengths = rng.integers(1, 5, count * self.cycles_per_sample)
        # Two runs of one extreme factor saturate the sum each way, if that takes few enough beats.
        overlong = min(4 * self.max_factors + 2, 140)
        lengths[-2:] = overlong
        total = int(lengths.sum())
        anything = field_stimulus(self.inputs[0], rng, total)
        # Factors of one size give weights within the exp table's range.
        size = 1 << rng.integers(0, self.input_bits - 1, (total, 1))
        alike = rng.integers(size, 4 * size, anything.shape)
        factors = np.where(rng.random(anything.shape) < 0.15, anything, alike)
        divide = rng.integers(0, 2, (total, 1))
        extreme = 1 if 2 * self.fraction_bits >= self.input_bits else (1 << self.input_bits) - 1
        factors[-2 * overlong :, ::2] = extreme
        divide[-2 * overlong : -overlong], divide[-overlong:] = 0, 1
        last = np.zeros((total, 1), np.int64)
        last[np.cumsum(lengths) - 1] = 1
        return {"factors": factors, "divide": divide, "last": last}
