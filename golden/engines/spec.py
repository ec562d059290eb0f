"""What every engine's spec has: samplers, registers, sections, and a capacity that models fit."""

import zlib
from abc import abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike

from coopmc.errors import InputError
from coopmc.golden.cores.gibbs import GibbsSpec, SamplerOptions
from coopmc.golden.cores.options import construct, flag, option, options_of
from coopmc.golden.cores.sampling import SEEDS
from coopmc.golden.cores.spec import PIPELINE_DEPTHS, CoreSpec
from coopmc.golden.designs.generator import SEED_BITS
from coopmc.golden.engines.device import EngineModel
from coopmc.golden.engines.image import Program, Section, Words, pack_image
from coopmc.golden.engines.registers import WORD_BITS, Register, RegisterMap
from coopmc.golden.formats import ceil_div, index_bits
from coopmc.golden.stored import resolved

MOST_SAMPLERS = 16


@dataclass(frozen=True, kw_only=True)
class EngineSpec(SamplerOptions, CoreSpec):
    """`gibbs` cores with the memories, the schedule and the parameter update of a workload."""

    workload: ClassVar[str]  # the one whose files `--model` takes
    model_options: ClassVar[tuple[str, ...]] = ()  # those of its options that go with `--model`
    exact_needs: ClassVar[tuple[str, ...]] = ("labels", "input_bits")  # are never rounded up
    sweep: ClassVar[str]  # what one is, for the datasheet

    pipeline_depth: int | None = option(
        None, "register stages of the sampler (default: tuned)", PIPELINE_DEPTHS
    )
    seed: int = option(1, "seed of the samplers after reset", SEEDS)

    @classmethod
    @abstractmethod
    def needs(cls, model: Any, options: Mapping[str, Any]) -> dict[str, int]:
        """The least that each option of capacity may be for `model`, given these options."""

    @classmethod
    def sized_for(cls, model: Any, **options: Any) -> Self:
        """Capacities that are not given are rounded up to powers of two, to suit more models."""
        known, capacities = options_of(cls), {}
        for name in options.keys() & known.keys():
            if options[name] is not None:
                known[name][0].checked(name, options[name])
        for name, need in cls.needs(model, options).items():
            least, most = known[name][0].limits or (0, 0)
            if need > most:
                raise InputError(
                    f"the model needs {flag(name)} {need}, and no {cls.kind} has more than {most}"
                )
            roomy = need if name in cls.exact_needs else 1 << index_bits(need)
            capacities[name] = max(least, min(roomy, most))
        spec: Self = construct(cls, cls.kind, **capacities | options)
        spec.check_fit(model)
        return spec

    def check_fit(self, model: Any) -> None:
        options = {name: getattr(self, name) for name in options_of(self)}
        for name, need in self.needs(model, options).items():
            if need > options[name]:
                raise InputError(
                    f"the model needs {flag(name)} {need}, and this {self.kind} has {options[name]}"
                )

    @abstractmethod
    def compile(self, model: Any) -> Program:
        """For a model that fits."""

    @abstractmethod
    def stimulus(self, rng: np.random.Generator) -> Program:
        """A random model that fits, whose run takes from a hundred to a few thousand cycles."""

    @abstractmethod
    def model(self) -> EngineModel: ...

    @property
    @abstractmethod
    def sampler_options(self) -> dict[str, Any]:
        """The labels, lanes and input of its `gibbs` cores, and defaults for the user's options."""

    @resolved
    def gibbs(self) -> GibbsSpec:
        return self._sampler()

    def _sampler(self) -> GibbsSpec:
        users = {
            name: getattr(self, name) for name in (*options_of(SamplerOptions), "pipeline_depth")
        }
        given = {name: value for name, value in users.items() if value is not None}
        return GibbsSpec(**self.sampler_options | given)

    @property
    def sampler_count(self) -> int:
        return 1

    def seeds(self, seed: Any) -> list[Any]:
        """Each sampler's, from the seed register's value or signal."""
        low_bits = SEED_BITS - index_bits(MOST_SAMPLERS)
        return [seed ^ (sampler << low_bits) for sampler in range(self.sampler_count)]

    @property
    @abstractmethod
    def sections(self) -> list[Section]: ...

    @property
    def settings(self) -> list[Register]:
        """Its own registers."""
        return []

    @property
    def data_bits(self) -> int:
        """The width of the beats that it takes while it runs, if it takes any."""
        return 0

    @property
    @abstractmethod
    def report_words(self) -> int:
        """The most that a report can have."""

    @property
    @abstractmethod
    def facts(self) -> dict[str, str]:
        """Capacity, number formats and timing, for the datasheet."""

    @property
    @abstractmethod
    def frames(self) -> str:
        """What the data and the report hold, for the datasheet."""

    @property
    def beat_bytes(self) -> int:
        return ceil_div(max(WORD_BITS, self.data_bits), 8)

    @resolved
    def layout(self) -> int:
        """The same for two engines only if an image means the same to both."""
        shapes = [(section.name, section.depth, section.bits) for section in self.sections]
        return zlib.crc32(repr((self.kind, shapes, self.image_format)).encode())

    @property
    @abstractmethod
    def image_format(self) -> tuple[int, ...]:
        """The numbers that `compile` relies on, beyond the shapes of the sections."""

    @property
    def registers(self) -> RegisterMap:
        return RegisterMap(self.layout, self.seed, self.sweep, self.settings)

    def image(self, **contents: ArrayLike) -> Words:
        return pack_image(self.layout, self.sections, contents)
