"""Which variables are drawn together, and in what order.

A block is drawn exactly, given the rest, by bucket elimination: its variables are summed out one by
one, each leaving a message for the later ones, and then drawn in the opposite order. A limit bounds
the joint states of any variable and its message, which is to say the treewidth.
"""

import heapq
import math
from collections.abc import Callable, Iterable, Mapping
from itertools import combinations
from typing import NamedTuple

import numpy as np

from coopmc.golden.workloads.bn.graph import Graph
from coopmc.golden.workloads.bn.network import Factor, factors_by_variable

# One block's messages are computed once, but those of several in every sweep.
WHOLE_LIMIT, PART_LIMIT = 1 << 24, 1 << 6
_LARGEST_SEED = 1 << 12
_MOST_MESSAGE_ENTRIES = 1 << 24
_MOST_SHARED = 12  # variables that a block takes from earlier ones
# Couplings in nats: one not worth a block's messages, one too strong to cut, and that of a zero.
_LOOSE, TIGHT, _RIGID = 1.0, 3.0, 30.0

Order = dict[int, set[int]]  # each variable, as it is summed out, and those of its message


class Bucket(NamedTuple):
    variable: int
    factors: list[int]
    message: tuple[int, ...]  # its variables; the last one's bucket takes it


class Plan(NamedTuple):
    blocks: list[list[Bucket]]
    barren: dict[int, int]  # variables that are drawn last, each from this one factor

    @property
    def is_exact(self) -> bool:
        """Whether every sweep is an independent draw from the posterior."""
        return len(self.blocks) == 1


def single_sites(graph: Graph) -> Plan:
    """The paper's schedule (eq. 5)."""
    touching = factors_by_variable(len(graph.sizes), graph.factors)
    return Plan([[Bucket(variable, own, ())] for variable, own in enumerate(touching)], {})


def blocked(graph: Graph, limit: int | None) -> Plan:
    """One block if it fits the limit, or else several that overlap."""
    barren = {} if limit else barren_variables(graph)
    planner = _Planner(graph, barren)
    tail = [Bucket(variable, [factor], ()) for variable, factor in barren.items()]
    whole = planner.whole(limit or WHOLE_LIMIT)
    if whole is not None:
        return Plan([tail + planner.buckets(whole)], barren)
    blocks = [planner.buckets(order) for order in planner.parts(limit)]
    return Plan([*blocks, tail] if tail else blocks, barren)


def barren_variables(graph: Graph) -> dict[int, int]:
    """Variables with no evidence below them, children first. Their messages would be constant."""
    touching = [set(own) for own in factors_by_variable(len(graph.sizes), graph.factors)]
    barren, waiting = {}, list(range(len(touching)))
    while waiting:
        variable = waiting.pop()
        if len(touching[variable]) == 1:
            [number] = touching[variable]
            scope, table = graph.factors[number]
            sums = (table / table.max()).sum(axis=scope.index(variable))
            if np.ptp(sums) <= 1e-12:
                barren[variable] = number
                for member in scope:
                    touching[member].remove(number)
                waiting += scope
    return barren


def coupling(factor: Factor) -> float:
    """The range of a factor's log that is left once each variable's own effect is taken out."""
    if not factor.table.all():
        return _RIGID
    logs = np.log(factor.table)
    for axis in range(logs.ndim):
        logs -= logs.mean(axis=tuple(set(range(logs.ndim)) - {axis}), keepdims=True)
    return min(2 * float(np.ptp(logs)), _RIGID)


def elimination_order(
    neighbours: Mapping[int, set[int]], entries: Callable[[Iterable[int]], int], limit: int
) -> Order:
    """Each time the variable that joins the fewest pairs of its neighbours, while any fits."""
    links = {variable: set(others) for variable, others in neighbours.items()}

    def cost(variable: int) -> tuple[float, int, int]:
        others = links[variable]
        # The first test spares a hub the second.
        if len(others) >= limit.bit_length() or entries([variable, *others]) > limit:
            return math.inf, 0, variable
        unjoined = sum(b not in links[a] for a, b in combinations(others, 2))
        return unjoined, entries(others), variable

    costs = {variable: cost(variable) for variable in links}
    queue, order, stored = sorted(costs.values()), Order(), 0
    while links:
        unjoined, size, variable = cheapest = heapq.heappop(queue)
        if variable in order or cheapest != costs[variable]:
            continue
        stored += size
        if unjoined == math.inf or stored > _MOST_MESSAGE_ENTRIES:
            break
        order[variable] = others = links.pop(variable)
        changed = set(others)
        for other in others:
            links[other].remove(variable)
        for a, b in combinations(others, 2):
            if b not in links[a]:
                changed |= links[a] & links[b]
                links[a].add(b)
                links[b].add(a)
        for other in changed:
            costs[other] = cost(other)
            heapq.heappush(queue, costs[other])
    return order


class _Planner:
    def __init__(self, graph: Graph, barren: dict[int, int]) -> None:
        self._entries, self._factors = graph.entries, graph.factors
        left_out = set(barren.values())
        self._touching = {
            variable: [number for number in own if number not in left_out]
            for variable, own in enumerate(factors_by_variable(len(graph.sizes), graph.factors))
            if variable not in barren
        }
        self._neighbours = {
            variable: {other for n in own for other in graph.factors[n].scope} - {variable}
            for variable, own in self._touching.items()
        }

    def buckets(self, order: Order) -> list[Bucket]:
        """Each factor goes to the first of its variables to be summed out."""
        rank = {variable: place for place, variable in enumerate(order)}
        buckets, taken = [], set[int]()
        for variable, message in order.items():
            own = [number for number in self._touching[variable] if number not in taken]
            taken.update(own)
            buckets.append(Bucket(variable, own, tuple(sorted(message, key=lambda v: -rank[v]))))
        return buckets

    def whole(self, limit: int) -> Order | None:
        order = elimination_order(self._neighbours, self._entries, limit)
        return order if len(order) == len(self._neighbours) else None

    def parts(self, limit: int | None) -> list[Order]:
        """Blocks around each tight factor that none holds yet, and then each variable left."""
        numbers = sorted({number for own in self._touching.values() for number in own})
        couplings = {number: coupling(self._factors[number]) for number in numbers}
        tight = sorted((n for n in numbers if couplings[n] > TIGHT), key=lambda n: -couplings[n])
        seeds = [self._factors[number].scope for number in tight]
        homes: dict[int, set[int]] = {variable: set() for variable in self._touching}
        parts: list[Order] = []
        for seed in [*seeds, *((variable,) for variable in homes)]:
            held = set.intersection(*(homes[variable] for variable in seed))
            # Unless the user has set the limit, it gives way to a tight factor's own table.
            room = limit or max(PART_LIMIT, min(self._entries(seed), _LARGEST_SEED))
            if not held and (len(seed) == 1 or self._entries(seed) <= room):
                parts.append(self._grown(seed, couplings, homes, room))
                for variable in parts[-1]:
                    homes[variable].add(len(parts))
        return parts

    def _grown(
        self,
        seed: tuple[int, ...],
        couplings: dict[int, float],
        homes: dict[int, set[int]],
        limit: int,
    ) -> Order:
        """Outwards along the strongest couplings. The last to join is summed out first."""
        messages, rank = Order(), dict[int, int]()
        queue = sorted((-math.inf, 0, variable) for variable in seed)
        tried, shared, stored = set(), 0, 0
        while queue and stored < _MOST_MESSAGE_ENTRIES:
            _, _, variable = heapq.heappop(queue)
            has_enough_shared = shared >= _MOST_SHARED and variable not in seed
            if variable in tried or (homes[variable] and has_enough_shared):
                continue
            tried.add(variable)
            widened = self._joined(variable, messages, rank, limit)
            if widened is None:
                continue
            stored += sum(map(self._entries, widened.values()))
            messages |= widened
            rank[variable] = len(rank)
            shared += bool(homes[variable])
            for number in self._touching[variable]:
                for other in self._factors[number].scope if couplings[number] > _LOOSE else ():
                    heapq.heappush(queue, (-couplings[number], len(rank), other))
        return {variable: messages[variable] for variable in reversed(rank)}

    def _joined(
        self, variable: int, messages: Order, rank: dict[int, int], limit: int
    ) -> Order | None:
        """The messages that change if `variable` joins; None if one would pass the limit."""
        message = rank.keys() & self._neighbours[variable]
        widened = {variable: message}
        while message:
            if self._entries([variable, *message]) > limit:
                return None
            variable = max(message, key=rank.__getitem__)
            message = messages[variable] | (message - {variable})
            if message == messages[variable]:
                break
            widened[variable] = message
        return widened
