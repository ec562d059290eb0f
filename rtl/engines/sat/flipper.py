"""The assignment, and all that follows from it, kept up to date through each flip."""

from typing import Any

from amaranth import Cat, Module, Mux, Signal, Value
from amaranth.lib import data, wiring
from amaranth.lib.wiring import In, Out

from coopmc.golden.engines.registers import WORD_BITS
from coopmc.golden.engines.sat.spec import SatEngineSpec
from coopmc.golden.formats import index_bits
from coopmc.rtl.engines.machine import Part
from coopmc.rtl.engines.sat.lists import Forwarded, fixed_table, keep_list, walk
from coopmc.rtl.logic import wire
from coopmc.rtl.pipeline import beats, delay

_BIT_INDEX = index_bits(WORD_BITS)


def lookup(key: Any, value: Any) -> wiring.Signature:
    """As the one who asks sees it. The value comes a fixed number of cycles after its key."""
    return wiring.Signature({"key": Out(key), "value": In(value)})


def chosen_variable(spec: SatEngineSpec) -> data.StructLayout:
    """A variable, and where its occurrences start."""
    return data.StructLayout({"variable": range(spec.variables), "first": range(spec.literals)})


class Flipper(Part):
    """Flips the variable on `i`, visiting one of its clauses a cycle; `ending` marks the last.

    From the next cycle, `unsatisfied` is their new number and the lookups may be used: a variable's
    `breaks`, the unsatisfied clause `listed` at a place, and a word of the `assignment`.
    """

    breaks_latency = 1 + Forwarded.latency  # the other two have that of `Forwarded`

    def __init__(self, spec: SatEngineSpec) -> None:
        super().__init__(
            spec,
            {
                "i": In(beats(chosen_variable(spec))),
                "ending": Out(1),
                "unsatisfied": Out(range(spec.clauses + 1)),
                "breaks": In(lookup(range(spec.variables), spec.break_bits)),
                "listed": In(lookup(range(spec.clauses), range(spec.clauses))),
                "assignment": In(lookup(range(spec.assignment_words), WORD_BITS)),
            },
        )

    def elaborate(self, platform: None) -> Module:
        m = Module()
        variable = Signal(range(self.spec.variables), reset_less=True)
        with m.If(self.i.valid):
            m.d.sync += variable.eq(self.i.p.variable)
        value = self._flip_value(m, variable)

        # A variable is in a clause only once, so no support is read while it is being changed.
        supports, occurrences = self.ram(m, "supports"), fixed_table(m, self, "occurrences")
        valid, occurrence, last = walk(m, "occurrence", occurrences, self.i.valid, self.i.p.first)
        support = delay(m, "support", supports.read(occurrence[1:]), 1)
        valid = delay(m, "visiting", valid, 2, reset=True)
        occurrence, last = delay(m, "occurrence", occurrence, 2), delay(m, "last", last, 2)

        clause, rising = occurrence[1:], wire(m, "rising", occurrence[0] == value)
        count, holders = support[: self.spec.count_bits], support[self.spec.count_bits :]
        new_count = Mux(rising, count + 1, count - 1)[: len(count)]
        supports.write(valid, clause, Cat(new_count, holders ^ variable))

        # With no other true literal, the clause changes class, and this variable's break count
        # changes. With one other, that one's does, and the XOR of the holders names it.
        alone = wire(m, "alone", Mux(rising, count == 0, count == 1))
        one_other = wire(m, "one_other", Mux(rising, count == 1, count == 2))
        holder = Mux(alone, variable, Mux(rising, holders, holders ^ variable))
        self._keep_breaks(m, valid, valid & (alone | one_other), holder, alone == rising)

        (unsatisfied,) = self.words(m, "unsatisfied_count")
        rams = self.ram(m, "unsatisfied"), self.ram(m, "places")
        listed = keep_list(m, rams, unsatisfied, valid & alone, clause, rising, self.listed.key)
        m.d.comb += [
            self.ending.eq(valid & last),
            self.unsatisfied.eq(unsatisfied),
            self.listed.value.eq(listed),
        ]
        return m

    def _flip_value(self, m: Module, variable: Value) -> Value:
        """The variable's new value, in time for its first clause."""
        assignment = self.ram(m, "assignment")
        address = Mux(self.i.valid, self.i.p.variable[_BIT_INDEX:], self.assignment.key)
        word = delay(m, "word", assignment.read(address), 1)
        fetched = delay(m, "fetched", self.i.valid, 2, reset=True)
        bit = wire(m, "place_in_word", Cat(variable[:_BIT_INDEX] == n for n in range(WORD_BITS)))
        assignment.write(fetched, variable[_BIT_INDEX:], word ^ bit)
        value = Signal(reset_less=True)
        with m.If(fetched):
            m.d.sync += value.eq(~(word & bit).any())
        m.d.comb += self.assignment.value.eq(word)
        return value

    def _keep_breaks(
        self, m: Module, visiting: Value, changing: Value, holder: Value, up: Value
    ) -> None:
        """The flipped variable's own count may wrap on its way, but it ends within its width."""
        variable = delay(m, "break_variable", Mux(visiting, holder, self.breaks.key), 1)
        breaks = Forwarded(m, "breaks", self.ram(m, "breaks"), variable)
        breaks.write(
            delay(m, "break_changing", changing, self.breaks_latency, reset=True),
            delay(m, "break_holder", variable, Forwarded.latency),
            breaks.word + Mux(delay(m, "break_up", up, self.breaks_latency), 1, -1),
        )
        m.d.comb += self.breaks.value.eq(breaks.word)
