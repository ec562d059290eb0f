"""The cocotb bench of a core behind AXI4-Stream."""

import logging
import random
from typing import Any

import cocotb
from cocotb.triggers import ClockCycles, SimTimeoutError, with_timeout
from cocotbext.axi import AxiStreamBus, AxiStreamFrame, AxiStreamSink, AxiStreamSource

from coopmc.golden.cores.sampling import SamplingSpec
from coopmc.golden.designs.generator import WARM_UP_STEPS
from coopmc.sim.bench import PERIOD_NS, Bench, abbreviated, pauses
from coopmc.sim.plan import Plan
from coopmc.sim.vectors import Draw, Reseed

PLAN = Plan.load()

_SLOWDOWN_BY_PAUSES = 40  # at most; a label that takes longer is given up on


class StreamBench(Bench):
    spec: SamplingSpec

    async def start(self, *, idle: bool = False, back_pressure: bool = False) -> None:
        await self.power_up()
        logging.getLogger(f"cocotb.{self.dut._name}").setLevel(logging.ERROR)
        clocking = (self.dut.clk, self.reset_port, self.reset_level)
        self.source = AxiStreamSource(
            AxiStreamBus.from_prefix(self.dut, "s_axis"), *clocking, byte_lanes=1
        )
        self.sink = AxiStreamSink(
            AxiStreamBus.from_prefix(self.dut, "m_axis"), *clocking, byte_lanes=1
        )
        self.drain = self.spec.latency + self.spec.design.rest(self.spec.cuts) + 4
        self.slowdown = _SLOWDOWN_BY_PAUSES if idle else 2
        if idle:
            self.source.set_pause_generator(pauses(min(self.drain, 30)))
        if back_pressure:
            self.stall_output()
        self.accepted_at: list[int] = []
        self.delivered_at: list[int] = []
        self._id = ["_axis_tid"] * bool(self.spec.id_bits)
        cocotb.start_soon(self._watch())
        cocotb.start_soon(self._drive_garbage())

    def stall_output(self) -> None:
        self.sink.set_pause_generator(pauses(3 * self.drain))
        self.slowdown = _SLOWDOWN_BY_PAUSES

    async def _watch(self) -> None:
        """No output is ever X, and an offered label stays as it is until it is taken."""
        outputs = ["m" + port for port in ("_axis_tvalid", "_axis_tdata", "_axis_tuser", *self._id)]
        stalled, cycle, resets = None, 0, self.resets
        while True:
            await self.edge
            cycle += 1
            offer, ready = [self.read(port) for port in outputs], self.read("s_axis_tready")
            if self.resets > resets:
                stalled, resets = None, self.resets
                continue
            assert stalled in (None, offer), f"a stalled output changed from {stalled} to {offer}"
            taken = offer[0] and self.dut.m_axis_tready.value == 1
            stalled = offer if offer[0] and not taken else None
            if taken:
                self.delivered_at.append(cycle)
            if ready and self.dut.s_axis_tvalid.value == 1:
                self.accepted_at.append(cycle)

    async def _drive_garbage(self) -> None:
        inputs = ["s" + port for port in ("_axis_tdata", "_axis_tlast", *self._id)]
        while True:
            await self.between_edges
            if self.dut.s_axis_tvalid.value != 1:
                self.scramble(*inputs)
                if self.dut.seed_valid.value != 1:
                    self.scramble("seed")

    def send(self, draws: list[Draw]) -> None:
        """Distributions that end by their length alone share a frame with the next."""
        words, ids = [], []
        for draw in draws:
            words += draw.beats
            ids += [draw.tid, *(random.getrandbits(self.spec.id_bits) for _ in draw.beats[1:])]
            if draw.ends_with_tlast:
                self.source.send_nowait(AxiStreamFrame(words, tid=ids))
                words, ids = [], []

    async def expect(self, draws: list[Draw]) -> None:
        patience = self.slowdown * (self.spec.design.beats + self.drain + WARM_UP_STEPS)
        for number, draw in enumerate(draws):
            try:
                frame = await with_timeout(self.sink.recv(), patience * PERIOD_NS, "ns")
                actual = _answer(frame.tdata[0], frame.tuser, frame.tid or 0)
            except SimTimeoutError:
                actual = f"nothing within {patience} cycles"
            expected = _answer(draw.label, draw.none, draw.tid)
            if actual != expected:
                raise AssertionError(
                    f"distribution {number} differs\n"
                    f"input:    {abbreviated(draw.codes)}\n"
                    f"model:    {expected}\n"
                    f"hardware: {actual}"
                )

    async def play(self, draws: list[Draw]) -> None:
        self.send(draws)
        await self.expect(draws)
        await self.expect_silence()

    async def break_off(self, draws: list[Draw], delay: int) -> None:
        """Reset the core this many cycles after its first label."""
        self.send(draws)
        await self.expect(draws[:1])
        await ClockCycles(self.dut.clk, delay + 1)
        self.source.clear()
        await self.reset()
        self.sink.clear()

    async def expect_silence(self) -> None:
        await ClockCycles(self.dut.clk, self.drain)
        extra = not self.sink.empty() or self.read("m_axis_tvalid")
        assert not extra, "a label came out that no distribution had caused"

    async def play_reseeds(self, reseeds: list[Reseed]) -> None:
        checker = cocotb.start_soon(self.expect([draw for _, draws in reseeds for draw in draws]))
        for seed, draws in reseeds:
            await self.edge
            await self._give(seed)
            self.send(draws)
            await self.source.wait()
        await checker
        await self.expect_silence()

    async def reseed_with_beat(self, number: int, seed: int) -> None:
        """In the cycle that takes this beat, counted from 1."""
        dut = self.dut
        await self.between_edges
        while len(self.accepted_at) < number - 1 or not (
            dut.s_axis_tvalid.value == dut.s_axis_tready.value == 1
        ):
            await self.between_edges
        await self._give(seed)

    async def _give(self, seed: int) -> None:
        self.dut.seed.value, self.dut.seed_valid.value = seed, 1
        await self.edge
        self.dut.seed_valid.value = 0


def _answer(label: int, none: int, tid: int) -> str:
    return f"label {label}, tuser {int(none)}, tid {tid}"


@cocotb.test()
async def full_rate(dut: Any) -> None:
    """Corner and random inputs without a pause, at the latency and rate of the datasheet."""
    bench, draws = StreamBench(dut, PLAN.spec), PLAN.draws["full_rate"]
    await bench.start()
    await bench.play(draws)
    spec = bench.spec
    latency = bench.delivered_at[0] - bench.accepted_at[len(draws[0].beats) - 1]
    assert latency == spec.latency, f"the latency is {latency} cycles, not {spec.latency}"
    for number in range(1, len(draws)):
        cycles = bench.delivered_at[number] - bench.delivered_at[number - 1]
        beats = max(len(draws[number].beats), spec.design.fewest_beats(spec.cuts))
        promised = beats + spec.design.rest(spec.cuts)
        assert cycles == promised, f"distribution {number} took {cycles} cycles, not {promised}"


@cocotb.test()
async def close_calls(dut: Any) -> None:
    """Draws so nearly another label's that an error in the last bit changes them.

    Some follow seeds chosen for random bits that other tests would wait too long for.
    """
    bench = StreamBench(dut, PLAN.spec)
    await bench.start()
    await bench.play_reseeds(PLAN.close_calls)


@cocotb.test()
@cocotb.parametrize(side=["source", "sink", "both"])
async def stalls(dut: Any, side: str) -> None:
    bench = StreamBench(dut, PLAN.spec)
    await bench.start(idle=side != "sink", back_pressure=side != "source")
    await bench.play(PLAN.draws[side])


@cocotb.test()
async def output_blocked(dut: Any) -> None:
    """The shortest distributions, while nothing is taken: the queue's worst case."""
    bench, draws = StreamBench(dut, PLAN.spec), PLAN.draws["blocked"]
    await bench.start()
    bench.sink.pause = True
    bench.send(draws)
    await ClockCycles(
        dut.clk, WARM_UP_STEPS + 3 * (bench.drain + bench.spec.design.fewest_beats(bench.spec.cuts))
    )
    bench.sink.pause = False
    await bench.expect(draws)
    await bench.expect_silence()


@cocotb.test()
async def reset_in_mid_stream(dut: Any) -> None:
    """At full rate in each cycle of a distribution, as far as it can afford; then under stalls."""
    bench, draws = StreamBench(dut, PLAN.spec), PLAN.draws["before_reset"]
    await bench.start()
    cycles = bench.spec.cycles_per_sample
    for delay in random.sample(range(cycles), min(cycles, len(draws) // 4 + 1)):
        await bench.break_off(draws, delay)
    bench.stall_output()
    for _ in range(2):
        await bench.break_off(draws, random.randint(1, 2 * bench.drain))
    await bench.play(PLAN.draws["after_reset"])


@cocotb.test()
async def reseed(dut: Any) -> None:
    """Each new seed comes while the labels of the one before are still under way."""
    bench = StreamBench(dut, PLAN.spec)
    await bench.start(back_pressure=True)
    await bench.play_reseeds(PLAN.reseeds)


@cocotb.test()
async def reseed_in_mid_distribution(dut: Any) -> None:
    """The seed comes in the very cycle that takes a beat, and the next beat is already offered."""
    bench = StreamBench(dut, PLAN.spec)
    await bench.start()
    for beats, seed, draws in PLAN.interruptions:
        taken = len(bench.accepted_at) + beats
        checker = cocotb.start_soon(bench.play(draws))
        await bench.reseed_with_beat(taken, seed)
        await checker
        closed = bench.accepted_at[taken] - bench.accepted_at[taken - 1] - 1
        resting = bench.spec.design.rest(bench.spec.cuts) if beats == len(draws[0].beats) else 0
        promised = max(WARM_UP_STEPS + 1, resting)
        assert closed == promised, f"s_axis_tready was low for {closed} cycles, not {promised}"
        await bench.reset()
