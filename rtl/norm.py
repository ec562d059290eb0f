"""NormTree and DyNorm (CoopMC Fig. 3)."""

from amaranth import Module, Mux, Signal, Value, signed
from amaranth.lib import data

from coopmc.golden.cores.norm import DyNormSpec, NormTreeSpec
from coopmc.golden.formats import index_bits
from coopmc.rtl.hardening import protect
from coopmc.rtl.logic import is_forbidden, saturate, select, wire
from coopmc.rtl.pipeline import Pipeline, SpecBlock, delay, feed
from coopmc.rtl.storage import BeatStore


def _larger(left: Value, right: Value) -> Value:
    return Mux(right > left, right, left)


class NormTree(SpecBlock):
    spec: NormTreeSpec

    def elaborate(self, platform: None) -> Module:
        m = Module()
        pipe = Pipeline(m, self.i.valid, self.cuts)
        *_, largest = pipe.reduce(
            "max", list(self.i.p.values), lambda _, a, b: a if b is None else _larger(a, b)
        )
        feed(m, self.o, pipe.valid, largest=largest)
        return m


class DyNorm(SpecBlock):
    spec: DyNormSpec

    def elaborate(self, platform: None) -> Module:
        m = Module()
        spec, levels = self.spec, index_bits(self.spec.lane_count)
        valid, values = self.i.valid, self.i.p.log_weights
        top = values[0]
        if levels:
            tree_spec = NormTreeSpec(labels=spec.lane_count, input_bits=spec.input_bits)
            m.submodules.norm_tree = tree = NormTree(tree_spec, self.cuts[:levels])
            feed(m, tree.i, valid, values=values)
            valid, top = tree.o.valid, tree.o.p.largest[0]
            values = values.shape()(delay(m, "log_weights", values.as_value(), tree.latency))
        if spec.beats > 1:
            valid, top, values = self._replay(m, valid, top, values)

        pipe = Pipeline(m, valid, self.cuts[-1:])
        bits = spec.output_bits
        gaps = [
            saturate((top - value)[: spec.input_bits], bits) | is_forbidden(value).replicate(bits)
            for value in values
        ]
        gaps = pipe.step("gap", gaps)
        feed(m, self.o, pipe.valid, gaps=gaps)
        return m

    def _replay(
        self, m: Module, valid: Value, beat_top: Value, values: data.View
    ) -> tuple[Value, Value, data.View]:
        """Store a distribution while finding its maximum, then play it back a beat a cycle.

        One store is enough: the next distribution cannot be written faster than this one is read.
        """
        beats, shape = self.spec.beats, signed(self.spec.input_bits)
        store = BeatStore(m, valid, values.as_value(), beats)
        running = Signal(shape, reset_less=True)
        top = Signal(shape, reset_less=True)
        replaying = Signal()
        replayed = Signal(range(beats), reset_less=True)
        protect(replayed)

        so_far = wire(m, "so_far", Mux(store.first, beat_top, _larger(running, beat_top)))
        m.d.sync += replayed.eq(replayed + 1)
        with m.If(replayed == beats - 1):
            m.d.sync += replaying.eq(0)
        with m.If(valid):
            m.d.sync += running.eq(so_far)
            with m.If(store.last):
                m.d.sync += [top.eq(so_far), replaying.eq(1), replayed.eq(0)]
        beat = wire(m, "beat", select(replayed, store.beats))
        return replaying, top, values.shape()(beat)
