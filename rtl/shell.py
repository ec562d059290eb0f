"""A sampling core: a stall-free data path inside a stream shell.

Back-pressure never reaches the pipeline's registers. When the output stalls, the framer stops
admitting beats a cycle later, and a small queue catches the labels still under way. The generator
steps once for each accepted beat, so the labels never depend on stalls.
"""

from amaranth import Cat, Fragment, Module, Mux
from amaranth.lib import data, stream, wiring
from amaranth.lib.wiring import In, Out

from coopmc.golden.cores.sampling import SamplingSpec
from coopmc.golden.designs.generator import SEED_BITS
from coopmc.rtl.framer import DataPath, Framer, lane_array
from coopmc.rtl.generator import Generator
from coopmc.rtl.gumbel import GumbelPath, LogisticPath
from coopmc.rtl.hardening import hardened
from coopmc.rtl.paper import PaperPath, SamplerPath
from coopmc.rtl.storage import Queue

_PATHS: dict[str, type[DataPath]] = {
    "gumbel": GumbelPath,
    "logistic": LogisticPath,
    "paper": PaperPath,
    "sampler": SamplerPath,
}


class SamplingCore(wiring.Component):
    """`gibbs`, or one of the paper's samplers, as its spec says.

    `i` carries `values`, `last` and `id`; `o` carries `label`, `none` and `id`. A cycle of
    `seed_valid` reseeds the core from `seed`.
    """

    def __init__(self, spec: SamplingSpec) -> None:
        self.spec = spec
        beat = {"values": lane_array(spec.design), "last": 1, "id": spec.id_bits}
        result = {"label": spec.label_bits, "none": 1, "id": spec.id_bits}
        super().__init__(
            {
                "i": In(stream.Signature(data.StructLayout(beat))),
                "o": Out(stream.Signature(data.StructLayout(result))),
                "seed": In(SEED_BITS),
                "seed_valid": In(1),
            }
        )

    @property
    def latency(self) -> int:
        return self.spec.latency

    def elaborate(self, platform: None) -> Module | Fragment:
        m = Module()
        spec, design = self.spec, self.spec.design
        m.submodules.generator = generator = Generator(spec.generator, spec.seed, spec.harden)
        m.submodules.framer = framer = Framer(design, spec.cuts)
        m.submodules.data_path = path = _PATHS[design.kind](design, (*spec.cuts[:-1], False))
        m.submodules.queue = queue = Queue(spec.label_bits + 1, spec.queue_depth)

        accepted = self.i.valid & self.i.ready
        label, none = queue.o.p[:-1], queue.o.p[-1]
        wiring.connect(m, framer.o, path.i)
        m.d.comb += [
            generator.seed.eq(self.seed),
            generator.seed_valid.eq(self.seed_valid),
            generator.take.eq(accepted),
            framer.random_bits.eq(generator.bits),
            framer.random_ready.eq(generator.ready),
            framer.random_stepping.eq(generator.stepping),
            framer.stalled.eq(self.o.valid & ~self.o.ready),
            framer.i.valid.eq(self.i.valid),
            framer.i.p.eq(Cat(self.i.p.values, self.i.p.last)),
            self.i.ready.eq(framer.i.ready),
            queue.i.valid.eq(path.o.valid),
            queue.i.p.eq(path.o.p),
            queue.o.ready.eq(self.o.ready),
            self.o.valid.eq(queue.o.valid),
            self.o.p.label.eq(Mux(none, 0, label)),
            self.o.p.none.eq(none),
        ]
        if spec.id_bits:
            # An id waits here from its distribution's first beat, so one more can be under way.
            m.submodules.id_queue = ids = Queue(spec.id_bits, spec.queue_depth + (design.beats > 1))
            m.d.comb += [
                ids.i.valid.eq(accepted & framer.o.p.first),
                ids.i.p.eq(self.i.p.id),
                ids.o.ready.eq(self.o.valid & self.o.ready),
                self.o.p.id.eq(ids.o.p),
            ]
        return hardened(m, platform) if spec.harden else m
