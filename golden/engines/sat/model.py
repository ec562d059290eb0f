"""`sat-engine`, bit for bit."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from coopmc.golden.engines.device import EngineModel
from coopmc.golden.engines.image import Data, Words
from coopmc.golden.engines.sat.problem import pack_bits, unpack_bits
from coopmc.golden.engines.sat.spec import ANY_CLAUSE, BREAK_COST, COST_SHIFT, SatEngineSpec
from coopmc.golden.formats import Ints
from coopmc.golden.jit import hot, inlined
from coopmc.golden.models.constants import CoreModel, seeded_model
from coopmc.golden.models.core import draw_label
from coopmc.golden.models.generator import bank_table, reseed, step

_CLAUSES, _UNSATISFIED, _FEWEST = range(3)  # the places in `Memories.counts`


class Memories(NamedTuple):
    """The sections, with the assignment and the supports taken apart."""

    counts: Ints
    clauses: Ints
    literals: Ints
    variables: Ints
    occurrences: Ints
    values: NDArray[np.uint8]
    true_counts: Ints
    holders: Ints
    breaks: Ints
    unsatisfied: Ints
    places: Ints


class _Uniform(NamedTuple):
    state: Ints
    banks: Ints
    bits: int


class SatModel(EngineModel):
    spec: SatEngineSpec

    def __init__(self, spec: SatEngineSpec) -> None:
        banks = bank_table(spec.uniform)
        self._uniform = _Uniform(np.empty(len(banks), np.int64), banks, spec.uniform.slices[0].bits)
        self._logs = spec.logarithm.logs(np.arange(spec.clauses + 1))
        super().__init__(spec)

    def set(self, name: str, value: int) -> None:
        super().set(name, value)
        if name == "seed":
            class_seed, uniform_seed = self.spec.clause_seeds(value)
            self._class_sampler = seeded_model(self.spec.class_sampler, class_seed)
            reseed(self._uniform.state, self._uniform.banks, uniform_seed)

    def fill(self, contents: dict[str, Ints]) -> None:
        (clauses,), (unsatisfied,) = contents["clause_count"], contents["unsatisfied_count"]
        holders, true_counts = np.divmod(contents["supports"], 1 << self.spec.count_bits)
        as_given = ("clauses", "literals", "variables", "occurrences", "breaks", "places")
        self.memories = Memories(
            counts=np.array([clauses, unsatisfied, unsatisfied]),
            values=unpack_bits(contents["assignment"]),
            true_counts=true_counts,
            holders=holders,
            unsatisfied=np.pad(contents["unsatisfied"], (0, clauses - unsatisfied)),
            **{name: contents[name] for name in as_given},
        )

    def run(self, sweeps: int, data: Data | None = None) -> int:
        sign = 1 << ANY_CLAUSE.bits - 1
        return _run(
            self.memories,
            self._class_sampler,
            self._uniform,
            self.samplers[0],
            self._logs,
            (self.settings[ANY_CLAUSE.name] ^ sign) - sign,
            self.settings[BREAK_COST.name],
            np.empty(self.spec.clause_length, np.int64),
            sweeps,
        )

    def report(self) -> Words:
        counts = self.memories.counts[_UNSATISFIED:].astype(np.uint32)
        return np.concatenate([pack_bits(self.memories.values), counts])

    @property
    def solved(self) -> bool:
        return not self.memories.counts[_UNSATISFIED]


@hot
def _run(
    memories: Memories,
    class_sampler: CoreModel,
    uniform: _Uniform,
    sampler: CoreModel,
    logs: Ints,
    any_clause: int,
    break_cost: int,
    codes: Ints,
    most: int,
) -> int:
    counts, flips = memories.counts, 0
    while flips < most and counts[_UNSATISFIED]:
        step(uniform.state, uniform.banks)
        fraction = uniform.state[0] & (1 << uniform.bits) - 1
        codes[0], codes[1] = 0, any_clause - logs[counts[_UNSATISFIED]]
        if _draw(class_sampler, codes, 2):
            clause = fraction * counts[_CLAUSES] >> uniform.bits
        else:
            clause = memories.unsatisfied[fraction * counts[_UNSATISFIED] >> uniform.bits]

        literals = memories.literals[memories.clauses[clause] :]
        length = 0
        for literal in literals:
            codes[length] = ~(break_cost * memories.breaks[literal >> 1] >> COST_SHIFT)
            length += 1
            if literal & 1:
                break
        _flip(memories, literals[_draw(sampler, codes, length)] >> 1)
        counts[_FEWEST] = min(counts[_FEWEST], counts[_UNSATISFIED])
        flips += 1
    return flips


@hot
def _draw(sampler: CoreModel, codes: Ints, count: int) -> int:
    """A core that draws no label, as one without DyNorm may, shows label 0."""
    return max(draw_label(sampler, codes, count), 0)


@inlined
def _flip(memories: Memories, variable: int) -> None:
    memories.values[variable] ^= 1
    for occurrence in memories.occurrences[memories.variables[variable] :]:
        clause = occurrence >> 2
        rising = occurrence >> 1 & 1 == memories.values[variable]
        change = 1 if rising else -1
        others = memories.true_counts[clause] - (not rising)
        holder = memories.holders[clause] ^ (0 if rising else variable)
        memories.true_counts[clause] += change
        memories.holders[clause] ^= variable
        if others == 1:
            memories.breaks[holder] -= change
        elif others == 0:
            memories.breaks[variable] += change
            _reclassify(memories, clause, rising)
        if occurrence & 1:
            break


@inlined
def _reclassify(memories: Memories, clause: int, satisfied: bool) -> None:
    """A clause joins the list at its end. One that leaves is replaced by the last."""
    place = memories.counts[_UNSATISFIED]
    memories.counts[_UNSATISFIED] += -1 if satisfied else 1
    if satisfied:
        clause, place = memories.unsatisfied[place - 1], memories.places[clause]
    memories.unsatisfied[place], memories.places[clause] = clause, place
