"""What every engine has around its machine: registers, commands, counters and the two streams."""

from typing import ClassVar

from amaranth import Cat, Module, Signal, Value
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from coopmc.golden.engines.registers import CONTROL, CYCLE_BITS, STATUS, WORD_BITS
from coopmc.golden.engines.spec import EngineSpec
from coopmc.rtl.engines.loader import Loader
from coopmc.rtl.engines.machine import Machine, data_stream
from coopmc.rtl.engines.registers import AXI_LITE, RegisterFile
from coopmc.rtl.engines.reporter import WORD_STREAM, Reporter
from coopmc.rtl.logic import wire
from coopmc.rtl.pipeline import feed


class Engine(wiring.Component):
    """`control` is AXI4-Lite. `i` takes images and data, and `o` gives reports."""

    machine: ClassVar[type[Machine]]

    def __init__(self, spec: EngineSpec) -> None:
        self.spec = spec
        super().__init__(
            {
                "control": In(AXI_LITE),
                "i": In(data_stream(8 * spec.beat_bytes)),
                "o": Out(WORD_STREAM),
                "irq": Out(1),
            }
        )

    def elaborate(self, platform: None) -> Module:
        m = Module()
        spec = self.spec
        m.submodules.registers = registers = RegisterFile(spec.registers)
        m.submodules.machine = machine = self.machine(spec)
        wiring.connect(m, wiring.flipped(self.control), registers.bus)

        busy = Signal()
        loaded = Signal()
        error = Signal()
        command = {flag: registers.values.control[CONTROL.bit(flag)] for flag in CONTROL.flags}
        load = wire(m, "load", command["load"] & ~busy)
        start = wire(m, "start", command["start"] & ~busy & ~load)
        report = wire(m, "report", command["report"] & ~busy & ~load & ~start)
        solved = wire(m, "solved", loaded & machine.solved)
        taking, load_ended = self._load(m, machine, load, command["stop"])
        running, run_ended = self._run(m, machine, registers, start & loaded, command["stop"])
        report_ended = self._report(m, machine, report & loaded)

        refused = wire(m, "refused", (start | report) & ~loaded)
        ended = wire(m, "ended", load_ended | run_ended | report_ended | refused)
        with m.If(load | start | report):
            m.d.sync += [busy.eq(~refused), error.eq(refused), loaded.eq(loaded & ~load)]
        with m.Else():
            m.d.sync += [
                busy.eq(busy & ~ended),
                error.eq(error | (load_ended & ~loaded) | (running & machine.misframed)),
                loaded.eq(loaded | machine.loaded),
            ]

        just_reset = Signal(init=1)
        status = {"busy": busy, "loaded": loaded, "solved": solved & ~busy, "error": error}
        m.d.sync += just_reset.eq(0)
        m.d.sync += self.irq.eq(
            (registers.values.interrupt & registers.values.interrupt_enable).any()
        )
        m.d.comb += [
            registers.busy.eq(busy),
            registers.hardware.layout.eq(spec.layout),
            registers.hardware.status.eq(Cat(status[flag] for flag in STATUS.flags)),
            registers.hardware.interrupt.eq(ended),
            machine.seed.eq(registers.values.seed),
            machine.seed_valid.eq(registers.written.seed | just_reset),
            machine.settings.eq(Cat(registers.values[each.name] for each in spec.settings)),
            machine.i.valid.eq(self.i.valid & running),
            machine.i.p.data.eq(self.i.p.data),
            machine.i.p.last.eq(self.i.p.last),
            self.i.ready.eq(taking | (running & machine.i.ready)),
        ]
        return m

    def _load(self, m: Module, machine: Machine, begin: Value, stop: Value) -> tuple[Value, Value]:
        """Whether the image's words are being taken, and the cycle in which the command ends."""
        m.submodules.loader = loader = Loader(self.spec.layout, self.spec.sections)
        taking = Signal()
        settling = Signal()
        feed(m, loader.i, self.i.valid & taking, data=self.i.p.data, last=self.i.p.last)
        finishing = loader.i.valid & self.i.p.last
        ended = wire(m, "load_ended", settling & machine.idle)
        m.d.sync += [
            taking.eq(begin | (taking & ~finishing & ~stop)),
            settling.eq(loader.ended | (taking & ~finishing & stop) | (settling & ~ended)),
        ]
        m.d.comb += [
            loader.begin.eq(begin),
            machine.write.eq(loader.write),
            machine.loaded.eq(loader.ended & loader.whole),
        ]
        return taking, ended

    def _run(
        self, m: Module, machine: Machine, registers: RegisterFile, begin: Value, stop: Value
    ) -> tuple[Value, Value]:
        """Whether a run is under way, and the cycle in which it ends."""
        running = Signal()
        stopping = Signal()
        offering = Signal()
        sweeps_done = Signal(WORD_BITS)
        cycles = Signal(CYCLE_BITS)
        taken = wire(m, "taken", machine.sweep.valid & machine.sweep.ready)
        over = wire(m, "over", stopping | machine.solved | (sweeps_done == registers.values.sweeps))
        ended = wire(m, "run_ended", running & over & ~offering & machine.idle)
        m.d.sync += [
            running.eq(begin | (running & ~ended)),
            stopping.eq(running & (stopping | stop)),
            offering.eq(running & ~over & ~taken),
        ]
        with m.If(taken):
            m.d.sync += sweeps_done.eq(sweeps_done + 1)
        with m.If(running):
            m.d.sync += cycles.eq(cycles + 1)
        with m.If(begin):
            m.d.sync += [sweeps_done.eq(0), cycles.eq(0)]
        m.d.comb += [
            machine.sweep.valid.eq(offering & ~machine.solved),
            registers.hardware.sweeps_done.eq(sweeps_done),
            Cat(registers.hardware.cycles_low, registers.hardware.cycles_high).eq(cycles),
        ]
        return running, ended

    def _report(self, m: Module, machine: Machine, begin: Value) -> Value:
        """The cycle in which the report's last word is taken."""
        m.submodules.reporter = reporter = Reporter(len(machine.last_word), machine.answer_latency)
        wiring.connect(m, reporter.ask, machine.ask)
        wiring.connect(m, reporter.o, wiring.flipped(self.o))
        m.d.comb += [
            reporter.begin.eq(begin),
            reporter.last_word.eq(machine.last_word),
            reporter.answer.eq(machine.answer),
        ]
        return self.o.valid & self.o.ready & self.o.p.last
