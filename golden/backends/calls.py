"""What a compiled kernel can ask of a stream. Log-weights are in nats, float32 or float64."""

from typing import Any, TypeVar

import numpy as np
from numba.extending import overload

from coopmc.golden.backends.fixed import FixedStream, RtlStream
from coopmc.golden.backends.floating import FloatStream
from coopmc.golden.backends.host import uniform_int
from coopmc.golden.jit import inlined

Stream = FloatStream | FixedStream | RtlStream

Function = TypeVar("Function", bound=Any)


def _by_stream(function: Function) -> Function:
    """In compiled code, make `function` the method of that name on the stream's class."""

    def choose(stream: Any, *arguments: Any) -> Any:
        return getattr(stream.instance_class, function.__name__.lstrip("_"))

    options = {"_nrt": False, "forceinline": True, "error_model": "numpy"}
    overload(function, jit_options=options, strict=False)(choose)
    return function


@_by_stream
def _draw(stream: Stream, log_weights: Any, count: int) -> int:
    raise NotImplementedError("call this from a compiled kernel")


@_by_stream
def _draw_batch(stream: Stream, log_weights: Any, rows: int, labels: Any) -> None:
    raise NotImplementedError("call this from a compiled kernel")


@_by_stream
def log_products(stream: Stream, factors: Any, numerators: int, count: int, logs: Any) -> None:
    """Into `logs[:count]`, the log of each column's first `numerators` factors over its others.

    There is at least one row. A zero factor gives minus infinity. Under `fixed` and `rtl` this is
    LogFusion, whose results lie on the core's own grid: sums of them are exact, so a workload may
    keep and reuse them.
    """
    raise NotImplementedError("call this from a compiled kernel")


@_by_stream
def has_core(stream: Stream) -> bool:
    """False under `float`, where a kernel may skip a log that the draw's exp would only undo."""
    raise NotImplementedError("call this from a compiled kernel")


@inlined
def draw(stream: Stream, log_weights: Any, count: int) -> int:
    """A label under `count`, by the softmax of `log_weights[:count]`.

    Minus infinity forbids a label, unless it forbids them all.
    """
    return _usable(stream, _draw(stream, log_weights, count), log_weights, count)


@inlined
def draw_batch(stream: Stream, log_weights: Any, rows: int, labels: Any) -> None:
    """`draw` for each of the first `rows` rows, back to back, which keeps a pipeline full."""
    _draw_batch(stream, log_weights, rows, labels)
    for row in range(rows):
        labels[row] = _usable(stream, labels[row], log_weights[row], log_weights.shape[1])


@inlined
def _usable(stream: Stream, label: int, log_weights: Any, count: int) -> int:
    """Without DyNorm every weight can round to zero, and an upset core can name any label."""
    if np.uint64(label) < np.uint64(count) and log_weights[np.uint64(label)] > -np.inf:
        return label
    allowed = 0
    for label in range(count):
        allowed += log_weights[label] > -np.inf
    skipped = uniform_int(stream, allowed or count)
    for label in range(count):
        skipped -= log_weights[label] > -np.inf or not allowed
        if skipped < 0:
            break
    return label
