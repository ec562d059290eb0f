"""Takes an image apart; `coopmc.golden.engines.image` gives its format."""

from collections.abc import Sequence

from amaranth import Cat, Module, Signal
from amaranth.lib import data, wiring
from amaranth.lib.wiring import In, Out

from coopmc.golden.engines.image import LENGTH_BITS, Section
from coopmc.golden.engines.registers import WORD_BITS
from coopmc.golden.formats import index_bits
from coopmc.rtl.logic import wire
from coopmc.rtl.pipeline import beats


def section_write(sections: Sequence[Section]) -> data.StructLayout:
    """`word` goes to `address` of the section whose bit is set in `to`."""
    return data.StructLayout(
        {
            "to": data.StructLayout({section.name: 1 for section in sections}),
            "address": index_bits(max(section.depth for section in sections)),
            "word": WORD_BITS,
        }
    )


class Loader(wiring.Component):
    """`begin` comes before an image. After its last word, `ended` is high for a cycle.

    It is then `whole`, unless it was for another layout, had a section that does not exist or is
    too long, or ended inside one. Nothing is written after the first such fault.
    """

    def __init__(self, layout: int, sections: Sequence[Section]) -> None:
        self.layout, self.sections = layout, sections
        super().__init__(
            {
                "begin": In(1),
                "i": In(beats({"data": WORD_BITS, "last": 1})),
                "write": Out(section_write(sections)),
                "ended": Out(1),
                "whole": Out(1),
            }
        )

    def elaborate(self, platform: None) -> Module:
        m = Module()
        word = Signal(WORD_BITS, reset_less=True)
        valid, last, named, inside, sound = (
            Signal(name=name) for name in ("valid", "last", "named", "inside", "sound")
        )
        chosen = Signal(len(self.sections), reset_less=True)
        address = Signal.like(self.write.address, reset_less=True)
        remaining = Signal(len(address) + 1, reset_less=True)
        m.d.sync += [word.eq(self.i.p.data), valid.eq(self.i.valid), last.eq(self.i.p.last)]
        m.d.sync += self.ended.eq(valid & last)
        m.d.comb += [
            self.write.to.eq(chosen & (valid & inside).replicate(len(chosen))),
            self.write.address.eq(address),
            self.write.word.eq(word),
            self.whole.eq(sound & ~inside),
        ]

        length, number = word[:LENGTH_BITS], word[LENGTH_BITS:]
        fitting = ((number == n) & (length <= each.depth) for n, each in enumerate(self.sections))
        fits = wire(m, "fits", Cat(fitting))
        with m.If(self.begin):
            m.d.sync += [named.eq(0), inside.eq(0)]
        with m.Elif(valid & ~named):
            m.d.sync += [named.eq(1), sound.eq((word == self.layout) & ~last)]
        with m.Elif(valid & inside):
            m.d.sync += [address.eq(address + 1), remaining.eq(remaining - 1)]
            m.d.sync += inside.eq(remaining != 1)
        with m.Elif(valid & sound):
            usable = wire(m, "usable", fits.any() & length.any())
            m.d.sync += [chosen.eq(fits), address.eq(0), remaining.eq(length)]
            m.d.sync += [sound.eq(usable), inside.eq(usable)]
        return m
