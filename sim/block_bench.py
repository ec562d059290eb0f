"""The cocotb bench of a stall-free block."""

import random
from collections.abc import Iterator
from itertools import repeat
from typing import Any

import cocotb

from coopmc.golden.cores.spec import BlockSpec
from coopmc.golden.formats import Field
from coopmc.sim.bench import Bench, pauses
from coopmc.sim.plan import Plan
from coopmc.sim.vectors import PortVectors

PLAN = Plan.load()


class BlockBench(Bench):
    spec: BlockSpec

    async def play(
        self, vectors: PortVectors, idles: Iterator[bool], stop: int | None = None
    ) -> None:
        """Drive the inputs, with garbage between, and check the outputs; `stop` breaks off."""
        spec, waiting = self.spec, list(reversed(vectors.inputs[:stop]))
        received = since_input = 0
        drain = spec.latency + spec.burst - 1
        while waiting or (stop is None and since_input <= 2 * drain):
            valid = bool(waiting) and not next(idles)
            self.dut.i_valid.value = valid
            if valid:
                for port, value in waiting.pop().items():
                    self.dut[port].value = value
            else:
                self.scramble(*vectors.inputs[0])
            await self.edge
            since_input = 0 if valid else since_input + 1
            if self.read("o_valid"):
                assert received < len(vectors.outputs), "a beat came out that nothing had caused"
                self._compare(vectors, received)
                received += 1
                if received == len(vectors.outputs):
                    assert since_input == drain, (
                        f"the last beat took {since_input} cycles, not {drain}"
                    )
        missing = len(vectors.outputs) - received
        assert stop is not None or not missing, f"{missing} beats never came out"

    def _compare(self, vectors: PortVectors, beat: int) -> None:
        expected = vectors.outputs[beat]
        actual = {port: self.read(port) for port in expected}
        if actual != expected:
            # The inputs behind this beat: exactly, if a result takes a fixed number of beats.
            start = beat - beat % self.spec.burst
            one_to_one = len(vectors.inputs) == len(vectors.outputs)
            causes = (
                vectors.inputs[start : start + self.spec.burst]
                if one_to_one
                else self._product(vectors, beat)
            )
            raise AssertionError(
                f"beat {beat} differs\n"
                f"input:    {[_unpacked(self.spec.inputs, cause) for cause in causes]}\n"
                f"model:    {_unpacked(self.spec.outputs, expected)}\n"
                f"hardware: {_unpacked(self.spec.outputs, actual)}"
            )

    @staticmethod
    def _product(vectors: PortVectors, beat: int) -> list[dict[str, int]]:
        ends = [0] + [i + 1 for i, cause in enumerate(vectors.inputs) if cause["i_last"]]
        return vectors.inputs[ends[beat] : ends[beat + 1]]


def _unpacked(fields: list[Field], beat: dict[str, int]) -> dict[str, list[int]]:
    return {
        field.name: field.unpack(word) for field, word in zip(fields, beat.values(), strict=True)
    }


async def _started(dut: Any) -> BlockBench:
    bench = BlockBench(dut, PLAN.spec)
    await bench.power_up()
    return bench


@cocotb.test()
async def full_rate(dut: Any) -> None:
    bench = await _started(dut)
    await bench.play(PLAN.beats["full_rate"], repeat(False))


@cocotb.test()
async def idle_with_garbage(dut: Any) -> None:
    bench = await _started(dut)
    await bench.play(PLAN.beats["idle"], pauses(PLAN.spec.latency + 2))


@cocotb.test()
async def reset_in_mid_stream(dut: Any) -> None:
    bench, before = await _started(dut), PLAN.beats["before_reset"]
    for _ in range(3):
        stop = random.randint(
            1, min(len(before.inputs), 3 * (bench.spec.latency + bench.spec.burst))
        )
        await bench.play(before, repeat(False), stop)
        await bench.reset()
    await bench.play(PLAN.beats["after_reset"], pauses(2))
