"""Accidents, through the real command line. Tests wait for events, never for a time."""

import errno
import json
import os
import resource
import signal
import subprocess
import sys
import time
import uuid
from contextlib import contextmanager, suppress
from pathlib import Path

import psutil
import pytest

from coopmc.sim.plain_paths import plain_home
from coopmc.sim.simulators import SIMULATORS, find_simulator

AWKWARD = 'Ana María\'s "x" (1)'
ENDLESS_BENCH = "verify --labels 2 --sim icarus --vectors 3000"


@contextmanager
def started(arguments, folder, python=sys.executable, entry=("-m", "coopmc"), **variables):
    def heed_signals():  # a job in the background, or under nohup, inherits the order not to
        for number in (signal.SIGINT, signal.SIGHUP):
            signal.signal(number, signal.SIG_DFL)

    (folder / "tmp").mkdir(exist_ok=True)
    with psutil.Popen(
        [python, *entry, *arguments.split()],
        cwd=folder,
        env=os.environ | {"TMPDIR": str(folder / "tmp")} | variables,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
        preexec_fn=heed_signals,
        process_group=0,
    ) as process:
        try:
            yield process
        finally:
            with suppress(psutil.NoSuchProcess):
                process.kill()


def outcome(process):
    out, err = process.communicate(timeout=900)
    return process.returncode, out, err


def busy(process, name, cpu_seconds):
    """The one of its family with `name` in its command, once it has worked so long; and all."""
    while process.poll() is None:
        with suppress(psutil.NoSuchProcess):
            family = [process, *process.children(recursive=True)]
            for each in family:
                if name in " ".join(each.cmdline()) and each.cpu_times().user >= cpu_seconds:
                    return each, family
        time.sleep(0.05)
    pytest.fail(f"it ended first: {outcome(process)}")


def assert_all_end(family):
    for _ in range(600):
        living = []
        for each in family:
            with suppress(psutil.NoSuchProcess):
                living += [each] * (each.is_running() and each.status() != psutil.STATUS_ZOMBIE)
        if not living:
            return
        time.sleep(0.05)
    pytest.fail(f"left running: {living}")


def files_in(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


@pytest.mark.parametrize(
    ("error", "message"),
    [
        (MemoryError(), "out of memory"),
        (MemoryError("Unable to allocate 8 TiB"), "out of memory (Unable to allocate 8 TiB)"),
        (OSError(errno.EACCES, "Permission denied", "/cache"), "/cache: Permission denied"),
        (OSError(errno.ENOSPC, "No space"), "No space, for standard output, the cache"),
    ],
)
def test_a_want_of_room_is_one_message(cli, monkeypatch, error, message):
    def fail(_):
        raise error

    monkeypatch.setattr("coopmc.cli.main._dispatch", fail)
    status, _, said = cli("run")
    assert (status, said.count("\n")) == (2, 1)
    assert said.startswith(f"coopmc: {message}")


def test_a_signal_ends_even_a_call_that_never_returns(tmp_path):
    script = """if True:
        import hashlib
        from coopmc.cli import main, signals
        signals._GRACE_SECONDS = 0
        main.main = lambda: hashlib.pbkdf2_hmac("sha512", b"", b"", 2**31 - 1, 4096)
        main.command_line()"""
    with started("", tmp_path, entry=("-c", script)) as process:
        busy(process, "", 0.5)
        process.terminate()
        assert outcome(process) == (143, "", "coopmc: terminated\n")


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs /dev/full")
def test_a_full_standard_output_is_one_message():
    with Path("/dev/full").open("w") as full:
        command = [sys.executable, "-m", "coopmc", "--version"]
        done = subprocess.run(command, stdout=full, stderr=subprocess.PIPE, text=True)
    assert (done.returncode, done.stderr.count("\n")) == (2, 1)
    assert "No space left" in done.stderr


@pytest.mark.signoff
@pytest.mark.parametrize(
    ("arguments", "worker", "cpu_seconds", "number"),
    [
        ("run sat no.cnf --max-flips 1000000000000 -o out/old", "coopmc", 3, signal.SIGINT),
        ("faults sat no.cnf --rates 0 --max-flips 1000000000000", "coopmc", 3, signal.SIGHUP),
        ("explore --labels 24 -o out", "coopmc", 2, signal.SIGINT),
        ("synth --labels 32 --name {fresh}", "/abc", 0, signal.SIGTERM),
        (ENDLESS_BENCH, "vvp", 0.5, signal.SIGINT),
        (ENDLESS_BENCH, "vvp", 0.5, signal.SIGKILL),
    ],
)
def test_a_signal_leaves_no_process_and_loses_no_output(
    tmp_path, arguments, worker, cpu_seconds, number
):
    (tmp_path / "no.cnf").write_text("p cnf 2 4\n1 2 0\n-1 2 0\n1 -2 0\n-1 -2 0\n")
    (tmp_path / "out").mkdir()
    (tmp_path / "out" / "old").write_text("precious")
    cold = {"COOPMC_CACHE": str(tmp_path / "cache")} if "explore" in arguments else {}
    with started(arguments.format(fresh=f"n{uuid.uuid4().hex}"), tmp_path, **cold) as process:
        _, family = busy(process, worker, cpu_seconds)
        process.send_signal(number)
        status, out, err = outcome(process)
    assert_all_end(family)
    assert files_in(tmp_path / "out") == {"old": b"precious"}
    if number != signal.SIGKILL:
        assert (status, out) == (128 + number, "")
        assert err.splitlines()[-1] in (
            "coopmc: interrupted",
            "coopmc: terminated",
            "coopmc: hung up",
        )
        assert "Traceback" not in err


@pytest.mark.signoff
@pytest.mark.parametrize(
    "call", ["verify(labels=2, sim='icarus', vectors=3000)", "synth(labels=32, name='{fresh}')"]
)
def test_an_interrupt_stops_the_tools_of_a_python_caller(tmp_path, call):
    script = f"""if True:
        import psutil, coopmc.api
        try:
            coopmc.api.{call.format(fresh=f"n{uuid.uuid4().hex}")}
        except KeyboardInterrupt:
            print(psutil.Process().children())"""
    with started("", tmp_path, entry=("-c", script)) as process:
        tool, family = busy(process, "vvp" if "verify" in call else "/abc", 0)
        tool.suspend()  # so that to wait for it is to hang
        process.send_signal(signal.SIGINT)
        assert process.communicate(timeout=120)[0] == "[]\n"
    assert_all_end(family)
    assert files_in(tmp_path / "tmp") == {}


@pytest.mark.signoff
def test_a_killed_simulator_is_not_a_failed_check(tmp_path):
    with started(ENDLESS_BENCH, tmp_path) as process:
        busy(process, "vvp", 3)[0].terminate()
        status, out, err = outcome(process)
    assert (status, out) == (2, "")
    assert "coopmc: icarus was killed by signal 15" in err


@pytest.mark.signoff
def test_output_that_yosys_could_not_finish_is_not_used(tmp_path):
    with started(f"generate --labels 2 --name n{uuid.uuid4().hex} -o out", tmp_path) as process:
        yosys, _ = busy(process, "libyosys", 0)
        yosys.rlimit(resource.RLIMIT_FSIZE, (4096, 4096))
        status, _, err = outcome(process)
    assert (status, "File size limit" in err) == (2, True)
    assert not (tmp_path / "out").exists()


@pytest.fixture
def awkward(tmp_path):
    """Starts commands whose cache, TMPDIR, folder and Python all have awkward paths."""
    (home := tmp_path / AWKWARD).mkdir()
    (home / "env").symlink_to(sys.prefix)
    python = home / "env" / Path(sys.executable).relative_to(sys.prefix)
    path = os.pathsep.join(find_simulator(name).search_path for name in SIMULATORS)
    yield lambda line: started(line, home, python, COOPMC_CACHE=str(home / "cache"), PATH=path)
    for alias in plain_home().iterdir():
        if alias.is_symlink() and alias.readlink().is_relative_to(home):
            alias.unlink()


@pytest.mark.signoff
def test_awkward_paths_two_runs_at_once_and_a_damaged_cache(awkward, tmp_path):
    home = tmp_path / AWKWARD

    def result(line):
        with awkward(line) as process:
            status, out, err = outcome(process)
        assert (status, err) == (0, "")
        return out

    def results():
        result("generate --labels 2 -o out")
        checked = result("verify out/gibbs_2.json --vectors 5 --sim icarus --json")
        return files_in(home / "out"), checked, result("synth out/gibbs_2.json --no-blocks --json")

    with awkward("generate --labels 2 -o rival") as rival:
        first = results()
        assert outcome(rival)[0] == 0
    assert files_in(home / "rival") == first[0]

    for path in (home / "cache").glob("*/*/**/*"):
        if path.is_file() and path.name != "complete":
            content = bytearray(path.read_bytes())
            content[len(content) // 2 :: 64] = bytes(len(content[len(content) // 2 :: 64]))
            path.write_bytes(content)
    assert results() == first

    checked = json.loads(result("verify out/gibbs_2.json --vectors 5 --sim verilator --json"))
    assert checked["passed"] > 0
    (home / "list.txt").write_text("3\n1\n2\n")
    result("run sort list.txt --backend rtl -o sorted.txt")
    assert (home / "sorted.txt").read_text().split() == ["1", "2", "3"]
