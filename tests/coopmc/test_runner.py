"""The job runner: its order, its cache, its interrupts and its cluster."""

import os
import signal
import socket
import subprocess
import sys
import threading
import time
from functools import partial

import numpy as np
import pytest

from coopmc.errors import InputError, ToolError
from coopmc.golden.workloads.sat.formula import Formula
from coopmc.progress import progress_bar
from coopmc.studies import dask_cluster, journal
from coopmc.studies.journal import fingerprint
from coopmc.studies.runner import Runner

pytestmark = pytest.mark.usefixtures("journals")

# No `__main__` guard. Job 40 never ends unless it is let off, and says when it has begun.
SCRIPT = """
import sys, time
from coopmc.progress import progress_bar
from coopmc.studies.runner import Runner

def work(job):
    with progress_bar("job", "step") as progress:
        if job == 39:
            time.sleep(float(sys.argv[2]))
        while job == 40 and sys.argv[1] == "stall":
            print("stalled", flush=True)
            time.sleep(0.05)
            progress(0, 1)
    return job * job

with Runner(workers=1) as runner:
    print(sum(runner.map(work, range(100), "squares")), runner.reused, runner.computed)
"""


def mapped(work, jobs, **options):
    with Runner(**options) as runner:
        return runner.map(work, jobs, "test"), runner.computed


def only_log(journals):
    (log,) = journals.rglob("*.log")
    return log


@pytest.mark.parametrize("workers", [1, 3, 64])
def test_answers_come_in_the_order_of_the_jobs(workers):
    jobs = [*range(2000, 0, -1), 7, 7]
    assert mapped(partial(pow, exp=2), jobs, workers=workers) == ([n * n for n in jobs], 2000)


def test_only_new_work_is_done():
    table = np.arange(50)
    assert mapped(partial(np.take, table), range(10))[1] == 10
    assert mapped(partial(np.take, table.copy()), range(30)) == (list(range(30)), 20)
    assert mapped(partial(np.take, table + 1), range(10)) == (list(range(1, 11)), 10)


def test_a_change_to_the_sources_empties_the_cache(monkeypatch):
    mapped(abs, range(5))
    monkeypatch.setattr(journal, "sources_digest", lambda: "another version")
    assert mapped(abs, range(5))[1] == 5


def test_a_fingerprint_sees_values_and_not_identities():
    word = "".join(["a", "b"])
    assert fingerprint([word, word]) == fingerprint([word, "".join(["a", "b"])])
    assert fingerprint(np.zeros(10**5)) != fingerprint(np.eye(1, 10**5, 50_000)[0])


def test_a_fingerprint_ignores_what_was_only_remembered():
    used, fresh, other = (Formula.random(9, 20, seed=seed) for seed in (1, 1, 2))
    assert used.incidence
    assert fingerprint(used) == fingerprint(fresh) != fingerprint(other)


def test_damaged_entries_are_done_again(journals):
    mapped(str, range(20), workers=1)
    lines = only_log(journals).read_bytes().splitlines(keepends=True)
    lines[3] = lines[3][:50] + bytes([lines[3][50] ^ 1]) + lines[3][51:]
    lines[8] = b"\xff\x00 garbage\n\n"
    only_log(journals).write_bytes(b"".join(lines)[:-5])
    assert mapped(str, range(20)) == (list(map(str, range(20))), 3)
    assert mapped(str, range(20))[1] == 0


def test_two_runners_share_a_cache_at_once():
    answers = []
    threads = [
        threading.Thread(target=lambda: answers.append(mapped(hex, range(3000))[0])) for _ in "ab"
    ]
    for action in (threading.Thread.start, threading.Thread.join):
        list(map(action, threads))
    assert answers == [list(map(hex, range(3000)))] * 2
    assert mapped(hex, range(3000)) == (answers[0], 0)


def refuse_or_stall(job):
    if job == "refuse":
        raise InputError("refused")
    with progress_bar("stall", "step") as progress:
        while job == "stall":
            time.sleep(0.01)
            progress(0, 1)
    return job


def test_a_failed_job_stops_the_others_and_keeps_the_finished():
    with pytest.raises(InputError, match="refused"):
        mapped(refuse_or_stall, ["stall", "a", "b", "refuse"], workers=2)
    assert mapped(refuse_or_stall, "ab") == (["a", "b"], 0)


@pytest.mark.parametrize(
    ("interrupt", "pause"), [(signal.SIGINT, 0), (signal.SIGKILL, 0.2)], ids=["ctrl-c", "kill"]
)
def test_an_interrupted_script_resumes(interrupt, pause, tmp_path):
    (tmp_path / "script.py").write_text(SCRIPT)
    command = [sys.executable, tmp_path / "script.py"]
    settings = {"env": os.environ | {"COOPMC_CACHE": str(tmp_path)}, "text": True}
    with subprocess.Popen(
        [*command, "stall", str(pause)],
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
        **settings,
    ) as process:
        try:
            assert process.stdout.readline() == "stalled\n"
            process.send_signal(interrupt)
            assert process.wait(30) == -interrupt
        finally:
            process.kill()
    assert subprocess.check_output([*command, "go", "0"], **settings) == "328350 40 60\n"


def test_a_cluster_gives_the_same_answers(cluster):
    work = partial(np.take, np.arange(500) * 3)
    assert mapped(work, range(500), scheduler=cluster) == (list(range(0, 1500, 3)), 500)
    assert mapped(work, range(500))[1] == 0
    with pytest.raises(IndexError):
        mapped(work, [500], scheduler=cluster)


def test_workers_of_another_version_are_refused(cluster, monkeypatch):
    monkeypatch.setattr(dask_cluster, "sources_digest", lambda: "another version")
    with pytest.raises(ToolError, match="another version of coopmc"):
        Runner(scheduler=cluster)


@pytest.mark.signoff
def test_a_cluster_that_goes_away_loses_nothing(start_cluster):
    with start_cluster() as local, Runner(scheduler=local.scheduler_address) as runner:
        runner.map(time.sleep, [0.01], "test")
        (closing := threading.Timer(1, local.close)).start()
        with pytest.raises(ToolError, match="workers were lost"):
            runner.map(time.sleep, [0.2 + n / 1e6 for n in range(500)], "test")
        closing.join()
    assert mapped(time.sleep, [0.01])[1] == 0


def test_a_scheduler_that_does_not_answer(monkeypatch):
    monkeypatch.setattr(dask_cluster, "_PATIENCE_SECONDS", 0.3)
    with socket.create_server(("127.0.0.1", 0)) as silent:
        address = f"tcp://127.0.0.1:{silent.getsockname()[1]}"
        with pytest.raises(ToolError, match=f"no Dask scheduler answers at {address}"):
            Runner(scheduler=address)


def test_a_cluster_needs_the_extra(monkeypatch):
    monkeypatch.setitem(sys.modules, "distributed", None)
    with pytest.raises(ToolError, match="needs Dask: pip install"):
        Runner(scheduler="unused")
