"""Stall-free pipelines: the ports of a block, its registers, and the one reduction tree.

The stream rules for a block:

1. `i.valid` marks a beat. A block is always ready, and so must its consumer be.
2. The result appears with `o.valid` a fixed number of cycles later.
3. A payload means nothing while its `valid` is low. Only `valid` and counters are reset.
"""

from collections.abc import Callable, Iterator, Sequence
from typing import Any

from amaranth import Module, Shape, Signal, Value
from amaranth.lib import data, stream, wiring

from coopmc.golden.formats import Field
from coopmc.golden.schedule import Cuts
from coopmc.rtl.hardening import protect
from coopmc.rtl.lanes import Lanes


def layout(fields: Sequence[Field]) -> data.StructLayout:
    """Every field is an array, even of one number."""
    return data.StructLayout({f.name: Lanes(Shape(f.bits, f.signed), f.count) for f in fields})


def beats(payload: Any) -> stream.Signature:
    if isinstance(payload, dict):
        payload = data.StructLayout(payload)
    return stream.Signature(payload, always_ready=True)


class Block(wiring.Component):
    """A component with streams `i` and `o`, and a register after each step that `cuts` marks."""

    def __init__(self, inputs: Any, outputs: Any, cuts: Cuts) -> None:
        self.cuts = cuts
        super().__init__({"i": wiring.In(beats(inputs)), "o": wiring.Out(beats(outputs))})

    @property
    def latency(self) -> int:
        return sum(self.cuts)


class SpecBlock(Block):
    """A block that is also a core. Inside a larger core it takes its part of that schedule."""

    def __init__(self, spec: Any, cuts: Cuts | None = None) -> None:
        self.spec = spec
        super().__init__(
            layout(spec.inputs), layout(spec.outputs), spec.cuts if cuts is None else cuts
        )


def feed(m: Module, port: stream.Interface, valid: Value, **payload: Any) -> None:
    """Drive a stream. A list fills an array, element by element."""
    m.d.comb += port.valid.eq(valid)
    for name, value in payload.items():
        if isinstance(value, list):
            m.d.comb += [slot.eq(item) for slot, item in zip(port.p[name], value, strict=True)]
        else:
            m.d.comb += Value.cast(port.p[name]).eq(Value.cast(value))


def delay(
    m: Module, name: str, value: Value, cycles: int, *, reset: bool = False, protected: bool = False
) -> Value:
    for cycle in range(cycles):
        register = Signal(
            Value.cast(value).shape(), name=f"{name}_d{cycle + 1}", reset_less=not reset
        )
        if protected:
            protect(register)
        m.d.sync += register.eq(value)
        value = register
    return value


class Pipeline:
    """Walks through a block's steps, placing registers where its schedule has them."""

    def __init__(self, m: Module, valid: Value, cuts: Cuts) -> None:
        self.m = m
        self.valid = valid
        self._cuts = iter(cuts)
        self._stage = 0

    def step(self, name: str, values: Any) -> Any:
        """End a step. `values` is a value, or lists or tuples of them, and comes back alike."""
        cut = next(self._cuts)
        if cut:
            self._advance(self.valid)
        return self.name(name, values, registered=cut)

    def stateful_step(self, valid: Value) -> None:
        """End a step whose registers the caller has made; `valid` marks a result in them."""
        next(self._cuts)
        self._advance(valid)

    def _advance(self, valid: Value) -> None:
        self._stage += 1
        self.valid = Signal(name=f"s{self._stage}_valid")
        self.m.d.sync += self.valid.eq(valid)

    def name(self, name: str, values: Any, *, registered: bool) -> Any:
        if isinstance(values, list | tuple):
            named = (
                self.name(f"{name}_{i}", v, registered=registered) for i, v in enumerate(values)
            )
            return type(values)(named)
        if values is None or len(Value.cast(values)) == 0:
            return values
        prefix = f"s{self._stage}_" if registered else ""
        signal = Signal(Value.cast(values).shape(), name=prefix + name, reset_less=True)
        self.m.d["sync" if registered else "comb"] += signal.eq(values)
        return signal

    def carry(self, name: str, values: Any) -> Callable[[], Any]:
        """Set values aside. Calling the result gives them delayed to the stage of that time."""
        stage = self._stage

        def delayed() -> Any:
            nonlocal stage, values
            while stage < self._stage:
                stage += 1
                values = self.name(f"{name}_d{stage}", values, registered=True)
            return values

        return delayed

    def reduce(
        self, name: str, nodes: Sequence[Any], merge: Callable[[int, Any, Any], Any]
    ) -> Iterator[list[Any]]:
        """A binary tree, a step a level; yields each level's nodes, ending with the root alone.

        `merge(level, left, right)` makes a parent. `right` is None where a node has no sibling.
        """
        level = 0
        while len(nodes) > 1:
            pairs = zip(nodes[::2], [*nodes[1::2], None], strict=False)
            nodes = self.step(f"{name}{level}", [merge(level, *pair) for pair in pairs])
            level += 1
            yield list(nodes)
