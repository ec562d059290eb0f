"""A register map behind AXI4-Lite."""

from functools import reduce
from operator import or_

from amaranth import Cat, Module, Mux, Signal, Value
from amaranth.lib import data, wiring
from amaranth.lib.wiring import In, Out

from coopmc.golden.engines.registers import Access, Register, RegisterMap
from coopmc.golden.ports import CONTROL_PORTS
from coopmc.rtl.logic import wire

# As a manager sees it. Its members have the specification's names: `awaddr`, `awvalid` and so on.
AXI_LITE = wiring.Signature(
    {
        port.name.removeprefix("s_axil_"): (Out if port.direction == "input" else In)(port.width)
        for port in CONTROL_PORTS
    }
)

_SLVERR = 0b10


class RegisterFile(wiring.Component):
    """`values` are the registers; a command lasts one cycle, and `written` marks a new value.

    `hardware` gives what a read-only register shows, and the bits to set in one that writes clear.
    SLVERR answers an address with no register, and a write that its register does not allow.
    """

    def __init__(self, registers: RegisterMap) -> None:
        self.registers = registers
        words = data.StructLayout({register.name: register.bits for register in registers})
        super().__init__(
            {
                "bus": In(AXI_LITE),
                "busy": In(1),
                "hardware": In(words),
                "values": Out(words),
                "written": Out(data.StructLayout({register.name: 1 for register in registers})),
            }
        )

    def elaborate(self, platform: None) -> Module:
        m = Module()
        bus = self.bus
        # Waiting for both halves of a write lets the manager hold them, so we need no copies.
        writing = Signal()
        m.d.sync += writing.eq(bus.awvalid & bus.wvalid & ~writing & ~bus.bvalid)
        m.d.comb += [bus.awready.eq(writing), bus.wready.eq(writing), bus.arready.eq(~bus.rvalid)]
        strobes = wire(m, "strobes", Cat(strobe.replicate(8) for strobe in bus.wstrb))

        accepted, addressed, shown = [], [], []
        for register in self.registers:
            word = self.registers.address(register.name) >> 2
            if register.access == Access.READ:
                value = self.hardware[register.name]
            else:
                allowed = ~self.busy if register.access == Access.SETTING else 1
                accepted.append(
                    wire(m, f"{register.name}_write", writing & (bus.awaddr[2:] == word) & allowed)
                )
                value = self._stored(m, register, accepted[-1], strobes)
            addressed.append(bus.araddr[2:] == word)
            shown.append(Mux(addressed[-1], value, 0))

        m.d.sync += [
            bus.bvalid.eq(writing | (bus.bvalid & ~bus.bready)),
            bus.rvalid.eq(Mux(bus.rvalid, ~bus.rready, bus.arvalid)),
        ]
        with m.If(writing):
            m.d.sync += bus.bresp.eq(Mux(Cat(accepted).any(), 0, _SLVERR))
        with m.If(bus.arvalid & bus.arready):
            m.d.sync += bus.rdata.eq(reduce(or_, shown))
            m.d.sync += bus.rresp.eq(Mux(Cat(addressed).any(), 0, _SLVERR))
        return m

    def _stored(self, m: Module, register: Register, write: Value, strobes: Value) -> Value:
        value = Signal(register.bits, name=register.name, init=register.reset)
        ones = (self.bus.wdata & strobes)[: register.bits]
        if register.access == Access.COMMAND:
            m.d.sync += value.eq(Mux(write, ones, 0))
        elif register.access == Access.CLEAR:
            m.d.sync += value.eq(value & ~Mux(write, ones, 0) | self.hardware[register.name])
        else:
            for byte, low in enumerate(range(0, register.bits, 8)):
                with m.If(write & self.bus.wstrb[byte]):
                    m.d.sync += value[low : low + 8].eq(self.bus.wdata[low : low + 8])
        m.d.sync += self.written[register.name].eq(write)
        m.d.comb += self.values[register.name].eq(value)
        return value
