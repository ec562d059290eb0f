"""McSAT's loop: draw a clause, draw one of its variables, and flip it."""

from typing import NamedTuple

from amaranth import Cat, Const, Module, Mux, Signal, Value

from coopmc.golden.engines.registers import WORD_BITS
from coopmc.golden.engines.sat.spec import COST_SHIFT, SatEngineSpec
from coopmc.golden.formats import index_bits
from coopmc.rtl.engines.machine import Machine, Ram
from coopmc.rtl.engines.sat.lists import Forwarded, UnsatisfiedList, walk
from coopmc.rtl.engines.shell import Engine
from coopmc.rtl.generator import Generator
from coopmc.rtl.log import TableLog
from coopmc.rtl.logic import wire
from coopmc.rtl.pipeline import delay, feed
from coopmc.rtl.shell import SamplingCore

_BIT_INDEX = index_bits(WORD_BITS)


class _Visit(NamedTuple):
    """One clause of the variable that is being flipped."""

    valid: Value
    last: Value
    clause: Value
    rising: Value  # the variable's literal in it becomes true
    alone: Value  # no other literal is true, so the clause changes class
    critical: Value  # at most one is, so a break count changes
    holder: Value  # the variable that has that break count


class SatMachine(Machine):
    """One flip is under way at a time, since each draw depends on the flip before."""

    spec: SatEngineSpec
    answer_latency = 2

    def elaborate(self, platform: None) -> Module:
        m = Module()
        spec = self.spec
        (sampler,) = self.samplers(m)
        clauses, unsatisfied = self.words(m, "counts")
        flipping = Signal()
        begin = wire(m, "begin_flip", self.sweep.valid & self.sweep.ready)

        # The flip is built first, as the draws read the memories that it keeps.
        chosen = Signal(index_bits(spec.variables) + index_bits(spec.literals))
        variable, first = chosen[: index_bits(spec.variables)], chosen[index_bits(spec.variables) :]
        drawn = delay(m, "drawn", sampler.o.valid, 1, reset=True)
        held = Signal(len(variable), reset_less=True)
        with m.If(drawn):
            m.d.sync += held.eq(variable)
        value, assignment_word = self._flip_value(m, drawn, variable, held)
        visit = self._visit_clauses(m, drawn, first, held, value)

        item, candidate = Signal(len(visit.clause), reset_less=True), Signal(len(variable))
        listed = UnsatisfiedList(
            m, self.ram(m, "unsatisfied"), self.ram(m, "places"), unsatisfied
        ).connect(visit.valid & visit.alone, visit.clause, visit.rising, item)
        breaks = self._keep_breaks(m, visit, candidate)

        ready, fetch, start = self._draw_clause(m, begin, clauses, unsatisfied, item, listed)
        m.d.comb += chosen.eq(self._draw_variable(m, sampler, fetch, start, candidate, breaks))

        ended = visit.valid & visit.last
        m.d.sync += flipping.eq(begin | (flipping & ~ended))
        writing = delay(m, "writing", flipping, Forwarded.latency, reset=True)
        m.d.comb += [
            self.sweep.ready.eq(~flipping & ready & sampler.i.ready),
            self.solved.eq(~flipping & (unsatisfied == 0)),
            self.idle.eq(~flipping & ~writing),
        ]
        self._report(m, assignment_word, unsatisfied, flipping)
        return m

    def _draw_clause(
        self,
        m: Module,
        begin: Value,
        clauses: Value,
        unsatisfied: Value,
        item: Signal,
        listed: Value,
    ) -> tuple[Value, Value, Value]:
        """Eq. 4.1. Gives whether it may `begin`, and when and where the clause's literals start.

        An unsatisfied clause is by far the likelier, so one is fetched while the class is drawn.
        """
        spec = self.spec
        m.submodules.logarithm = logarithm = TableLog(spec.logarithm)
        m.submodules.class_sampler = sampler = SamplingCore(spec.class_sampler)
        m.submodules.uniform = uniform = Generator(spec.uniform, spec.seed)
        class_seed, uniform_seed = spec.clause_seeds(self.seed)
        m.d.comb += [sampler.seed.eq(class_seed), sampler.seed_valid.eq(self.seed_valid)]
        m.d.comb += [uniform.seed.eq(uniform_seed), uniform.seed_valid.eq(self.seed_valid)]

        feed(m, logarithm.i, begin, factors=unsatisfied)
        log_odds = self.settings.any_clause.as_signed() - logarithm.o.p.logs[0]
        feed(m, sampler.i, logarithm.o.valid, values=[0, log_odds], last=1)
        early = spec.class_cycles - logarithm.latency - sampler.latency
        of_list = delay(m, "of_list", sampler.o.valid & ~sampler.o.p.label, early, reset=True)
        scaling = delay(m, "of_all", sampler.o.valid & sampler.o.p.label, early + 1, reset=True)
        scaled = delay(m, "scaled", scaling, 1, reset=True)
        fetch = wire(m, "fetch", of_list | delay(m, "found", scaled, 1, reset=True))

        count = wire(m, "class_size", Mux(scaling, clauses, unsatisfied))
        m.d.sync += item.eq((uniform.bits * count)[len(uniform.bits) :])
        m.d.comb += [sampler.o.ready.eq(1), uniform.take.eq(fetch)]
        start = self.ram(m, "clauses").read(Mux(scaled, item, listed))
        return sampler.i.ready & uniform.ready, fetch, start

    def _draw_variable(
        self,
        m: Module,
        sampler: SamplingCore,
        fetch: Value,
        start: Value,
        candidate: Signal,
        breaks: Value,
    ) -> Value:
        """Eq. 4.2. A cycle after the label, gives its variable and that one's first occurrence."""
        valid, variable, last = walk(m, "literal", self.ram(m, "literals"), fetch, start)
        m.d.comb += [candidate.eq(variable), sampler.o.ready.eq(1)]

        # The complement is one below the negative for every label alike, and needs no adder.
        cost = delay(m, "cost", (self.settings.break_cost * breaks)[COST_SHIFT:], 1)
        late = Forwarded.latency + 1
        feed(
            m,
            sampler.i,
            delay(m, "weighed", valid, late, reset=True),
            values=~Cat(cost, Const(0, 1)),
            last=delay(m, "last_literal", last, late),
        )

        entry = Cat(delay(m, "candidate", variable, 1), self.ram(m, "variables").read(variable))
        candidates = Ram(m, "candidates", self.spec.clause_length, len(entry))
        label = Signal(len(sampler.o.p.label), reset_less=True)
        keeping = delay(m, "keeping", valid, 1, reset=True)
        m.d.sync += label.eq(Mux(keeping, label + 1, 0))
        candidates.write(keeping, label, entry)
        return candidates.read(sampler.o.p.label)

    def _flip_value(
        self, m: Module, drawn: Value, variable: Value, held: Value
    ) -> tuple[Value, Value]:
        """The new value, from three cycles after `drawn`; and the word that a report asked for."""
        assignment = self.ram(m, "assignment")
        address = Mux(drawn, variable[_BIT_INDEX:], self.ask.p)
        word = delay(m, "assignment_word", assignment.read(address), 1)
        value, read = Signal(reset_less=True), delay(m, "value_read", drawn, 2, reset=True)
        bit = wire(m, "value_bit", Cat(held[:_BIT_INDEX] == n for n in range(WORD_BITS)))
        assignment.write(read, held[_BIT_INDEX:], word ^ bit)
        with m.If(read):
            m.d.sync += value.eq(~(word & bit).any())
        return value, word

    def _visit_clauses(
        self, m: Module, drawn: Value, first: Value, variable: Value, value: Value
    ) -> _Visit:
        """A variable is in a clause only once, so no support is read while it is being written."""
        supports, count_bits = self.ram(m, "supports"), self.spec.count_bits
        valid, entry, last = walk(m, "occurrence", self.ram(m, "occurrences"), drawn, first)
        support = delay(m, "support", supports.read(entry[1:]), 1)
        valid = delay(m, "visiting", valid, 2, reset=True)
        entry, last = delay(m, "occurrence", entry, 2), delay(m, "last_occurrence", last, 2)

        clause, rising = entry[1:], wire(m, "rising", entry[0] == value)
        count, holders = support[:count_bits], support[count_bits:]
        new_count = Mux(rising, count + 1, count - 1)[:count_bits]
        supports.write(valid, clause, Cat(new_count, holders ^ variable))

        alone = wire(m, "alone", Mux(rising, count == 0, count == 1))
        shared = wire(m, "shared", Mux(rising, count == 1, count == 2))
        holder = Mux(alone, variable, Mux(rising, holders, holders ^ variable))
        return _Visit(valid, last, clause, rising, alone, alone | shared, holder)

    def _keep_breaks(self, m: Module, visit: _Visit, candidate: Value) -> Value:
        """Between flips, the result is the break count of `candidate`, as `Forwarded` gives it.

        The flipped variable's own count may wrap on its way, but it ends within its width.
        """
        changing = delay(m, "break_asked", visit.valid & visit.critical, 1, reset=True)
        holder = delay(m, "holder", visit.holder, 1)
        breaks = Forwarded(m, "breaks", self.ram(m, "breaks"), Mux(changing, holder, candidate))
        late = Forwarded.latency
        more = delay(m, "more_breaks", visit.alone == visit.rising, 1 + late)
        breaks.write(
            delay(m, "break_read", changing, late, reset=True),
            delay(m, "break_holder", holder, late),
            breaks.word + Mux(more, 1, -1),
        )
        return breaks.word

    def _report(
        self, m: Module, assignment_word: Value, unsatisfied: Value, flipping: Value
    ) -> None:
        fewest = Signal.like(unsatisfied, name="fewest")
        with m.If(self.loaded | (~flipping & (unsatisfied < fewest))):
            m.d.sync += fewest.eq(unsatisfied)
        asked, words = (
            delay(m, "asked", self.ask.p, self.answer_latency),
            self.spec.assignment_words,
        )
        count = Mux(asked == words, unsatisfied, fewest)
        m.d.comb += [
            self.answer.eq(Mux(asked < words, assignment_word, count)),
            self.last_word.eq(self.spec.report_words - 1),
        ]


class SatEngine(Engine):
    machine = SatMachine
