"""The dither in front of both kinds of `gibbs`; `coopmc.golden.designs.dither` explains it."""

from amaranth import Cat, Const, Value

from coopmc.golden.designs.dither import Dither


def whole_and_carry(dither: Dither, log_weight: Value, random_bits: Value) -> tuple[Value, Value]:
    """A key is their sum. The whole part is offset to be unsigned, so forbidden gives 0 and 0."""
    unsigned = Cat(Const(0, max(0, -dither.shift)), log_weight[:-1], ~log_weight[-1])
    shift = max(0, dither.shift)
    fraction = unsigned[shift - dither.bits : shift]
    return unsigned[shift:], (fraction + random_bits)[-1] if dither.bits else Const(0)
