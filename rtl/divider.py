"""The baseline divider: one quotient bit a step."""

from amaranth import Cat, Const, Module, Mux, Value

from coopmc.golden.cores.divider import DividerSpec
from coopmc.rtl.pipeline import Pipeline, SpecBlock, feed

# The remainder so far, the dividend's bits still to come, the quotient so far, and the divisor.
_Lane = tuple[Value, Value, Value, Value]


def _divide_once(remainder: Value, pending: Value, quotient: Value, divisor: Value) -> _Lane:
    shifted = Cat(pending[-1] if len(pending) else Const(0), remainder)
    difference = shifted - divisor
    fits = ~difference[-1]
    kept = Mux(fits, difference, shifted)[: min(len(shifted), len(divisor))]
    return kept, pending[:-1], Cat(fits, quotient), divisor


class Divider(SpecBlock):
    spec: DividerSpec

    def elaborate(self, platform: None) -> Module:
        m = Module()
        bits, pipe = self.spec.input_bits, Pipeline(m, self.i.valid, self.cuts)
        whole = bits - self.spec.fraction_bits
        operands = zip(self.i.p.dividends, self.i.p.divisors, strict=True)
        lanes = [(a[whole:], a[:whole], Const(0, 0), b) for a, b in operands]
        overflows = pipe.carry("overflow", [top >= divisor for top, _, _, divisor in lanes])
        for bit in reversed(range(1, bits)):
            lanes = pipe.step(f"bit{bit}", [_divide_once(*lane) for lane in lanes])
        quotients = [
            _divide_once(*lane)[2] | overflow.replicate(bits)
            for lane, overflow in zip(lanes, overflows(), strict=True)
        ]
        quotients = pipe.step("quotient", quotients)
        feed(m, self.o, pipe.valid, quotients=quotients)
        return m
