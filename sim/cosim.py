"""The generated Verilog, compiled by Verilator into a library that the sampling loops call."""

import ctypes
from collections.abc import Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager
from functools import cache
from threading import Lock
from typing import Any

import numpy as np

from coopmc.errors import ToolError
from coopmc.golden.backends import FixedBackend, Stream
from coopmc.golden.backends.fixed import Codec, Harness, RtlStream
from coopmc.golden.cores.gibbs import GibbsSpec
from coopmc.golden.cores.log_fusion import LogFusionSpec
from coopmc.golden.cores.sampling import SamplingSpec
from coopmc.golden.formats import Ints
from coopmc.rtl import LogFusion, SamplingCore
from coopmc.rtl.verilog import to_verilog
from coopmc.sim.flip_flops import with_public_registers
from coopmc.sim.verilated import reset_macros, verilated

_TOP = "compiled"


class CompiledCore:
    """A library that makes any number of instances of one core."""

    top = _TOP

    def __init__(
        self, spec: SamplingSpec | LogFusionSpec, *, download: bool = True, injectable: bool = False
    ) -> None:
        self._library = library = _built(spec, download, injectable)
        word, address = ctypes.c_int64, ctypes.c_void_p
        library.open_core.argtypes, library.open_core.restype = [ctypes.c_uint32], address
        library.close_core.argtypes = [address]
        library.run_core.argtypes = [address, address, word, word, word, address]

    @contextmanager
    def instance(self, seed: int = 0) -> Iterator[Harness]:
        instance = self._library.open_core(seed)
        try:
            yield Harness(self._address_of("run_core"), instance)
        finally:
            self._library.close_core(instance)

    def _address_of(self, function: str) -> int:
        return ctypes.cast(self._library[function], ctypes.c_void_p).value or 0

    def draw(self, instance: Harness, codes: Ints) -> Ints:
        """A sampling core's label for each row of codes."""
        rows, labels = np.ascontiguousarray(codes, np.int64), np.empty(len(codes), np.int64)
        if self._library.run_core(
            instance.instance, rows.ctypes.data, *rows.shape, 0, labels.ctypes.data
        ):
            raise ToolError("the simulated core has stopped answering")
        return labels


def _built(spec: SamplingSpec | LogFusionSpec, download: bool, injectable: bool) -> ctypes.CDLL:
    macros = reset_macros(spec)
    if isinstance(spec, SamplingSpec):
        values, verilog = spec.design.values, to_verilog(SamplingCore, spec, _TOP)
        macros["PADDING"] = f"{spec.design.impossible}LL"
        if injectable:
            macros |= {"INJECTABLE": 1, "ID_BITS": spec.id_bits}
            verilog = with_public_registers(verilog)
    else:
        values, verilog = spec.inputs[0], to_verilog(LogFusion, spec, _TOP)
        macros["SUM_BITS"] = spec.sums.bits
    macros |= {"LANES": values.count, "BITS": values.bits}
    return verilated(verilog, _TOP, "harness.cpp", macros, download=download)


class RtlBackend(FixedBackend):
    name = "rtl"

    def __init__(self, *, download: bool = True, **options: Any) -> None:
        super().__init__(**options)
        self._library = cache(lambda spec: CompiledCore(spec, download=download))
        self._building = Lock()  # copies of a backend share these two, across threads

    def _compiled(self, spec: SamplingSpec | LogFusionSpec) -> CompiledCore:
        with self._building:
            return self._library(spec)

    def _sampler(self, spec: GibbsSpec, seed: int, codec: Codec) -> AbstractContextManager[Harness]:
        return self._compiled(spec).instance(seed)

    def _stream(
        self,
        core: GibbsSpec,
        fusion: LogFusionSpec | None,
        seed: int,
        host: Any,
        codec: Codec,
        resources: ExitStack,
    ) -> Stream:
        sampler = resources.enter_context(self._sampler(core, seed, codec))
        if fusion is None:
            return RtlStream(host, codec, sampler, Harness(0, 0), 0)
        products = resources.enter_context(self._compiled(fusion).instance())
        return RtlStream(host, codec, sampler, products, fusion.sums.forbidden)
