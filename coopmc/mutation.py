"""Mutation testing: how many seeded faults the cocotb benches catch."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace

from coopmc.errors import ToolError
from coopmc.golden.tools import scratch_folder
from coopmc.progress import notice
from coopmc.sim.plan import Plan
from coopmc.sim.regression import Subject, run_benches
from coopmc.sim.simulators import Simulator
from coopmc.synth.equivalence import Equivalence
from coopmc.synth.mutants import MUTANT_PORT, Mutant, Mutated, mutate


@dataclass(frozen=True)
class MutationScore:
    """`percent` is the share caught, of the mutants that are not proved equivalent."""

    percent: float
    caught: int
    caught_by: dict[str, int]  # each test's count of the mutants that it was the first to fail
    equivalent: list[Mutant]
    missed: list[Mutant]
    required_percent: int = 95

    @property
    def is_enough(self) -> bool:
        return self.percent >= self.required_percent


def score_mutants(
    plan: Plan, subject: Subject, count: int, simulator: Simulator, seconds: float
) -> MutationScore:
    """Cheapest first: the keenest test and a quick proof, then the other tests and a longer one."""
    mutated = mutate(subject.verilog, subject.top, count, plan.seed)
    notice(f"running {len(mutated.mutants)} mutants")
    killers: dict[Mutant, str] = {}
    equivalent, missed = [], mutated.mutants
    with scratch_folder() as folder:
        proofs = Equivalence(mutated, plan.spec, folder)
        for first in (True, False):
            killers |= _killers(replace(plan, keenest=first), mutated, missed, simulator)
            alive = [each for each in missed if each not in killers]
            equivalent += [m for m in alive if proofs.is_proved(m, seconds, thorough=not first)]
            missed = [each for each in alive if each not in equivalent]
    percent = 100 * len(killers) / (len(killers) + len(missed)) if missed else 100.0
    return MutationScore(percent, len(killers), dict(Counter(killers.values())), equivalent, missed)


def _killers(
    plan: Plan, mutated: Mutated, mutants: Sequence[Mutant], simulator: Simulator
) -> dict[Mutant, str]:
    """The first test to fail each mutant that fails one. The original runs last, and must pass."""
    numbers = (*(mutant.number for mutant in mutants), 0)
    plan = replace(plan, mutant_port=MUTANT_PORT, mutants=numbers)
    subject = Subject(mutated.verilog, mutated.top, "the mutated design")
    outcomes = run_benches(plan, subject, simulator).outcomes
    tests = len(outcomes) // len(numbers)
    *failures, original = (
        next((each for each in outcomes[start : start + tests] if each.failure), None)
        for start in range(0, len(outcomes), tests)
    )
    if original:
        raise ToolError(
            f"with no mutant selected, the mutated design fails {original.test}: {original.failure}"
        )
    return {mutant: each.test for mutant, each in zip(mutants, failures, strict=True) if each}
