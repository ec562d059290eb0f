"""Options that describe themselves: one declaration validates a value and makes its flag."""

import dataclasses
import difflib
from collections.abc import Collection, Iterable, Mapping
from numbers import Integral, Real
from typing import Any, NamedTuple

import numpy as np

from coopmc.errors import InputError

REQUIRED = dataclasses.MISSING


def flag(name: str) -> str:
    return "--" + name.replace("_", "-")


class Option(NamedTuple):
    help: str
    limits: tuple[float, float] | None = None
    choices: tuple[str, ...] | None = None
    metavar: str | None = None  # marks a free value, such as a FILE, that its owner checks
    repeated: bool = False

    @property
    def kind(self) -> type:
        """Whole limits make a whole number; with neither limits nor choices it is a switch."""
        if self.limits:
            return type(self.limits[0])
        return str if self.choices or self.metavar else bool

    @property
    def meaning(self) -> str:
        """The help, less what it says of a default."""
        return self.help.partition(" (default")[0]

    @property
    def allowed(self) -> str:
        if self.limits:
            low, high = self.limits
            if self.kind is int:
                return f"a whole number from {low} to {high}"
            return f"a number from {low:g} to {high:g}"
        return (
            f"one of {', '.join(self.choices)}" if self.choices else self.metavar or "true or false"
        )

    def checked(self, name: str, value: Any) -> Any:
        """`value` as a plain Python value, if it is allowed."""
        if self.metavar:
            return value
        if self.limits:
            number = isinstance(value, Integral if self.kind is int else Real)
            low, high = self.limits
            allowed = number and not isinstance(value, bool) and low <= value <= high
        elif self.choices:
            allowed = isinstance(value, str) and value in self.choices
        else:
            allowed = isinstance(value, bool | np.bool_)
        if not allowed:
            raise InputError(f"{flag(name)} must be {self.allowed}, not {value!r}")
        return self.kind(value)


def option(
    default: Any,
    help: str,
    limits: tuple[float, float] | None = None,
    choices: Iterable[str] | None = None,
    *,
    metavar: str | None = None,
    repeated: bool = False,
) -> Any:
    """A dataclass field. A default of None means that the value is worked out when not given."""
    described = Option(help, limits, tuple(choices) if choices else None, metavar, repeated)
    return dataclasses.field(default=default, metadata={"option": described})


def options_of(owner: Any) -> dict[str, tuple[Option, Any]]:
    """Each option of a dataclass, with its default."""
    return {
        field.name: (field.metadata["option"], field.default)
        for field in dataclasses.fields(owner)
        if "option" in field.metadata
    }


def chosen_options(instance: Any) -> dict[str, Any]:
    """The options of a dataclass that are not at their defaults."""
    values = (
        (name, getattr(instance, name), default)
        for name, (_, default) in options_of(instance).items()
    )
    return {name: value for name, value, default in values if value != default}


def flags_for(options: Mapping[str, Any]) -> list[str]:
    """Options as a command line gives them."""
    flags = []
    for name, value in options.items():
        if isinstance(value, bool):
            flags.append(flag(name if value else f"no_{name}"))
            continue
        if isinstance(value, Mapping):
            value = [f"{key}={item}" for key, item in value.items()]
        for each in value if isinstance(value, list) else [value]:
            flags += [flag(name), str(each)]
    return flags


def validate(instance: Any) -> None:
    """Check every option of a frozen dataclass, and store NumPy scalars as plain numbers."""
    for name, (described, default) in options_of(instance).items():
        value = getattr(instance, name)
        if value is not None or default is not None:
            object.__setattr__(instance, name, described.checked(name, value))


def construct(owner: type, subject: str, /, **given: Any) -> Any:
    """`owner(**given)`, with an unknown or a missing option reported in the user's terms."""
    known = options_of(owner)
    for name in given.keys() - known.keys():
        raise InputError(
            f"{subject} has no option {flag(name)}; it takes {', '.join(map(flag, known))}"
        )
    for name, (described, default) in known.items():
        if default is REQUIRED and name not in given:
            raise InputError(f"{subject} needs {flag(name)}, {described.allowed}")
    return owner(**given)


def unknown_name(kind: str, name: str, known: Collection[str]) -> InputError:
    """An error that suggests the nearest known name, and lists them if they are few."""
    nearest = difflib.get_close_matches(name, known, n=1)
    hint = f" (did you mean {nearest[0]!r}?)" if nearest else ""
    listing = f"; choose from {', '.join(known)}" if len(known) <= 20 else ""
    return InputError(f"unknown {kind} {name!r}{hint}{listing}")
