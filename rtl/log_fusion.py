"""The LogFusion probability generation core (CoopMC Fig. 6)."""

from amaranth import Module, Mux, Signal, signed

from coopmc.golden.cores.log import TableLogSpec
from coopmc.golden.cores.log_fusion import LogFusionSpec
from coopmc.rtl.lanes import Lanes
from coopmc.rtl.log import ApproxLog, TableLog
from coopmc.rtl.logic import is_forbidden, unless_forbidden, wire
from coopmc.rtl.pipeline import Block, Pipeline, SpecBlock, delay, feed
from coopmc.rtl.weigher import weigh


class _Accumulators(Block):
    """The ADD kernel of each lane."""

    def __init__(self, lanes: int, log_bits: int, sum_bits: int) -> None:
        logs, sums = (Lanes(signed(bits), lanes) for bits in (log_bits, sum_bits))
        super().__init__({"logs": logs, "divide": 1, "last": 1}, {"sums": sums}, (True,))

    def elaborate(self, platform: None) -> Module:
        m = Module()
        pipe, beat = Pipeline(m, self.i.valid, self.cuts), self.i.p
        bits = len(self.o.p.sums[0])
        highest = (1 << (bits - 1)) - 1
        continuing = Signal()
        with m.If(self.i.valid):
            m.d.sync += continuing.eq(~beat.last)

        sums = []
        for lane, log in enumerate(beat.logs):
            total = Signal(signed(bits), name=f"total_{lane}", reset_less=True)
            zero = Signal(name=f"zero_{lane}", reset_less=True)
            term = Mux(beat.divide, ~log, log)
            exact = wire(m, f"exact_{lane}", Mux(continuing, total, 0) + term + beat.divide)
            with m.If(self.i.valid):
                m.d.sync += [
                    total.eq(Mux(exact > highest, highest, Mux(exact < -highest, -highest, exact))),
                    zero.eq(is_forbidden(log) | (continuing & zero)),
                ]
            sums.append(unless_forbidden(zero, total, bits))
        pipe.stateful_step(self.i.valid & beat.last)
        feed(m, self.o, pipe.valid, sums=sums)
        return m


class LogFusion(SpecBlock):
    spec: LogFusionSpec

    def elaborate(self, platform: None) -> Module:
        m = Module()
        spec, log_steps = self.spec, len(self.spec.logarithm.steps)
        kernel = TableLog if isinstance(spec.logarithm, TableLogSpec) else ApproxLog
        m.submodules.log = log = kernel(spec.logarithm, self.cuts[:log_steps])
        feed(m, log.i, self.i.valid, factors=self.i.p.factors)

        add = _Accumulators(spec.lane_count, spec.logarithm.output.bits, spec.sums.bits)
        m.submodules.add = add
        flags = {
            name: delay(m, name, self.i.p[name][0], log.latency) for name in ("divide", "last")
        }
        feed(m, add.i, log.o.valid, logs=log.o.p.logs, **flags)

        if spec.weigher is None:
            feed(m, self.o, add.o.valid, log_weights=add.o.p.sums)
        else:
            exp = weigh(
                m, spec.weigher, self.cuts[log_steps + 1 :], add.o.valid, list(add.o.p.sums)
            )
            feed(m, self.o, exp.o.valid, weights=exp.o.p.weights)
        return m
