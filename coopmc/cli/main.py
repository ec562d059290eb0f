"""The entry point. Only the chosen command's module is imported, so that start-up is quick."""

import argparse
import errno
import gc
import io
import os
import sys
from collections.abc import Sequence
from importlib import import_module
from typing import NoReturn

from coopmc.cli.signals import heed_signals, leave_if_signalled
from coopmc.errors import CoopmcError, InputError

COMMANDS = {
    "generate": "write a core's Verilog, manifest, datasheet and testbench",
    "verify": "check a core's Verilog against its golden model, with cocotb",
    "synth": "report a core's area or FPGA resources, clock and throughput",
    "run": "run a workload in floating point, on a core's model or on its Verilog",
    "faults": "run a workload many times under faults, and report success, run time and quality",
    "explore": "find the smallest core that keeps a result right at the rate that you need",
    "reproduce": "run both papers' experiments, and report which of their claims hold",
}
UNREAD = 141  # as a shell gives for SIGPIPE


class Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise InputError(f"{message} (see `{self.prog} --help`)")


def command_line() -> int:
    """The `coopmc` program, which has its process to itself."""
    # Amaranth and Numba make millions of long-lived objects; looking for garbage among them
    # would take a fifth of a short command's time, and as much again at exit.
    gc.set_threshold(200_000)
    try:
        heed_signals()
        status = main()
    finally:
        leave_if_signalled()  # whatever compiled code has turned the KeyboardInterrupt into
    try:
        print(end="", flush=True)
    except OSError:
        os._exit(status)  # or Python would try once more, and complain
    gc.freeze()
    return status


def main(arguments: Sequence[str] | None = None) -> int:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # users' words, in a narrow encoding
    try:
        status = _dispatch(list(sys.argv[1:] if arguments is None else arguments))
        print(end="", flush=True)
        return status
    except BrokenPipeError:  # as after `| head`
        return UNREAD
    except CoopmcError as error:
        print(f"coopmc: {error}", file=sys.stderr)
        return error.exit_status
    except (OSError, MemoryError) as error:
        print(f"coopmc: {_describe(error)}", file=sys.stderr)
        return CoopmcError.exit_status


def _describe(error: OSError | MemoryError) -> str:
    if isinstance(error, MemoryError):
        return f"out of memory ({error})" if str(error) else "out of memory"
    if error.filename:
        return f"{error.filename}: {error.strerror}"
    if error.errno in (errno.ENOSPC, errno.EDQUOT):
        return f"{error.strerror}, for standard output, the cache (COOPMC_CACHE) or TMPDIR"
    return str(error)


def _dispatch(arguments: list[str]) -> int:
    parser = Parser(
        prog="coopmc", description="Verified, synthesizable hardware for Markov chain Monte Carlo."
    )
    parser.add_argument("--version", action="store_true", help="print the version")
    commands = parser.add_subparsers(dest="command", metavar="COMMAND")
    for name, summary in COMMANDS.items():
        commands.add_parser(name, help=summary)
    chosen = parser.parse_args(arguments[:1])
    if chosen.version:
        print("coopmc", import_module("importlib.metadata").version("coopmc"))
        return 0
    if chosen.command is None:
        parser.error(f"choose a command: {', '.join(COMMANDS)}")

    command = Parser(
        prog=f"coopmc {chosen.command}",
        description=COMMANDS[chosen.command],
        argument_default=argparse.SUPPRESS,
        allow_abbrev=False,
    )
    command.add_argument(
        "--json", action="store_true", help="print one JSON object and nothing else"
    )
    status: int = import_module(f"coopmc.cli.{chosen.command}").main(command, arguments[1:])
    return status
