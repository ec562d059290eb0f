"""An engine's Verilog, compiled by Verilator and driven as a host processor would drive it."""

import ctypes
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, contextmanager
from typing import Any

import numpy as np

from coopmc.errors import ToolError
from coopmc.golden.engines.backend import EngineBackend
from coopmc.golden.engines.device import Device
from coopmc.golden.engines.image import Data, Words
from coopmc.golden.engines.registers import CONTROL, INTERRUPT, STATUS, WORD_BITS
from coopmc.golden.engines.spec import EngineSpec
from coopmc.sim.verilated import reset_macros, verilated

# Gives an engine's Verilog, and the name of its top module.
Source = Callable[[EngineSpec], tuple[str, str]]

_CYCLES_PER_CALL = 1 << 16  # Ctrl-C waits for the end of a call
_LONGEST_SWEEP = 1 << 26  # cycles, after which an engine counts as hung


class CompiledEngine(Device):
    def __init__(self, spec: EngineSpec, library: ctypes.CDLL) -> None:
        self._spec, self._registers, self._library = spec, spec.registers, library
        library.open_core.restype = ctypes.c_void_p
        self._instance = ctypes.c_void_p(library.open_core())
        self.set("interrupt_enable", INTERRUPT.mask("done"))

    def close(self) -> None:
        self._library.close_core(self._instance)

    def load(self, image: Words) -> None:
        with self._command("load"):
            self._send(image.astype("<u4").view(np.uint8).reshape(len(image), -1))

    def set(self, name: str, value: int) -> None:
        self._call("write_register", self._registers.address(name), value)

    def get(self, name: str) -> int:
        return self._call("read_register", self._registers.address(name))

    def run(self, sweeps: int, data: Data | None = None) -> int:
        self.set("sweeps", sweeps)
        with self._command("start"):
            if data is not None:
                for _ in range(sweeps):
                    self._send(data)
        self.cycles += self.get("cycles_high") << WORD_BITS | self.get("cycles_low")
        return self.get("sweeps_done")

    def report(self) -> Words:
        words = np.empty(self._spec.report_words, np.uint32)
        with self._command("report"):
            count = self._call("receive_frame", words.ctypes.data, len(words))
        return words[:count]

    @property
    def solved(self) -> bool:
        return bool(self.get("status") & STATUS.mask("solved"))

    @contextmanager
    def _command(self, name: str) -> Iterator[None]:
        self.set("control", CONTROL.mask(name))
        yield
        sweeps, waited = 0, 0
        while not self._call("await_interrupt", _CYCLES_PER_CALL):
            before, sweeps = sweeps, self.get("sweeps_done")
            waited = 0 if sweeps != before else waited + _CYCLES_PER_CALL
            if waited > _LONGEST_SWEEP:
                raise ToolError(f"the simulated engine never ended its {name} command")
        self.set("interrupt", INTERRUPT.mask("done"))
        if self.get("status") & STATUS.mask("error"):
            raise ToolError(f"the simulated engine reports an error in its {name} command")

    def _send(self, beats: Data) -> None:
        if beats.shape[1] > self._spec.beat_bytes:
            raise ValueError(f"a beat has at most {self._spec.beat_bytes} bytes")
        packed = np.ascontiguousarray(beats, np.uint8)
        self._call("send_frame", packed.ctypes.data, *packed.shape)

    def _call(self, name: str, *arguments: int) -> int:
        function = getattr(self._library, name)
        function.restype = ctypes.c_int64
        result: int = function(self._instance, *map(ctypes.c_int64, arguments))
        if result < 0:
            raise ToolError("the simulated engine has stopped answering")
        return result


class CompiledEngineBackend(EngineBackend):
    def __init__(
        self,
        source: Source,
        engine: EngineSpec | None = None,
        *,
        download: bool = True,
        **options: Any,
    ) -> None:
        super().__init__(engine, **options)
        self._source, self._download = source, download

    @contextmanager
    def _open(self, engine: EngineSpec, count: int) -> Iterator[list[Device]]:
        verilog, top = self._source(engine)
        macros = reset_macros(engine)
        library = verilated(verilog, top, "engine_harness.cpp", macros, download=self._download)
        with ExitStack() as opened:
            yield [
                opened.enter_context(closing(CompiledEngine(engine, library))) for _ in range(count)
            ]
