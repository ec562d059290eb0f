"""`coopmc verify`."""

import argparse
import textwrap
from dataclasses import asdict

from coopmc.cli.arguments import parse_core_command, print_json
from coopmc.golden.cores.options import options_of
from coopmc.verification import Verification, VerifyOptions, verify


def main(parser: argparse.ArgumentParser, arguments: list[str]) -> int:
    given = parse_core_command(parser, arguments, options_of(VerifyOptions))
    as_json = given.pop("json", False)
    result = verify(**given)
    if as_json:
        print_json({"passed": result.passed, "failed": result.failed, **asdict(result)})
    else:
        print(_text(result))
    return 1 if result.failed else 0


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
    return "\n".join([*lines, "", f"{result.name}: {result.passed} passed, {result.failed} failed"])
