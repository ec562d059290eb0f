import errno
import os
import stat
from pathlib import Path

import pytest

from coopmc.errors import InputError
from coopmc.files import write_whole


@pytest.fixture
def old(tmp_path):
    paths = [tmp_path / 'Ana María\'s "core".v', tmp_path / "core.json"]
    for path in paths:
        path.write_bytes(b"old")
    return paths


def contents(folder):
    return [path.read_bytes() for path in folder.iterdir()]


def test_a_disk_that_fills_leaves_the_old_files_and_no_other(old, tmp_path, monkeypatch):
    def sync(file):
        if file.name.endswith(".json"):
            raise OSError(errno.ENOSPC, "No space left")

    monkeypatch.setattr(os, "fsync", sync)
    with pytest.raises(InputError, match=r"core\.json: cannot be written \(No space left\)"):
        write_whole(dict.fromkeys(old, b"new"))
    assert contents(tmp_path) == [b"old", b"old"]


def test_an_interrupt_between_renames_does_not_mix_old_and_new(old, tmp_path, monkeypatch):
    def interrupted(source, target):
        monkeypatch.undo()
        source.replace(target)
        raise KeyboardInterrupt

    monkeypatch.setattr(Path, "replace", interrupted)
    with pytest.raises(KeyboardInterrupt):
        write_whole(dict.fromkeys(old, b"new"))
    assert contents(tmp_path) == [b"new", b"new"]


def test_a_link_stays_a_link_and_a_private_file_private(old, tmp_path):
    link = tmp_path / "link"
    link.symlink_to(old[0].name)
    old[0].chmod(0o600)
    write_whole({link: b"new"})
    assert link.is_symlink()
    assert (old[0].read_bytes(), stat.S_IMODE(old[0].stat().st_mode)) == (b"new", 0o600)


@pytest.mark.skipif(os.getuid() == 0, reason="nothing is read-only to root")
def test_a_read_only_file_is_not_replaced(old):
    old[0].chmod(0o444)
    with pytest.raises(InputError, match="read-only"):
        write_whole({old[0]: b"new"})


def test_a_pipe_is_written_to_and_not_replaced(tmp_path):
    os.mkfifo(pipe := tmp_path / "pipe")
    with os.fdopen(os.open(pipe, os.O_RDONLY | os.O_NONBLOCK), "rb") as reader:
        write_whole({pipe: b"new"})
        assert (reader.read(), pipe.is_fifo()) == (b"new", True)


def test_standard_output_that_goes_to_a_file_is_added_to(capfd, tmp_path):
    (tmp_path / "out").symlink_to("/dev/fd/1")
    os.write(1, b"old ")
    write_whole({tmp_path / "out": b"new"})
    assert capfd.readouterr().out == "old new"
