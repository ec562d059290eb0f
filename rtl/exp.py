"""TableExp, and the approximation-based exp."""

from amaranth import Cat, Const, Module, Mux, Value

from coopmc.golden.cores.exp import ApproxExpSpec, TableExpSpec
from coopmc.golden.designs.quadratic import GUARD_BITS
from coopmc.golden.formats import index_bits
from coopmc.rtl.logic import is_forbidden, rom, saturate
from coopmc.rtl.pipeline import Pipeline, SpecBlock, feed
from coopmc.rtl.quadratic import evaluate


class TableExp(SpecBlock):
    spec: TableExpSpec

    def elaborate(self, platform: None) -> Module:
        m = Module()
        spec, pipe = self.spec, Pipeline(m, self.i.valid, self.cuts)
        addend = self.i.p.dither[0] if spec.dithered else spec.rounding
        # A table finer than its input is only ever read at every few entries.
        table = spec.table[:: 1 << max(0, -spec.shift)]
        bits = index_bits(len(table))

        def index_of(gap: Value) -> tuple[Value, Value]:
            index = (gap + addend if spec.dithered or spec.rounding else gap)[max(0, spec.shift) :]
            past_the_end = index[bits:].any()
            if ((1 << spec.input_bits) - 1) >> max(0, spec.shift) < len(table):
                past_the_end |= gap.all()
            return index[:bits], past_the_end

        indices = [index_of(gap) for gap in self.i.p.gaps]
        if len(self.cuts) > 1:
            indices = pipe.step("index", indices)
        weights = [Mux(zero, 0, rom(table, index)) for index, zero in indices]
        weights = pipe.step("weight", weights)
        feed(m, self.o, pipe.valid, weights=weights)
        return m


class ApproxExp(SpecBlock):
    spec: ApproxExpSpec

    def elaborate(self, platform: None) -> Module:
        m = Module()
        pipe, bits = Pipeline(m, self.i.valid, self.cuts), self.spec.quadratic.bits
        inputs = list(self.i.p.log_weights)
        forbidden = pipe.carry("forbidden", [is_forbidden(x) for x in inputs])
        exponents = pipe.step("exponent", [self._in_base_two(x) for x in inputs])
        powers = pipe.carry("power", [x[bits:].as_signed() for x in exponents])
        mantissas = evaluate(pipe, self.spec.quadratic, [x[:bits] for x in exponents])
        lanes = zip(mantissas, powers(), forbidden(), strict=True)
        weights = pipe.step("weight", [Mux(zero, 0, self._scaled(x, n)) for x, n, zero in lanes])
        feed(m, self.o, pipe.valid, weights=weights)
        return m

    def _in_base_two(self, x: Value) -> Value:
        spec, bits = self.spec, self.spec.clamped_bits
        fits = x[bits - 1 :].all() | ~x[bits - 1 :].any()
        clamped = Mux(fits, x[:bits], Cat((~x[-1]).replicate(bits - 1), x[-1])).as_signed()
        scaled = (clamped * spec.scale)[: bits + spec.scale_bits + 1]
        return scaled[spec.fraction_bits + spec.scale_bits - spec.quadratic.bits :]

    def _scaled(self, mantissa: Value, power: Value) -> Value:
        """mantissa × 2**power, rounded and saturated."""
        spec = self.spec
        places = spec.highest_power - power
        aligned = Cat(Const(0, spec.highest_power), mantissa)[GUARD_BITS - 1 :]
        rounded = ((aligned >> places[:-1]) + 1)[1:]
        return saturate(rounded, spec.output_bits) | places[-1].replicate(spec.output_bits)
