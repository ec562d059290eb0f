"""Lists in block RAM that are read, and changed, at an entry a cycle."""

from collections.abc import Callable
from functools import partial

from amaranth import Module, Mux, Signal, Value

from coopmc.rtl.engines.machine import Part, Ram
from coopmc.rtl.logic import wire
from coopmc.rtl.pipeline import delay

Table = Callable[[Value], Value]  # from an address to its word, a cycle later


def fixed_table(m: Module, part: Part, name: str) -> Table:
    """A section that only a load writes. With no read then, synthesis sees no collision."""
    return partial(part.ram(m, name).read, enable=~part.write.to[name])


def walk(
    m: Module, name: str, table: Table, begin: Value, first: Value
) -> tuple[Value, Value, Value]:
    """From the cycle after `begin`, the entries from `first` to one whose lowest bit is set.

    The result is whether there is an entry, its other bits, and that lowest bit.
    """
    valid = Signal(name=f"{name}_valid")
    previous = Signal(len(first), name=f"{name}_address", reset_less=True)
    address = Mux(begin, first, previous + 1)[: len(first)]
    entry = table(address)
    m.d.sync += [previous.eq(address), valid.eq(begin | (valid & ~entry[0]))]
    return valid, entry[1:], entry[0]


class Forwarded:
    """Two cycles after an `address`, `word` is a register that has every write made before then.

    So it can be changed and written back in that cycle, however often one address comes.
    """

    latency = 2

    def __init__(self, m: Module, name: str, ram: Ram, address: Value) -> None:
        self._m, self._name, self._ram = m, name, ram
        self._stale = ram.read(address)
        self._asked = delay(m, f"{name}_asked", address, 1)
        self.word = Signal(len(self._stale), name=f"{name}_word", reset_less=True)

    def write(self, enable: Value, address: Value, word: Value) -> None:
        m, name = self._m, self._name
        word = wire(m, f"{name}_written", word[: len(self.word)])
        self._ram.write(enable, address, word)
        wrote, wrote_to = delay(m, f"{name}_wrote", enable, 1), delay(m, f"{name}_to", address, 1)
        # The memory gave its word before the last cycle's write, and before this one's.
        last = wire(m, f"{name}_forward_last", wrote & (wrote_to == self._asked))
        this = wire(m, f"{name}_forward_this", enable & (address == self._asked))
        older = Mux(last, delay(m, f"{name}_written", word, 1), self._stale)
        m.d.sync += self.word.eq(Mux(this, word, older))


def keep_list(
    m: Module,
    rams: tuple[Ram, Ram],
    length: Signal,
    changing: Value,
    clause: Value,
    leaving: Value,
    place: Value,
) -> Value:
    """A clause joins the list at its end, or leaves it and is replaced by the last.

    `rams` hold the entries, and each clause's place among them. While nothing is `changing`, the
    result is the entry at `place`, as `Forwarded` gives it.
    """
    end = wire(m, "list_end", Mux(leaving, length - 1, length)[: len(clause)])
    with m.If(changing):
        m.d.sync += length.eq(Mux(leaving, length - 1, length + 1))
    entries = Forwarded(m, "listed", rams[0], Mux(changing, end, place))
    places = Forwarded(m, "place", rams[1], clause)

    late = Forwarded.latency
    changing = delay(m, "changing", changing, late, reset=True)
    leaving = delay(m, "leaving", leaving, late)
    moved = wire(m, "moved", Mux(leaving, entries.word, delay(m, "joining", clause, late)))
    moved_to = wire(m, "moved_to", Mux(leaving, places.word, delay(m, "list_end", end, late)))
    entries.write(changing, moved_to, moved)
    places.write(changing, moved, moved_to)
    return entries.word
