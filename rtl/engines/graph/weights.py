"""Probability generation: from a link each cycle to beats of log-weights."""

from collections.abc import Sequence

from amaranth import Cat, Module, Mux, Signal, Value
from amaranth.lib import data, stream
from amaranth.lib.wiring import In, Out

from coopmc.golden.engines.graph.spec import GraphEngineSpec
from coopmc.golden.engines.graph.words import BEAT, DRAW, LANES, NOTHING
from coopmc.golden.formats import index_bits
from coopmc.rtl.engines.machine import Part, Ram
from coopmc.rtl.logic import unless_forbidden


class Weights(Part):
    """`label` is that of a link's source, read as the link is taken, with `i.ready` as enable.

    The whole pipeline waits while the sampler does. A block RAM's output is slow, so each has a
    register straight after it.
    """

    def __init__(self, spec: GraphEngineSpec) -> None:
        addresses = data.StructLayout(spec.address_fields)
        link = data.StructLayout({"addresses": addresses, "ends": spec.link_fields["ends"]})
        beat = data.StructLayout({"values": LANES * spec.input_bits, "last": 1})
        super().__init__(
            spec,
            {
                "i": In(stream.Signature(link)),
                "label": In(index_bits(spec.labels)),
                "o": Out(stream.Signature(beat)),
            },
        )

    def elaborate(self, platform: None) -> Module:
        m = Module()
        m.d.comb += self.i.ready.eq(~self.o.valid | self.o.ready)
        row, ends = self._row(m)
        entries = [self._later(m, f"entry_{n}", word) for n, word in enumerate(self._read(m, row))]
        self._sum(m, entries, self._later(m, "entries_end", ends, 2, reset=True))
        return m

    def _later(
        self, m: Module, name: str, value: Value, stages: int = 1, *, reset: bool = False
    ) -> Value:
        for stage in range(stages):
            register = Signal(len(value), name=f"{name}_d{stage + 1}", reset_less=not reset)
            with m.If(self.i.ready):
                m.d.sync += register.eq(value)
            value = register
        return value

    def _row(self, m: Module) -> tuple[Value, Value]:
        """A row's address, and how much it ends. While that is `NOTHING`, there is no row."""
        spec, link, offsets = self.spec, self.i.p, self.ram(m, "offsets")
        first = self._later(m, "first_offset", link.addresses.offsets, 2)
        place = first + self._later(m, "label", self.label)
        offset = self._later(m, "offset", offsets.read(place, self.i.ready))
        first_row = self._later(m, "first_row", link.addresses.row, 4)
        valid = self._later(m, "valid", self.i.valid, 4, reset=True)
        ends = self._later(m, "ends", link.ends, 4)

        row = Signal(range(spec.rows), reset_less=True)
        is_new = Signal(init=1)
        with m.If(self.i.ready & valid):
            m.d.sync += [row.eq(Mux(is_new, first_row, row) + offset), is_new.eq(ends != NOTHING)]
        return row, self._later(m, "row_ends", Mux(valid, ends, NOTHING), reset=True)

    def _read(self, m: Module, row: Value) -> list[Value]:
        spec, write, lane_bits, words = self.spec, self.write, index_bits(LANES), []
        for lane in range(LANES):
            table = Ram(m, f"tables_{lane}", spec.rows, spec.input_bits)
            is_ours = write.to.tables & (write.address[:lane_bits] == lane)
            table.write(is_ours, write.address[lane_bits:], write.word)
            words.append(table.read(row, self.i.ready))
        return words

    def _sum(self, m: Module, entries: Sequence[Value], ends: Value) -> None:
        """The compiler has seen to it that no sum can wrap."""
        bits = self.spec.input_bits
        is_new = Signal(init=1)
        values = []
        adding = self.i.ready & (ends != NOTHING)
        with m.If(adding):
            m.d.sync += is_new.eq(ends >= BEAT)
        for lane, entry in enumerate(entries):
            total = Signal(bits, name=f"total_{lane}", reset_less=True)
            forbidden = Signal(name=f"forbidden_{lane}", reset_less=True)
            with m.If(adding):
                m.d.sync += [
                    total.eq(Mux(is_new, 0, total) - entry[:-1]),
                    forbidden.eq((forbidden & ~is_new) | entry[-1]),
                ]
            values.append(unless_forbidden(forbidden, total, bits))
        m.d.comb += [
            self.o.valid.eq(self._later(m, "beat", ends >= BEAT, 2, reset=True)),
            self.o.p.values.eq(self._later(m, "values", Cat(values))),
            self.o.p.last.eq(self._later(m, "last", ends == DRAW, 2)),
        ]
