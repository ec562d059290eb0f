"""Small register files."""

from functools import reduce
from operator import or_

from amaranth import Cat, Const, Module, Mux, Signal, Value
from amaranth.lib import stream, wiring

from coopmc.rtl.logic import wire
from coopmc.rtl.pipeline import beats


class BeatStore:
    """Registers in `m` that collect a fixed number of beats, each into its own place."""

    def __init__(self, m: Module, valid: Value, beat: Value, count: int) -> None:
        self.beats = [Signal(len(beat), name=f"beat_{i}", reset_less=True) for i in range(count)]
        arriving = Signal(range(count)) if count > 1 else Const(0)
        self.first = wire(m, "first_beat", arriving == 0)
        self.last = wire(m, "last_beat", arriving == count - 1)
        for place, register in enumerate(self.beats):
            with m.If(valid & (arriving == place)):
                m.d.sync += register.eq(beat)
        if count > 1:
            with m.If(valid):
                m.d.sync += arriving.eq(arriving + 1)
                with m.If(self.last):
                    m.d.sync += arriving.eq(0)


class Queue(wiring.Component):
    """A first-in first-out queue whose writer knows never to overfill it. Empty, it shows zero.

    Entries shift in together, on one enable. The level is a thermometer code, which keeps the
    control as quick as the data path around it.
    """

    def __init__(self, bits: int, depth: int) -> None:
        self.depth = depth
        super().__init__({"i": wiring.In(beats(bits)), "o": wiring.Out(stream.Signature(bits))})

    def elaborate(self, platform: None) -> Module:
        m = Module()
        filled = Signal(self.depth)
        entries = [
            Signal.like(self.i.p, name=f"entry_{i}", reset_less=True) for i in range(self.depth)
        ]
        with m.If(self.i.valid):
            m.d.sync += [
                new.eq(old) for new, old in zip(entries, [self.i.p, *entries], strict=False)
            ]
        with m.If(self.i.valid & ~(self.o.valid & self.o.ready)):
            m.d.sync += filled.eq(Cat(1, filled))
        with m.Elif(self.o.ready & ~self.i.valid):
            m.d.sync += filled.eq(filled >> 1)
        oldest = wire(m, "oldest", filled & ~(filled >> 1))
        shown = (Mux(chosen, entry, 0) for chosen, entry in zip(oldest, entries, strict=True))
        m.d.comb += [self.o.valid.eq(filled[0]), self.o.p.eq(reduce(or_, shown))]
        return m
