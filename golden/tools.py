"""Running outside programs, so that none outlives us and no accident passes for a result."""

import errno
import os
import re
import signal
import subprocess
import tempfile
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

from coopmc.errors import KilledError, NoAnswerError, ToolError
from coopmc.golden.stopping import check_stop

# It leads a tool's process group, and kills it when its input closes: that is, however we end.
_GUARD = ("/bin/sh", "-c", "read _; kill -s KILL 0")
_POLL_SECONDS = 0.1
_HEADROOM_BYTES = 1 << 20


def is_plain(path: str | Path) -> bool:
    """Whether make, abc and the shells that they start can take the path unquoted."""
    return bool(re.fullmatch(r"[\w/.+@-]*", f"{path}{os.path.realpath(path)}", re.ASCII))


@contextmanager
def scratch_folder() -> Iterator[Path]:
    """A temporary folder with a plain path."""
    parent = None if is_plain(tempfile.gettempdir()) else "/tmp"
    with tempfile.TemporaryDirectory(prefix="coopmc-", dir=parent) as folder:
        yield Path(folder)


def run_tool(
    name: str,
    command: Sequence[str],
    folder: Path | None = None,
    *,
    variables: Mapping[str, str] | None = None,
    seconds: float | None = None,
) -> subprocess.CompletedProcess[str]:
    """Run a command in `folder`, with `variables` added. Its two outputs come back as `stdout`.

    An exit status is the caller's to judge. A signal raises `KilledError`, a full disk `ToolError`,
    and the end of `seconds` `NoAnswerError`. From another thread, call it in a `ToolPool`.
    """
    check_stop()
    with (
        scratch_folder() as scratch,
        subprocess.Popen(_GUARD, stdin=subprocess.PIPE, process_group=0) as guard,
    ):
        with subprocess.Popen(
            command,
            cwd=folder,
            env={**os.environ, "TMPDIR": str(scratch), **(variables or {})},
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            process_group=guard.pid,
            text=True,
            errors="replace",
        ) as tool:
            try:
                log = _await(name, tool, guard.pid, seconds)
            finally:
                _kill_group(guard.pid)
                tool.wait()
        _check_room(name, folder or scratch)
        _check_room(name, scratch)
    if tool.returncode < 0:
        raise KilledError(name, -tool.returncode)
    return subprocess.CompletedProcess(command, tool.returncode, log)


def failure(name: str, done: subprocess.CompletedProcess[str]) -> ToolError:
    """For a tool that marks its cause with ERROR, as yosys and nextpnr do."""
    lines = done.stdout.strip().splitlines() or [f"exit status {done.returncode}"]
    cause = next((line for line in lines if "ERROR" in line), lines[-1])
    return ToolError(f"{name} failed: {cause.strip()}")


def _await(name: str, tool: subprocess.Popen[str], group: int, seconds: float | None) -> str:
    start = time.monotonic()
    while True:
        with suppress(subprocess.TimeoutExpired):
            return tool.communicate(timeout=_POLL_SECONDS)[0]
        check_stop()
        if tool.poll() is not None:
            _kill_group(group)  # what it left running holds its output open
        elif seconds is not None and time.monotonic() - start > seconds:
            raise NoAnswerError(f"{name} did not finish within {seconds:g} s")


def _kill_group(group: int) -> None:
    with suppress(ProcessLookupError, PermissionError):  # macOS gives the latter for the dead
        os.killpg(group, signal.SIGKILL)


def _check_room(name: str, folder: Path) -> None:
    """On a full disk, yosys and others write half a file and report success."""
    try:
        with tempfile.TemporaryFile(dir=folder) as probe:
            probe.write(bytes(_HEADROOM_BYTES))
    except OSError as error:
        if error.errno in (errno.ENOSPC, errno.EDQUOT):
            raise ToolError(f"{name} ran out of room in {folder} ({error.strerror})") from None
