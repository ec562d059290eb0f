"""The child process that calls cocotb's runner, which takes its PATH from the process it is in."""

import json
import os
import re
import shutil
import signal
import sys
from contextlib import chdir, suppress
from typing import Any

from cocotb_tools import config
from cocotb_tools.runner import Runner, get_runner

from coopmc.golden.tools import is_plain, scratch_folder
from coopmc.sim.plain_paths import plain_alias


def _build(runner: Runner, build_dir: str, **arguments: Any) -> None:
    """Sources are named from `build_dir`."""
    if is_plain(build_dir):
        runner.build(build_dir=build_dir, **arguments)
        return
    with scratch_folder() as scratch, chdir(scratch):
        shutil.copytree(build_dir, scratch, dirs_exist_ok=True)
        runner.build(build_dir=scratch, **arguments)
        shutil.copytree(scratch, build_dir, dirs_exist_ok=True)


def _forget_callers_settings() -> None:
    """The runner would let those of the caller's own cocotb or pytest run pick or change tests."""
    theirs = [name for name in os.environ if name.startswith("COCOTB_")]
    for name in (*theirs, "PYTEST_CURRENT_TEST", "WAVES", "GUI"):
        os.environ.pop(name, None)
    os.environ["COCOTB_REWRITE_ASSERTION_FILES"] = ""  # or pytest rewrites every module imported


def _launch(simulator: str, action: str, arguments: dict[str, Any]) -> None:
    config.share_dir, config.libs_dir = map(plain_alias, (config.share_dir, config.libs_dir))
    runner = get_runner(simulator)
    try:
        if action == "build":
            _build(runner, **arguments)
        else:
            runner.test(**arguments)
    except RuntimeError as error:
        if killed := re.search(r"return code: -(\d+)", str(error)):  # so we end the same way
            with suppress(OSError):  # SIGKILL has no handler to remove
                signal.signal(int(killed[1]), signal.SIG_DFL)
            signal.raise_signal(int(killed[1]))
        raise


if __name__ == "__main__":
    _forget_callers_settings()
    _launch(sys.argv[1], sys.argv[2], json.loads(sys.argv[3]))
