"""McSAT's loop: draw a clause, draw one of its variables, and flip it."""

from amaranth import Module, Mux, Signal, Value
from amaranth.lib import wiring

from coopmc.golden.engines.sat.spec import SatEngineSpec
from coopmc.rtl.engines.machine import Machine
from coopmc.rtl.engines.sat.draws import ClauseDraw, VariableDraw
from coopmc.rtl.engines.sat.flipper import Flipper
from coopmc.rtl.engines.sat.lists import Forwarded
from coopmc.rtl.engines.shell import Engine
from coopmc.rtl.pipeline import delay


class SatMachine(Machine):
    """One flip is under way at a time, since each draw depends on the flip before."""

    spec: SatEngineSpec
    answer_latency = Forwarded.latency

    def elaborate(self, platform: None) -> Module:
        m = Module()
        m.submodules.clause_draw = clause_draw = ClauseDraw(self.spec)
        m.submodules.variable_draw = variable_draw = VariableDraw(self.spec)
        m.submodules.flipper = flipper = Flipper(self.spec)
        wiring.connect(m, clause_draw.o, variable_draw.i)
        wiring.connect(m, variable_draw.o, flipper.i)
        wiring.connect(m, clause_draw.listed, flipper.listed)
        wiring.connect(m, variable_draw.breaks, flipper.breaks)
        for part in (clause_draw, variable_draw, flipper):
            m.d.comb += part.write.eq(self.write)
        for draw in (clause_draw, variable_draw):
            m.d.comb += [draw.seed.eq(self.seed), draw.seed_valid.eq(self.seed_valid)]

        flipping = Signal()
        begin = self.sweep.valid & self.sweep.ready
        m.d.sync += flipping.eq(begin | (flipping & ~flipper.ending))
        writing = delay(m, "writing", flipping, Flipper.breaks_latency, reset=True)
        m.d.comb += [
            clause_draw.i.valid.eq(begin),
            clause_draw.i.p.eq(flipper.unsatisfied),
            clause_draw.any_clause.eq(self.settings.any_clause),
            variable_draw.break_cost.eq(self.settings.break_cost),
            self.sweep.ready.eq(~flipping & clause_draw.i.ready & variable_draw.ready),
            self.solved.eq(~flipping & (flipper.unsatisfied == 0)),
            self.idle.eq(~flipping & ~writing),
        ]
        self._report(m, flipper, flipping)
        return m

    def _report(self, m: Module, flipper: Flipper, flipping: Value) -> None:
        fewest = Signal.like(flipper.unsatisfied, name="fewest")
        with m.If(self.loaded | (~flipping & (flipper.unsatisfied < fewest))):
            m.d.sync += fewest.eq(flipper.unsatisfied)
        words = self.spec.assignment_words
        asked = delay(m, "asked", self.ask.p, self.answer_latency)
        count = Mux(asked == words, flipper.unsatisfied, fewest)
        m.d.comb += [
            flipper.assignment.key.eq(self.ask.p),
            self.answer.eq(Mux(asked < words, flipper.assignment.value, count)),
            self.last_word.eq(self.spec.report_words - 1),
        ]


class SatEngine(Engine):
    machine = SatMachine
