"""Walks over one colour of the grid, and gives each group of pixels its neighbours."""

from amaranth import Cat, Module, Mux, Signal, Value, signed
from amaranth.lib import data, stream, wiring
from amaranth.lib.wiring import In, Out

from coopmc.golden.engines.mrf.layout import SIDES
from coopmc.golden.engines.mrf.spec import MrfEngineSpec
from coopmc.golden.formats import index_bits
from coopmc.rtl.engines.machine import Ram
from coopmc.rtl.lanes import Lanes, pieces


def neighbourhood(spec: MrfEngineSpec) -> data.StructLayout:
    """A neighbour that is off the grid is not `present`, and its label is 0."""
    labels = Lanes(index_bits(spec.labels), len(SIDES))
    return data.StructLayout({"labels": labels, "present": len(SIDES)})


class Scanner(wiring.Component):
    """After `begin`, reads the other colour's groups once each, a row ahead of those it gives.

    A line buffer keeps the two rows before. Every stage moves on `step`, which also enables the
    read of `address`; `below` is what that read gives.
    """

    def __init__(self, spec: MrfEngineSpec) -> None:
        self.spec = spec
        self._most_groups = spec.raster(1, spec.columns).groups
        group = {"pixels": data.ArrayLayout(neighbourhood(spec), spec.elements), "last": 1}
        super().__init__(
            {
                "begin": In(1),
                "colour": In(1),
                "rows": In(spec.dimension_bits),
                "columns": In(range(spec.columns + 1)),
                "groups": In(range(self._most_groups + 1)),
                "plane": In(spec.dimension_bits),
                "step": Out(1),
                "address": Out(range(spec.label_memory.depth)),
                "below": In(Lanes(index_bits(spec.labels), spec.elements)),
                "o": Out(stream.Signature(data.StructLayout(group))),
            }
        )

    def elaborate(self, platform: None) -> Module:
        m = Module()
        elements, bits = self.spec.elements, index_bits(self.spec.labels)
        m.d.comb += self.step.eq(~self.o.valid | self.o.ready)

        def stepped(name: str, value: Value, *, reset: bool = False) -> Value:
            register = Signal.like(value, name=name, reset_less=not reset)
            with m.If(self.step):
                m.d.sync += register.eq(value)
            return register

        scanning, wanted, group, place = self._count(m)
        lines = Ram(m, "lines", self._most_groups, 2 * elements * bits)
        beside, above = pieces(lines.read(group, self.step), [elements * bits] * 2)
        filling = self.step & stepped("s1_scanning", scanning, reset=True)
        lines.write(filling, stepped("s1_group", group), Cat(self.below, beside))

        valid = stepped("s2_valid", stepped("s1_valid", wanted, reset=True), reset=True)
        place = stepped("s2_place", stepped("s1_place", place))
        following = beside[:bits]
        above, below, beside = (
            pieces(stepped(f"s2_{name}", Value.cast(row)), [bits] * elements)
            for name, row in (("above", above), ("below", self.below), ("beside", beside))
        )
        row = [stepped("preceding", beside[-1]), *beside, following]

        pixels = []
        for element in range(elements):
            left, right = (Mux(place.odd, row[element + i + 1], row[element + i]) for i in (0, 1))
            has_left = place.odd | ~place.first if element == 0 else 1
            present = Cat(~place.top, ~place.bottom, has_left, place.has_right[element])
            labels = zip(present, (above[element], below[element], left, right), strict=True)
            pixels.append(Cat(*(Mux(there, label, 0) for there, label in labels), present))
        m.d.comb += [
            self.o.valid.eq(stepped("s3_valid", valid, reset=True)),
            self.o.p.eq(stepped("s3_group", Cat(*pixels, place.last))),
        ]
        return m

    def _count(self, m: Module) -> tuple[Value, Value, Value, data.View]:
        """Whether a group is being read, and has one above it; its number; where that one is."""
        elements = self.spec.elements
        flags = dict.fromkeys(("top", "bottom", "first", "odd", "last"), 1)
        place = Signal(data.StructLayout({**flags, "has_right": elements}))
        scanning = Signal()
        ending = Signal(reset_less=True)
        row = Signal.like(self.rows, reset_less=True)
        group = Signal(range(self._most_groups), reset_less=True)
        room_bits = (self.spec.columns + 2 * elements).bit_length() + 1
        room = Signal(signed(room_bits), reset_less=True)  # columns from the group's first on

        odd = ~row[0] ^ self.colour
        m.d.comb += [
            place.top.eq(row == 1),
            place.bottom.eq(row == self.rows),
            place.first.eq(group == 0),
            place.odd.eq(odd),
            place.last.eq(place.bottom & ending),
            place.has_right.eq(
                Cat(Mux(odd, room > 2 * each + 2, room > 2 * each + 1) for each in range(elements))
            ),
        ]
        next_row = [group.eq(0), ending.eq(0), room.eq(self.columns)]
        with m.If(self.begin):
            m.d.sync += [scanning.eq(1), row.eq(0), *next_row]
            m.d.sync += self.address.eq(Mux(self.colour, 0, self.plane))
        with m.Elif(self.step & scanning):
            m.d.sync += [self.address.eq(self.address + 1), scanning.eq(~place.last)]
            m.d.sync += [group.eq(group + 1), ending.eq(group + 2 == self.groups)]
            m.d.sync += room.eq(room - 2 * elements)
            with m.If(ending):
                m.d.sync += [row.eq(row + 1), *next_row]
        return scanning, scanning & row.any(), group, place
