"""The register map, from which the hardware, the drivers, the datasheet and the C header come."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from enum import StrEnum

WORD_BITS = 32
ADDRESS_BITS = 8
CYCLE_BITS = 48


class Access(StrEnum):
    READ = "read"
    WRITE = "read, write"
    SETTING = "read, write while idle"
    COMMAND = "write"
    CLEAR = "read, write 1 to clear"


@dataclass(frozen=True)
class Register:
    name: str
    access: Access
    meaning: str
    bits: int = WORD_BITS
    reset: int = 0
    flags: Mapping[str, str] = field(default_factory=dict)  # the meaning of each bit, from bit 0

    def bit(self, flag: str) -> int:
        return list(self.flags).index(flag)

    def mask(self, *flags: str) -> int:
        return sum(1 << self.bit(flag) for flag in flags)


def _flags(name: str, access: Access, meaning: str, **flags: str) -> Register:
    return Register(name, access, meaning, len(flags), flags=flags)


CONTROL = _flags(
    "control",
    Access.COMMAND,
    "one command; while the engine is busy, only stop has an effect",
    load="take an image from the input stream",
    start="run for `sweeps` sweeps, from where the last run ended",
    stop="end a run after the sweep under way, or abandon a load",
    report="send the results on the output stream",
)
STATUS = _flags(
    "status",
    Access.READ,
    "the engine's state",
    busy="a command is under way",
    loaded="the engine holds a whole image",
    solved="the engine has found what it was looking for, and will not run on",
    error="the last command had a bad frame, or needed an image and had none",
)
INTERRUPT = _flags("interrupt", Access.CLEAR, "pending interrupts", done="a command has ended")
INTERRUPT_ENABLE = _flags(
    "interrupt_enable", Access.WRITE, "the interrupts that raise `irq`", **INTERRUPT.flags
)


class RegisterMap:
    """The registers that every engine has, and then its own, a word apart."""

    def __init__(self, layout: int, seed: int, sweep: str, settings: Sequence[Register]) -> None:
        registers = [
            Register("layout", Access.READ, "the first word of any image for it", reset=layout),
            CONTROL,
            STATUS,
            INTERRUPT,
            INTERRUPT_ENABLE,
            Register("seed", Access.SETTING, "a write reseeds the samplers", reset=seed),
            Register("sweeps", Access.SETTING, f"the length of a run; a sweep is {sweep}", reset=1),
            Register("sweeps_done", Access.READ, "sweeps begun in the latest run"),
            Register("cycles_low", Access.READ, "clock cycles of the latest run"),
            Register("cycles_high", Access.READ, "their upper bits", CYCLE_BITS - WORD_BITS),
            *settings,
        ]
        self._by_name = {register.name: register for register in registers}

    def __iter__(self) -> Iterator[Register]:
        return iter(self._by_name.values())

    def __getitem__(self, name: str) -> Register:
        return self._by_name[name]

    def address(self, name: str) -> int:
        return list(self._by_name).index(name) * WORD_BITS // 8
