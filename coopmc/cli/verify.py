"""`coopmc verify`."""

import argparse
import textwrap
from dataclasses import asdict
from typing import TYPE_CHECKING

from coopmc.cli.arguments import parse_core_command, print_json
from coopmc.errors import NoAnswerError
from coopmc.golden.cores.options import options_of
from coopmc.sim.coverage import Measure
from coopmc.verification import Verification, VerifyOptions, verify

if TYPE_CHECKING:
    from coopmc.synth.mutants import Mutant

_GAPS_SHOWN = 10


def main(parser: argparse.ArgumentParser, arguments: list[str]) -> int:
    given = parse_core_command(parser, arguments, options_of(VerifyOptions))
    as_json = given.pop("json", False)
    result = verify(**given)
    if as_json:
        counts = {"passed": result.passed, "failed": result.failed, "undecided": result.undecided}
        print_json(counts | asdict(result))
    else:
        print(result.formal.text() if result.formal else _text(result))
    if result.failed or (result.mutation and not result.mutation.is_enough):
        return 1
    return NoAnswerError.exit_status if result.undecided else 0


def _text(result: Verification) -> str:
    lines = [
        f"{'FAIL' if outcome.failure else 'pass'}  {outcome.simulator:9}  {outcome.test}"
        for outcome in result.outcomes
    ]
    # One fault usually fails every test, so each simulator's first failure tells the story.
    for failure in {failure.simulator: failure for failure in reversed(result.failures)}.values():
        details = f"{failure.failure}\nrepeat:   {result.repeat[failure.simulator]}"
        lines += ["", f"{failure.test} under {failure.simulator}, seed {result.seed}:"]
        lines += [textwrap.indent(details, "  ")]
    lines += [f"waveform: {path}" for path in result.waves]
    totals = [f"{result.passed} passed, {result.failed} failed"]
    if result.coverage:
        for kind, measure in vars(result.coverage).items():
            lines += _gaps(kind, measure, result.file)
            totals += [f"{kind} coverage {measure.percent:.1f} % of {measure.points} points"]
    if score := result.mutation:
        lines += _missed(score.missed, result.file)
        left = f"{len(score.missed)} missed, {len(score.equivalent)} equivalent"
        shortfall = "" if score.is_enough else f", under {score.required_percent} %"
        totals += [f"{score.caught} mutants caught, {left}: {score.percent:.1f} %{shortfall}"]
    return "\n".join([*lines, "", *(f"{result.name}: {total}" for total in totals)])


def _gaps(kind: str, measure: Measure, file: str) -> list[str]:
    """The lines with the most points left, since `--json` has them all."""
    widest = sorted(measure.gaps, key=lambda gap: -len(gap.points))[:_GAPS_SHOWN]
    lines = [f"  {file}:{g.line}: {len(g.points)} in {_short(g.source)}" for g in widest]
    if more := len(measure.gaps) - len(widest):
        lines += [f"  and {more} more lines; --json names every point"]
    return ["", f"{kind} points never reached:", *lines] if lines else []


def _missed(mutants: list["Mutant"], file: str) -> list[str]:
    lines = [
        f"  {file}:{each.line}: {each.change}\n      {_short(each.source)}"
        for each in sorted(mutants, key=lambda each: each.line)
    ]
    return ["", "mutants missed:", *lines] if lines else []


def _short(source: str) -> str:
    return textwrap.shorten(source, 90, placeholder=" ...")
