"""The dither in front of both kinds of `gibbs`; `coopmc.golden.designs.dither` explains it."""

from amaranth import Cat, Value

from coopmc.golden.designs.dither import Dither


def dithered(dither: Dither, log_weight: Value, random_bits: Value, addend: Value) -> Value:
    """The key plus `addend`, in one addition. Keys count from the forbidden code's, which is 0."""
    unsigned = Cat(log_weight[:-1], ~log_weight[-1])
    kept = unsigned.shift_right(dither.shift - dither.bits)
    return (kept + Cat(random_bits, addend))[dither.bits :]
