"""The input side of the stream shell."""

from typing import Any

from amaranth import Cat, Const, Module, Mux, Shape, Signal, Value
from amaranth.lib import data, stream, wiring
from amaranth.lib.wiring import In, Out

from coopmc.golden.designs.design import Design
from coopmc.golden.formats import index_bits
from coopmc.golden.schedule import Cuts
from coopmc.rtl.hardening import protect
from coopmc.rtl.lanes import Lanes
from coopmc.rtl.logic import wire
from coopmc.rtl.pipeline import Block, beats, feed


def lane_array(design: Design) -> Lanes:
    return Lanes(Shape(design.values.bits, design.values.signed), design.lanes)


def framed_beat(design: Design) -> data.StructLayout:
    """What every data path is fed.

    `draw_bits` stay the same through a distribution, and `stepping` is the generator's. The two
    `previous_` fields are registers that describe the beat before, which saves keeping copies.
    """
    return data.StructLayout(
        {
            "values": lane_array(design),
            "first": 1,
            "last": 1,
            "draw_bits": sum(design.draw_bits),
            "beat_bits": sum(design.beat_bits),
            "stepping": 1,
            "previous_index": index_bits(design.beats),
            "previous_draw_bits": sum(design.draw_bits),
        }
    )


def drawn_label(design: Design) -> data.StructLayout:
    """What every data path gives. The label means nothing if `none` could be drawn."""
    return data.StructLayout({"label": index_bits(design.labels), "none": 1})


class DataPath(Block):
    def __init__(self, design: Any, cuts: Cuts) -> None:
        self.design = design
        super().__init__(framed_beat(design), drawn_label(design), cuts)


class Framer(wiring.Component):
    """Admits beats to a pipeline that cannot stall.

    It stops a cycle after `stalled`, pads a short distribution, blanks the lanes past the last
    label, and leaves the rest that the sampler needs between distributions.
    """

    def __init__(self, design: Design, cuts: Cuts) -> None:
        self.design = design
        self.fewest_beats, self.rest = design.fewest_beats(cuts), design.rest(cuts)
        beat = data.StructLayout({"values": lane_array(design), "last": 1})
        super().__init__(
            {
                "i": In(stream.Signature(beat)),
                "o": Out(beats(framed_beat(design))),
                "random_bits": In(sum(design.draw_bits) + sum(design.beat_bits)),
                "random_ready": In(1),
                "random_stepping": In(1),
                "stalled": In(1),
            }
        )

    def elaborate(self, platform: None) -> Module:
        m = Module()
        going = Signal()
        fresh_bits = self.random_bits[: sum(self.design.draw_bits)]
        m.d.comb += self.o.p.beat_bits.eq(self.random_bits[len(fresh_bits) :])
        m.d.comb += self.o.p.stepping.eq(self.random_stepping)
        if self.design.beats == 1:
            m.d.comb += self.i.ready.eq(going & self.random_ready)
            accepted = self.i.valid & self.i.ready
            feed(m, self.o, accepted, values=self.i.p.values, first=1, last=1, draw_bits=fresh_bits)
        else:
            self._frame(m, going, fresh_bits)
        m.d.sync += going.eq(~self.stalled & ~self._must_rest(m))
        return m

    def _frame(self, m: Module, going: Value, fresh_bits: Value) -> None:
        design = self.design
        first = Signal(init=1)
        padding = Signal()
        previous = Signal(range(design.beats), reset_less=True)
        held_bits = Signal(len(fresh_bits), reset_less=True)
        protect(previous)

        m.d.comb += self.i.ready.eq(going & self.random_ready & ~padding)
        valid = wire(m, "valid", (self.i.valid & self.i.ready) | (going & padding))
        ending = wire(m, "ending", padding | self.i.p.last)
        full = last = wire(m, "full", ~first & (previous == design.beats - 2))
        if self.fewest_beats < design.beats:
            last = full | (ending & ~first & (previous >= self.fewest_beats - 2))
        draw_bits = wire(m, "draw_bits", Mux(first, fresh_bits, held_bits))
        m.d.sync += held_bits.eq(draw_bits)
        with m.If(valid):
            m.d.sync += [
                first.eq(last),
                padding.eq(ending & ~last),
                previous.eq(Mux(first, 0, previous + 1)),
            ]

        final_lanes = design.labels - (design.beats - 1) * design.lanes
        impossible = Const(design.impossible, self.i.p.values[0].shape())
        values = [
            Mux(padding | full if lane >= final_lanes else padding, impossible, value)
            for lane, value in enumerate(self.i.p.values)
        ]
        feed(m, self.o, valid, values=Cat(values), first=first, last=last, draw_bits=draw_bits)
        m.d.comb += self.o.p.previous_index.eq(previous)
        m.d.comb += self.o.p.previous_draw_bits.eq(held_bits)

    def _must_rest(self, m: Module) -> Value:
        """Whether the next cycle is one of the idle ones after a distribution."""
        if not self.rest:
            return Const(0)
        remaining = Signal(range(max(self.rest, 2)))
        ended = self.o.valid & self.o.p.last
        m.d.sync += remaining.eq(Mux(ended, self.rest - 1, remaining - remaining.any()))
        return ended | remaining.any()
