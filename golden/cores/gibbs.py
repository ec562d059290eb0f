"""The `gibbs` core: log-weights in, one label out."""

from dataclasses import dataclass

import numpy as np
from msgspec.structs import replace

from coopmc.errors import InputError
from coopmc.golden.cores.exp import INDEX_MODES, TABLE_BITS, TABLE_SIZES, check_exp_options
from coopmc.golden.cores.options import chosen_options, flag, option
from coopmc.golden.cores.sampling import SamplingSpec
from coopmc.golden.cores.spec import (
    MAX_LANES,
    check_fraction,
    labels_option,
    unit_option,
)
from coopmc.golden.designs.design import SoftmaxDesign
from coopmc.golden.designs.sampler import METHODS
from coopmc.golden.error.candidates import Request
from coopmc.golden.error.measure import Accuracy
from coopmc.golden.error.sizing import MARGIN, Sized, size
from coopmc.golden.formats import Ints, LogFormat
from coopmc.golden.stored import resolved

MAX_LABELS = 262_144
LANES_WHEN_STREAMING = 64
MAX_FRACTION_BITS = 16
DEFAULT_ERROR, DEFAULT_REACH = 0.01, 12.0
SMALLEST_ERROR = {"gumbel": 0.0005, **dict.fromkeys(METHODS, 0.00002)}
LONGEST_REACH = 30.0

_PAPER_OPTIONS = ("table_size", "table_bits", "threshold_bits", "index", "exp")


@dataclass(frozen=True, kw_only=True)
class SamplerOptions:
    """How a softmax is drawn from, by a `gibbs` core alone or inside an engine."""

    sampler: str | None = option(
        None,
        "how the label is drawn (default: gumbel, or pipe-tree with one of the paper's options)",
        choices=(*METHODS, "gumbel"),
    )
    max_error: float | None = option(
        None, f"worst total variation over the test suite (default: {DEFAULT_ERROR})", (0.0, 0.5)
    )
    reach: float | None = option(
        None,
        f"nats below the best label at which one can still be drawn (default: {DEFAULT_REACH:g})",
        (0.0, 1e6),
    )
    table_size: int | None = option(None, "entries in the exp table", TABLE_SIZES)
    table_bits: int | None = option(None, "width of one entry of the exp table", TABLE_BITS)
    threshold_bits: int | None = option(None, "random bits in ThresholdGen", (2, 32))
    index: str | None = option(
        None, "how a gap becomes a table index (default: dither)", choices=INDEX_MODES
    )
    exp: str | None = option(None, "the exp kernel (default: table)", choices=("table", "approx"))
    dynorm: bool = option(True, "normalise with DyNorm")


@dataclass(frozen=True, kw_only=True)
class GibbsSpec(SamplerOptions, SamplingSpec):
    """Draws one label from the softmax of its log-weights, with the random generator inside.

    Log-weights are signed, and larger means likelier. The most negative code is forbidden: that
    label is never drawn. Widths and tables are the smallest that meet `--max-error` and `--reach`.
    """

    kind = "gibbs"

    labels: int = labels_option(MAX_LABELS)
    input_bits: int | None = option(
        None, "width of one input (default: 5 + fraction bits)", (2, 32)
    )
    fraction_bits: int | None = option(
        None, "fraction bits of one input (default: 5)", (0, MAX_FRACTION_BITS)
    )
    unit: str = unit_option()

    def _check(self) -> None:
        super()._check()
        check_fraction(self.log.bits, self.log.fraction_bits)
        if self.method == "gumbel" and self._paper_flags:
            raise InputError(
                f"{self._paper_flags[0]} belongs to the paper's designs; "
                f"--sampler must then be one of {', '.join(METHODS)}"
            )
        if self.method != "gumbel" and self.labels > MAX_LANES:
            raise InputError(
                f"--labels must be from 2 to {MAX_LANES} with --sampler {self.method}, not "
                f"{self.labels}; --sampler gumbel takes up to {MAX_LABELS}"
            )
        check_exp_options(chosen_options(self))
        if self.max_error is not None and self.max_error < SMALLEST_ERROR[self.method]:
            raise InputError(
                f"--max-error {self.max_error:g} cannot be met; the best that --sampler "
                f"{self.method} can promise is {SMALLEST_ERROR[self.method]:.5g}"
            )

    @property
    def _paper_flags(self) -> list[str]:
        given = [flag(name) for name in _PAPER_OPTIONS if getattr(self, name) is not None]
        return given if self.dynorm else [*given, "--no-dynorm"]

    @property
    def method(self) -> str:
        return self.sampler or ("pipe-tree" if self._paper_flags else "gumbel")

    @property
    def log(self) -> LogFormat:
        """Ten bits, five of them fraction; whichever is not given keeps the range or the step."""
        fraction_bits = self.fraction_bits
        if fraction_bits is None:
            fraction_bits = min(5, (self.input_bits or 10) // 2)
        return LogFormat(self.input_bits or fraction_bits + 5, fraction_bits, self.unit)

    @resolved
    def sized(self) -> Sized:
        request = self._request()
        sized = size(request)
        best = sized.accuracy
        if self.reach is not None and best.reach < self.reach:
            cause = " (the input's range; raise --input-bits)" * (best.reach > self.log.span - 0.1)
            raise InputError(
                f"--reach {self.reach:g} cannot be met; the best with these options is "
                f"{best.reach:g} nats{cause}"
            )
        if best.worst_tv <= request.max_error:
            return sized
        if self.max_error is not None or not self._paper_flags:
            raise InputError(
                f"--max-error {request.max_error:g} cannot be met; the best with these options is "
                f"{best.worst_tv:g}"
            )
        # The user has fixed the table, and so its error: size the rest to match.
        return size(replace(request, max_error=min(1.0, best.worst_tv * (1 + 2 * MARGIN))))

    def _request(self) -> Request:
        return Request(
            labels=self.labels,
            lanes=self.lanes or (self.labels if self.labels <= MAX_LANES else LANES_WHEN_STREAMING),
            log=self.log,
            sampler=self.method,
            max_error=DEFAULT_ERROR if self.max_error is None else self.max_error,
            reach=min(
                DEFAULT_REACH if self.reach is None else self.reach, LONGEST_REACH, self.log.span
            ),
            table_size=self.table_size,
            table_bits=self.table_bits,
            threshold_bits=self.threshold_bits,
            index=self.index or "dither",
            exp=self.exp or "table",
            dynorm=self.dynorm,
        )

    @property
    def design(self) -> SoftmaxDesign:
        return self.sized.design

    @property
    def accuracy(self) -> Accuracy:
        """Mean and worst total variation over the standard suite, and the reach."""
        return self.sized.accuracy

    def _contested(self, rng: np.random.Generator, count: int) -> Ints:
        log, shape = self.log, (count, self.labels)
        spread = rng.choice([0.05, 0.5, 1, 2, 4], (count, 1)) / log.nats_per_code
        anywhere = rng.integers(-log.highest, log.highest, (count, 1))
        centre = anywhere if self.dynorm else -2 * spread
        codes = np.clip(np.rint(rng.normal(centre, spread, shape)), -log.highest, log.highest)
        forbidden = rng.random(shape) < rng.choice([0, 0, 0.3], (count, 1))
        return np.where(forbidden, log.forbidden, codes).astype(np.int64)
