"""TableLog, and the approximation-based log."""

from amaranth import Cat, Const, Module, Mux, Value

from coopmc.golden.cores.log import ApproxLogSpec, TableLogSpec
from coopmc.golden.designs.quadratic import GUARD_BITS
from coopmc.golden.formats import index_bits
from coopmc.rtl.logic import rom, unless_forbidden
from coopmc.rtl.pipeline import Pipeline, SpecBlock, feed
from coopmc.rtl.quadratic import evaluate


def _normalise(factor: Value, mantissa_bits: int) -> tuple[Value, Value, Value]:
    """The leading zeros, the bits after the leading one, and whether there is no one."""
    zeros = []
    for places in (1 << bit for bit in reversed(range(index_bits(len(factor))))):
        zeros.append(~factor[-places:].any())
        factor = Mux(zeros[-1], Cat(Const(0, places), factor[:-places]), factor)
    mantissa = Cat(Const(0, mantissa_bits), factor[:-1])[-mantissa_bits:]
    return Cat(reversed(zeros)), mantissa, ~factor[-1]


class TableLog(SpecBlock):
    spec: TableLogSpec

    def elaborate(self, platform: None) -> Module:
        m = Module()
        spec, pipe = self.spec, Pipeline(m, self.i.valid, self.cuts)
        normal = pipe.step("normal", [_normalise(x, spec.mantissa_bits) for x in self.i.p.factors])
        logs = [
            _finish(spec, zeros, rom(spec.mantissas, mantissa), zero, guard_bits=0)
            for zeros, mantissa, zero in normal
        ]
        logs = pipe.step("log", logs)
        feed(m, self.o, pipe.valid, logs=logs)
        return m


class ApproxLog(SpecBlock):
    spec: ApproxLogSpec

    def elaborate(self, platform: None) -> Module:
        m = Module()
        spec, pipe = self.spec, Pipeline(m, self.i.valid, self.cuts)
        normal = pipe.step("normal", [_normalise(x, spec.quadratic.bits) for x in self.i.p.factors])
        octaves = pipe.carry("octave", [(zeros, zero) for zeros, _, zero in normal])
        mantissa_logs = evaluate(pipe, spec.quadratic, [mantissa for _, mantissa, _ in normal])
        logs = [
            _finish(spec, zeros, mantissa_log, zero, GUARD_BITS)
            for (zeros, zero), mantissa_log in zip(octaves(), mantissa_logs, strict=True)
        ]
        logs = pipe.step("log", logs)
        feed(m, self.o, pipe.valid, logs=logs)
        return m


def _finish(
    spec: TableLogSpec | ApproxLogSpec,
    zeros: Value,
    mantissa_log: Value,
    zero: Value,
    guard_bits: int,
) -> Value:
    total = rom(spec.octaves[::-1], zeros) + mantissa_log
    extended = Cat(total, (total[-1] & total.shape().signed).replicate(spec.output.bits))
    return unless_forbidden(zero, extended[guard_bits:], spec.output.bits)
