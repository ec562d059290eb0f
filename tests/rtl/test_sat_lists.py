"""The unsatisfied list's forwarding, with a change in nearly every cycle."""

import random

from amaranth import Module, Signal
from amaranth.sim import Simulator

from coopmc.rtl.engines.machine import Ram
from coopmc.rtl.engines.sat.lists import keep_list

CLAUSES = 8


def test_the_list_follows_any_run_of_changes():
    m, rng = Module(), random.Random(1)
    changing, leaving, clause, place, length = (Signal(bits) for bits in (1, 1, 3, 3, 4))
    rams = Ram(m, "entries", CLAUSES, 3), Ram(m, "places", CLAUSES, 3)
    entry = keep_list(m, rams, length, changing, clause, leaving, place)

    async def bench(ctx):
        expected = []
        for _ in range(100):
            for number in rng.sample(range(CLAUSES), rng.randint(1, CLAUSES)):
                ctx.set(changing, changed := rng.random() < 0.8)
                ctx.set(clause, number)
                ctx.set(leaving, number in expected)
                if changed and number in expected:
                    expected[expected.index(number)] = expected[-1]
                    expected.pop()
                elif changed:
                    expected.append(number)
                await ctx.tick()
            ctx.set(changing, 0)
            assert ctx.get(length) == len(expected)
            for at, number in enumerate(expected):
                ctx.set(place, at)
                await ctx.tick().repeat(2)
                assert ctx.get(entry) == number

    simulator = Simulator(m)
    simulator.add_clock(1e-8)
    simulator.add_testbench(bench)
    simulator.run()
