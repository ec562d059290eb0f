"""From a schedule to the contents of an engine's memories."""

from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from coopmc.golden.engines.graph.schedule import Draw, Problem, Schedule
from coopmc.golden.engines.graph.words import BEAT, DRAW, LANES, MOST_SLACK, NOTHING, ROW, pack
from coopmc.golden.engines.image import Words
from coopmc.golden.formats import Floats, Ints, LogFormat, ceil_div
from coopmc.golden.workloads.bn.graph import Hold
from coopmc.golden.workloads.bn.network import Factor
from coopmc.golden.workloads.bn.program import Indices

if TYPE_CHECKING:
    from coopmc.golden.engines.graph.spec import GraphEngineSpec

MOST_ROWS, MOST_CHAINS = 1 << 18, 8
_CHAIN_COUNTS = (1, 2, 4, MOST_CHAINS)  # that may share an engine
_USUAL_LATENCY = 16


class _Link(NamedTuple):
    draw: int
    source: int  # the draw whose label it reads
    offsets: int
    row: int
    ends: int


class Assembly:
    """The links and tables of one chain, for any engine that they fit.

    A term is a table of one draw: the sum of a factor and of those that need no further variable.
    """

    def __init__(self, schedule: Schedule) -> None:
        self.schedule, draws = schedule, schedule.draws
        self.offsets: list[int] = []
        self.rows = 0
        self.first_counters = np.cumsum([0, *(len(draw.site.states) for draw in draws)])
        self._terms = [self._grouped(draw) for draw in draws]
        self._drawn_by = {v: n for n, draw in enumerate(draws) for v in draw.site.members}
        self._known_offsets: dict[tuple[int, ...], int] = {}
        links = [link for number in range(len(draws)) for link in self._links(number)]
        self.links = np.array(links, np.int64).reshape(-1, len(_Link._fields))
        fitting = draws if self.rows <= MOST_ROWS else ()  # or else it is about to be refused
        self._costs = [self.costs(number, schedule.factors) for number in range(len(fitting))]

    @staticmethod
    @lru_cache(2)  # sizing, checking and compiling all ask for it
    def of(problem: Problem, labels: int) -> "Assembly":
        return Assembly(Schedule(problem, labels))

    @property
    def ample_chains(self) -> int:
        """Enough that the average colour takes as long as the wait for its first label."""
        waiting = _USUAL_LATENCY * len(self.schedule.colours)
        ample = (count for count in _CHAIN_COUNTS if count * len(self.links) >= waiting)
        return next(ample, MOST_CHAINS)

    def needs(self, fraction_bits: int) -> dict[str, int]:
        deepest = (sum(_deepest(costs)) + len(costs) / 2**fraction_bits for costs in self._costs)
        return {
            "labels": int(np.diff(self.first_counters).max(initial=0)),
            "input_bits": int(max(deepest, default=1) * 2**fraction_bits).bit_length() + 1,
            "variables": len(self._terms),
            "counters": int(self.first_counters[-1]),
            "links": len(self.links),
            "offsets": len(self.offsets),
            "rows": self.rows,
        }

    def costs(self, number: int, factors: Sequence[Factor]) -> list[Floats]:
        """A draw's tables: in each row, the nats by which a label is behind the best."""
        site, tables = self.schedule.draws[number].site, []
        for term in self._terms[number]:
            logs = self.schedule.logs(site, term, factors).reshape(-1, len(site.states))
            best = logs.max(axis=1, keepdims=True)
            tables.append(np.where(np.isfinite(best), best, 0) - logs)
        return tables

    def tables(self, log: LogFormat, sharpness: float = 1.0) -> list[Ints]:
        return [encode([sharpness * table for table in costs], log) for costs in self._costs]

    def _grouped(self, draw: Draw) -> list[list[int]]:
        contexts = {n: frozenset(self.schedule.context(draw.site, [n])) for n in draw.factors}
        terms: dict[frozenset[int], list[int]] = {}
        for number in sorted(contexts, key=lambda number: -len(contexts[number])):
            own = contexts[number]
            terms.setdefault(next((c for c in terms if own <= c), own), []).append(number)
        return list(terms.values())

    def _links(self, number: int) -> Iterator[_Link]:
        site = self.schedule.draws[number].site
        beats: list[list[_Link]] = [[] for _ in range(0, len(site.states), LANES)]
        for term in self._terms[number]:
            context = self.schedule.context(site, term)
            # A table of one row still takes a link, whose offsets are all zero.
            sources = self._sources(context) or {number: np.zeros(len(site.states), int)}
            reads = [(source, self._stored(offsets)) for source, offsets in sources.items()]
            for beat in beats:
                beat += (_Link(number, *read, self.rows, NOTHING) for read in reads)
                beat[-1] = beat[-1]._replace(ends=ROW)
                self.rows += self.schedule.graph.entries(context)
        for beat in beats:
            yield from beat[:-1]
            yield beat[-1]._replace(ends=DRAW if beat is beats[-1] else BEAT)

    def _sources(self, context: Sequence[int]) -> dict[int, Ints]:
        """The draws that settle a table's row, and the offset for each of their labels."""
        sources: dict[int, Ints] = {}
        stride = 1
        for variable in reversed(context):
            source = self._drawn_by[variable]
            members, states = self.schedule.draws[source].site
            sources[source] = sources.get(source, 0) + stride * states[:, members.index(variable)]
            stride *= self.schedule.graph.sizes[variable]
        return sources

    def _stored(self, offsets: Ints) -> int:
        key = tuple(offsets.tolist())
        if key not in self._known_offsets:
            self._known_offsets[key] = len(self.offsets)
            self.offsets += key
        return self._known_offsets[key]


def _deepest(costs: Sequence[Floats]) -> list[float]:
    return [float(table.max(where=np.isfinite(table), initial=0)) for table in costs]


def encode(costs: Sequence[Floats], log: LogFormat) -> Ints:
    """A draw's entries, row by row. The top bit forbids a label.

    A model that fits is never clipped. The tables that only prepare a start may be.
    """
    fits = sum(round(nats / log.nats_per_code) for nats in _deepest(costs)) <= log.highest
    ceiling = log.highest if fits else log.highest // len(costs)
    entries = []
    for table in costs:
        rows, labels = table.shape
        codes = np.full((rows, ceil_div(labels, LANES) * LANES), -log.forbidden)
        finite = np.minimum(np.rint(table / log.nats_per_code), ceiling)
        codes[:, :labels] = np.where(np.isfinite(table), finite, -log.forbidden)
        entries.append(codes.reshape(rows, -1, LANES).swapaxes(0, 1).ravel())
    return np.concatenate(entries)


class Linker:
    """Images of an assembly for one engine, with as many chains as it has room for.

    The chains take each draw in turn, and share the tables. So variable `draw * chains + chain` is
    the one that the engine draws in that place of a sweep.
    """

    def __init__(
        self, spec: "GraphEngineSpec", problem: Problem, most_chains: int = MOST_CHAINS
    ) -> None:
        self._spec = spec
        self.assembly = assembly = Assembly.of(problem, spec.labels)
        self.schedule, self.counters = assembly.schedule, int(assembly.first_counters[-1])
        room = min(
            most_chains,
            spec.variables // len(self.schedule.draws),
            spec.counters // self.counters,
            spec.links // len(assembly.links),
        )
        self.chains = max(count for count in _CHAIN_COUNTS if count <= room)
        self._tables = assembly.tables(spec.log)

    def whole(self, starts: Indices) -> Words:
        """`starts` has a joint state of the graph for each chain."""
        draw, source, offsets, row, ends = np.repeat(self.assembly.links, self.chains, axis=0).T
        chain = np.arange(len(draw)) % self.chains
        distance = ((draw - source - 1) % len(self.schedule.draws) + 1) * self.chains
        slack = np.minimum(distance - 1, MOST_SLACK)
        order, spec = np.lexsort((chain, draw)), self._spec
        links = pack(spec.link_fields, source=source * self.chains + chain, slack=slack, ends=ends)
        firsts = self.assembly.first_counters[:-1, None] + self.counters * np.arange(self.chains)
        return self.patch(
            links=links[order],
            addresses=pack(spec.address_fields, offsets=offsets, row=row)[order],
            offsets=self.assembly.offsets,
            tables=self.tables(),
            labels=self.labels(starts),
            first_counters=firsts,
        )

    def patch(self, **sections: ArrayLike) -> Words:
        """An image that clears the counters, and replaces these sections alone."""
        links, variables = len(self.assembly.links), len(self.schedule.draws)
        extent = np.array([links, variables, self.counters]) * self.chains - [1, 1, 0]
        nothing: dict[str, ArrayLike] = {section.name: [] for section in self._spec.sections}
        return self._spec.image(**nothing | sections | {"extent": extent})

    def labels(self, starts: Indices) -> Ints:
        states = starts[:, None]
        matches = (states[..., site.members] == site.states for site, *_ in self.schedule.draws)
        return np.array([match.all(axis=-1).argmax(axis=-1) for match in matches])

    def tables(self, hold: Hold | None = None) -> Ints:
        tables = list(self._tables)
        if hold:
            changed = self.schedule.holding(hold)
            factors = [changed.get(n, factor) for n, factor in enumerate(self.schedule.factors)]
            for number, draw in enumerate(self.schedule.draws):
                if not changed.keys().isdisjoint(draw.factors):
                    tables[number] = encode(self.assembly.costs(number, factors), self._spec.log)
        return np.concatenate(tables)

    def counted(self) -> Iterator[tuple[int, int, int]]:
        """Each variable and state of the graph, with each of a chain's counters that count it."""
        for first, draw in zip(self.assembly.first_counters, self.schedule.draws, strict=False):
            for counter, states in enumerate(draw.site.states.tolist(), int(first)):
                for variable, state in zip(draw.site.members, states, strict=True):
                    yield variable, state, counter

    def legend(self) -> dict[str, Any]:
        graph = self.schedule.graph
        names, states = graph.network.variables, graph.network.states
        counters: dict[str, dict[str, list[int]]] = {
            names[variable]: {state: [] for state in states[variable]} for variable in graph.free
        }
        for free, remaining, counter in self.counted():
            variable = graph.free[free]
            state = graph.domains[variable][remaining]
            counters[names[variable]][states[variable][state]].append(counter)
        return {
            "chains": self.chains,
            "blocks": self.schedule.blocks,
            "updates_per_sweep": self.chains * len(self.schedule.draws),
            "counters_per_chain": self.counters,
            "counters": counters,
            "settled": {
                names[variable]: states[variable][domain[0]]
                for variable, domain in enumerate(graph.domains)
                if len(domain) == 1
            },
        }
