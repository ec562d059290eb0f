"""Each tool here holds a named pipe open, in a grandchild too: its end shows that all are gone."""

import os
import select
import signal
import subprocess
import sys

import pytest

from coopmc.errors import KilledError, NoAnswerError
from coopmc.golden.tools import run_tool

LINGER = "exec 3>pipe; trap '' INT TERM HUP; sleep 300 & echo >&3;"


@pytest.fixture
def heard(tmp_path):
    os.mkfifo(tmp_path / "pipe")
    pipe = os.open(tmp_path / "pipe", os.O_RDONLY | os.O_NONBLOCK)
    yield lambda: select.select([pipe], [], [], 60)[0] and os.read(pipe, 1)
    os.close(pipe)


def test_status_and_both_outputs_come_back_and_stragglers_end(tmp_path, heard):
    script = f"{LINGER} echo $WORD; echo two >&2; exit 3"
    done = run_tool("sh", ["sh", "-c", script], tmp_path, variables={"WORD": "one"})
    assert (done.returncode, done.stdout) == (3, "one\ntwo\n")
    assert (heard(), heard()) == (b"\n", b"")


def test_a_killed_tool_is_an_error_that_says_so(tmp_path, heard):
    with pytest.raises(KilledError, match=r"^icarus was killed by signal 9 .* memory"):
        run_tool("icarus", ["sh", "-c", f"{LINGER} kill -9 $$"], tmp_path)
    assert (heard(), heard()) == (b"\n", b"")


def test_a_time_limit_ends_it():
    with pytest.raises(NoAnswerError, match=r"yosys did not finish within 0\.2 s"):
        run_tool("yosys", ["sleep", "300"], seconds=0.2)


CALLER = f"""
import signal, sys
from coopmc.golden.stopping import ToolPool
from coopmc.golden.tools import run_tool
signal.signal(signal.SIGINT, signal.default_int_handler)
def directly():
    run_tool("sh", ["sh", "-c", {LINGER + "wait"!r}])
def in_a_pool(work=directly):
    with ToolPool(1) as pool:
        pool.submit(work), pool.submit(work)
def in_nested_pools():
    in_a_pool(in_a_pool)
globals()[sys.argv[1]]()
"""


@pytest.mark.parametrize(
    ("way", "send", "number"),
    [
        ("directly", os.kill, signal.SIGINT),
        ("in_a_pool", os.killpg, signal.SIGINT),
        ("in_nested_pools", os.kill, signal.SIGINT),
        ("in_a_pool", os.kill, signal.SIGTERM),
        ("in_a_pool", os.kill, signal.SIGKILL),
        ("directly", os.killpg, signal.SIGKILL),
    ],
)
def test_no_tool_outlives_its_caller(tmp_path, heard, way, send, number):
    with subprocess.Popen(
        [sys.executable, "-c", CALLER, way],
        cwd=tmp_path,
        env=os.environ | {"TMPDIR": str(tmp_path)},
        stderr=subprocess.DEVNULL,
        process_group=0,
    ) as caller:
        assert heard() == b"\n"
        send(caller.pid, number)
        assert caller.wait(60) == -number
    assert heard() == b""
