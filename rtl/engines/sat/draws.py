"""McSAT's two draws (Deka et al., eq. 4.1 and 4.2)."""

from amaranth import Cat, Const, Module, Mux, Signal
from amaranth.lib import stream
from amaranth.lib.wiring import In, Out

from coopmc.golden.designs.generator import SEED_BITS
from coopmc.golden.engines.sat.spec import ANY_CLAUSE, BREAK_COST, COST_SHIFT, SatEngineSpec
from coopmc.rtl.engines.machine import Part, Ram
from coopmc.rtl.engines.sat.flipper import Flipper, chosen_variable, lookup
from coopmc.rtl.engines.sat.lists import fixed_table, walk
from coopmc.rtl.generator import Generator
from coopmc.rtl.log import TableLog
from coopmc.rtl.logic import wire
from coopmc.rtl.pipeline import beats, delay, feed
from coopmc.rtl.shell import SamplingCore


class ClauseDraw(Part):
    """`i` is the number of unsatisfied clauses, held until `o` gives a clause's first literal.

    With w = exp(-1 / β), every clause has weight w, and an unsatisfied one 1 - w more. So the draw
    is between two classes, "unsatisfied" and "any", and no list of satisfied clauses is needed. The
    first is by far the likelier, so one of its clauses is fetched while the class is being drawn.
    """

    def __init__(self, spec: SatEngineSpec) -> None:
        super().__init__(
            spec,
            {
                "i": In(stream.Signature(range(spec.clauses + 1))),
                "o": Out(beats(range(spec.literals))),
                "listed": Out(lookup(range(spec.clauses), range(spec.clauses))),
                "any_clause": In(ANY_CLAUSE.bits),
                "seed": In(SEED_BITS),
                "seed_valid": In(1),
            },
        )

    def elaborate(self, platform: None) -> Module:
        m = Module()
        spec = self.spec
        m.submodules.logarithm = logarithm = TableLog(spec.logarithm)
        m.submodules.sampler = sampler = SamplingCore(spec.class_sampler)
        m.submodules.uniform = uniform = Generator(spec.uniform, spec.seed)
        class_seed, uniform_seed = spec.clause_seeds(self.seed)
        m.d.comb += [sampler.seed.eq(class_seed), sampler.seed_valid.eq(self.seed_valid)]
        m.d.comb += [uniform.seed.eq(uniform_seed), uniform.seed_valid.eq(self.seed_valid)]

        feed(m, logarithm.i, self.i.valid & self.i.ready, factors=self.i.p)
        log_odds = self.any_clause.as_signed() - logarithm.o.p.logs[0]
        feed(m, sampler.i, logarithm.o.valid, values=[0, log_odds], last=1)
        early = spec.class_cycles - logarithm.latency - sampler.latency
        of_list = delay(m, "of_list", sampler.o.valid & ~sampler.o.p.label, early, reset=True)
        scaling = delay(m, "of_all", sampler.o.valid & sampler.o.p.label, early + 1, reset=True)
        scaled = delay(m, "scaled", scaling, 1, reset=True)

        (clauses,) = self.words(m, "clause_count")
        size = wire(m, "class_size", Mux(scaling, clauses, self.i.p))
        item = Signal(range(spec.clauses), reset_less=True)
        m.d.sync += item.eq((uniform.bits * size)[len(uniform.bits) :])
        m.d.comb += [
            self.i.ready.eq(sampler.i.ready & uniform.ready),
            self.listed.key.eq(item),
            self.o.valid.eq(of_list | delay(m, "found", scaled, 1, reset=True)),
            self.o.p.eq(fixed_table(m, self, "clauses")(Mux(scaled, item, self.listed.value))),
            sampler.o.ready.eq(1),
            uniform.take.eq(self.o.valid),
        ]
        return m


class VariableDraw(Part):
    """`i` is a clause's first literal, and `o` one of its variables, drawn by their break counts.

    `i` has no way to wait, so a flip may begin only while this is `ready`.
    """

    def __init__(self, spec: SatEngineSpec) -> None:
        super().__init__(
            spec,
            {
                "i": In(beats(range(spec.literals))),
                "o": Out(beats(chosen_variable(spec))),
                "ready": Out(1),
                "breaks": Out(lookup(range(spec.variables), spec.break_bits)),
                "break_cost": In(BREAK_COST.bits),
                "seed": In(SEED_BITS),
                "seed_valid": In(1),
            },
        )

    def elaborate(self, platform: None) -> Module:
        m = Module()
        m.submodules.sampler = sampler = SamplingCore(self.spec.gibbs)
        m.d.comb += [sampler.seed.eq(self.seed), sampler.seed_valid.eq(self.seed_valid)]
        literals = fixed_table(m, self, "literals")
        valid, variable, last = walk(m, "literal", literals, self.i.valid, self.i.p)

        m.d.comb += self.breaks.key.eq(variable)
        cost = delay(m, "cost", (self.break_cost * self.breaks.value)[COST_SHIFT:], 1)
        late = Flipper.breaks_latency + 1
        feed(
            m,
            sampler.i,
            delay(m, "weighed", valid, late, reset=True),
            values=~Cat(cost, Const(0, 1)),  # one below the negative for all alike, with no adder
            last=delay(m, "last", last, late),
        )

        # Meanwhile each candidate is looked up, and kept under its label.
        variable = delay(m, "variable", variable, 1)
        first = fixed_table(m, self, "variables")(variable)
        candidate = Cat(delay(m, "candidate", variable, 1), first)
        candidates = Ram(m, "candidates", self.spec.clause_length, len(candidate))
        keeping = delay(m, "keeping", valid, 2, reset=True)
        label = Signal(len(sampler.o.p.label), reset_less=True)
        m.d.sync += label.eq(Mux(keeping, label + 1, 0))
        candidates.write(keeping, label, candidate)
        m.d.comb += [
            self.ready.eq(sampler.i.ready),
            self.o.valid.eq(delay(m, "drawn", sampler.o.valid, 1, reset=True)),
            self.o.p.eq(candidates.read(sampler.o.p.label)),
            sampler.o.ready.eq(1),
        ]
        return m
