"""`Sampler`: a backend's draws, for a loop of the user's own."""

import weakref
from contextlib import ExitStack
from dataclasses import dataclass
from typing import Any, NoReturn

import numpy as np
from numpy.typing import ArrayLike

from coopmc.backend_choice import BackendChoice
from coopmc.errors import InputError
from coopmc.golden.cores.gibbs import MAX_LABELS
from coopmc.golden.cores.options import construct, option, validate
from coopmc.golden.cores.spec import labels_option
from coopmc.golden.formats import Ints
from coopmc.running import RunOptions


@dataclass(frozen=True, kw_only=True)
class SamplerInputs:
    labels: int = labels_option(MAX_LABELS)
    span: float = option(15.0, "nats from zero that a finite log-weight may lie", (0.0, 1e9))

    def __post_init__(self) -> None:
        validate(self)


class Sampler:
    """Draws labels by the softmax of log-weights, on `float`, `fixed` or `rtl`.

    `options` are `span`, the nats from zero that a log-weight may lie (15 by default), and those of
    a `gibbs` core, whose input is made that wide. The rest are as for `run`. Each thread needs a
    sampler, and a seed, of its own.
    """

    def __init__(
        self,
        labels: int,
        *,
        backend: str | None = None,
        seed: int = RunOptions.seed,
        fault_rate: float = RunOptions.fault_rate,
        download: bool = RunOptions.download,
        **options: Any,
    ) -> None:
        from coopmc.golden.backends import Demand

        how = RunOptions(backend=backend, seed=seed, fault_rate=fault_rate, download=download)
        if how.backend == "engine":
            raise InputError("an engine runs a whole workload; use float, fixed or rtl")
        opened = BackendChoice.take(how.backend, how.download, options).open(how.fault_rate)
        inputs = construct(SamplerInputs, "Sampler", labels=labels, **options)
        self._demand = Demand(inputs.labels, inputs.span)
        resources = ExitStack()
        (self._stream,) = resources.enter_context(opened.streams(self._demand, how.seed, 1))
        weakref.finalize(self, resources.close)
        self.core = opened.core  # the spec to give `generate` or `synth`; None on `float`

    def __reduce__(self) -> NoReturn:
        """A copy would repeat its random numbers or, on `rtl`, hold another process's addresses."""
        raise TypeError("a Sampler cannot be copied; make one in each process, with its own seed")

    def draw(self, log_weights: ArrayLike) -> Ints:
        """A label for each distribution along the last axis, which is in nats.

        Minus infinity forbids a label, to all but a fault.
        """
        from coopmc.golden.workloads.draws import draw_labels

        try:
            nats, demand = np.array(log_weights, np.float64, order="C"), self._demand
        except (TypeError, ValueError):
            raise InputError("log-weights must be numbers, in rows of one length") from None
        if not nats.ndim or not 1 <= nats.shape[-1] <= demand.labels:
            raise InputError(
                f"the last axis must hold 1 to {demand.labels} log-weights; got {nats.shape}"
            )
        forbidden = np.isneginf(nats)
        if not (forbidden | (np.abs(nats) <= demand.span)).all():
            raise InputError(
                f"log-weights must be minus infinity or within ±{demand.span:g} nats; "
                "subtract the largest, or raise `span`"
            )
        if forbidden.all(axis=-1).any():
            raise InputError("a distribution forbids every label")
        labels = draw_labels(self._stream, nats.reshape(-1, nats.shape[-1]))
        return labels.reshape(nats.shape[:-1])
