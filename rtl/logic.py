"""Combinational idioms. They are expressions, so the Verilog has no `always @*` block."""

from collections.abc import Sequence

from amaranth import Cat, Const, Module, Mux, Shape, Signal, Value

_SMALL_TABLE_BITS = 6  # a decision tree ends in truth tables of this many inputs


def wire(m: Module, name: str, value: Value) -> Signal:
    """Give a value a name in the Verilog and the waveforms."""
    signal = Signal(Value.cast(value).shape(), name=name)
    m.d.comb += signal.eq(value)
    return signal


def rom(entries: Sequence[int], index: Value) -> Value:
    """`entries[index]`, or zero past the end, in the narrowest shape. Each bit is a truth table."""
    entries = entries[: 1 << len(index)]
    shape = Shape.cast(range(min(0, *entries), max(entries) + 1))
    columns = (
        sum((entry >> bit & 1) << row for row, entry in enumerate(entries))
        for bit in range(max(shape.width, 1))
    )
    bits = Cat(_truth_table(column, index) for column in columns)
    return bits.as_signed() if shape.signed else bits


def _truth_table(column: int, index: Value) -> Value:
    rows = 1 << len(index)
    if column.bit_count() in (0, rows):
        return Const(column & 1, 1)
    # Amaranth drops a constant's leading zeros, and a select past its end would be X.
    if column >> (rows - 1):
        return Const(column, rows).bit_select(index, 1)
    return ~Const(column ^ ((1 << rows) - 1), rows).bit_select(index, 1)


def select(index: Value, items: Sequence[Value]) -> Value:
    """`items[index]` as a balanced tree of multiplexers; past the end, one of the items."""
    for bit in index:
        pairs = (items[i : i + 2] for i in range(0, len(items), 2))
        items = [Mux(bit, pair[1], pair[0]) if len(pair) == 2 else pair[0] for pair in pairs]
    return items[0]


def carry_save(a: Value, b: Value, c: Value) -> tuple[Value, Value]:
    """Two numbers with the sum of these three, without a carry chain."""
    return a ^ b ^ c, ((a & b) | (c & (a ^ b))).shift_left(1)


def is_forbidden(log_weight: Value) -> Value:
    return log_weight[-1] & ~log_weight[:-1].any()


def unless_forbidden(forbidden: Value, log_weight: Value, bits: int) -> Value:
    return Mux(forbidden, 1 << (bits - 1), log_weight[:bits])[:bits].as_signed()


def saturate(value: Value, bits: int) -> Value:
    """An unsigned value in `bits`, or all ones if it does not fit."""
    return value if len(value) <= bits else value[:bits] | value[bits:].any().replicate(bits)


def count_thresholds(word: Value, thresholds: Sequence[int], base: int = 0) -> Value:
    """`base` plus the number of thresholds that `word` is under, as a decision tree."""
    values = range(1 << len(word))
    base += sum(each >= len(values) for each in thresholds)
    inside = [each for each in thresholds if 0 < each < len(values)]
    if not inside:
        return Const(base)
    if all(each % 2 == 0 for each in inside):
        return count_thresholds(word[1:], [each // 2 for each in inside], base)
    if len(word) <= _SMALL_TABLE_BITS:
        return rom([base + sum(value < each for each in inside) for value in values], word)

    half = len(word) // 2
    large = [each for each in inside if each > 1 << half]
    if half >= _SMALL_TABLE_BITS and len(large) < len(inside):
        # Asking about many leading zeros at once keeps the tree shallow.
        upper = count_thresholds(word, large, base)
        return Mux(word[half:].any(), upper, count_thresholds(word[:half], inside, base))
    upper = count_thresholds(word[:-1], [each - len(values) // 2 for each in inside], base)
    return Mux(word[-1], upper, count_thresholds(word[:-1], inside, base))
