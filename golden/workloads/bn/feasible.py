"""The zeros of the factors as constraints: what they rule out, and joint states that obey them."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from functools import lru_cache

import numpy as np

from coopmc.errors import NoAnswerError
from coopmc.golden.formats import Ints
from coopmc.golden.workloads.bn.network import Factor, factors_by_variable

Domain = tuple[int, ...]  # the states that a variable may still take
_Trail = list[tuple[int, Domain]]  # what to put back, last first

_MOST_DEAD_ENDS = 100_000


class Constraints:
    def __init__(self, sizes: Sequence[int], factors: Iterable[Factor]) -> None:
        self._sizes = sizes
        self._factors = [factor for factor in factors if not factor.table.all()]
        self._touching = factors_by_variable(len(sizes), self._factors)
        self._supported = lru_cache(1 << 16)(self._find_supported)
        self._dead_ends: Counter[int] = Counter()

    def narrowed(self, fixed: Mapping[int, int]) -> list[Domain] | None:
        """The states that no single factor rules out; None if that leaves a variable none."""
        domains = [
            (fixed[variable],) if variable in fixed else tuple(range(size))
            for variable, size in enumerate(self._sizes)
        ]
        return domains if self._propagate(domains, range(len(self._factors)), []) else None

    def solve(self, rng: np.random.Generator, fixed: Mapping[int, int]) -> Ints | None:
        """A joint state of positive weight, blind to how likely it is; None if there is none."""
        domains = self.narrowed(fixed)
        if domains is None:
            return None
        state = rng.integers(self._sizes)
        bound = [variable for variable, touching in enumerate(self._touching) if touching]
        patience = 16
        while True:
            # Each new attempt begins with the variables that have given the most trouble.
            order = sorted(rng.permutation(bound).tolist(), key=lambda v: -self._dead_ends[v])
            trial = list(domains)
            found = self._search(trial, order, state.tolist(), patience)
            if found is not None:
                break
            patience *= 2
            if patience > _MOST_DEAD_ENDS:
                raise NoAnswerError(
                    "no answer: the search for a joint state that fits the evidence gave up. The "
                    "evidence may be impossible; a higher --block-limit may settle it"
                )
        for variable in [*bound, *fixed]:
            state[variable] = trial[variable][0]
        return state if found else None

    def _search(
        self, domains: list[Domain], order: list[int], wishes: list[int], patience: int
    ) -> bool | None:
        """Whether `domains` could be narrowed to one state each; None if patience ran out."""
        choices: list[tuple[int, int, _Trail]] = []
        place = 0
        while place < len(order):
            variable = order[place]
            domain = domains[variable]
            if len(domain) == 1:
                place += 1
                continue
            wish = wishes[variable]
            state = wish if wish in domain else domain[wish % len(domain)]
            choices.append((place, state, []))
            alive = self._restrict(domains, variable, (state,), choices[-1][2])
            while not alive:
                if not choices:
                    return False
                if not (patience := patience - 1):
                    return None
                place, state, trail = choices.pop()
                for changed, before in reversed(trail):
                    domains[changed] = before
                variable = order[place]
                self._dead_ends[variable] += 1
                others = tuple(other for other in domains[variable] if other != state)
                alive = self._restrict(domains, variable, others, choices[-1][2] if choices else [])
        return True

    def _restrict(self, domains: list[Domain], variable: int, to: Domain, trail: _Trail) -> bool:
        trail.append((variable, domains[variable]))
        domains[variable] = to
        return self._propagate(domains, self._touching[variable], trail)

    def _propagate(self, domains: list[Domain], first: Iterable[int], trail: _Trail) -> bool:
        waiting = set(first)
        while waiting:
            number = waiting.pop()
            scope = self._factors[number].scope
            supported = self._supported(number, *[domains[variable] for variable in scope])
            if supported is None:
                return False
            for variable, domain in zip(scope, supported, strict=True):
                if len(domain) < len(domains[variable]):
                    trail.append((variable, domains[variable]))
                    domains[variable] = domain
                    waiting.update(self._touching[variable])
            waiting.discard(number)
        return True

    def _find_supported(self, number: int, *domains: Domain) -> list[Domain] | None:
        """Of each domain, the states that some positive entry within all the domains has."""
        allowed = self._factors[number].table[np.ix_(*domains)] > 0
        if not allowed.any():
            return None
        return [
            tuple(np.compress(allowed.swapaxes(0, axis).reshape(len(d), -1).any(1), d).tolist())
            for axis, d in enumerate(domains)
        ]


def knots(sizes: Sequence[int], factors: Iterable[Factor]) -> list[tuple[int, ...]]:
    """Sets of variables that may have to move together, for a chain to reach every possible state.

    A variable with a state that it can always move to ties nothing, so it is put there, which may
    free others. The factors that still have zeros after that are the knots.
    """
    hard = [factor for factor in factors if not factor.table.all()]
    left = [(scope, table > 0) for scope, table in hard]
    touching = factors_by_variable(len(sizes), hard)
    waiting = {variable for scope, _ in left for variable in scope}
    while waiting:
        variable = waiting.pop()
        safe = np.ones(sizes[variable], bool)
        for scope, allowed in (left[number] for number in touching[variable]):
            rows = allowed.swapaxes(0, scope.index(variable)).reshape(len(safe), -1)
            safe &= (rows == rows.any(axis=0)).all(axis=1)
        for number in touching[variable] if safe.any() else ():
            scope, allowed = left[number]
            rest = tuple(other for other in scope if other != variable)
            left[number] = rest, np.asarray(allowed.take(safe.argmax(), scope.index(variable)))
            waiting.update(rest)
    return [scope for scope, allowed in left if scope and not allowed.all()]
