"""The cocotb bench of an engine: it plays the host, through AXI4-Lite and AXI4-Stream."""

import logging
import random
from typing import Any

import cocotb
from cocotb.triggers import ClockCycles, RisingEdge, SimTimeoutError, with_timeout
from cocotbext.axi import (
    AxiLiteBus,
    AxiLiteMaster,
    AxiResp,
    AxiStreamBus,
    AxiStreamSink,
    AxiStreamSource,
)

from coopmc.golden.engines.image import LENGTH_BITS
from coopmc.golden.engines.registers import CONTROL, INTERRUPT, STATUS, WORD_BITS, Access
from coopmc.golden.engines.spec import EngineSpec
from coopmc.sim.bench import PERIOD_NS, Bench, pauses
from coopmc.sim.engine_plan import Expected, Job
from coopmc.sim.plan import Plan

PLAN = Plan.load()
FIRST = PLAN.jobs[0]

_PATIENCE = 400_000  # cycles for one command
_ALL_ONES = (1 << WORD_BITS) - 1
_DONE = INTERRUPT.mask("done")
_OFFERS = {
    "m_axis_t": ("data", "last"),
    "s_axil_r": ("data", "resp"),
    "s_axil_b": ("resp",),
}


class EngineBench(Bench):
    spec: EngineSpec

    async def start(self, *, stalls: bool = False) -> None:
        await self.power_up()
        logging.getLogger(f"cocotb.{self.dut._name}").setLevel(logging.ERROR)
        dut, clocking = self.dut, (self.dut.clk, self.reset_port, self.reset_level)
        self.host = AxiLiteMaster(AxiLiteBus.from_prefix(dut, "s_axil"), *clocking)
        self.source = AxiStreamSource(
            AxiStreamBus.from_prefix(dut, "s_axis"), *clocking, byte_lanes=1
        )
        self.sink = AxiStreamSink(AxiStreamBus.from_prefix(dut, "m_axis"), *clocking, byte_lanes=1)
        if stalls:
            writer, reader = self.host.write_if, self.host.read_if
            channels = (writer.aw_channel, writer.w_channel, writer.b_channel, reader.r_channel)
            for side in (self.source, self.sink, reader.ar_channel, *channels):
                side.set_pause_generator(pauses(20))
            cocotb.start_soon(self._watch())
        await self.put("interrupt_enable", _DONE)

    async def _watch(self) -> None:
        """What the engine offers stays as it is until it is taken, and idle data means nothing."""
        stalled: dict[str, list[int] | None] = dict.fromkeys(_OFFERS)
        while True:
            await self.edge
            for channel, fields in _OFFERS.items():
                offer = None
                if self.read(f"{channel}valid"):
                    offer = [self.read(channel + field) for field in fields]
                assert stalled[channel] in (None, offer), f"{channel}valid's offer was changed"
                stalled[channel] = None if self.read(f"{channel}ready") else offer
            await self.between_edges
            if not self.read("s_axis_tvalid"):
                self.scramble("s_axis_tdata", "s_axis_tlast")

    async def put(self, name: str, value: int, response: AxiResp = AxiResp.OKAY) -> None:
        address = self.spec.registers.address(name)
        done = await self.patiently(self.host.write(address, value.to_bytes(4, "little")))
        assert done.resp == response, f"a write to {name} was answered {done.resp.name}"

    async def get(self, name: str) -> int:
        done = await self.patiently(self.host.read(self.spec.registers.address(name), 4))
        assert done.resp == AxiResp.OKAY, f"a read of {name} was answered {done.resp.name}"
        return int.from_bytes(done.data, "little")

    async def expect(self, name: str, value: int) -> None:
        actual = await self.get(name)
        assert actual == value, f"{name} is {actual:#x}, not {value:#x}"

    async def patiently(self, event: Any) -> Any:
        try:
            return await with_timeout(event, _PATIENCE * PERIOD_NS, "ns")
        except SimTimeoutError:
            raise AssertionError(f"the engine did not answer within {_PATIENCE} cycles") from None

    async def command(self, name: str) -> None:
        await self.put("control", CONTROL.mask(name))

    async def finish(self) -> set[str]:
        """Wait for the interrupt and clear it. The result is the flags of the status."""
        if not self.read("irq"):
            await self.patiently(RisingEdge(self.dut.irq))
        await self.put("interrupt", _DONE)
        status = await self.get("status")
        assert not self.read("irq"), "irq stayed high after it was cleared"
        return {flag for flag in STATUS.flags if status & STATUS.mask(flag)}

    async def load(self, image: list[int]) -> set[str]:
        self.source.send_nowait(image)
        await self.command("load")
        return await self.finish()

    async def install(self, job: Job) -> None:
        if job.seed is not None:
            await self.put("seed", job.seed)
        status = await self.load(job.image)
        assert status - {"solved"} == {"loaded"}, f"after a load the status is {status}"
        for name, value in job.settings.items():
            await self.put(name, value)

    async def begin(self, job: Job, sweeps: int, frames: int) -> None:
        await self.put("sweeps", sweeps)
        for _ in range(frames if job.data else 0):
            self.source.send_nowait(job.data)
        await self.command("start")

    async def check(self, expected: Expected, earlier_sweeps: int = 0) -> None:
        status = await self.finish()
        assert status == {"loaded", *["solved"] * expected.solved}, f"a run ended with {status}"
        assert self.source.idle(), "a run left some of its data"
        await self.expect("sweeps_done", expected.sweeps_done - earlier_sweeps)
        await self.command("report")
        report = (await self.patiently(self.sink.recv())).tdata
        assert len(report) == len(expected.report), (
            f"the report has {len(report)} words, not {len(expected.report)}"
        )
        for number, (actual, modelled) in enumerate(zip(report, expected.report, strict=True)):
            assert actual == modelled, (
                f"word {number} of the report differs\n"
                f"model:    {modelled:#x}\nhardware: {actual:#x}"
            )
        assert await self.finish() == status, "a report changed the status"
        assert self.sink.empty() and not self.read("m_axis_tvalid"), "the report went on"

    async def play(self, jobs: list[Job]) -> None:
        for job in jobs:
            await self.install(job)
            for expected in job.runs:
                await self.begin(job, job.sweeps, job.sweeps)
                await self.check(expected)


@cocotb.test()
@cocotb.parametrize(stalls=[False, True])
async def one_model_after_another(dut: Any, stalls: bool) -> None:
    bench = EngineBench(dut, PLAN.spec)
    await bench.start(stalls=stalls)
    await bench.play(PLAN.jobs)


@cocotb.test()
async def reset_in_mid_run(dut: Any) -> None:
    bench, other = EngineBench(dut, PLAN.spec), PLAN.jobs[1]
    await bench.start()
    await bench.install(other)
    await bench.begin(other, _ALL_ONES, other.sweeps)
    await ClockCycles(dut.clk, random.randint(40, 100))
    bench.source.clear()
    await bench.reset()
    await bench.expect("status", 0)
    await bench.put("interrupt_enable", _DONE)
    await bench.play([FIRST])


@cocotb.test()
async def stop_and_go_on(dut: Any) -> None:
    """An endless run is stopped, and its cycles were counted. The rest of it ends as if whole."""
    bench = EngineBench(dut, PLAN.spec)
    await bench.start()
    await bench.install(FIRST)
    await bench.begin(FIRST, _ALL_ONES, 1)
    began = cocotb.simtime.get_sim_time("ns")
    await bench.patiently(bench.source.wait())
    await bench.command("stop")
    if not bench.read("irq"):
        await bench.patiently(RisingEdge(dut.irq))
        cycles = (cocotb.simtime.get_sim_time("ns") - began) / PERIOD_NS
        assert abs(await bench.get("cycles_low") - cycles) <= 4, "the cycles were miscounted"
    await bench.finish()
    done = await bench.get("sweeps_done")
    assert done <= FIRST.sweeps, f"a run went on for {done} sweeps after it was stopped"
    await bench.begin(FIRST, FIRST.sweeps - done, FIRST.sweeps - done)
    await bench.check(FIRST.runs[0], done)


@cocotb.test()
async def bad_images(dut: Any) -> None:
    """Each is taken whole and refused, and leaves the engine ready for a good one."""
    bench = EngineBench(dut, PLAN.spec)
    spec = bench.spec
    await bench.start()
    layout, depth = spec.layout, spec.sections[0].depth
    images = [
        [layout ^ 1 << random.randrange(WORD_BITS), 1, 0],
        [layout],
        [layout, 0, 1, 0],
        [layout, len(spec.sections) << LENGTH_BITS | 1, 0],
        [layout, depth + 1, *[0] * min(depth + 1, 64)],
        [layout, 1],
    ]
    for image in images:
        assert await bench.load(image) == {"error"}, f"the image {image[:3]} was not refused"
        assert bench.source.idle(), "a bad image was not taken whole"
    for command in ("start", "report"):
        await bench.command(command)
        assert await bench.finish() == {"error"}, f"{command} was taken with no image"
    await bench.command("load")
    await bench.put("seed", 0, AxiResp.SLVERR)
    await bench.command("stop")
    assert await bench.finish() == {"error"}, "a load could not be abandoned"
    await bench.play([FIRST])


@cocotb.test()
async def registers(dut: Any) -> None:
    bench = EngineBench(dut, PLAN.spec)
    known = list(bench.spec.registers)
    await bench.start(stalls=True)
    await bench.put("interrupt_enable", 0)
    for register in known:
        await bench.expect(register.name, register.reset)
        if register.access == Access.READ:
            await bench.put(register.name, _ALL_ONES, AxiResp.SLVERR)
        elif register.access in (Access.WRITE, Access.SETTING):
            word, byte = bytearray(random.randbytes(4)), random.randrange(4)
            await bench.put(register.name, int.from_bytes(word, "little"))
            word[byte] ^= 0xFF
            await bench.host.write(
                bench.spec.registers.address(register.name) + byte, word[byte:][:1]
            )
            await bench.expect(register.name, int.from_bytes(word, "little") % (1 << register.bits))
    assert (await bench.host.read(4 * len(known), 4)).resp == AxiResp.SLVERR
    assert (await bench.host.write(4 * len(known), bytes(4))).resp == AxiResp.SLVERR

    await bench.put("interrupt_enable", 0)
    await bench.command("start")
    await bench.expect("interrupt", _DONE)
    assert not bench.read("irq"), "irq rose though it was not enabled"
