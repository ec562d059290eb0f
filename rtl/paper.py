"""The data paths of the paper's designs."""

from amaranth import Cat, Const, Module, signed

from coopmc.golden.designs.dither import Dither
from coopmc.golden.designs.paper import PaperDesign
from coopmc.golden.designs.sampler import SamplerDesign
from coopmc.golden.schedule import Cuts
from coopmc.rtl.dither import dithered
from coopmc.rtl.framer import DataPath
from coopmc.rtl.lanes import Lanes, pieces
from coopmc.rtl.logic import is_forbidden, unless_forbidden
from coopmc.rtl.pipeline import Block, Pipeline, delay, feed
from coopmc.rtl.sampler import sample
from coopmc.rtl.weigher import weigh


class SamplerPath(DataPath):
    design: SamplerDesign

    def elaborate(self, platform: None) -> Module:
        m = Module()
        sample(m, self.design, self.cuts, self.o, self.i.valid, self.i.p.values, self.i.p.draw_bits)
        return m


class _DitheredKeys(Block):
    def __init__(self, dither: Dither, lanes: int, cuts: Cuts) -> None:
        self.dither = dither
        values, keys = (Lanes(signed(log.bits), lanes) for log in (dither.log, dither.keys))
        super().__init__({"values": values, "random_bits": dither.bits}, {"keys": keys}, cuts)

    def elaborate(self, platform: None) -> Module:
        m = Module()
        pipe, bits = Pipeline(m, self.i.valid, self.cuts), self.dither.keys.bits
        keys = []
        for value in self.i.p.values:
            # Taking half the range off again makes the key signed.
            unsigned = dithered(self.dither, value, self.i.p.random_bits, Const(0, 0))
            key = Cat(unsigned[: bits - 2], ~unsigned[bits - 2], ~unsigned[bits - 2 :].any())
            keys.append(unless_forbidden(is_forbidden(value), key, bits))
        keys = pipe.step("key", keys)
        feed(m, self.o, pipe.valid, keys=keys)
        return m


class PaperPath(DataPath):
    design: PaperDesign

    def elaborate(self, platform: None) -> Module:
        m = Module()
        design, valid, values = self.design, self.i.valid, self.i.p.values
        dither_bits, uniform = pieces(self.i.p.draw_bits, design.draw_bits)
        front = self.cuts[: -len(design.sampler.steps)]
        if design.dither:
            m.submodules.dither = dither = _DitheredKeys(design.dither, design.lanes, front[:1])
            feed(m, dither.i, valid, values=values, random_bits=dither_bits)
            valid, values = dither.o.valid, dither.o.p.keys
        exp = weigh(m, design.weigher, front[bool(design.dither) :], valid, list(values))
        uniform = delay(m, "waiting_uniform", uniform, sum(front))
        cuts = design.sampler_cuts(self.cuts)
        sample(m, design.sampler, cuts, self.o, exp.o.valid, exp.o.p.weights, uniform)
        return m
