"""The designs worth trying for a target, each with a rough area to order them by.

Areas are in µm² on Nangate45, and count only what differs between candidates.
"""

import math
from collections.abc import Callable, Hashable, Iterator
from functools import partial
from itertools import product
from typing import NamedTuple

from msgspec import Struct

from coopmc.golden.cores.exp import TABLE_SIZES, paper_step_exponent
from coopmc.golden.designs.dither import Dither
from coopmc.golden.designs.generator import state_bits_for
from coopmc.golden.designs.gumbel import GumbelDesign
from coopmc.golden.designs.logistic import LogisticDesign
from coopmc.golden.designs.noise import gumbel_tail, logistic_tail, thresholds
from coopmc.golden.designs.paper import PaperDesign
from coopmc.golden.designs.weigher import Weigher
from coopmc.golden.formats import NATS_PER_UNIT, LogFormat, index_bits

GibbsDesign = GumbelDesign | LogisticDesign | PaperDesign

GENERATOR_BIT_AREA = 11.5
MOST_DITHER_BITS = 10


class Request(Struct, frozen=True, kw_only=True):
    """What is asked of a `gibbs` core. The paper's options are None where they are ours to pick."""

    labels: int
    lanes: int
    log: LogFormat
    sampler: str
    max_error: float
    reach: float
    table_size: int | None = None
    table_bits: int | None = None
    threshold_bits: int | None = None
    index: str = "dither"
    exp: str = "table"
    dynorm: bool = True


class Candidate(NamedTuple):
    area: float
    build: Callable[[], GibbsDesign]
    family: Hashable = None  # shared by those that differ only in how fine their table is


def candidates(request: Request) -> list[Candidate]:
    """Smallest first."""
    if request.sampler != "gumbel":
        family = _paper
    else:
        family = _logistic if request.labels == request.lanes == 2 else _gumbel
    return sorted(family(request), key=lambda candidate: candidate.area)


def _bits_for(ratio: float) -> int:
    return math.ceil(math.log2(ratio))


def _coarsest_shift(log: LogFormat, nats: float) -> int:
    """The shift that makes steps of at most `nats`, and of at most one unit."""
    return min(log.fraction_bits, math.floor(math.log2(nats / log.nats_per_code)))


def _dithers(request: Request) -> Iterator[Dither]:
    """A step of h nats costs about h²/50 of TV, and each nat that is cut off up to a quarter."""
    log, error = request.log, request.max_error
    coarsest = _coarsest_shift(log, math.sqrt(error * 62))
    most_cut = max(0, math.floor(math.log2(1 + 3 * error / log.nats_per_code)))
    for shift in (coarsest, coarsest - 1):
        widths = {min(max(0, shift - cut), MOST_DITHER_BITS) for cut in (most_cut, most_cut - 1)}
        yield from (Dither(log, shift, bits) for bits in sorted(widths) if bits <= max(shift, 0))


def _gumbel(request: Request) -> Iterator[Candidate]:
    lanes, fine = request.lanes, _bits_for(1 / request.max_error)
    # The word must resolve the best of all the labels' noises, and reach far enough. Long vectors
    # are costly to try, so they start from a word that is sure to be wide enough.
    resolution = index_bits(request.labels) + fine - (4 if request.labels <= 1024 else 2)
    shortest = max(resolution, fine, _bits_for(math.exp(request.reach)) - 3)
    for dither, word_bits, mantissa_bits in product(
        _dithers(request),
        range(shortest, shortest + 5),
        range(max(2, fine - 3), fine + 2, 1 + (fine > 7)),
    ):
        step = dither.keys.nats_per_code
        levels = (word_bits * math.log(2) + 1.5) / step
        key_bits = _bits_for(2 ** (dither.keys.bits - 1) + levels)
        level_area = 0.4 * mantissa_bits + 0.6
        # Where a table starts matters only while its thresholds are coarse.
        phases = (0.5, 0, 0.25, 0.75) if fine <= 8 else (0.5,)
        tables = [
            (phase, partial(thresholds, gumbel_tail(step, phase, less), word_bits, mantissa_bits))
            for less, phase in product((0, step**2 / 5), phases)
        ]
        for private_bits, group_size, head_bits in _sharings(request, word_bits, fine):
            groups = (1 << index_bits(lanes)) // group_size
            shared_bits = word_bits - private_bits
            tail_levels = (shared_bits - head_bits) * math.log(2) / step
            area = (
                GENERATOR_BIT_AREA
                * state_bits_for(lanes * private_bits + groups * shared_bits + 10)
                + lanes * (22 * key_bits + 2 * dither.bits + level_area * (levels - tail_levels))
                + groups * level_area * tail_levels
                + 4 * word_bits
            )
            sharing = (private_bits, group_size, head_bits, shared_bits - head_bits)
            for phase, table in tables:
                build = partial(_build_gumbel, request, dither, sharing, table)
                yield Candidate(area, build, (dither, private_bits, group_size, head_bits, phase))


def _sharings(request: Request, word_bits: int, fine: int) -> Iterator[tuple[int, int, int]]:
    """Private bits, group size and head bits. Sharing costs about 2**-private / 10 of TV."""
    yield word_bits, 1, 0
    slots = 1 << index_bits(request.lanes)
    for private_bits, group_bits, extra in product(
        range(max(2, fine - 4), fine), (1, 2, 3, 4), (0, 1, 2)
    ):
        members = request.lanes * 2**group_bits / slots
        # Larger groups would hurt inputs whose likely labels all fall in one of them.
        safe = 2**group_bits <= slots and members <= 1.2 * 2**private_bits
        # The exact error takes time in proportion to the heads.
        affordable = request.labels << (group_bits + extra) <= 1 << 15 and group_bits + extra <= 5
        if safe and affordable and private_bits + group_bits + extra < word_bits:
            yield private_bits, 1 << group_bits, group_bits + extra


def _build_gumbel(
    request: Request,
    dither: Dither,
    sharing: tuple[int, int, int, int],
    table: Callable[[int], tuple[int, ...]],
) -> GumbelDesign:
    private_bits, group_size, head_bits, tail_bits = sharing
    return GumbelDesign(
        labels=request.labels,
        lanes=request.lanes,
        log=request.log,
        dither=dither,
        private_bits=private_bits,
        group_size=group_size,
        head_bits=head_bits,
        tail_bits=tail_bits,
        thresholds=table(tail_bits),
    )


def _logistic(request: Request) -> Iterator[Candidate]:
    log, fine = request.log, _bits_for(1 / request.max_error)
    coarsest = _coarsest_shift(log, math.sqrt(request.max_error * 170))
    shortest = max(2, fine - 2, _bits_for(math.exp(request.reach)) - 3)
    for shift, word_bits, mantissa_bits in product(
        {max(0, coarsest - finer) for finer in range(3)},
        range(shortest, shortest + 6),
        range(1, fine + 2),
    ):
        step = log.nats_per_code * 2**shift
        table = thresholds(logistic_tail(step), word_bits, mantissa_bits)
        build = partial(
            LogisticDesign,
            labels=2,
            lanes=2,
            log=log,
            shift=shift,
            word_bits=word_bits,
            thresholds=table,
        )
        yield Candidate(word_bits + len(table) * (0.4 * mantissa_bits + 0.6), build)


def _paper(request: Request) -> Iterator[Candidate]:
    labels, fine = request.labels, _bits_for(1 / request.max_error)
    widest = 24 if request.exp == "approx" else 32
    for_reach = _bits_for(math.exp(request.reach)) - 2

    def near(pinned: int | None, least: int, most: int) -> list[int]:
        return (
            [pinned] if pinned else sorted({min(max(least + more, 2), most) for more in range(9)})
        )

    for (dither, step_exponent), table_bits, threshold_bits in product(
        _table_steps(request),
        near(request.table_bits, max(index_bits(labels) + fine - 6, for_reach), widest),
        near(request.threshold_bits, index_bits(labels) + max(fine - 6, for_reach - 1), 32),
    ):
        step = NATS_PER_UNIT[request.log.unit] * 2.0**step_exponent
        entries = request.table_size or math.ceil((table_bits + 1) * math.log(2) / step)
        entries = min(max(entries, TABLE_SIZES[0]), TABLE_SIZES[1])
        key_bits = dither.keys.bits if dither else request.log.bits
        area = (
            labels * (30 * table_bits + 25 * key_bits)
            + request.lanes * (entries * table_bits / 8 + (2 * dither.bits if dither else 0))
            + threshold_bits * (8 * (table_bits + index_bits(labels)) + 30)
        )
        build = partial(
            _build_paper, request, dither, step_exponent, entries, table_bits, threshold_bits
        )
        yield Candidate(area, build)


def _table_steps(request: Request) -> list[tuple[Dither | None, int]]:
    """The dithers to try, each with its table's step as a power of two."""
    log = request.log
    if request.exp == "approx":
        return [(None, 0)]
    if request.table_size:
        shifts = [min(paper_step_exponent(request.table_size) + log.fraction_bits, log.bits - 1)]
    elif request.index == "dither":
        coarse = [dither for dither in _dithers(request) if dither.shift > 0]
        exact = [(None, -log.fraction_bits)] if log.fraction_bits <= 8 else []
        return [*((dither, dither.shift - log.fraction_bits) for dither in coarse), *exact]
    else:
        coarsest = _coarsest_shift(log, request.max_error * 8)
        shifts = sorted({max(0, log.fraction_bits - 12, coarsest - finer) for finer in range(3)})
    return [
        (
            Dither(log, shift, min(shift, MOST_DITHER_BITS))
            if request.index == "dither" and shift > 0
            else None,
            shift - log.fraction_bits,
        )
        for shift in shifts
    ]


def _build_paper(
    request: Request,
    dither: Dither | None,
    step_exponent: int,
    entries: int,
    table_bits: int,
    threshold_bits: int,
) -> PaperDesign:
    keys = dither.keys if dither else request.log
    weigher = Weigher.sized(
        request.labels,
        request.lanes,
        keys,
        exp=request.exp,
        table_size=entries,
        table_bits=table_bits,
        table_step=2.0**step_exponent,
        index="floor" if request.index == "dither" else request.index,
        normalised=request.dynorm,
    )
    return PaperDesign(
        labels=request.labels,
        lanes=request.lanes,
        log=request.log,
        dither=dither,
        weigher=weigher,
        method=request.sampler,
        threshold_bits=threshold_bits,
    )
