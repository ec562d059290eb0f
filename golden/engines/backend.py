"""The `engine` backend: a workload hands its whole model over, in place of asking for draws."""

from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from typing import Any, TypeVar

import numpy as np

from coopmc.errors import InputError
from coopmc.golden.backends import Backend
from coopmc.golden.engines.device import Device
from coopmc.golden.engines.spec import EngineSpec

Spec = TypeVar("Spec", bound=EngineSpec)


class EngineBackend(Backend):
    """Opens an engine's model. Its subclass in `coopmc.sim` opens the Verilog instead."""

    name = "engine"

    def __init__(self, engine: EngineSpec | None = None, **options: Any) -> None:
        """With no `engine`, one is made from `options`, to the size of the model."""
        super().__init__()
        self._given, self._options = engine, options
        self.engine = engine  # the one last used
        self.cycles = 0  # of every run so far, as if on one engine

    def engine_for(self, kind: type[Spec], model: Any) -> Spec:
        if self._given is None:
            self.engine = kind.sized_for(model, **self._options)
        elif isinstance(self._given, kind):
            self._given.check_fit(model)
        else:
            raise InputError(f"this workload runs on {kind.kind}, not on {self._given.kind}")
        assert isinstance(self.engine, kind)
        self.core = self.engine.gibbs
        return self.engine

    @contextmanager
    def devices(self, engine: EngineSpec, seed: int, count: int) -> Iterator[list[Device]]:
        """Independent engines, which threads may share out."""
        with self._open(engine, count) as devices:
            seeds = np.random.SeedSequence(seed).generate_state(count)
            for device, own in zip(devices, seeds.tolist(), strict=True):
                device.set("seed", own)
            yield devices
            self.cycles += sum(device.cycles for device in devices)

    def _open(self, engine: EngineSpec, count: int) -> AbstractContextManager[list[Device]]:
        return nullcontext([engine.model() for _ in range(count)])
