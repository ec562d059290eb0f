"""Independent chains, advanced together a sweep at a time.

Every sweep opens fresh streams, seeded from the seed and the sweep's number. The tokens' topics are
then a chain's whole state, so it can be saved and resumed even when its core is a simulator.
"""

import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from itertools import pairwise
from threading import Event

import numpy as np

from coopmc.golden.backends import Backend, Stream
from coopmc.golden.formats import Floats
from coopmc.golden.workloads.lda.by_logs import CountLogs, demand_of, sweep_by_logs
from coopmc.golden.workloads.lda.by_products import sweep_by_products
from coopmc.golden.workloads.lda.likelihood import Likelihood
from coopmc.golden.workloads.lda.model import Counts, LdaModel, Snapshot
from coopmc.golden.workloads.lda.state import State

_TOKENS_PER_CALL = 1 << 15  # an interrupt waits for the end of a call


class Chains:
    def __init__(self, model: LdaModel, backend: Backend, seed: int) -> None:
        self.seconds = 0.0  # spent in sweeps
        self._model, self._backend, self._seed = model, backend, seed
        self._demand, self._likelihood = demand_of(model), Likelihood(model)
        self._states: list[State] = []
        self._mean_counts: Floats | None = None
        starts = model.corpus.starts
        cuts = np.searchsorted(starts, np.arange(0, starts[-1], _TOKENS_PER_CALL))
        self._calls = list(pairwise(np.unique([*cuts, model.corpus.document_count]).tolist()))
        with backend.streams(self._demand, seed, 1) as (stream,):
            self._logs = CountLogs.of(model, stream) if backend.core else None

    def start(self, count: int) -> Snapshot:
        """Uniformly random topics, which are the same on every backend."""
        model = self._model
        assigned = np.empty((count, model.corpus.token_count), np.uint16)
        curves = np.empty((count, 1))
        for chain in range(count):
            generator = np.random.default_rng([self._seed_of(0), chain])
            assigned[chain] = generator.integers(model.topics, size=assigned.shape[1], dtype="u2")
            curves[chain] = self._likelihood.per_token(State.of(model, assigned[chain]))
        return Snapshot(assigned, curves)

    def advance(self, start: Snapshot, sweeps: int, threads: int) -> Iterator[Snapshot]:
        """A snapshot after each sweep, up to number `sweeps`. Later sweeps do not change it."""
        assigned = start.assigned.copy()
        curves = np.pad(start.curves, ((0, 0), (0, sweeps - start.sweeps)))
        logs = self._logs.of_word if self._logs else None
        self._states = [State.of(self._model, topics, logs) for topics in assigned]
        with self._backend.streams(self._demand, self._seed, 1) as (stream,):
            self._sweep(stream, self._states[0], 0, 0)  # compiles it
        for number in range(start.sweeps + 1, sweeps + 1):
            started = time.perf_counter()
            curves[:, number] = self._sweep_all(number, threads)
            self.seconds += time.perf_counter() - started
            if self._model.trained is not None and number > sweeps // 2:
                self._add_to_mean(1 / (sweeps - sweeps // 2))
            yield Snapshot(assigned.copy(), curves[:, : number + 1])

    def tables(self, chain: int) -> tuple[Counts | Floats, Counts]:
        """A chain's present counts: documents × topics, and words × topics.

        Trained topics cannot trade places, so the first is then the mean over all chains and over
        the second half of the sweeps.
        """
        state = self._states[chain]
        documents = state.in_document if self._mean_counts is None else self._mean_counts
        return documents[:, : state.topics], state.of_word[:, : state.topics]

    def _add_to_mean(self, weight: float) -> None:
        if self._mean_counts is None:
            self._mean_counts = np.zeros(self._states[0].in_document.shape)
        for state in self._states:
            self._mean_counts += state.in_document * (weight / len(self._states))

    def _seed_of(self, number: int) -> int:
        return int(np.random.SeedSequence([number, self._seed]).generate_state(1, np.uint64)[0])

    def _sweep(self, stream: Stream, state: State, first: int, end: int) -> None:
        if self._logs:
            sweep_by_logs(stream, state, self._logs, first, end)
        else:
            sweep_by_products(stream, state, first, end)

    def _sweep_all(self, number: int, threads: int) -> list[float]:
        abandoned = Event()

        def sweep_one(stream: Stream, state: State) -> float:
            for first, end in self._calls:
                if abandoned.is_set():
                    return np.nan
                self._sweep(stream, state, first, end)
            return self._likelihood.per_token(state)

        count = len(self._states)
        with self._backend.streams(self._demand, self._seed_of(number), count) as streams:
            if min(threads, count) == 1:  # staying on this thread keeps the tables in its cache
                return list(map(sweep_one, streams, self._states))
            with ThreadPoolExecutor(threads) as pool:
                try:
                    return list(pool.map(sweep_one, streams, self._states))
                finally:
                    abandoned.set()
