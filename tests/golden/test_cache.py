import os
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from coopmc.errors import InputError
from coopmc.golden.cache import by_content, by_size_and_time, cached_folder


@pytest.fixture(autouse=True)
def root(tmp_path, monkeypatch):
    monkeypatch.setenv("COOPMC_CACHE", str(tmp_path / "cache"))
    return tmp_path / "cache"


def fill(folder):
    (folder / "deep").mkdir()
    (folder / "deep" / "core.v").write_text("module core; endmodule")
    os.utime(folder / "deep" / "core.v", (1, 1))


def python(script, **variables):
    command = [sys.executable, "-c", script]
    return subprocess.check_output(command, env=os.environ | variables, text=True)


DAMAGES = {
    "emptied": lambda path: path.write_bytes(b""),
    "cut": lambda path: path.write_bytes(path.read_bytes()[:-3]),
    "altered": lambda path: path.write_bytes(path.read_bytes().replace(b"core", b"c0re")),
    "missing": lambda path: path.unlink(),
}


@pytest.mark.parametrize("mark", [by_content, by_size_and_time])
@pytest.mark.parametrize("victim", ["deep/core.v", "complete"])
@pytest.mark.parametrize("damage", DAMAGES)
def test_a_damaged_entry_is_built_again_and_a_whole_one_is_not(damage, victim, mark):
    builds = []

    def fetch():
        return cached_folder("kind", "key", lambda folder: builds.append(fill(folder)), mark)

    DAMAGES[damage](fetch() / victim)
    assert (fetch() / "deep" / "core.v").read_text() == "module core; endmodule"
    fetch()
    assert len(builds) == 2


def test_an_interrupted_build_leaves_nothing(root):
    def interrupted(folder):
        fill(folder)
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        cached_folder("kind", "key", interrupted)
    assert not (root / "kind" / "key").exists()


def test_concurrent_builds_of_one_thing_run_once():
    builds = []

    def build(folder):
        builds.append(folder)
        time.sleep(0.1)

    with ThreadPoolExecutor(4) as pool:
        folders = set(pool.map(lambda _: cached_folder("kind", "key", build), range(4)))
    assert builds == list(folders)


USE = """
from coopmc.golden.cache import cached_folder
for key in {!r}:
    cached_folder("kind", key, lambda folder: (folder / "file").write_bytes(bytes(1000)))
"""


def kept_after_pruning(root, gigabytes):
    (root / "pruned").unlink()
    python(USE.format("e"), COOPMC_CACHE_GB=gigabytes)
    return "".join(sorted(path.name for path in (root / "kind").iterdir() if path.is_dir()))


def test_the_least_recently_used_are_pruned_and_nothing_of_the_users(root):
    python(USE.format("abcd"))
    (root / "kind" / "z").mkdir()
    for key in "abcd":
        os.utime(root / "kind" / f"{key}.coopmc-used", (ord(key), ord(key)))
    python(USE.format("a"))
    assert kept_after_pruning(root, "2.5e-6") == "adez"


def test_nothing_is_pruned_under_a_running_process(root):
    cached_folder("kind", "a", fill)
    assert kept_after_pruning(root, "0") == "ae"


@pytest.mark.parametrize("limit", ["lots", "-1", "nan"])
def test_a_bad_limit_is_refused(monkeypatch, limit):
    monkeypatch.setenv("COOPMC_CACHE_GB", limit)
    with pytest.raises(InputError, match="COOPMC_CACHE_GB"):
        cached_folder("kind", "key", fill)


def test_a_damaged_kernel_is_compiled_again(root, tmp_path):
    source = tmp_path / "adding.py"
    source.write_text("def add(x):\n    return x + 0x12345678\n")
    namespace = {"__name__": __name__}
    exec(compile(source.read_text(), source, "exec"), namespace)

    def hits():
        from coopmc.golden.jit import kernel

        add = kernel(namespace["add"])
        assert add(1) == 0x12345679
        return sum(add.stats.cache_hits.values())

    assert (hits(), hits()) == (0, 1)
    (stored,) = root.rglob("adding.add*")
    stored.write_bytes(stored.read_bytes().replace(bytes.fromhex("78563412"), bytes(4)))
    assert (hits(), hits()) == (0, 1)
