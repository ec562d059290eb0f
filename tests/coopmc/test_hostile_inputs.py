"""Files that never end, promise too much or are damaged."""

import gzip
import io
import os
import runpy
import subprocess
import sys
import threading
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from coopmc.errors import InputError
from coopmc.formats import text, wav
from coopmc.formats.archives import encode_archive, read_archive
from coopmc.formats.arrays import encode_array, read_array
from coopmc.formats.corpora import read_corpus
from coopmc.formats.numbers import read_numbers
from coopmc.formats.pictures import read_picture
from coopmc.formats.tables import read_table

REFUSALS = runpy.run_path(str(Path(__file__).parents[2] / "bench" / "refusals.py"))


@pytest.mark.signoff
@pytest.mark.skipif(sys.platform != "linux", reason="only Linux enforces the cap on memory")
@pytest.mark.parametrize("case", REFUSALS["CASES"], ids=lambda case: case.command)
def test_the_command_refuses_it_in_a_gigabyte(case, tmp_path):
    status, message, _ = REFUSALS["refusal"](case, tmp_path)
    assert (status, message.count("\n")) == (2, 1), message
    assert case.message in message
    assert case.command.split()[-1] in message


@pytest.mark.signoff
def test_fuzzing_finds_nothing(tmp_path):
    pytest.importorskip("atheris")
    command = [sys.executable, Path(__file__).with_name("fuzz.py"), "--runs", "5000"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, errors="replace")
    assert done.returncode == 0, done.stderr + done.stdout
    assert "sound.wav passed" in done.stdout


def test_a_pipe_is_read_once_and_to_its_end(tmp_path):
    os.mkfifo(pipe := tmp_path / "pipe")
    content = "name,value\n" + "a,1.5\n" * 20_000  # more than a pipe holds
    threading.Thread(target=pipe.write_text, args=[content], daemon=True).start()
    assert read_numbers(pipe).tolist() == [1.5] * 20_000


def test_a_pipe_without_a_writer_and_a_device_without_an_end(tmp_path, monkeypatch):
    monkeypatch.setattr(text, "_SECONDS_FOR_A_WRITER", 0)
    monkeypatch.setattr(text, "MOST_PIPED_BYTES", 1 << 20)
    os.mkfifo(pipe := tmp_path / "pipe.npy")
    with pytest.raises(InputError, match="nothing was written"):
        text.read_bytes(pipe, 100)
    with pytest.raises(InputError, match="must be in a file"):
        read_array(pipe, "it")
    with pytest.raises(InputError, match="1 MB for a pipe or a device"):
        text.read_bytes("/dev/zero", 1 << 30)


def test_only_a_large_file_must_not_expand_too_much(tmp_path, monkeypatch):
    (path := tmp_path / "a.gz").write_bytes(gzip.compress(bytes(10**5)))
    assert text.read_bytes(path, 10**5) == bytes(10**5)
    with pytest.raises(InputError, match="larger than the limit"):
        text.read_bytes(path, 10**5 - 1)
    monkeypatch.setattr(text, "FREELY_UNPACKED", 1000)
    with pytest.raises(InputError, match="100 times its size"):
        text.read_bytes(path, 10**5)


def test_a_saved_table_of_zeros_is_no_bomb(tmp_path, monkeypatch):
    monkeypatch.setattr(text, "FREELY_UNPACKED", 1000)
    (path := tmp_path / "a.npz").write_bytes(encode_archive("x", 1, {}, counts=np.zeros(10**5)))
    with read_archive(path, "x", 1, dict, ["counts"]) as (_, arrays):
        assert arrays["counts"].shape == (10**5,)
    with pytest.raises(InputError, match="100 times"), read_archive(path, "x", 1, dict, []):
        pass


def test_the_line_of_a_byte_that_is_not_utf_8(tmp_path):
    (tmp_path / "a").write_bytes(b"\xef\xbb\xbfa\n" * 9000 + b"\n\xe9")
    with pytest.raises(InputError, match="a:9002: not UTF-8"):
        text.read_text(tmp_path / "a", 10**5)


@pytest.mark.filterwarnings("error")
def test_odd_headers_of_arrays(tmp_path):
    content, path = encode_array(np.arange(3)), tmp_path / "a.npy"
    path.write_bytes(content.replace(b"(3,), } ", b"(3L,), }"))
    assert read_array(path, "it").tolist() == [0, 1, 2]
    path.write_bytes(content.replace(b"(3,), }", b"(3,,  }"))
    with pytest.raises(InputError, match="not a NumPy array"):
        read_array(path, "it")


@pytest.mark.filterwarnings("error")
def test_odd_values_bring_no_warnings(tmp_path):
    assert np.isnan(read_table(np.uint32([0x7F800001]).view(np.float32), "it").values).all()
    with pytest.raises(InputError, match="finite"):
        wav.read_wav((8000, [1e300]), "it")
    (tmp_path / "a").write_text("1\n1\n1\n\x1c\n")
    with pytest.raises(InputError, match="but 0 follow"):
        read_corpus(tmp_path / "a")


@pytest.mark.parametrize("pointers", [[0, 3, 7, -9], [0, 3, 7, 0], [0, 2**31 - 1, -2, 3]])
def test_a_sparse_matrix_that_would_corrupt_memory(tmp_path, pointers):
    entries = {"data": [1, 1, 1], "indices": np.int32([0, 1, 2]), "indptr": np.int32(pointers)}
    np.savez(tmp_path / "a.npz", format=b"csr", shape=(3, 3), **entries)
    with pytest.raises(InputError, match="its index pointers fall"):
        read_corpus(tmp_path / "a.npz")


def test_postscript_is_never_run(tmp_path):
    Image.new("L", (2, 2)).save(file := io.BytesIO(), "EPS")
    (tmp_path / "a.png").write_bytes(file.getvalue())
    with pytest.raises(InputError, match="not a picture in a known format"):
        read_picture(tmp_path / "a.png", "it")


def test_arrays_in_memory_have_the_limits_of_files():
    with pytest.raises(InputError, match="over 67,108,864 pixels"):
        read_picture(np.broadcast_to(0, (10**6, 10**6)), "it")
    with pytest.raises(InputError, match="1,000,000,000,000 samples"):
        wav.read_wav((8000, np.broadcast_to(0, (10**12, 2))), "it")
