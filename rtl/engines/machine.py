"""The part of an engine that is particular to its workload.

The rules between a machine and the shell:

1. `write` fills its sections. After a whole image, `loaded` is high for a cycle.
2. `sweep.valid` offers a sweep, and may be withdrawn; the machine begins one by taking it.
3. From the cycle after `loaded` or a taken sweep, `idle` is low until the work is over.
4. A machine that takes data begins a sweep only when `i.valid` is high, and `i.ready` does not
   depend on `i.valid`. A cycle of `misframed` reports a `last` in the wrong place.
5. While it is idle, the shell may `ask` for words 0 to `last_word` of its report, in order and with
   gaps. Each `answer` is read `answer_latency` cycles later.
6. `settings` change only while it is idle, and so do the seeds.
"""

from typing import Any, ClassVar

from amaranth import Module, Signal, Value
from amaranth.lib import data, memory, stream, wiring
from amaranth.lib.wiring import In, Out

from coopmc.golden.designs.generator import SEED_BITS
from coopmc.golden.engines.registers import WORD_BITS
from coopmc.golden.formats import index_bits
from coopmc.rtl.engines.loader import section_write
from coopmc.rtl.pipeline import beats
from coopmc.rtl.shell import SamplingCore


def data_stream(bits: int) -> stream.Signature:
    return stream.Signature(data.StructLayout({"data": bits, "last": 1}))


class Ram:
    """A memory in `m` that a block RAM can hold. It has one write port, and no first contents."""

    def __init__(self, m: Module, name: str, depth: int, bits: int) -> None:
        self._m = m
        m.submodules[name] = self._memory = memory.Memory(shape=bits, depth=depth, init=[])
        self._port = self._memory.write_port()
        self._is_written = False

    def write(self, enable: Value, address: Value, word: Value) -> None:
        """Of two writes in one cycle, the later call's is made."""
        m, port = self._m, self._port
        if not self._is_written:  # spares a multiplexer in front of the first writer
            m.d.comb += [port.addr.eq(address), port.data.eq(word)]
        with m.If(enable):
            m.d.comb += [port.en.eq(1), port.addr.eq(address), port.data.eq(word)]
        self._is_written = True

    def read(self, address: Value, enable: Value | int = 1) -> Value:
        """The word, a cycle later; without a write of the same cycle. Each call makes a port."""
        port = self._memory.read_port()
        self._m.d.comb += [port.addr.eq(address), port.en.eq(enable)]
        return port.data


class Part(wiring.Component):
    """A machine, or a part of one that holds some of its sections."""

    def __init__(self, spec: Any, ports: dict[str, Any]) -> None:
        self.spec = spec
        super().__init__({"write": In(section_write(spec.sections)), **ports})

    def ram(self, m: Module, name: str) -> Ram:
        """The memory of the section of that name."""
        (section,) = (each for each in self.spec.sections if each.name == name)
        ram = Ram(m, name, section.depth, section.bits)
        ram.write(self.write.to[name], self.write.address, self.write.word)
        return ram

    def words(self, m: Module, name: str) -> list[Signal]:
        """A register for each word of the section of that name."""
        (section,) = (each for each in self.spec.sections if each.name == name)
        registers = []
        for address in range(section.depth):
            registers.append(Signal(section.bits, name=f"{name}_{address}", reset_less=True))
            with m.If(
                self.write.to[name] & (self.write.address[: index_bits(section.depth)] == address)
            ):
                m.d.sync += registers[-1].eq(self.write.word)
        return registers


class Machine(Part):
    answer_latency: ClassVar[int]

    def __init__(self, spec: Any) -> None:
        settings = data.StructLayout({register.name: register.bits for register in spec.settings})
        address_bits = max(1, index_bits(spec.report_words))
        super().__init__(
            spec,
            {
                "loaded": In(1),
                "settings": In(settings),
                "seed": In(SEED_BITS),
                "seed_valid": In(1),
                "sweep": In(stream.Signature(0)),
                "idle": Out(1),
                "solved": Out(1),
                "i": In(data_stream(spec.data_bits)),
                "misframed": Out(1),
                "ask": In(beats(address_bits)),
                "answer": Out(WORD_BITS),
                "last_word": Out(address_bits),
            },
        )

    def samplers(self, m: Module) -> list[SamplingCore]:
        cores = []
        for number, seed in enumerate(self.spec.seeds(self.seed)):
            m.submodules[f"sampler_{number}"] = core = SamplingCore(self.spec.gibbs)
            m.d.comb += [core.seed.eq(seed), core.seed_valid.eq(self.seed_valid)]
            cores.append(core)
        return cores
