"""Reads a machine's results out to a stream that may stall."""

from amaranth import Cat, Module, Signal
from amaranth.lib import data, stream, wiring
from amaranth.lib.wiring import In, Out

from coopmc.golden.engines.registers import WORD_BITS
from coopmc.rtl.pipeline import beats, delay
from coopmc.rtl.storage import Queue

WORD_STREAM = stream.Signature(data.StructLayout({"data": WORD_BITS, "last": 1}))


class Reporter(wiring.Component):
    """After `begin`, asks for words 0 to `last_word`; each `answer` is read `latency` cycles on."""

    def __init__(self, address_bits: int, latency: int) -> None:
        self.latency = latency
        super().__init__(
            {
                "begin": In(1),
                "last_word": In(address_bits),
                "ask": Out(beats(address_bits)),
                "answer": In(WORD_BITS),
                "o": Out(WORD_STREAM),
            }
        )

    def elaborate(self, platform: None) -> Module:
        m = Module()
        # Asking stops a cycle after a stall, and the queue takes the words under way.
        m.submodules.queue = queue = Queue(WORD_BITS + 1, self.latency + 2)
        asking = Signal()
        going = Signal()
        address = Signal.like(self.last_word, reset_less=True)
        last = address == self.last_word
        m.d.sync += going.eq(~self.o.valid | self.o.ready)
        with m.If(self.begin):
            m.d.sync += [asking.eq(1), address.eq(0)]
        with m.Elif(self.ask.valid):
            m.d.sync += [asking.eq(~last), address.eq(address + 1)]
        m.d.comb += [
            self.ask.valid.eq(asking & going),
            self.ask.p.eq(address),
            queue.i.valid.eq(delay(m, "asked", self.ask.valid, self.latency, reset=True)),
            queue.i.p.eq(Cat(self.answer, delay(m, "last", last, self.latency))),
            self.o.valid.eq(queue.o.valid),
            self.o.p.eq(queue.o.p),
            queue.o.ready.eq(self.o.ready),
        ]
        return m
