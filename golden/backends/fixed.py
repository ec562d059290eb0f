"""The `fixed` and `rtl` streams. They turn floats into codes alike, so they agree exactly."""

from typing import Any, NamedTuple

import numpy as np
from llvmlite import ir
from numba import types
from numba.extending import intrinsic

from coopmc.golden.backends.host import HostState
from coopmc.golden.formats import Floats, Ints
from coopmc.golden.jit import inlined
from coopmc.golden.models.constants import CoreModel
from coopmc.golden.models.core import draw_label
from coopmc.golden.models.log import table_log


class Codec(NamedTuple):
    """Between a workload's floats and a core's codes."""

    codes_per_nat: float
    limit: int  # codes lie strictly between it and its negative, which is the forbidden one
    factor_scale: float
    largest_factor: int
    codes: Ints  # working space
    results: Ints
    overflowed: Ints  # [0] is set when a value did not fit; the backend then raises an error


@inlined
def _encode(codec: Codec, log_weights: Floats, count: int, start: int) -> None:
    # In the workload's own precision, which is quicker; the limit is exact in any.
    scale, limit = log_weights.dtype.type(codec.codes_per_nat), log_weights.dtype.type(codec.limit)
    codes, overflowed = codec.codes[start:], False
    for label in range(count):
        code = np.rint(log_weights[label] * scale)
        fits = abs(code) < limit
        overflowed |= (not fits) & (code != -np.inf)
        codes[label] = np.int32(code if fits else -limit)
    codec.overflowed[0] |= overflowed


@inlined
def _encode_factor(codec: Codec, factor: float) -> int:
    """The smallest factors round up, since only a true zero may forbid a label."""
    scaled = factor * codec.factor_scale + 0.5
    if not 0.5 <= scaled < codec.largest_factor + 1:
        codec.overflowed[0] = 1
        return 0
    return max(int(scaled), int(factor > 0))


class FixedStream(NamedTuple):
    """Its methods are the implementations of the functions in `calls`."""

    host: HostState
    codec: Codec
    core: CoreModel
    octaves: Ints
    mantissas: Ints
    mantissa_bits: int

    def has_core(self) -> bool:
        return True

    def draw(self, log_weights: Floats, count: int) -> int:
        _encode(self.codec, log_weights, count, 0)
        return draw_label(self.core, self.codec.codes, count)

    def draw_batch(self, log_weights: Floats, rows: int, labels: Ints) -> None:
        count = log_weights.shape[1]
        for row in range(rows):
            _encode(self.codec, log_weights[row], count, 0)
            labels[row] = draw_label(self.core, self.codec.codes, count)

    def log_products(self, factors: Floats, numerators: int, count: int, logs: Floats) -> None:
        # LogFusion is sized for the longest product, so its sums never saturate.
        for label in range(count):
            total, zero = 0, False
            for row in range(len(factors)):
                factor = _encode_factor(self.codec, factors[row, label])
                log = table_log(max(factor, 1), self.octaves, self.mantissas, self.mantissa_bits)
                total += log if row < numerators else -log
                zero |= factor == 0
            logs[label] = -np.inf if zero else total / self.codec.codes_per_nat


class Harness(NamedTuple):
    """A Verilated core. Plain addresses, unlike ctypes objects, leave a kernel cacheable."""

    function: int
    instance: int


@intrinsic  # type: ignore[untyped-decorator]
def call_harness(
    typing: Any,
    function: Any,
    instance: Any,
    inputs: Any,
    rows: Any,
    count: Any,
    numerators: Any,
    results: Any,
) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        address, *rest = arguments
        prototype = ir.FunctionType(ir.IntType(64), [ir.IntType(64)] * len(rest))
        return builder.call(builder.inttoptr(address, prototype.as_pointer()), rest)

    return types.int64(*[types.int64] * 7), generate


@inlined
def _run(harness: Harness, codec: Codec, rows: int, count: int, numerators: int) -> None:
    if not harness.function:
        raise RuntimeError("log_products needs the demand to state its factors")
    inputs, results = codec.codes.ctypes.data, codec.results.ctypes.data
    if call_harness(harness.function, harness.instance, inputs, rows, count, numerators, results):
        raise RuntimeError("the simulated core has stopped answering")


class RtlStream(NamedTuple):
    """Its methods are the implementations of the functions in `calls`."""

    host: HostState
    codec: Codec
    core: Harness
    log_fusion: Harness
    forbidden_sum: int

    def has_core(self) -> bool:
        return True

    def draw(self, log_weights: Floats, count: int) -> int:
        _encode(self.codec, log_weights, count, 0)
        _run(self.core, self.codec, 1, count, 0)
        return int(self.codec.results[0])

    def draw_batch(self, log_weights: Floats, rows: int, labels: Ints) -> None:
        count = log_weights.shape[1]
        at_once = len(self.codec.codes) // count
        for first in range(0, rows, at_once):
            size = min(at_once, rows - first)
            for row in range(size):
                _encode(self.codec, log_weights[first + row], count, row * count)
            _run(self.core, self.codec, size, count, 0)
            for row in range(size):
                labels[first + row] = self.codec.results[row]

    def log_products(self, factors: Floats, numerators: int, count: int, logs: Floats) -> None:
        codec = self.codec
        at_once = len(codec.codes) // max(1, len(factors))
        for first in range(0, count, at_once):
            size = min(at_once, count - first)
            for row in range(len(factors)):
                for label in range(size):
                    codec.codes[row * size + label] = _encode_factor(
                        codec, factors[row, first + label]
                    )
            _run(self.log_fusion, codec, len(factors), size, numerators)
            for label in range(size):
                total = codec.results[label]
                zero = total == self.forbidden_sum
                logs[first + label] = -np.inf if zero else total / codec.codes_per_nat
