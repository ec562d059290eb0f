"""`--backend`, and the options of the core behind it."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Self

from coopmc.errors import InputError
from coopmc.golden.cores.gibbs import GibbsSpec
from coopmc.golden.cores.options import flag, options_of

if TYPE_CHECKING:
    from coopmc.golden.backends import Backend

# The workload decides the label count and the seeds, and a tid changes nothing.
CORE_OPTIONS = {
    name: described
    for name, described in options_of(GibbsSpec).items()
    if name not in ("labels", "seed", "id_bits")
}


@dataclass(frozen=True)
class BackendChoice:
    """A backend as the user asked for it, which unlike a backend can be pickled."""

    name: str = "float"
    core_options: tuple[tuple[str, Any], ...] = ()
    download: bool = True

    @classmethod
    def take(cls, name: str | None, download: bool, options: dict[str, Any]) -> Self:
        """Removes the core's options from `options`."""
        core_options = tuple(
            (key, described.checked(key, options.pop(key)))
            for key, (described, _) in CORE_OPTIONS.items()
            if key in options
        )
        if core_options and name is None:
            raise InputError(
                f"{flag(core_options[0][0])} describes a core, and the default backend has none; "
                "add --backend fixed or --backend rtl"
            )
        return cls(name, core_options, download) if name in ("fixed", "rtl") else cls()

    def open(self, fault_rate: float = 0.0) -> "Backend":
        if self.name == "rtl":
            from coopmc.sim.cosim import RtlBackend

            return RtlBackend(
                download=self.download, fault_rate=fault_rate, **dict(self.core_options)
            )

        from coopmc.golden.backends import Backend, FixedBackend

        if self.name == "fixed":
            return FixedBackend(fault_rate=fault_rate, **dict(self.core_options))
        return Backend(fault_rate=fault_rate)
