"""A cocotb test of policy.v. The core's manifest gives the golden model, and so every answer."""

import random

import cocotb
import numpy as np
from cocotb.clock import Clock
from cocotb.handle import HierarchyObject
from cocotb.triggers import ClockCycles, RisingEdge

from coopmc.api import read_manifest

DRAWS = 500


async def send(dut: HierarchyObject, scores: np.ndarray, legal: np.ndarray) -> None:
    for row, mask in zip(scores, legal, strict=True):
        dut.scores.value = int.from_bytes(row.tobytes(), "little")
        dut.legal.value = int(mask @ [1, 2, 4, 8])
        dut.in_valid.value = 1
        await RisingEdge(dut.clk)
        while not dut.in_ready.value:
            await RisingEdge(dut.clk)
    dut.in_valid.value = 0


async def receive(dut: HierarchyObject) -> int:
    """The next action, or -1 for none, taken with random stalls."""
    while True:
        dut.out_ready.value = random.random() < 0.7
        await RisingEdge(dut.clk)
        if dut.out_valid.value and dut.out_ready.value:
            return -1 if dut.stuck.value else int(dut.action.value)


@cocotb.test(timeout_time=100, timeout_unit="us")
async def actions_match_the_golden_model(dut: HierarchyObject) -> None:
    rng = np.random.default_rng(0)
    scores = rng.normal(0, 16, (DRAWS, 4)).astype(np.int8)
    legal = rng.random((DRAWS, 4)) < 0.6

    spec = read_manifest("pick.json").spec
    expected = spec.draw(spec.log.encode(np.where(legal, scores / 8, -np.inf)))

    Clock(dut.clk, 10, "ns").start()
    dut.rst.value, dut.in_valid.value = 1, 0
    await ClockCycles(dut.clk, 2)
    dut.rst.value = 0

    cocotb.start_soon(send(dut, scores, legal))
    np.testing.assert_array_equal([await receive(dut) for _ in range(DRAWS)], expected)
