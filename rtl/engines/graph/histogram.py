"""A counter for each label of each variable, in one block RAM."""

from amaranth import Cat, Module, Mux, Signal
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from coopmc.golden.engines.graph.spec import GraphEngineSpec
from coopmc.golden.engines.graph.words import NO_LABEL, OVERFLOWED
from coopmc.golden.engines.registers import WORD_BITS
from coopmc.golden.formats import index_bits
from coopmc.rtl.engines.machine import Ram
from coopmc.rtl.logic import wire
from coopmc.rtl.pipeline import beats, delay

_STAGES = 5  # from a label to its counter's new value


class Histogram(wiring.Component):
    """Counts each label of `i`, whose variable's `first_counter` comes a cycle after it.

    A variable's next draw waits for its last, and takes longer than a count does, so no count is
    read before it is written. The word after the last counter holds the flags.
    """

    answer_latency = 3

    def __init__(self, spec: GraphEngineSpec) -> None:
        self.spec = spec
        word_bits = index_bits(spec.report_words)
        super().__init__(
            {
                "i": In(beats({"label": index_bits(spec.labels), "none": 1})),
                "first_counter": In(index_bits(spec.counters)),
                "counters": In(word_bits),
                "clear": In(1),
                "busy": Out(1),
                "ask": In(beats(word_bits)),
                "answer": Out(WORD_BITS),
            }
        )

    def elaborate(self, platform: None) -> Module:
        m = Module()
        spec = self.spec
        ram = Ram(m, "counts", spec.counters, spec.counter_bits)
        valid = Signal(_STAGES)
        overflowed = Signal()
        lost = Signal()
        clearing = Signal()
        address = Signal(len(self.counters), reset_less=True)

        counter = delay(m, "first_counter", self.first_counter, 1) + delay(
            m, "label", self.i.p.label, 2
        )
        with m.If(self.clear):
            m.d.sync += [clearing.eq(1), address.eq(0), overflowed.eq(0), lost.eq(0)]
        with m.Elif(clearing):
            m.d.sync += [clearing.eq(address + 1 != self.counters), address.eq(address + 1)]
        with m.Else():
            m.d.sync += address.eq(Mux(self.ask.valid, self.ask.p, counter))
        m.d.sync += valid.eq(Cat(self.i.valid, valid))

        count = delay(m, "count", ram.read(address), 1)
        more = wire(m, "more", count + 1)
        ram.write(valid[-1], delay(m, "address", address, 2), more)
        ram.write(clearing, address, 0)
        with m.If(valid[-1] & more[-1]):
            m.d.sync += overflowed.eq(1)
        with m.If(self.i.valid & self.i.p.none):
            m.d.sync += lost.eq(1)

        flags = Mux(overflowed, OVERFLOWED, 0) | Mux(lost, NO_LABEL, 0)
        is_flags = delay(m, "is_flags", address == self.counters, 2)
        m.d.comb += [
            self.answer.eq(Mux(is_flags, flags, count)),
            self.busy.eq(clearing | valid.any()),
        ]
        return m
