"""The two multiply steps that the approximation-based exp and log share."""

from amaranth import Shape, Value

from coopmc.golden.designs.quadratic import Quadratic
from coopmc.rtl.logic import rom
from coopmc.rtl.pipeline import Pipeline


def evaluate(pipe: Pipeline, quadratic: Quadratic, arguments: list[Value]) -> list[Value]:
    """The function of each argument, two steps later. It must lie in [0, 4) and never fall."""
    split = quadratic.offset_bits
    steepest = max(quadratic.linear) + max(0, *quadratic.square)
    slope_bits = Shape.cast(range(steepest + 1)).width
    slopes = [
        quadratic.slope(
            rom(quadratic.linear, x[split:]), rom(quadratic.square, x[split:]), x[:split]
        )
        for x in arguments
    ]
    delayed = pipe.carry("argument", arguments)
    slopes = pipe.step("slope", [slope[:slope_bits] for slope in slopes])
    result_bits = (max(quadratic.constant) + steepest).bit_length()
    results = [
        (rom(quadratic.constant, x[split:]) + (slope * x[:split])[split:])[:result_bits]
        for x, slope in zip(delayed(), slopes, strict=True)
    ]
    return list(pipe.step("value", results))
