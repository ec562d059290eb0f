"""The components inside a user's own Amaranth design."""

import numpy as np
from amaranth import Module
from amaranth.lib import wiring
from amaranth.sim import Simulator

from coopmc.golden.cores.exp import TableExpSpec
from coopmc.golden.cores.gibbs import GibbsSpec
from coopmc.golden.cores.norm import DyNormSpec
from coopmc.rtl import DyNorm, SamplingCore, TableExp


def simulate(design, bench):
    simulator = Simulator(design)
    simulator.add_clock(1e-6)
    simulator.add_testbench(bench)
    simulator.run()


def test_blocks_chain_without_glue():
    m = Module()
    m.submodules.dynorm = dynorm = DyNorm(DyNormSpec(labels=3))
    m.submodules.exp = exp = TableExp(TableExpSpec(labels=3))
    wiring.connect(m, dynorm.o, exp.i)

    async def bench(context):
        context.set(dynorm.i.p.log_weights, [100, 68, -512])
        context.set(dynorm.i.valid, 1)
        await context.tick().repeat(dynorm.latency + exp.latency)
        assert context.get(exp.o.valid)
        assert list(context.get(exp.o.p.weights)) == [65535, round(65535 / np.e), 0]

    simulate(m, bench)


def test_a_gibbs_core_draws_what_its_spec_says():
    spec = GibbsSpec(labels=3, seed=9)
    core, codes, labels = SamplingCore(spec), [10, 0, -20], []

    async def bench(context):
        context.set(core.i.p.values, codes)
        context.set(core.i.valid, 1)
        context.set(core.o.ready, 1)
        while len(labels) < 30:
            labels.extend(await context.tick().sample(core.o.p.label).until(core.o.valid))

    simulate(core, bench)
    assert labels == spec.draw([codes] * 30).tolist()
