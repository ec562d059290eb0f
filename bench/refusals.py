"""How soon the command line refuses hostile files, in 1 GB of address space."""

import argparse
import bz2
import gzip
import io
import lzma
import os
import resource
import struct
import subprocess
import sys
import tempfile
import zlib
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import NamedTuple
from zipfile import ZIP_BZIP2, ZIP_DEFLATED, ZipFile

import numpy as np
from tabulate import tabulate

CAP, HUGE, MB = 10**9, 10**12, 1 << 20

Maker = Callable[[Path], object]


class Case(NamedTuple):
    kind: str
    command: str  # after `coopmc run`; its last word is the hostile file
    content: bytes | str | Maker
    message: str


def bomb(pack: Callable[[bytes], bytes], piece: bytes) -> Maker:
    """Streams may follow one another, so packing 4 MB once makes a bomb of 16 GB."""
    return lambda path: path.write_bytes(pack(piece * (4 * MB // len(piece))) * 4096)


def npy_header(*shape: int) -> bytes:
    header = {"descr": "<f4", "fortran_order": False, "shape": shape}
    np.lib.format.write_array_header_1_0(file := io.BytesIO(), header)
    return file.getvalue()


def archive(method: int, member: str, header: bytes, megabytes: int, path: Path) -> None:
    with ZipFile(path, "w", method, compresslevel=1) as members, members.open(member, "w") as file:
        file.writelines([header, *[bytes(MB)] * megabytes])


def png(side: int, rows: int) -> Maker:
    def chunk(content: bytes) -> bytes:
        return struct.pack(">I", len(content) - 4) + content + zlib.crc32(content).to_bytes(4)

    def make(path: Path) -> None:
        header = b"IHDR" + struct.pack(">2I5B", side, side, 1, 0, 0, 0, 0)
        pixels = b"IDAT" + zlib.compress(bytes((1 + side // 8) * rows))
        path.write_bytes(b"\x89PNG\r\n\x1a\n" + b"".join(map(chunk, (header, pixels, b"IEND"))))

    return make


def hollow(path: Path) -> None:
    path.touch()
    os.truncate(path, 10 << 30)


def endless_line(path: Path) -> None:
    """A pipe that is fed until its reader leaves."""
    os.mkfifo(path)
    subprocess.Popen(
        ["timeout", "600", "sh", "-c", r"yes 1 | tr '\n' ' ' > $0", path.name], cwd=path.parent
    )


def zeros(path: Path) -> None:
    path.symlink_to("/dev/zero")


RF64 = struct.pack(
    "<4si4s4sI3QI4sI2H2I2H4si8x",
    *(b"RF64", -1, b"WAVE", b"ds64", 28, 4 * HUGE + 72, 4 * HUGE, HUGE, 0),
    *(b"fmt ", 16, 1, 2, 8000, 32_000, 4, 16, b"data", -1),
)
LAUGHS = '<!DOCTYPE BIF [<!ENTITY e0 "ha">{}]><BIF>&e12;</BIF>'.format(
    "".join(f'<!ENTITY e{n + 1} "{f"&e{n};" * 10}">' for n in range(12))
)
VAST_ARRAY, BIG_ARRAY = npy_header(HUGE), npy_header(32 * MB)
EXPANDS = "100 times its size"
CASES = [
    Case("header", "sat variables.cnf", f"p cnf {HUGE} 1\n1 0", "the limit is"),
    Case("header", "sat clauses.cnf", f"p cnf 1 {HUGE}\n1 0", "the limit is"),
    Case("header", "bn variables.uai", f"MARKOV {HUGE} 2", "the limit is"),
    Case("header", "bn entries.uai", "MARKOV 4 1000 1000 1000 1000 1 4 0 1 2 3", "the limit is"),
    Case(
        "header", "bn states.bif", f"variable a {{ type discrete [{HUGE}] {{ a }}; }}", "declares"
    ),
    Case("header", "bn asia pairs.evid", f"{HUGE} 0 0", "expected one case"),
    Case("header", "lda documents.txt", f"{HUGE}\n1\n1\n1 1 1", "the limit is"),
    Case("header", "lda tokens.txt", f"1 0:{HUGE}", "a count must be"),
    Case("header", "lda entries.npz", partial(archive, 0, "format.npy", VAST_ARRAY, 0), "damaged"),
    Case("header", "ldpc --ebn0 3 bits.alist", f"{HUGE} 1 1 1", "each must be 1 to"),
    Case("header", "restore pixels.png", png(10**6, 1), "the limit"),
    Case("header", "restore pixels.pgm", "P5 1000000 1000000 255 ", "the limit"),
    Case("header", "separate samples.wav", RF64, "truncated"),
    Case("header", "cluster numbers.npy", VAST_ARRAY, "truncated"),
    Case("bomb", "bn entities.xml", LAUGHS, "entity"),
    Case("bomb", "lda corpus.gz", bomb(gzip.compress, b"a b\n"), EXPANDS),
    Case("bomb", "sat formula.bz2", bomb(bz2.compress, b"\n"), EXPANDS),
    Case("bomb", "bn network.uai.xz", bomb(partial(lzma.compress, preset=0), b"1 "), EXPANDS),
    Case("bomb", "separate sound.wav.gz", bomb(gzip.compress, b"\0"), EXPANDS),
    Case(
        "bomb",
        "lda matrix.npz",
        partial(archive, ZIP_DEFLATED, "data.npy", BIG_ARRAY, 128),
        EXPANDS,
    ),
    Case(
        "bomb",
        "lda a.txt --model model.npz",
        partial(archive, ZIP_BZIP2, "kind", b"", 32),
        "damaged",
    ),
    Case("bomb", "lda corpus.zip", partial(archive, ZIP_DEFLATED, "a.txt", b"", 32), "unpack it"),
    Case("bomb", "restore bomb.png", png(20_000, 20_000), "the limit"),
    Case("no end", "lda zeros.txt", zeros, "larger than the limit"),
    Case("no end", "restore zeros.png", zeros, "larger than the limit"),
    Case("no end", "mrf zeros.npy", zeros, "must be in a file"),
    Case("no end", "sort line.txt", endless_line, "larger than the limit"),
    Case("no end", "cluster line.csv", lambda path: path.write_text("1," * 50 * MB), "a line of"),
    Case("no end", "lda hollow.txt", hollow, "larger than the limit"),
    Case("no content", "sat pipe.cnf", os.mkfifo, "nothing was written"),
    Case("no content", "cluster pipe.npy", os.mkfifo, "must be in a file"),
    Case("no content", "bn folder.bif", Path.mkdir, "Is a directory"),
    Case("no content", "lda empty.txt", "", "has no words"),
    Case("no content", "segment empty.png", "", "not a picture"),
]


def refusal(case: Case, folder: Path) -> tuple[int, str, resource.struct_rusage]:
    """The command's exit status, its message, and what it used."""
    path, content = folder / case.command.split()[-1], case.content
    if callable(content):
        content(path)
    else:
        path.write_bytes(content.encode() if isinstance(content, str) else content)
    with subprocess.Popen(
        [sys.executable, "-m", "coopmc", "run", *case.command.split()],
        cwd=folder,
        stderr=subprocess.PIPE,
        text=True,
        env={**os.environ, "OPENBLAS_NUM_THREADS": "2"},  # each thread reserves address space
        preexec_fn=partial(resource.setrlimit, resource.RLIMIT_AS, (CAP, CAP)),
    ) as process:
        message = process.stderr.read()
        _, status, used = os.wait4(process.pid, 0)
    return os.waitstatus_to_exitcode(status), message, used


if __name__ == "__main__":
    argparse.ArgumentParser(description=__doc__).parse_args()
    rows = []
    for case in CASES:
        with tempfile.TemporaryDirectory() as folder:
            status, message, used = refusal(case, Path(folder))
        verdict = "refused" if status == 2 and case.message in message else message[-200:]
        rows.append([*case[:2], used.ru_utime + used.ru_stime, used.ru_maxrss >> 10, verdict])
    print(tabulate(rows, ["kind", "coopmc run", "CPU s", "peak MB", ""], "github", floatfmt=".2f"))
