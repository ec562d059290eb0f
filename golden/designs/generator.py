"""The random generator: banks of xor-rotate registers, each of full period.

One step of a bank is three layers of `x ^= rotate(x)`. Each layer leaves one bit, its hole, alone.
That makes the layer triangular, so it is invertible and a state that is not zero never becomes
zero. A new bit depends on about eight old ones, for three XOR gates. Every bank has its own
primitive characteristic polynomial, so its period is 2**width - 1 and no two banks are related.

A seed s loads 2s + 1, which is never zero, into every bank. `WARM_UP_STEPS` follow, in which one
tap is gated by another bit. Without that non-linear tap, the streams of seeds 0, 1, 2 and 3 would
XOR to zero for ever.
"""

import heapq
import math
import random
from collections import Counter
from collections.abc import Iterator, Sequence
from functools import cache
from itertools import combinations, islice, permutations
from pathlib import Path
from typing import Any

import msgspec
from msgspec import Struct

from coopmc.golden.cache import cached_folder, digest

SEED_BITS = 32
WARM_UP_STEPS = 32
LAYERS = 3

# The prime factors of 2**width - 1, for each width that a bank may have.
PERIOD_FACTORS = {
    48: (3, 5, 7, 13, 17, 97, 241, 257, 673),
    49: (127, 4432676798593),
    50: (3, 11, 31, 251, 601, 1801, 4051),
    51: (7, 103, 2143, 11119, 131071),
    52: (3, 5, 53, 157, 1613, 2731, 8191),
    53: (6361, 69431, 20394401),
    54: (3, 7, 19, 73, 87211, 262657),
    55: (23, 31, 89, 881, 3191, 201961),
    56: (3, 5, 17, 29, 43, 113, 127, 15790321),
    57: (7, 32377, 524287, 1212847),
    58: (3, 59, 233, 1103, 2089, 3033169),
    59: (179951, 3203431780337),
    60: (3, 5, 7, 11, 13, 31, 41, 61, 151, 331, 1321),
    61: (2305843009213693951,),
    62: (3, 715827883, 2147483647),
    63: (7, 73, 127, 337, 92737, 649657),
}
NARROWEST, WIDEST = min(PERIOD_FACTORS), max(PERIOD_FACTORS)


class Bank(Struct, frozen=True):
    width: int
    rotations: tuple[int, ...]
    holes: tuple[int, ...]

    def mask(self, layer: int) -> int:
        return (1 << self.width) - 1 - (1 << self.holes[layer])

    @property
    def gated_tap(self) -> int:
        """The end of the first layer's chain: gating its tap keeps the layer triangular."""
        return (self.holes[0] - self.rotations[0]) % self.width


class Slice(Struct, frozen=True, array_like=True):
    """The state bits that one consumer reads."""

    bank: int
    offset: int
    bits: int


class GeneratorDesign(Struct, frozen=True):
    banks: tuple[Bank, ...]
    slices: tuple[Slice, ...]

    @property
    def state_bits(self) -> int:
        return sum(bank.width for bank in self.banks)


def mix(state: Any, width: Any, rotation: Any, mask: Any) -> Any:
    """One layer of a step. The compiled model runs this same function."""
    return state ^ (((state << rotation) | (state >> (width - rotation))) & mask)


def design_generator(consumers: Sequence[int]) -> GeneratorDesign:
    """The smallest generator that gives each consumer its own fresh bits at every step."""
    widths, slices = _pack(consumers)
    return GeneratorDesign(_banks(tuple(widths)), slices)


def state_bits_for(total_bits: int) -> int:
    """Nearly `design_generator(...).state_bits`, without the search for taps."""
    banks = math.ceil(total_bits / (WIDEST - 1))
    return max(total_bits + banks, banks * NARROWEST)


def _pack(consumers: Sequence[int]) -> tuple[list[int], tuple[Slice, ...]]:
    """Deal the consumers, widest first, over the fewest banks that hold them.

    A bank's top bit is the last layer's hole. It mixes the fewest bits, so nothing reads it.
    """
    order = sorted(range(len(consumers)), key=lambda consumer: -consumers[consumer])
    count = max(1, math.ceil(sum(consumers) / (WIDEST - 1)))
    while True:
        loads = [(0, bank) for bank in range(count)]
        slices = {}
        for consumer in order:
            load, bank = loads[0]
            slices[consumer] = Slice(bank, load, consumers[consumer])
            heapq.heapreplace(loads, (load + consumers[consumer], bank))
        if max(loads)[0] < WIDEST:
            widths = [max(NARROWEST, load + 1) for load, _ in sorted(loads, key=lambda x: x[1])]
            return widths, tuple(slices[consumer] for consumer in range(len(consumers)))
        count += 1


@cache
def _banks(widths: tuple[int, ...]) -> tuple[Bank, ...]:
    """Each takes about 20 ms to find, and a wide core has dozens."""

    def build(folder: Path) -> None:
        supplies = {width: _full_period_banks(width) for width in widths}
        banks = [next(supplies[width]) for width in widths]
        (folder / "banks.json").write_bytes(msgspec.json.encode(banks))

    folder = cached_folder("banks", digest(widths, Path(__file__).read_bytes()), build)
    return msgspec.json.decode((folder / "banks.json").read_bytes(), type=tuple[Bank, ...])


def _full_period_banks(width: int) -> Iterator[Bank]:
    """Banks of one width, each with another primitive polynomial, always in the same order."""
    draws = random.Random(width)  # random() alone is stable across Python versions
    units = [rotation for rotation in range(1, width) if math.gcd(rotation, width) == 1]
    seen = set()
    while True:
        rotations = tuple(units[int(draws.random() * len(units))] for _ in range(LAYERS))
        holes = (*(int(draws.random() * (width - 1)) for _ in range(LAYERS - 1)), width - 1)
        if not _taps_stay_apart(rotations, width):
            continue
        bank = Bank(width, rotations, holes)
        polynomial = _minimal_polynomial(list(islice(_lowest_bits(bank), 2 * width)))
        if polynomial not in seen and _is_primitive(polynomial, width):
            seen.add(polynomial)
            yield bank


def _taps_stay_apart(rotations: tuple[int, ...], width: int) -> bool:
    """Whether the eight taps of a bit are distinct, are not neighbours, and are not evenly spaced.

    If two bits shared six taps, their XOR would depend on only four old bits or fewer, which
    can show in pairs of successive labels.
    """
    taps = [sum(some) for size in range(LAYERS + 1) for some in combinations(rotations, size)]
    shared = Counter((a - b) % width for a, b in permutations(taps, 2))
    return not shared[0] and not shared[1] and max(shared.values()) <= 5


def _lowest_bits(bank: Bank) -> Iterator[int]:
    layers = [(rotation, bank.mask(layer)) for layer, rotation in enumerate(bank.rotations)]
    state = 1
    while True:
        yield state & 1
        for rotation, mask in layers:
            state = mix(state, bank.width, rotation, mask)


def _minimal_polynomial(bits: list[int]) -> int:
    """Berlekamp-Massey over GF(2); bit i of the result is the coefficient of x**i."""
    polynomial, previous, length, history = 1, 1, 0, 0
    for position, bit in enumerate(bits):
        history = history << 1 | bit
        previous <<= 1
        if (polynomial & history).bit_count() & 1:
            corrected = polynomial ^ previous
            if 2 * length <= position:
                previous, length = polynomial, position + 1 - length
            polynomial = corrected
    return polynomial


def _is_primitive(polynomial: int, degree: int) -> bool:
    if polynomial.bit_length() != degree + 1 or polynomial.bit_count() % 2 == 0:
        return False
    period = (1 << degree) - 1
    return _power_of_x(period, polynomial) == 1 and all(
        _power_of_x(period // factor, polynomial) != 1 for factor in PERIOD_FACTORS[degree]
    )


def _power_of_x(exponent: int, modulus: int) -> int:
    power = 1
    for digit in f"{exponent:b}":
        power = int(f"{power:b}", 4) << int(digit)  # squaring over GF(2) spreads the bits
        while (excess := power.bit_length() - modulus.bit_length()) >= 0:
            power ^= modulus << excess
    return power
