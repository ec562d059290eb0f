"""What the cocotb benches share."""

import random
import signal
from collections.abc import Iterator
from typing import Any

from cocotb.clock import Clock
from cocotb.triggers import FallingEdge, RisingEdge, Timer

from coopmc.golden.cores.spec import CoreSpec
from coopmc.golden.ports import ports_of

PERIOD_NS = 10


class Bench:
    def __init__(self, dut: Any, spec: CoreSpec) -> None:
        self.dut, self.spec = dut, spec
        self.ports = {port.name: dut[port.name] for port in ports_of(spec)}
        self.edge, self.between_edges = RisingEdge(dut.clk), FallingEdge(dut.clk)
        self.reset_port = dut[spec.reset_port]
        self.reset_level = spec.reset_polarity == "high"
        self.resets = 0

    async def power_up(self) -> None:
        """The shortest reset, from whatever state the registers are in."""
        self.reset_port.value = not self.reset_level
        for port in ports_of(self.spec)[2:]:
            if port.direction == "input":
                self.dut[port.name].value = 0
        Clock(self.dut.clk, PERIOD_NS, "ns").start(start_high=False)
        await self.edge
        # The simulator's handlers, now in place, would pass a signal off as failed tests, or hang.
        for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
            signal.signal(number, signal.SIG_DFL)
        await self.reset()

    async def reset(self) -> None:
        """An asynchronous reset is over before the next clock edge."""
        await self.between_edges
        self.reset_port.value = self.reset_level
        self.resets += 1
        await (self.between_edges if self.spec.reset == "sync" else Timer(PERIOD_NS // 4, "ns"))
        self.reset_port.value = not self.reset_level

    def read(self, port: str) -> int:
        value = self.ports[port].value
        try:
            return int(value)
        except ValueError:
            raise AssertionError(f"{port} is {value}, which is not a number") from None

    def scramble(self, *ports: str) -> None:
        for port in ports:
            self.ports[port].value = random.getrandbits(len(self.ports[port]))


def pauses(longest: int) -> Iterator[bool]:
    """Runs of going and of pausing: mostly short, and some long enough to fill or drain a core."""
    while True:
        for paused in (False, True):
            yield from [paused] * random.randint(1, longest if random.random() < 0.1 else 3)


def abbreviated(values: list[int]) -> str:
    return str(values) if len(values) <= 1024 else f"{values[:1024]} and {len(values) - 1024} more"
