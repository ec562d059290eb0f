"""Many frames, in blocks that threads share. A block's number fixes its noise and its stream."""

import math
import time
from collections.abc import Callable
from concurrent.futures import FIRST_EXCEPTION, ThreadPoolExecutor, wait
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from coopmc.golden.backends import Backend, Demand, Stream
from coopmc.golden.formats import Floats, ceil_div
from coopmc.golden.workloads.ldpc.channel import Bits, transmit
from coopmc.golden.workloads.ldpc.code import Code
from coopmc.golden.workloads.ldpc.mcwbf import Chain, Energy, decode, normalised
from coopmc.golden.workloads.ldpc.tree import MOST_CHILDREN

_BITS_PER_BLOCK = 1 << 16
_MOST_STREAMS = 64
_LANES = 4
_SECONDS_BETWEEN_REPORTS = 0.1


class Outcomes(NamedTuple):
    """One entry for each frame."""

    flips: NDArray[np.int32]
    decoded: NDArray[np.bool_]  # whether it reached a codeword


@dataclass(kw_only=True)
class Decoder:
    code: Code
    energy: Energy
    most_flips: int
    backend: Backend
    seed: int
    threads: int
    progress: Callable[[int], None]  # hears how many frames are done
    seconds: float = 0.0
    frames_done: int = 0

    def decode(self, soft: Floats) -> tuple[Outcomes, Bits]:
        """The outcomes, and the word at which each frame's chain ended."""
        words = np.empty(soft.shape, np.int8)

        def fill_block(rows: slice, decode_block: Callable[[Floats], Bits]) -> None:
            words[rows] = decode_block(soft[rows])

        return self._run(len(soft), fill_block), words

    def simulate(self, ebn0_db: float, frames: int) -> tuple[Outcomes, NDArray[np.int32]]:
        """The outcomes, and the number of wrong bits in each frame."""
        errors = np.empty(frames, np.int32)

        def fill_block(rows: slice, decode_block: Callable[[Floats], Bits]) -> None:
            generator = np.random.default_rng([self.seed, rows.start])
            sent, received = transmit(self.code, ebn0_db, rows.stop - rows.start, generator)
            errors[rows] = (decode_block(received) != sent).sum(axis=1)

        transmit(self.code, ebn0_db, 0, np.random.default_rng(0))  # compiles it
        return self._run(frames, fill_block), errors

    def _run(
        self, frames: int, fill_block: Callable[[slice, Callable[[Floats], Bits]], None]
    ) -> Outcomes:
        outcomes = Outcomes(np.empty(frames, np.int32), np.empty(frames, np.bool_))
        size = ceil_div(_BITS_PER_BLOCK, self.code.bits)
        count = min(ceil_div(frames, size), _MOST_STREAMS)
        largest_total = self.energy.span(self.code) + math.log(self.code.bits) + 1
        demand = Demand(MOST_CHILDREN, largest_total, core_defaults={"lanes": _LANES})
        stop, done = np.zeros(1, np.bool_), [0] * count

        def decode_rows(stream: Stream, chain: Chain, rows: slice, soft: Floats) -> Bits:
            words = np.empty(soft.shape, np.int8)
            flips, decoded = outcomes.flips[rows], outcomes.decoded[rows]
            decode(stream, chain, normalised(soft), self.most_flips, words, flips, decoded, stop)
            return words

        def work(number: int, stream: Stream) -> None:
            chain = Chain.of(self.code, self.energy)
            for first in range(number * size, frames, count * size):
                if stop[0]:
                    return
                rows = slice(first, min(first + size, frames))
                fill_block(rows, partial(decode_rows, stream, chain, rows))
                done[number] += rows.stop - first

        with (
            self.backend.streams(demand, self.seed, count) as streams,
            ThreadPoolExecutor(self.threads) as pool,
        ):
            nothing = np.empty((0, self.code.bits))
            decode_rows(streams[0], Chain.of(self.code, self.energy), slice(0), nothing)  # compiles
            started = time.perf_counter()
            try:
                running = {pool.submit(work, *each) for each in enumerate(streams)}
                while running:
                    ended, running = wait(running, _SECONDS_BETWEEN_REPORTS, FIRST_EXCEPTION)
                    for task in ended:
                        task.result()
                    self.progress(self.frames_done + sum(done))
            finally:
                stop[0] = True
        self.seconds += time.perf_counter() - started
        self.frames_done += frames
        return outcomes
