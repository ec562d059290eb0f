"""Coverage-guided fuzzing: whatever a file holds, its reader returns or raises InputError.

    python tests/coopmc/fuzz.py [--runs N] [--seed S] [READER...]

An input that brings another exception or a warning, takes 10 s or fills 2 GB is saved in the
current folder, under its reader's name.
"""

import argparse
import bz2
import gzip
import io
import lzma
import multiprocessing
import sys
import tempfile
import warnings
from contextlib import suppress
from functools import partial
from pathlib import Path
from zipfile import ZipFile

import atheris
import numpy as np
from PIL import Image
from scipy import sparse
from scipy.io import wavfile

with atheris.instrument_imports(include=["coopmc.formats"]):
    from coopmc.errors import InputError
    from coopmc.formats import alist, checkpoints, corpora, dimacs, topic_models
    from coopmc.formats.archives import encode_archive
    from coopmc.formats.arrays import encode_array
    from coopmc.formats.networks import read_network
    from coopmc.formats.networks.uai import read_evidence
    from coopmc.formats.numbers import read_numbers
    from coopmc.formats.pictures import FORMATS, read_picture
    from coopmc.formats.points import read_points, read_truth
    from coopmc.formats.soft_values import read_soft_values
    from coopmc.formats.wav import read_wav
    from coopmc.golden.workloads.bn.builtin import built_in

import test_corpora
import test_dimacs
import test_network_formats
import test_tables
import test_wav

GRID = np.arange(12, dtype=np.uint8).reshape(4, 3)
TABLES = list(test_tables.SAME.values())
ALIST = "4 2\n2 3\n1 2 1 1\n3 2\n1 0\n1 2\n1 0\n2 0\n1 2 3\n2 4 0 # padded\n"
RUN = {"tokens": 3, "chains": 4, "topics": 12}
PART = b"\n--\n"
# Coverage does not reach into regular expressions or NumPy, so these are offered to the fuzzer.
WORDS = [
    "nan",
    "-inf",
    "1e999",
    "9" * 20,
    "-0",
    "1,234",
    "−",
    "²",
    "٣",
    "\xa0",
    "\x1c",
    "Total",
    "# ",
]


def saved(save):
    save(file := io.BytesIO())
    return file.getvalue()


def unzipped(archive):
    """Names and contents in a row, since no mutation inside a zip file gets past its checksums."""
    with ZipFile(io.BytesIO(archive)) as members:
        return PART.join(name.encode() + PART + members.read(name) for name in members.namelist())


def zipped(read):
    def zip_and_read(path):
        parts = path.read_bytes().split(PART)
        names = (name.replace(b"\0", b"").decode("latin-1") or "_" for name in parts[::2])
        with ZipFile(path, "w") as archive:
            for name, content in dict(zip(names, parts[1::2], strict=False)).items():
                archive.writestr(name, content)
        read(path)

    return zip_and_read


COUNTS = GRID.astype(np.int32)
MODEL = topic_models.TopicModel(
    document_counts=COUNTS, word_counts=COUNTS, alpha=0.1, beta=0.1,
    vocabulary=list("abcd"), first_id=0, curves=GRID / 2,
)  # fmt: skip
[SAVED_MODEL] = topic_models.encode_result(MODEL, {}, 1, Path("model.npz")).values()
CHECKPOINT = encode_archive(checkpoints.KIND, 1, RUN, assigned=np.uint16(GRID), curves=GRID / 2)
MATRICES = [
    saved(partial(sparse.save_npz, matrix=sparse.coo_array(GRID).asformat(layout)))
    for layout in ("csr", "csc", "coo", "dia", "bsr")
]
PICTURES = [
    saved(partial(Image.fromarray(GRID).convert(mode).save, format=format))
    for format, mode in [*((each, "RGB") for each in FORMATS), ("PNG", "P"), ("PPM", "F")]
]
SOUNDS = [*test_wav.FILES.values(), saved(lambda file: wavfile.write(file, 8000, GRID))]
ARRAYS = [encode_array(array) for array in (GRID, GRID.T / 2, GRID > 4, GRID[0])]
DOCUMENTS = ['id,text\n1,"a, b"\n2,café\n', "Title\nBody;n\na b;1\n"]

# By a file's name: its reader, and the samples to start from.
READERS = {
    **{name: (read_network, [text]) for name, text in test_network_formats.SAMPLES.items()},
    "n.evid": (partial(read_evidence, network=built_in("asia")), ["2 1 0 3 1", "1\n1 0 0 # c"]),
    "f.cnf": (dimacs.read_dimacs, [b"c x\n" + test_dimacs.CLEAN + b"%\n0\n"]),
    "f.gz": (dimacs.read_dimacs, [gzip.compress(test_dimacs.CLEAN, mtime=0)]),
    "f.bz2": (dimacs.read_dimacs, [bz2.compress(test_dimacs.CLEAN)]),
    "f.xz": (dimacs.read_dimacs, [lzma.compress(test_dimacs.CLEAN, preset=0)]),
    "code.alist": (alist.read_code, [ALIST]),
    "code.npy": (alist.read_code, ARRAYS),
    "soft.csv": (partial(read_soft_values, bits=2), TABLES),
    "points.csv": (read_points, TABLES),
    "points.npy": (read_points, ARRAYS),
    "labels.csv": (partial(read_truth, rows=3), ["a\nb\na\n", 'id,class\n1,"a"\n2,b\n3,a\n']),
    "numbers.csv": (read_numbers, ["[3, -1e5, inf]", "n\n1,5\n2", "x;y\na;1\nb;2,5\nSum;3,5"]),
    "numbers.npy": (read_numbers, ARRAYS),
    "corpus.txt": (corpora.read_corpus, list(test_corpora.FILES.values())),
    "corpus.csv": (corpora.read_corpus, DOCUMENTS),
    "corpus.jsonl": (
        corpora.read_corpus,
        ['{"id": [1], "text": "a \\u00e9"}\n"b"\n', '["a", "b"]'],
    ),
    "corpus.npz": (zipped(corpora.read_corpus), list(map(unzipped, MATRICES))),
    "words.txt": (partial(corpora.read_corpus, GRID), ['a\n"b"\ncafé\n', "0 a\n1 b\n"]),
    "archive.npz": (topic_models.read_topic_model, [SAVED_MODEL]),
    "model.npz": (zipped(topic_models.read_topic_model), [unzipped(SAVED_MODEL)]),
    "chains.npz": (zipped(partial(checkpoints.read_checkpoint, run=RUN)), [unzipped(CHECKPOINT)]),
    "picture.png": (lambda path: read_picture(path, "it").rgb(), PICTURES),
    "picture.npy": (lambda path: read_picture(path, "it").rgb(), ARRAYS),
    "sound.wav": (partial(read_wav, role="it"), SOUNDS),
}


def fuzz(name, runs, seed, folder):
    (read, samples), path, corpus = READERS[name], folder / name, folder / "corpus"

    def attempt(content):
        path.write_bytes(content)
        with warnings.catch_warnings(record=True, action="always") as warned, suppress(InputError):
            read(path)
        assert not warned, warned[0]
        path.unlink()

    corpus.mkdir()
    for number, sample in enumerate(samples):
        (corpus / str(number)).write_bytes(sample.encode() if isinstance(sample, str) else sample)
    escaped = (word.encode().hex(" ").replace(" ", r"\x") for word in WORDS)
    (folder / "words").write_text("".join(f'"\\x{word}"\n' for word in escaped))
    flags = f"-runs={runs} -seed={seed} -timeout=10 -verbosity=0 -artifact_prefix={name}-"
    atheris.Setup([name, *flags.split(), f"-dict={folder / 'words'}", str(corpus)], attempt)
    atheris.Fuzz()


def survives(name, runs, seed):
    """libFuzzer ends its process, so each reader has its own."""
    with tempfile.TemporaryDirectory() as folder:
        arguments = name, runs, seed, Path(folder)
        process = multiprocessing.get_context("fork").Process(target=fuzz, args=arguments)
        process.start()
        process.join()
    print(name, "FAILED" if process.exitcode else "passed", flush=True)
    return not process.exitcode


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("readers", nargs="*", default=list(READERS), metavar="READER")
    parser.add_argument("--runs", type=int, default=100_000, help="for each reader")
    parser.add_argument("--seed", type=int, default=1)
    asked = parser.parse_args()
    failed = [name for name in asked.readers if not survives(name, asked.runs, asked.seed)]
    sys.exit(bool(failed))
