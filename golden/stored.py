"""Frozen dataclasses that a manifest stores whole, with everything worked out from them."""

import dataclasses
import inspect
from functools import cached_property
from typing import TYPE_CHECKING, Any, ClassVar, TypeVar, get_args, get_type_hints

import msgspec

T = TypeVar("T")


class resolved(cached_property[T]):
    """A value worked out on first use, which is stored, and read back instead of worked out.

    The first value stays, so an override must not read the one that it overrides.
    """

    if not TYPE_CHECKING:

        def __get__(self, instance: Any, owner: Any = None) -> Any:
            # Python 3.11 has one lock for all instances, so threads with nested specs deadlock.
            if instance is None:
                return self
            return vars(instance).setdefault(self.attrname, self.func(instance))


@dataclasses.dataclass(frozen=True, kw_only=True)
class Stored:
    kind: ClassVar[str]  # names the class in a manifest

    def __post_init__(self) -> None:
        """Refuse values that make no sense."""


def _resolved_types(owner: type) -> dict[str, Any]:
    members = inspect.getmembers(owner, lambda member: isinstance(member, resolved))
    return {name: get_type_hints(member.func)["return"] for name, member in members}


def store(value: Any) -> Any:
    """`value` as plain JSON values."""
    if not isinstance(value, Stored):
        return msgspec.to_builtins(value)
    plain = {field.name: store(getattr(value, field.name)) for field in dataclasses.fields(value)}
    if names := _resolved_types(type(value)):
        plain["resolved"] = {name: store(getattr(value, name)) for name in names}
    return {"kind": value.kind, **plain}


def restore(plain: Any, annotation: Any) -> Any:
    """What `store` was given, whatever today's defaults would work out instead.

    A field that was added since takes its default. Damage raises KeyError, TypeError or ValueError.
    """
    choices = get_args(annotation) or (annotation,)
    owners = {c.kind: c for c in choices if inspect.isclass(c) and issubclass(c, Stored)}
    if plain is None and type(None) in choices:
        return None
    if not owners:
        return msgspec.convert(plain, annotation)
    if not isinstance(plain, dict) or plain["kind"] not in list(owners):
        raise ValueError(f"expected an object whose kind is {' or '.join(owners)}")
    owner = owners[plain["kind"]]
    value, types = object.__new__(owner), get_type_hints(owner)
    fields = {field.name: field.default for field in dataclasses.fields(owner)}
    if unknown := plain.keys() - {"kind", "resolved", *fields}:
        raise ValueError(f"{owner.kind} has no {min(unknown)!r} in this version of coopmc")
    for name, default in fields.items():
        if name in plain or default is dataclasses.MISSING:
            vars(value)[name] = _restore_part(plain, name, types[name])
    for name, kind in _resolved_types(owner).items():
        vars(value)[name] = _restore_part(plain["resolved"], name, kind)
    value.__post_init__()
    return value


def _restore_part(parts: Any, name: str, annotation: Any) -> Any:
    try:
        return restore(parts[name], annotation)
    except ValueError as error:
        raise ValueError(f"{name}: {error}") from None
