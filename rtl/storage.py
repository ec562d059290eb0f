"""Small register files."""

from amaranth import Const, Module, Signal, Value
from amaranth.lib import stream, wiring

from coopmc.rtl.logic import select, wire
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

    Entries shift in together, so there is one enable and one counter.
    """

    def __init__(self, bits: int, depth: int) -> None:
        self.depth = depth
        super().__init__({"i": wiring.In(beats(bits)), "o": wiring.Out(stream.Signature(bits))})

    def elaborate(self, platform: None) -> Module:
        m = Module()
        level = Signal(range(self.depth + 1))
        entries = [
            Signal.like(self.i.p, name=f"entry_{i}", reset_less=True) for i in range(self.depth)
        ]
        with m.If(self.i.valid):
            m.d.sync += [
                new.eq(old) for new, old in zip(entries, [self.i.p, *entries], strict=False)
            ]
        popped = self.o.valid & self.o.ready
        with m.If(self.i.valid & ~popped):
            m.d.sync += level.eq(level + 1)
        with m.Elif(popped & ~self.i.valid):
            m.d.sync += level.eq(level - 1)
        m.d.comb += [self.o.valid.eq(level.any()), self.o.p.eq(select(level, [0, *entries]))]
        return m
