"""A core's own cocotb tests, once for each mutant, in one simulator process."""

import importlib
from typing import Any

from cocotb.regression import Test, TestGenerator

from coopmc.sim.plan import Plan

PLAN = Plan.load()


def _tests_of(mutant: int) -> list[Test]:
    """They keep their names, from which cocotb seeds each one's stalls."""
    bench = importlib.import_module(f"coopmc.sim.{PLAN.bench}")
    generators = [each for each in vars(bench).values() if isinstance(each, TestGenerator)]
    tests = [test for generator in generators for test in generator.generate_tests()]
    keenest, *others = sorted(tests, key=lambda test: test.name != "close_calls")
    tests = [keenest] if PLAN.keenest else others
    for place, test in enumerate(tests):
        _run_as(mutant, test, tests[place + 1 : place + 2])
    return tests


def _run_as(mutant: int, test: Test, successors: list[Test]) -> None:
    """A test is skipped unless the one before it has passed."""
    original = test.func

    async def run(dut: Any, **parameters: Any) -> None:
        dut[PLAN.mutant_port].value = mutant
        await original(dut, **parameters)
        for successor in successors:
            successor.skip = False

    test.func = run
    for successor in successors:
        successor.skip = True


# cocotb finds its tests among a module's names.
globals().update(
    (f"test_{place}", test)
    for place, test in enumerate(test for mutant in PLAN.mutants for test in _tests_of(mutant))
)
