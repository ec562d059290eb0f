"""Upsets and stuck bits in the generated Verilog, while a workload runs on it."""

import ctypes
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import astuple, dataclass
from functools import cache
from threading import Lock
from typing import Any, Self

import numpy as np

from coopmc.errors import ToolError
from coopmc.golden.backends import Demand, Stream
from coopmc.golden.backends.fixed import Codec, Harness
from coopmc.golden.backends.host import host_state
from coopmc.golden.cores.gibbs import GibbsSpec
from coopmc.golden.cores.sampling import SamplingSpec
from coopmc.golden.designs.generator import WARM_UP_STEPS
from coopmc.golden.formats import Ints
from coopmc.rtl import SamplingCore
from coopmc.rtl.verilog import to_verilog
from coopmc.sim.cosim import CompiledCore, RtlBackend
from coopmc.sim.fault_bench import BENCH, draw_function, flush
from coopmc.sim.flip_flops import FlipFlop, find_flip_flops

_FAULT_STREAM = 1 << 32  # no chain or tile has this number


class InjectableCore(CompiledCore):
    """One build in which any flip-flop can be written between two clock edges."""

    def __init__(self, spec: SamplingSpec, *, download: bool = True) -> None:
        super().__init__(spec, download=download, injectable=True)
        self.spec = spec
        self.flip_flops = find_flip_flops(to_verilog(SamplingCore, spec, self.top), self.top)
        find = self._library.find_register
        find.argtypes = [ctypes.c_void_p, ctypes.c_char_p, ctypes.c_char_p]
        find.restype = ctypes.c_int64

    def members(self, group: str | None) -> list[FlipFlop]:
        return [each for each in self.flip_flops if group in (None, each.group)]

    @contextmanager
    def bench(self, seed: int) -> Iterator[Any]:
        """A `BENCH` record for a new instance, with no fault yet."""
        spec, records = self.spec, np.zeros(1, BENCH).view(np.recarray)
        bench = records[0]
        bench.address, bench.step_core = records.ctypes.data, self._address_of("step_core")
        bench.lanes, bench.impossible = spec.design.lanes, spec.design.impossible
        bench.tid_mask = (1 << spec.id_bits) - 1
        bench.flush_cycles = spec.latency + spec.cycles_per_sample + spec.queue_depth
        bench.patience = 16 * (bench.flush_cycles + WARM_UP_STEPS)
        bench.strike_cycle, bench.host = -1, host_state(seed, _FAULT_STREAM)
        with self.instance(seed) as harness:
            bench.run_core, bench.core = harness
            yield bench

    def locate(self, bench: Any, flip_flops: list[FlipFlop]) -> Ints:
        """Where these are in the bench's instance: 8 × a byte's address + a bit."""

        @cache
        def first_bit(scope: str, register: str) -> int:
            path = f"TOP.{self.top}.{scope}".encode()
            address: int = self._library.find_register(int(bench.core), path, register.encode())
            if not address:
                raise ToolError(f"Verilator has hidden the register {scope}.{register}")
            return 8 * address

        return np.array([first_bit(f.scope, f.register) + f.bit for f in flip_flops], np.int64)


@dataclass(frozen=True)
class Damage:
    """What some faulty cores did. Each had a fault-free twin with the same seed and inputs.

    To differ from the twin is not to be wrong: another random number gives another label that is
    just as fair. So a draw's `loss` is the softmax chance of the twin's label less that of the
    core's. Fair labels lose nothing on average; uniform ones would lose `uniform_loss`.
    """

    cycles: int = 0
    faults: int = 0  # upsets, or stuck flip-flops
    draws: int = 0
    differing: int = 0
    impossible_labels: int = 0  # past the last, forbidden, or none at all
    extra_labels: int = 0
    hangs: int = 0  # the core stopped taking input, or lost a label that the host waited for
    loss: float = 0.0
    squared_loss: float = 0.0
    uniform_loss: float = 0.0

    def __add__(self, other: Self) -> Self:
        return type(self)(*(a + b for a, b in zip(astuple(self), astuple(other), strict=True)))

    @property
    def error_rate(self) -> tuple[float, float] | None:
        """The share of uniform labels that would lose as much, and its standard error."""
        if self.uniform_loss <= 1e-9 * self.draws:  # every distribution was uniform already
            return None
        return self.loss / self.uniform_loss, self.squared_loss**0.5 / self.uniform_loss


class CoreHung(Exception):
    """It ends the run, as it would for a host without a watchdog."""


@cache
def _first_equal(spec: GibbsSpec) -> GibbsSpec:
    """It has worked out its design already, which takes longer than a short run."""
    return spec


_building, _built = Lock(), cache(InjectableCore)


def _injectable(spec: GibbsSpec, download: bool) -> InjectableCore:
    with _building:  # or every thread of a campaign would read the netlist
        return _built(spec, download=download)


class FaultyBackend(RtlBackend):
    """`rtl`, with faults in one group of each sampling core's flip-flops, or in all of them.

    In each cycle, with the chance `upset_rate`, one flip-flop of the group flips. Each is stuck
    for the whole run, at a random value, with the chance `stuck_rate`.
    """

    def __init__(
        self,
        *,
        group: str | None = None,
        upset_rate: float = 0.0,
        stuck_rate: float = 0.0,
        download: bool = True,
        **options: Any,
    ) -> None:
        super().__init__(download=download, **options)
        self._group, self._upset_rate, self._stuck_rate = group, upset_rate, stuck_rate
        self._download = download
        self.damage = Damage()  # of the streams that have been closed
        self.flip_flops: Counter[str] = Counter()  # by group, in the core last opened

    def core_for(self, demand: Demand) -> GibbsSpec:
        return _first_equal(super().core_for(demand))

    @contextmanager
    def streams(self, demand: Demand, seed: int, count: int) -> Iterator[list[Stream]]:
        try:
            with super().streams(demand, seed, count) as streams:
                yield streams
        except RuntimeError as error:  # all that a compiled loop can raise
            if self.damage.hangs:
                raise CoreHung from error
            raise

    @contextmanager
    def _sampler(self, spec: GibbsSpec, seed: int, codec: Codec) -> Iterator[Harness]:
        core = _injectable(spec, self._download)
        with core.bench(seed) as bench, core.instance(seed) as twin:
            targets = core.locate(bench, core.members(self._group))
            self.flip_flops = Counter(each.group for each in core.flip_flops)
            rng = np.random.default_rng([seed, _FAULT_STREAM])
            values = rng.integers(0, 2, len(targets))
            chosen = rng.random(len(targets)) < self._stuck_rate
            stuck, values, twin_labels = targets[chosen], values[chosen], codec.results.copy()
            bench.targets, bench.target_count = targets.ctypes.data, len(targets)
            bench.stuck, bench.stuck_count = stuck.ctypes.data, len(stuck)
            bench.stuck_values, bench.upset_rate = values.ctypes.data, self._upset_rate
            bench.twin, bench.twin_labels = twin.instance, twin_labels.ctypes.data
            bench.nats_per_code = spec.log.nats_per_code
            try:
                yield Harness(draw_function(), int(bench.address))
            finally:
                self.damage += _damage_at_close(bench)


def _damage_at_close(bench: Any) -> Damage:
    cycles, hangs = int(bench.cycles), int(bench.lost or bench.hung)
    if not hangs:
        flush(bench)
    same = ("draws", "differing", "impossible_labels", "extra_labels")
    return Damage(
        cycles=cycles,
        faults=int(bench.upsets + bench.stuck_count),
        hangs=hangs,
        **{key: bench[key].item() for key in (*same, "loss", "squared_loss", "uniform_loss")},
    )
