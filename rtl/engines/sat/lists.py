"""Lists in block RAM that are read, and changed, at an entry a cycle."""

from amaranth import Module, Mux, Signal, Value

from coopmc.rtl.engines.machine import Ram
from coopmc.rtl.logic import wire
from coopmc.rtl.pipeline import delay


def walk(m: Module, name: str, ram: Ram, begin: Value, first: Value) -> tuple[Value, Value, Value]:
    """From the cycle after `begin`, the entries from `first` to one whose lowest bit is set.

    The result is whether there is an entry, its other bits, and that lowest bit.
    """
    valid = Signal(name=f"{name}_valid")
    previous = Signal(len(first), name=f"{name}_address", reset_less=True)
    address = Mux(begin, first, previous + 1)[: len(first)]
    entry = ram.read(address)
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
        missed = delay(m, f"{name}_wrote", enable, 1) & (
            delay(m, f"{name}_wrote_to", address, 1) == self._asked
        )
        older = Mux(missed, delay(m, f"{name}_written", word, 1), self._stale)
        m.d.sync += self.word.eq(Mux(enable & (address == self._asked), word, older))


class UnsatisfiedList:
    """The unsatisfied clauses, in no order, with each one's place so that it can be taken out."""

    def __init__(self, m: Module, entries: Ram, places: Ram, length: Signal) -> None:
        self.length = length
        self._m, self._entries, self._places = m, entries, places

    def connect(self, changing: Value, clause: Value, leaving: Value, place: Value) -> Value:
        """A clause joins at the end, or leaves and is replaced by the last.

        While none does, the result is the entry at `place`, as `Forwarded` gives it.
        """
        m, bits = self._m, len(clause)
        end = wire(m, "list_end", Mux(leaving, self.length - 1, self.length)[:bits])
        with m.If(changing):
            m.d.sync += self.length.eq(Mux(leaving, self.length - 1, self.length + 1))
        entries = Forwarded(m, "listed", self._entries, Mux(changing, end, place))
        places = Forwarded(m, "place", self._places, clause)

        late = Forwarded.latency
        changing = delay(m, "changing", changing, late, reset=True)
        leaving = delay(m, "leaving", leaving, late)
        moved = wire(m, "moved", Mux(leaving, entries.word, delay(m, "joining", clause, late)))
        moved_to = wire(m, "moved_to", Mux(leaving, places.word, delay(m, "list_end", end, late)))
        entries.write(changing, moved_to, moved)
        places.write(changing, moved, moved_to)
        return entries.word
