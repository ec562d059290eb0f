"""What a compiled kernel can ask of a stream. Log-weights are in nats, float32 or float64."""

from typing import Any, TypeVar

from numba.extending import overload

from coopmc.golden.backends.fixed import FixedStream, RtlStream
from coopmc.golden.backends.floating import FloatStream

Stream = FloatStream | FixedStream | RtlStream

Function = TypeVar("Function", bound=Any)


def _by_stream(function: Function) -> Function:
    """In compiled code, make `function` the method of that name on the stream's class."""

    def choose(stream: Any, *arguments: Any) -> Any:
        return getattr(stream.instance_class, function.__name__)

    options = {"_nrt": False, "forceinline": True, "error_model": "numpy"}
    overload(function, jit_options=options, strict=False)(choose)
    return function


@_by_stream
def draw(stream: Stream, log_weights: Any, count: int) -> int:
    """A label under `count`, by the softmax of `log_weights[:count]`.

    Minus infinity forbids a label. The result is -1 if no label can be drawn.
    """
    raise NotImplementedError("call this from a compiled kernel")


@_by_stream
def draw_batch(stream: Stream, log_weights: Any, rows: int, labels: Any) -> None:
    """`draw` for each of the first `rows` rows, back to back, which keeps a pipeline full."""
    raise NotImplementedError("call this from a compiled kernel")


@_by_stream
def log_products(stream: Stream, factors: Any, numerators: int, count: int, logs: Any) -> None:
    """Into `logs[:count]`, the log of each column's first `numerators` factors over its others.

    There is at least one row. A zero factor gives minus infinity. Under `fixed` and `rtl` this is
    LogFusion, whose results lie on the core's own grid: sums of them are exact, so a workload may
    keep and reuse them.
    """
    raise NotImplementedError("call this from a compiled kernel")
