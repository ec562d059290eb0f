"""Backends size a core for a workload, and open its streams."""

import math
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from coopmc.errors import InputError
from coopmc.golden.backends.calls import Stream
from coopmc.golden.backends.fixed import Codec, FixedStream
from coopmc.golden.backends.floating import FloatStream
from coopmc.golden.backends.host import host_state
from coopmc.golden.cores.gibbs import GibbsSpec
from coopmc.golden.cores.log import TableLogSpec
from coopmc.golden.cores.log_fusion import LogFusionSpec
from coopmc.golden.cores.sampling import SEEDS
from coopmc.golden.formats import index_bits
from coopmc.golden.models.constants import seeded_model

_WORKING_SPACE = 4096  # values in a stream's buffers, unless one distribution needs more
_FACTOR_BITS = 32
_LOG_FUSION_LANES = 2


@dataclass(frozen=True)
class Factors:
    """What a workload passes to `log_products`."""

    largest: float
    most: int  # factors in one product


@dataclass(frozen=True)
class Demand:
    labels: int  # in the longest distribution
    span: float  # no finite log-weight is further than this many nats from zero
    factors: Factors | None = None
    core_defaults: Mapping[str, Any] = field(default_factory=dict)
    labels_name: str = "the number of labels"  # what the user knows it as


class Backend:
    """The `float` backend, and what the others add to."""

    name = "float"

    def __init__(self, *, fault_rate: float = 0.0) -> None:
        self.fault_rate = fault_rate
        self.core: GibbsSpec | None = None  # the one last opened, on a backend that has one

    @contextmanager
    def streams(self, demand: Demand, seed: int, count: int) -> Iterator[list[Stream]]:
        """Independent streams, one a chain or tile, so that threads cannot change a result."""
        size = max(demand.labels, _WORKING_SPACE)
        hosts = (host_state(seed, n, self.fault_rate) for n in range(count))
        yield [FloatStream(host, np.empty(size, np.float32), np.empty(size)) for host in hosts]


class FixedBackend(Backend):
    name = "fixed"

    def __init__(self, *, fault_rate: float = 0.0, **core_options: Any) -> None:
        super().__init__(fault_rate=fault_rate)
        self.core_options = core_options

    def core_for(self, demand: Demand) -> GibbsSpec:
        """The user's options, with an input wide enough for the workload."""
        options = {**demand.core_defaults, **self.core_options, "labels": max(demand.labels, 2)}
        given_bits = options.pop("input_bits", None)
        try:
            log = GibbsSpec(**options).log
        except InputError as error:  # the workload chose the labels, and not the user
            raise InputError(str(error).replace("--labels", demand.labels_name)) from None
        # Each rounded log of a factor can add a code or two to a product's.
        codes = math.ceil(demand.span / log.nats_per_code) + 2 * (
            demand.factors.most if demand.factors else 0
        )
        needed = codes.bit_length() + 1
        if needed > (given_bits or 32):
            raise InputError(
                f"log-weights of up to {demand.span:.4g} nats need --input-bits {needed} with "
                f"--fraction-bits {log.fraction_bits}, and {given_bits or 32} is the "
                + ("width given" if given_bits else "most; lower --fraction-bits")
            )
        widths: dict[str, Any] = {
            "input_bits": given_bits or max(needed, log.bits),
            "fraction_bits": log.fraction_bits,
        }
        return GibbsSpec(**options | widths)

    @contextmanager
    def streams(self, demand: Demand, seed: int, count: int) -> Iterator[list[Stream]]:
        core = self.core_for(demand)
        if core == self.core:
            core = self.core  # which has already worked out its design and its generator
        self.core = core
        fusion = _log_fusion_for(core, demand.factors) if demand.factors else None
        codecs = [_codec(core, fusion) for _ in range(count)]
        # Neighbouring seeds give unrelated streams, and counting keeps them distinct.
        first_seed = int(np.random.SeedSequence(seed).generate_state(1)[0])
        hosts = [host_state(seed, n, self.fault_rate) for n in range(count)]
        with ExitStack() as resources:
            yield [
                self._stream(core, fusion, (first_seed + n) & SEEDS[1], hosts[n], codec, resources)
                for n, codec in enumerate(codecs)
            ]
        if any(codec.overflowed[0] for codec in codecs):
            raise InputError(
                "a log-weight or a factor was not a number, or outside the range that the workload "
                f"had stated (±{demand.span:.4g} nats), so the result would be wrong"
            )

    def _stream(
        self,
        core: GibbsSpec,
        fusion: LogFusionSpec | None,
        seed: int,
        host: Any,
        codec: Codec,
        resources: ExitStack,
    ) -> Stream:
        log = fusion.logarithm if fusion else TableLogSpec()
        assert isinstance(log, TableLogSpec)
        tables = np.array(log.octaves), np.array(log.mantissas)
        return FixedStream(host, codec, seeded_model(core, seed), *tables, log.mantissa_bits)


def _log_fusion_for(core: GibbsSpec, factors: Factors) -> LogFusionSpec:
    integer_bits = max(1, (math.floor(factors.largest) + 1).bit_length())
    if integer_bits > _FACTOR_BITS:
        raise InputError(
            f"a factor of {factors.largest:g} does not fit LogFusion's {_FACTOR_BITS} bits"
        )
    return LogFusionSpec(
        labels=_LOG_FUSION_LANES,
        input_bits=_FACTOR_BITS,
        fraction_bits=_FACTOR_BITS - integer_bits,
        unit=core.unit,
        log_fraction_bits=core.log.fraction_bits,
        max_factors=1 << max(4, index_bits(factors.most)),  # rounded up, so that builds are reused
        exp="none",
    )


def _codec(core: GibbsSpec, fusion: LogFusionSpec | None) -> Codec:
    size = max(core.labels, fusion.max_factors if fusion else 0, _WORKING_SPACE)
    return Codec(
        codes_per_nat=1 / core.log.nats_per_code,
        limit=-core.log.forbidden,
        factor_scale=2.0 ** (fusion.fraction_bits if fusion else 0),
        largest_factor=(1 << _FACTOR_BITS) - 1 if fusion else -1,
        codes=np.empty(size, np.int64),
        results=np.empty(size, np.int64),
        overflowed=np.zeros(16, np.int64),
    )
