"""The spec of `sat-engine`."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from coopmc.golden.cores.gibbs import GibbsSpec
from coopmc.golden.cores.log import TableLogSpec
from coopmc.golden.cores.options import option
from coopmc.golden.designs.generator import SEED_BITS, GeneratorDesign, design_generator
from coopmc.golden.engines.device import EngineModel
from coopmc.golden.engines.image import Program, Section
from coopmc.golden.engines.registers import WORD_BITS, Access, Register
from coopmc.golden.engines.sat.problem import COUNTS, Problem, memories
from coopmc.golden.engines.sat.stimulus import awkward_problem
from coopmc.golden.engines.spec import EngineSpec
from coopmc.golden.formats import ceil_div, index_bits
from coopmc.golden.stored import resolved

FRACTION_BITS = 5  # of the samplers' log-weights, which are in nats
COST_FRACTION_BITS = 8  # finer, since a break count multiplies the error
COST_SHIFT = COST_FRACTION_BITS - FRACTION_BITS
FETCH_CYCLES = 4  # from the start of a flip to where an unsatisfied clause's literals are known

# Both settings stop at 32 nats, which no sampler reaches: more would draw the same.
_RANGE_BITS = 5
BREAK_COST = Register(
    "break_cost",
    Access.SETTING,
    f"(1 + k) / α in nats, with {COST_FRACTION_BITS} fraction bits",
    _RANGE_BITS + COST_FRACTION_BITS,
    1 << COST_FRACTION_BITS,
)
ANY_CLAUSE = Register(
    "any_clause",
    Access.SETTING,
    f"ln(clauses / (exp(1 / β) - 1)), signed, with {FRACTION_BITS} fraction bits",
    1 + _RANGE_BITS + FRACTION_BITS,
    -5 % (2 << _RANGE_BITS) << FRACTION_BITS,
)

_UNIFORM_BITS, _UNIFORM_GUARD_BITS = 18, 8  # 18 bits fit an FPGA's multiplier
_OTHER_CYCLES = 8  # of a flip: reading the memories, and multiplying
_BENCH_FLIPS = 60


@dataclass(frozen=True, kw_only=True)
class SatEngineSpec(EngineSpec):
    """McSAT from a clause memory: it flips variables until no clause is unsatisfied.

    Each flip draws a clause (Deka et al., eq. 4.1) and then one of its variables by their break
    counts (eq. 4.2). It then visits the clauses of that variable, one a cycle.
    """

    kind = "sat-engine"
    workload = "sat"
    model_options = ("alpha", "beta", "k")
    exact_needs = ("clause_length",)
    sweep = "one flip"

    variables: int = option(256, "most variables", (2 * WORD_BITS, 1 << 16))
    clauses: int = option(2048, "most clauses", (16, 1 << 18))
    literals: int = option(4096, "most literals, in all the clauses together", (64, 1 << 20))
    clause_length: int = option(4, "most literals in one clause", (2, 1024))
    occurrences: int = option(32, "most clauses that hold one literal", (4, 1 << 16))

    @classmethod
    def needs(cls, model: Problem, options: Mapping[str, Any]) -> dict[str, int]:
        reduced = model.formula.reduced
        _, occurrences = np.unique(reduced.literals, return_counts=True)
        return {
            "variables": reduced.variables,
            "clauses": reduced.clause_count,
            "literals": len(reduced.literals),
            "clause_length": int(reduced.lengths.max(initial=0)),
            "occurrences": int(occurrences.max(initial=0)),
        }

    def compile(self, model: Problem, seed: int | None = None) -> Program:
        """The first assignment is random, from `seed` or else the engine's own."""
        formula, parameters = model.formula, model.parameters
        rng = np.random.default_rng(self.seed if seed is None else seed)
        values = np.zeros(self.variables, bool)
        values[: formula.variables] = rng.integers(2, size=formula.variables)

        coldness, limit = 1 / parameters.beta, 1 << ANY_CLAUSE.bits - 1
        log_lead = coldness + math.log(-math.expm1(-coldness))  # expm1(coldness) could overflow
        any_clause = (math.log(max(formula.reduced.clause_count, 1)) - log_lead) * 2**FRACTION_BITS
        break_cost = parameters.break_cost * 2**COST_FRACTION_BITS
        return Program(
            self.image(**memories(formula, values, self.count_bits)),
            _BENCH_FLIPS,
            settings={
                BREAK_COST.name: min(round(break_cost), (1 << BREAK_COST.bits) - 1),
                ANY_CLAUSE.name: min(max(round(any_clause), -limit), limit - 1) % (2 * limit),
            },
            legend={"variables": formula.variables, **parameters._asdict()},
        )

    def stimulus(self, rng: np.random.Generator) -> Program:
        return self.compile(awkward_problem(self, rng), int(rng.integers(1 << SEED_BITS)))

    def model(self) -> EngineModel:
        from coopmc.golden.engines.sat.model import SatModel

        return SatModel(self)

    @property
    def count_bits(self) -> int:
        """Of a clause's true literals."""
        return self.clause_length.bit_length()

    @property
    def break_bits(self) -> int:
        return self.occurrences.bit_length()

    @property
    def assignment_words(self) -> int:
        return ceil_div(self.variables, WORD_BITS)

    @property
    def sampler_options(self) -> dict[str, Any]:
        """The input holds any cost times any break count."""
        return {
            "labels": self.clause_length,
            "lanes": 1,
            "input_bits": 1 + BREAK_COST.bits + self.break_bits - COST_SHIFT,
            "fraction_bits": FRACTION_BITS,
        }

    @resolved
    def class_sampler(self) -> GibbsSpec:
        """Draws 0 for an unsatisfied clause, and 1 for any clause."""
        bits = ANY_CLAUSE.bits + 1
        return replace(self.gibbs, labels=2, lanes=2, input_bits=bits, pipeline_depth=None)

    @resolved
    def logarithm(self) -> TableLogSpec:
        """Of the number of unsatisfied clauses."""
        return TableLogSpec(
            input_bits=self.clauses.bit_length(),
            fraction_bits=0,
            output_fraction_bits=FRACTION_BITS,
            pipeline_depth=2,
        )

    @resolved
    def uniform(self) -> GeneratorDesign:
        """Gives the fraction that picks a clause from its class."""
        return design_generator(
            [max(_UNIFORM_BITS, index_bits(self.clauses) + _UNIFORM_GUARD_BITS)]
        )

    def clause_seeds(self, seed: Any) -> tuple[Any, Any]:
        """Of `class_sampler` and of `uniform`, from the seed register's value or signal."""
        return seed ^ (1 << SEED_BITS - 1), seed ^ (1 << SEED_BITS - 2)

    @property
    def sections(self) -> list[Section]:
        variables, clauses, literals = self.variables, self.clauses, self.literals
        variable, clause, place = map(index_bits, (variables, clauses, literals))
        return [
            Section("clause_count", 1, clauses.bit_length(), "the number of clauses"),
            Section("clauses", clauses, place, "where each one's literals start"),
            Section("literals", literals, variable + 1, "{variable, last of its clause}"),
            Section("variables", variables, place, "where each one's occurrences start"),
            Section("occurrences", literals, clause + 2, "{clause, sign, last of its variable}"),
            Section("assignment", self.assignment_words, WORD_BITS, "as in a report"),
            Section(
                "supports",
                clauses,
                variable + self.count_bits,
                f"each clause's true literals: {{XOR of variables, {self.count_bits}-bit count}}",
            ),
            Section("breaks", variables, self.break_bits, "each variable's break count"),
            Section("unsatisfied_count", 1, clauses.bit_length(), "how many clauses are false"),
            Section("unsatisfied", clauses, clause, "a list of those"),
            Section("places", clauses, clause, "by clause, where each of those is in the list"),
        ]

    @property
    def settings(self) -> list[Register]:
        return [BREAK_COST, ANY_CLAUSE]

    @property
    def image_format(self) -> tuple[int, ...]:
        """The highest label: a longer clause would make two draws."""
        return (self.clause_length - 1,)

    @property
    def report_words(self) -> int:
        return self.assignment_words + len(COUNTS)

    @property
    def class_cycles(self) -> int:
        """From the start of a flip to where its class is used."""
        return max(FETCH_CYCLES, self.logarithm.latency + self.class_sampler.latency)

    @property
    def fewest_beats(self) -> int:
        return self.gibbs.design.fewest_beats(self.gibbs.cuts)

    def flip_cycles(self, length: int, clauses: float) -> float:
        """With a clause of that length, and a variable that is in that many clauses."""
        drawing = self.class_cycles + max(length, self.fewest_beats) + self.gibbs.latency
        return _OTHER_CYCLES + drawing + clauses

    @property
    def latency(self) -> int:
        return self.gibbs.latency

    @property
    def cycles_per_sample(self) -> float:
        """For a formula that fills the engine evenly."""
        clauses = min(self.literals / self.variables, 2 * self.occurrences)
        return self.flip_cycles(self.clause_length, clauses)

    @property
    def facts(self) -> dict[str, str]:
        fixed = self.flip_cycles(0, 0) - self.fewest_beats
        return {
            "Capacity": f"{self.variables:,} variables, {self.clauses:,} clauses and "
            f"{self.literals:,} literals; up to {self.clause_length:,} literals in a clause, and "
            f"{self.occurrences:,} clauses with one literal",
            "Cycles a flip": f"{fixed}, and one for each literal of the clause (at least "
            f"{self.fewest_beats}), and one for each clause of the variable; three more if the "
            "draw is from any clause",
            "Clause's draw": f"a two-label sampler (worst TV "
            f"{self.class_sampler.accuracy.worst_tv:.2%}), then a uniform integer from "
            f"{self.uniform.slices[0].bits} random bits",
        }

    @property
    def frames(self) -> str:
        return (
            f"A report has {self.assignment_words} words of the assignment, in which bit i of word "
            "w is the value of DIMACS variable 32w + i + 1. Then come the number of clauses that "
            "are unsatisfied, and the fewest that have been since the load. A run ends early, with "
            "`solved`, when there are none."
        )
