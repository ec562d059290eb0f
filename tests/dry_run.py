"""Runs command lines up to where their work begins, which is when they first need the cache.

Every sizing, build and compiled kernel does. This takes a process of its own, in which no kernel
is loaded yet. It reads a JSON list of argument lists, and prints each one's status and output.
"""

import io
import json
import os
import sys
from contextlib import redirect_stderr, redirect_stdout

import platformdirs

from coopmc.cli.main import main


def begin_work(*_, **__):
    sys.exit(0)


def dry_run(arguments):
    with redirect_stdout(io.StringIO()) as output, redirect_stderr(output):
        try:
            status = main(arguments)
        except SystemExit as stop:
            status = stop.code
    return status, output.getvalue()


if __name__ == "__main__":
    os.environ.pop("COOPMC_CACHE", None)
    platformdirs.user_cache_dir = begin_work
    json.dump([dry_run(arguments) for arguments in json.load(sys.stdin)], sys.stdout)
