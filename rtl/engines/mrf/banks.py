"""A memory that the image fills a word at a time, and the engine uses an entry at a time."""

from collections.abc import Sequence

from amaranth import Cat, Const, Module, Signal, Value

from coopmc.golden.engines.mrf.layout import Packing
from coopmc.golden.formats import ceil_div, index_bits
from coopmc.rtl.engines.machine import Ram
from coopmc.rtl.lanes import pieces
from coopmc.rtl.logic import select


class Banks:
    """Consecutive slots lie in different RAMs, enough for a whole word or a whole entry.

    Slots that only pad an entry have no RAM, and read as zero.
    """

    def __init__(self, m: Module, name: str, packing: Packing) -> None:
        self._m, self._name, self._packing = m, name, packing
        self._count = max(packing.stride, packing.per_word)
        depth = max(2, ceil_div(packing.depth * packing.stride, self._count))
        self._rams = {
            bank: Ram(m, f"{name}_{bank}", depth, packing.bits)
            for bank in range(self._count)
            if bank % packing.stride < packing.count
        }

    def word_slot(self, address: Value) -> Value:
        return address.shift_left(index_bits(self._packing.per_word))

    def entry_slot(self, address: Value) -> Value:
        return address.shift_left(index_bits(self._packing.stride))

    def write_word(self, enable: Value, address: Value, word: Value) -> None:
        size = self._packing.per_word
        values = pieces(word, [self._packing.slot_bits] * size)
        self._write(self.word_slot(address), size, [enable] * size, values)

    def write_entry(self, enables: Sequence[Value], address: Value, values: list[Value]) -> None:
        self._write(self.entry_slot(address), self._packing.stride, enables, values)

    def _write(self, slot: Value, size: int, enables: Sequence[Value], values: list[Value]) -> None:
        low = index_bits(self._count)
        for bank, ram in self._rams.items():
            part, place = divmod(bank, size)
            chosen = slot[index_bits(size) : low] == part if size < self._count else 1
            ram.write(enables[place] & chosen, slot[low:], values[place])

    def read(self, slot: Value, enable: Value | int = 1) -> "Reading":
        """Each call makes a port."""
        low = index_bits(self._count)
        first = Signal(low, name=f"{self._name}_bank", reset_less=True)
        with self._m.If(enable):
            self._m.d.sync += first.eq(slot)
        slots = [
            self._rams[bank].read(slot[low:], enable) if bank in self._rams else Const(0)
            for bank in range(self._count)
        ]
        return Reading(self._packing, first, slots)


class Reading:
    """The entry or the word that begins at the slot that was read a cycle before."""

    def __init__(self, packing: Packing, first: Value, slots: list[Value]) -> None:
        self._packing, self._first, self._slots = packing, first, slots

    def entry(self) -> list[Value]:
        return self._run(self._packing.stride)[: self._packing.count]

    def word(self) -> Value:
        bits = self._packing.slot_bits
        return Cat(Cat(slot, Const(0, bits))[:bits] for slot in self._run(self._packing.per_word))

    def _run(self, size: int) -> list[Value]:
        part = self._first[index_bits(size) :]
        return [select(part, self._slots[place::size]) for place in range(size)]
