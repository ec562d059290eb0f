"""The `mrf-engine`: a scanner, and elements that work in step on what it gives."""

from amaranth import Const, Module, Mux, Signal, Value

from coopmc.golden.engines.mrf.layout import SIDES
from coopmc.golden.formats import index_bits
from coopmc.rtl.engines.machine import Machine
from coopmc.rtl.engines.mrf.banks import Banks
from coopmc.rtl.engines.mrf.probability_generator import ProbabilityGenerator
from coopmc.rtl.engines.mrf.scanner import Scanner
from coopmc.rtl.engines.shell import Engine
from coopmc.rtl.lanes import pieces
from coopmc.rtl.logic import wire
from coopmc.rtl.pipeline import delay, feed
from coopmc.rtl.shell import SamplingCore

_BETA_COPIES = 4


class MrfMachine(Machine):
    """Nothing stalls once a beat is taken, so beats are taken at the samplers' own pace.

    A colour begins when the last label of the other has been written.
    """

    answer_latency = 2

    def elaborate(self, platform: None) -> Module:
        m = Module()
        spec, samplers = self.spec, self.samplers(m)
        m.submodules.scanner = scanner = Scanner(spec)
        rows, columns, groups, plane = self.words(m, "grid")
        labels = Banks(m, "labels", spec.label_memory)
        labels.write_word(self.write.to.labels, self.write.address, self.write.word)

        busy = Signal()
        slot = Mux(busy, labels.entry_slot(scanner.address), labels.word_slot(self.ask.p))
        reading = labels.read(wire(m, "slot", slot), scanner.step)
        last_slot = labels.entry_slot(plane.shift_left(1)) - 1
        last_word = last_slot.shift_right(index_bits(spec.label_memory.per_word))
        below = zip(scanner.below, reading.entry(), strict=True)
        m.d.comb += [lane.eq(label) for lane, label in below]
        m.d.comb += [
            scanner.rows.eq(rows),
            scanner.columns.eq(columns),
            scanner.groups.eq(groups),
            scanner.plane.eq(plane),
            self.answer.eq(delay(m, "answer", reading.word(), 1)),
            self.last_word.eq(delay(m, "last_word", last_word[: len(self.last_word)], 1)),
            self.idle.eq(~busy),
            self.sweep.ready.eq(~busy & self.i.valid & samplers[0].i.ready),
        ]
        self._feed(m, scanner, samplers)

        written = Signal(range(spec.label_memory.depth + 1), reset_less=True)
        wrote = delay(m, "wrote", self._store(m, labels, written, samplers), 1, reset=True)
        starting = wire(m, "starting", self.sweep.valid & self.sweep.ready)
        turning = wire(m, "turning", wrote & (written == plane))
        m.d.sync += scanner.begin.eq(starting | turning)
        with m.If(starting):
            m.d.sync += [busy.eq(1), scanner.colour.eq(0), written.eq(0)]
        with m.If(turning):
            m.d.sync += scanner.colour.eq(1)
        with m.If(wrote & (written == plane.shift_left(1))):
            m.d.sync += busy.eq(0)
        return m

    def _feed(self, m: Module, scanner: Scanner, samplers: list[SamplingCore]) -> None:
        spec = self.spec
        taken = wire(m, "taken", self.i.valid & self.i.ready)
        beat, ending, resting = self._pace(m, taken)
        m.d.comb += [
            self.i.ready.eq(scanner.o.valid & ~resting),
            scanner.o.ready.eq(self.i.valid & ~resting & ending),
            self.misframed.eq(
                taken & (self.i.p.last != (scanner.o.p.last & scanner.colour & ending))
            ),
        ]
        widths = (spec.lane_count * spec.cost_bits, len(SIDES) * spec.edge_bits)
        fields = pieces(self.i.p.data, [width for width in widths for _ in samplers])
        # One register cannot reach every multiplier in time. Synthesis would merge plain copies, so
        # these are a chain, which has settled long before a run's first beat.
        betas = [self.settings.beta]
        for copy in range(min(spec.elements, _BETA_COPIES)):
            betas.append(delay(m, f"beta_{copy}", betas[-1], 1))
        for number, sampler in enumerate(samplers):
            m.submodules[f"probability_generator_{number}"] = generator = ProbabilityGenerator(spec)
            costs, edges = fields[number :: spec.elements]
            neighbours = scanner.o.p.pixels[number]
            feed(m, generator.i, taken, costs=costs, edges=edges, neighbours=neighbours, beat=beat)
            feed(m, sampler.i, generator.o.valid, values=generator.o.p.values)
            m.d.comb += generator.write.eq(self.write)
            m.d.comb += generator.beta.eq(betas[1 + number % _BETA_COPIES])

    def _pace(self, m: Module, taken: Value) -> tuple[Value, Value, Value]:
        """The beat's number, whether it ends its group, and whether the samplers must rest."""
        beats = self.spec.beats
        rest = self.spec.gibbs.cycles_per_sample - beats
        beat, ending, resting = Const(0, 0), Const(1), Const(0)
        if beats > 1:
            beat, ending = Signal(range(beats), name="beat"), Signal(name="ending")
            with m.If(taken):
                m.d.sync += [beat.eq(Mux(ending, 0, beat + 1)), ending.eq(beat == beats - 2)]
        if rest:
            remaining = Signal(range(rest + 1), reset_less=True)
            resting = Signal(name="resting")
            m.d.sync += remaining.eq(Mux(resting, remaining - 1, rest))
            m.d.sync += resting.eq(Mux(resting, remaining != 1, taken & ending))
        return beat, ending, resting

    def _store(
        self, m: Module, labels: Banks, written: Signal, samplers: list[SamplingCore]
    ) -> Value:
        """Write the labels that were drawn, and say when. A pixel that drew none keeps its own."""
        enables, drawn = [], []
        for number, sampler in enumerate(samplers):
            m.d.comb += sampler.o.ready.eq(1)
            moved = sampler.o.valid & ~sampler.o.p.none
            enables.append(delay(m, f"moved_{number}", moved, 1, reset=True))
            drawn.append(delay(m, f"drawn_{number}", sampler.o.p.label, 1))
        labels.write_entry(enables, written, drawn)
        writing = delay(m, "writing", samplers[0].o.valid, 1, reset=True)
        with m.If(writing):
            m.d.sync += written.eq(written + 1)
        return writing


class MrfEngine(Engine):
    machine = MrfMachine
