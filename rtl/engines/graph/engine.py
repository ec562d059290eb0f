"""The loop of `graph-engine`. `coopmc.golden.engines.graph.words` explains its program."""

from amaranth import Module, Signal, Value
from amaranth.lib import data, wiring

from coopmc.golden.engines.graph.words import DRAW, MOST_SLACK
from coopmc.rtl.engines.graph.histogram import Histogram
from coopmc.rtl.engines.graph.weights import Weights
from coopmc.rtl.engines.machine import Machine
from coopmc.rtl.engines.shell import Engine
from coopmc.rtl.logic import wire
from coopmc.rtl.pipeline import delay, feed


class GraphMachine(Machine):
    """Draws end in the order in which they began, which is the order of the variables.

    So one count settles every hazard, whatever the sampler's timing: a link waits until no more
    draws are under way than its `slack`, the number that began after the one whose label it reads.
    """

    answer_latency = Histogram.answer_latency

    def elaborate(self, platform: None) -> Module:
        m = Module()
        spec = self.spec
        m.submodules.weights = weights = Weights(spec)
        m.submodules.histogram = histogram = Histogram(spec)
        (sampler,) = self.samplers(m)
        last_link, last_variable, counters = self.words(m, "extent")
        labels = self.ram(m, "labels")

        under_way = Signal(range(MOST_SLACK + 2))
        link = Signal(data.StructLayout(spec.link_fields), reset_less=True)
        decoded = Signal()
        going = wire(m, "going", decoded & (under_way <= link.slack))
        step = wire(m, "step", weights.i.ready & (going | ~decoded))
        address, fetching = self._fetch(m, step, last_link)
        fetched = Signal()
        with m.If(step):
            m.d.sync += [fetched.eq(fetching), decoded.eq(fetched)]
        words = {name: self.ram(m, name).read(address, step) for name in ("links", "addresses")}
        with m.If(step):
            m.d.sync += [link.eq(words["links"]), weights.i.p.addresses.eq(words["addresses"])]
        feed(m, weights.i, going, ends=link.ends)
        m.d.comb += [
            weights.write.eq(self.write),
            weights.label.eq(labels.read(link.source, weights.i.ready)),
            sampler.i.valid.eq(weights.o.valid),
            sampler.i.p.values.eq(weights.o.p.values),
            sampler.i.p.last.eq(weights.o.p.last),
            weights.o.ready.eq(sampler.i.ready),
            sampler.o.ready.eq(1),
        ]

        drawn = delay(m, "drawn", sampler.o.valid, 1, reset=True)
        label = delay(m, "label", sampler.o.p.label, 1)
        none = delay(m, "none", sampler.o.p.none, 1)
        variable = Signal(range(spec.variables))
        with m.If(drawn):
            m.d.sync += variable.eq(variable + 1)
            with m.If(variable == last_variable):
                m.d.sync += variable.eq(0)
        labels.write(drawn, variable, label)
        began = wire(m, "began", going & weights.i.ready & (link.ends == DRAW))
        with m.If(began & ~drawn):
            m.d.sync += under_way.eq(under_way + 1)
        with m.Elif(drawn & ~began):
            m.d.sync += under_way.eq(under_way - 1)

        first_counter = self.ram(m, "first_counters").read(variable)
        feed(m, histogram.i, drawn, label=label, none=none)
        wiring.connect(m, wiring.flipped(self.ask), histogram.ask)
        m.d.comb += [
            histogram.first_counter.eq(first_counter),
            histogram.clear.eq(self.loaded),
            histogram.counters.eq(counters),
            self.answer.eq(histogram.answer),
            self.last_word.eq(counters),
            self.idle.eq(~(fetching | fetched | decoded | under_way.any() | histogram.busy)),
        ]
        return m

    def _fetch(self, m: Module, step: Value, last_link: Value) -> tuple[Value, Value]:
        """The next link's address, and whether there is one. Sweeps overlap like any draws."""
        address = Signal(range(self.spec.links), reset_less=True)
        fetching = Signal()
        m.d.comb += self.sweep.ready.eq(~fetching)
        with m.If(~fetching):
            m.d.sync += [fetching.eq(self.sweep.valid), address.eq(0)]
        with m.Elif(step):
            m.d.sync += [fetching.eq(address != last_link), address.eq(address + 1)]
        return address, fetching


class GraphEngine(Engine):
    machine = GraphMachine
