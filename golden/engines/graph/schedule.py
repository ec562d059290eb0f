"""What the engine draws in a sweep, from which factors, and in what order.

Gibbs sampling is stopped by a deterministic table, and slowed by one that is nearly so. There are
two cures. Variables can be merged into one, whose labels are their possible joint states. And a
variable can be folded: summed out of the graph, and drawn afterwards given what is left.
"""

import math
from collections import defaultdict
from collections.abc import Iterable, Sequence
from itertools import count
from typing import NamedTuple

import numpy as np

from coopmc.errors import InputError
from coopmc.golden.formats import Floats, Ints
from coopmc.golden.workloads.bn.blocks import (
    PART_LIMIT,
    TIGHT,
    barren_variables,
    coupling,
    elimination_order,
)
from coopmc.golden.workloads.bn.feasible import knots
from coopmc.golden.workloads.bn.graph import Graph, Hold
from coopmc.golden.workloads.bn.network import Factor, factors_by_variable
from coopmc.golden.workloads.bn.program import Indices
from coopmc.golden.workloads.bn.starts import Starts

USUAL_LABELS, MOST_LABELS = 8, 1024
_WHOLE_LIMIT = 1 << 12  # joint states in one table, if that folds the whole graph


class Problem(NamedTuple):
    """What the engine compiles: a graph, and `bn`'s options for its blocks."""

    graph: Graph
    single_site: bool = False
    block_limit: int | None = None


class Site(NamedTuple):
    """One of the engine's variables."""

    members: tuple[int, ...]
    states: Ints  # of each member, in a row for each label


class Draw(NamedTuple):
    site: Site
    factors: list[int]
    message: int | None = None  # the factor that folding it left behind


class Schedule:
    """A site is known by its first member. Factors hold logs, and keep the graph's variables."""

    def __init__(self, problem: Problem, labels: int) -> None:
        self.graph = graph = problem.graph
        with np.errstate(divide="ignore"):
            self.factors = [Factor(scope, np.log(table)) for scope, table in graph.factors]
        # Each variable gets a factor of its own, through which a scout can be held.
        self.factors += [Factor((v,), np.zeros(size)) for v, size in enumerate(graph.sizes)]
        self.home = list(range(len(graph.sizes)))
        self._sites = {v: Site((v,), np.arange(n)[:, None]) for v, n in enumerate(graph.sizes)}
        self._touching = [set(own) for own in factors_by_variable(len(self.home), self.factors)]
        self._folded: list[Draw] = []
        self.barren = {} if problem.single_site else barren_variables(graph)
        if not problem.single_site:
            self._reduce(problem.block_limit, labels)
        self.colours = self._coloured()
        self.draws = [draw for colour in self.colours for draw in colour]

    @property
    def blocks(self) -> int:
        return max(1, len(self._sites))

    def first_states(self, starts: Starts, count: int) -> Indices:
        """A folded variable is drawn before it is read, so with no others any state will do."""
        return starts.scattered(count) if self._sites else np.zeros((count, len(self.home)), "u4")

    def context(self, site: Site, factors: Iterable[int]) -> tuple[int, ...]:
        """The variables that some factors have, besides the site's own."""
        scopes = (self.factors[number].scope for number in factors)
        return tuple(sorted(set[int]().union(*scopes) - set(site.members)))

    def logs(self, site: Site, numbers: Sequence[int], factors: Sequence[Factor]) -> Floats:
        """The sum of some factors, with an axis for each variable of their context, then labels."""
        context = self.context(site, numbers)
        shape = (*(self.graph.sizes[variable] for variable in context), len(site.states))
        states = dict(zip(context, np.indices(shape, sparse=True), strict=False))
        states |= zip(site.members, site.states.T, strict=True)
        total = np.zeros(shape)
        for number in numbers:
            scope, table = factors[number]
            total += table[tuple(states[variable] for variable in scope)]
        return total

    def holding(self, hold: Hold) -> dict[int, Factor]:
        """The factors that change if a variable may take only one state."""
        variable, state = hold
        only = np.where(np.arange(self.graph.sizes[variable]) == state, 0.0, -np.inf)
        own, factors = len(self.graph.factors) + variable, list(self.factors)
        factors[own] = Factor((variable,), only)
        changed = {own}
        for site, numbers, message in self._folded:
            if message is not None and not changed.isdisjoint(numbers):
                factors[message] = self._message(site, numbers, factors)
                changed.add(message)
        return {number: factors[number] for number in changed}

    def _reduce(self, limit: int | None, labels: int) -> None:
        for variable in self.barren:
            self._fold(variable, is_barren=True)
        for scope, table in self._remaining():
            if np.isneginf(table).any():
                self._merge(scope, min(labels, USUAL_LABELS))
        for site in self._folding_order(limit):
            self._fold(site)

        supports = [Factor(scope, np.isfinite(table)) for scope, table in self._remaining()]
        for scope in knots(self.graph.sizes, supports):
            if not self._merge(scope, MOST_LABELS):
                name = self.graph.network.variables[self.graph.free[scope[0]]]
                raise InputError(
                    f"the deterministic group around {name} needs more than --labels {MOST_LABELS}"
                    ", which no graph-engine has; a higher --block-limit may do without it"
                )

        labels = max([labels, *(len(site.states) for site in self._sites.values())])
        ties = [
            (coupling(Factor(scope, np.exp(table - table.max()))), scope)
            for scope, table in self._remaining()
        ]
        for strength, scope in sorted(ties, reverse=True):
            if strength > TIGHT:
                self._merge(scope, labels)

    def _remaining(self) -> list[Factor]:
        return [self.factors[number] for number in sorted(set[int]().union(*self._touching))]

    def _factors_of(self, site: Site) -> list[int]:
        return sorted(set[int]().union(*(self._touching[member] for member in site.members)))

    def _sources(self, site: Site, factors: Iterable[int]) -> set[int]:
        return {self.home[variable] for variable in self.context(site, factors)}

    def _neighbours(self) -> dict[int, set[int]]:
        return {n: self._sources(site, self._factors_of(site)) for n, site in self._sites.items()}

    def _merge(self, scope: Sequence[int], labels: int) -> bool:
        """Make one site of those that hold `scope`, if it would have no more than `labels`."""
        first, *others = sorted({self.home[variable] for variable in scope})
        site = self._sites[first]
        for other in others:
            if len(site.states) > MOST_LABELS:
                return False
            members, states = joining = self._sites[other]
            # Either one's factors include all that join them, and a hub has many.
            fewer = min(self._factors_of(site), self._factors_of(joining), key=len)
            left, right = np.indices((len(site.states), len(states))).reshape(2, -1)
            site = Site(site.members + members, np.hstack([site.states[left], states[right]]))
            within = [number for number in fewer if not self.context(site, [number])]
            possible = np.isfinite(self.logs(site, within, self.factors))
            site = site._replace(states=site.states[possible])
        if not len(site.states):
            raise self.graph.network.impossible()
        if others and len(site.states) > labels:
            return False
        for other in others:
            del self._sites[other]
        self._sites[first] = site
        for member in site.members:
            self.home[member] = first
        return True

    def _folding_order(self, limit: int | None) -> list[int]:
        """Short of the whole graph, only small tables are worth it: each neighbour needs a copy."""

        def entries(sites: Iterable[int]) -> int:
            return math.prod(self.graph.entries(self._sites[site].members) for site in sites)

        neighbours = self._neighbours()
        order = elimination_order(neighbours, entries, limit or _WHOLE_LIMIT)
        if len(order) < len(neighbours) and not limit:
            order = elimination_order(neighbours, entries, PART_LIMIT)
        return list(order)

    def _fold(self, number: int, *, is_barren: bool = False) -> None:
        site, message = self._sites.pop(number), None
        numbers = self._factors_of(site)
        for variable in (*site.members, *self.context(site, numbers)):
            self._touching[variable].difference_update(numbers)
        if not is_barren:
            message = len(self.factors)
            self.factors.append(self._message(site, numbers, self.factors))
            if np.isneginf(self.factors[message].table).all():
                raise self.graph.network.impossible()
            for variable in self.factors[message].scope:
                self._touching[variable].add(message)
        self._folded.append(Draw(site, numbers, message))

    def _message(self, site: Site, numbers: Sequence[int], factors: Sequence[Factor]) -> Factor:
        total = np.logaddexp.reduce(self.logs(site, numbers, factors), axis=-1)
        return Factor(self.context(site, numbers), np.asarray(total))

    def _coloured(self) -> list[list[Draw]]:
        """Draws of one colour do not read each other, so they can overlap."""
        neighbours, colours = self._neighbours(), dict[int, int]()
        draws: dict[int, list[Draw]] = defaultdict(list)
        for number in sorted(neighbours, key=lambda number: -len(neighbours[number])):
            taken = {colours.get(other) for other in neighbours[number]}
            colours[number] = next(colour for colour in count() if colour not in taken)
            site = self._sites[number]
            draws[colours[number]].append(Draw(site, self._factors_of(site)))
        for draw in reversed(self._folded):
            sources = self._sources(draw.site, draw.factors)
            colour = 1 + max((colours[source] for source in sources), default=-1)
            colours[draw.site.members[0]] = colour
            draws[colour].append(draw)
        return [draws[colour] for colour in sorted(draws)]
