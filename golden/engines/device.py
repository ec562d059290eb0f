"""An engine as its host sees it. Its model and its compiled Verilog answer the same calls."""

from abc import ABC, abstractmethod
from typing import TYPE_CHECKING, Any

from coopmc.golden.engines.image import Data, Program, Words, unpack_image
from coopmc.golden.formats import Ints

if TYPE_CHECKING:
    from coopmc.golden.engines.spec import EngineSpec


class Device(ABC):
    cycles = 0  # of all its runs; a model counts none

    @abstractmethod
    def load(self, image: Words) -> None: ...

    @abstractmethod
    def set(self, name: str, value: int) -> None:
        """Write `seed`, or one of the engine's own registers."""

    @abstractmethod
    def run(self, sweeps: int, data: Data | None = None) -> int:
        """Give `data` to every sweep, and return how many were made.

        Two runs end as one of their total length would.
        """

    @abstractmethod
    def report(self) -> Words: ...

    @property
    def solved(self) -> bool:
        return False

    def install(self, program: Program) -> None:
        self.load(program.image)
        for name, value in program.settings.items():
            self.set(name, value)


class EngineModel(Device):
    """An engine just after reset, bit for bit but not cycle for cycle."""

    def __init__(self, spec: "EngineSpec") -> None:
        self.spec: Any = spec
        self.settings = {register.name: register.reset for register in spec.settings}
        self.set("seed", spec.seed)

    def load(self, image: Words) -> None:
        self.fill(unpack_image(self.spec.layout, self.spec.sections, image))

    @abstractmethod
    def fill(self, contents: dict[str, Ints]) -> None:
        """Take the sections of an image."""

    def set(self, name: str, value: int) -> None:
        from coopmc.golden.models.constants import seeded_model

        if name == "seed":
            self.samplers = [seeded_model(self.spec.gibbs, seed) for seed in self.spec.seeds(value)]
        else:
            self.settings[name] = value
