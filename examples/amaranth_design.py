"""A `gibbs` core inside an Amaranth design of your own.

The design walks a Markov chain. A ROM holds each state's log-weights, and the label that the core
draws from them is both the output and the next address:

    ┌─▶ ROM ─▶ gibbs ─┬─▶ o
    └─────────────────┘
"""

import numpy as np
from amaranth import Module
from amaranth.lib import data, memory, stream, wiring
from amaranth.lib.wiring import In, Out
from amaranth.sim import Simulator, SimulatorContext

from coopmc.api import make_spec
from coopmc.rtl import SamplingCore

WEATHER = ["sun", "cloud", "rain"]
TOMORROW = [[0.7, 0.2, 0.1], [0.3, 0.4, 0.3], [0.2, 0.3, 0.5]]
DAYS = 200

spec = make_spec("gibbs", labels=len(WEATHER), seed=2)
codes = spec.log.encode(np.log(TOMORROW))


class Rom(wiring.Component):
    """Gives the beat for each state that comes in, and one for state 0 after reset."""

    def __init__(self, beat: data.Layout) -> None:
        self.beat = beat
        super().__init__(
            {"i": In(stream.Signature(spec.label_bits)), "o": Out(stream.Signature(beat))}
        )

    def elaborate(self, platform: None) -> Module:
        m = Module()
        rows = [{"values": row, "last": 1} for row in codes.tolist()]
        m.submodules.rows = rom = memory.Memory(shape=self.beat, depth=len(rows), init=rows)
        port = rom.read_port(domain="comb")
        m.d.comb += self.o.payload.eq(port.data)
        with m.FSM():
            with m.State("offer"):
                m.d.comb += self.o.valid.eq(1)
                with m.If(self.o.ready):
                    m.next = "wait"
            with m.State("wait"):
                m.d.comb += self.i.ready.eq(1)
                with m.If(self.i.valid):
                    m.d.sync += port.addr.eq(self.i.payload)
                    m.next = "offer"
        return m


class Walker(wiring.Component):
    o: Out(stream.Signature(spec.label_bits))

    def elaborate(self, platform: None) -> Module:
        m = Module()
        m.submodules.core = core = SamplingCore(spec)
        m.submodules.rom = rom = Rom(core.i.payload.shape())
        wiring.connect(m, rom.o, core.i)
        # Only one draw is ever under way, so the ROM is waiting whenever a label leaves.
        m.d.comb += [
            self.o.payload.eq(core.o.payload.label),
            self.o.valid.eq(core.o.valid),
            core.o.ready.eq(self.o.ready),
            rom.i.payload.eq(self.o.payload),
            rom.i.valid.eq(self.o.valid & self.o.ready),
        ]
        return m


walker, walk = Walker(), []


async def take_the_walk(ctx: SimulatorContext) -> None:
    for pause in np.random.default_rng(0).integers(1, 10, DAYS):
        await ctx.tick().repeat(pause)  # stalls change no label
        ctx.set(walker.o.ready, 1)
        (state,) = await ctx.tick().sample(walker.o.payload).until(walker.o.valid)
        ctx.set(walker.o.ready, 0)
        walk.append(state)


simulator = Simulator(walker)
simulator.add_clock(1e-9)
simulator.add_testbench(take_the_walk)
simulator.run()

np.testing.assert_array_equal(walk, spec.draw(codes[[0, *walk[:-1]]]))
print(*(WEATHER[state] for state in walk[:14]), "...")
print(f"all {len(walk)} days match the golden model")
