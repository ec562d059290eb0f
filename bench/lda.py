"""LDA beside tomotopy, on one thread, and the cost of a corpus of Enron's size."""

import json
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

import numpy as np
import tomotopy
from scipy import sparse
from tabulate import tabulate

from common import cpu_timed, data_parser
from coopmc.api import run
from coopmc.formats.corpora import read_corpus

CORPORA = {"KOS": "docword.kos.txt.gz", "AP": "ap.dat.gz"}
ALPHA, BETA = 0.1, 0.01
ENRON_TOKENS, ENRON_DOCUMENTS, ENRON_WORDS = 6_400_000, 40_000, 28_000

# A child's own peak: `getrusage` would count the memory that it was forked with.
MEASURED_RUN = """
import pathlib, sys
from coopmc.cli.main import main
main(sys.argv[1:])
status = pathlib.Path("/proc/self/status").read_text()
print(status.split("VmHWM:")[1].split()[0], file=sys.stderr)
"""


def ours(counts: Any, topics: int, sweeps: int, backend: str) -> tuple[float, float]:
    """The log-likelihood and the seconds, which include setting up and the whole curve."""
    options = {"topics": topics, "alpha": ALPHA, "beta": BETA, "backend": backend, "threads": 1}
    run("lda", counts, sweeps=1, **options)  # compiles, and sizes the core
    result, seconds = cpu_timed(run, "lda", counts, sweeps=sweeps, **options)
    return result.log_likelihood_per_token, seconds


def peer(counts: Any, topics: int, sweeps: int) -> tuple[float, float]:
    """The log-likelihood, and the seconds of the sweeps alone."""
    model = tomotopy.LDAModel(k=topics, alpha=ALPHA, eta=BETA, seed=1)
    model.optim_interval = 0  # it would otherwise learn α, and so fit another model
    rows = counts.tolil()
    for words, repeats in zip(rows.rows, rows.data, strict=True):
        model.add_doc(np.repeat(words, repeats).astype(str).tolist())
    model.train(0, workers=1)
    _, seconds = cpu_timed(model.train, sweeps, workers=1)
    return model.ll_per_word, seconds


def speed_table(data: Path, topics: int, sweeps: int) -> str:
    rows = []
    for name, file in CORPORA.items():
        counts = read_corpus(data / "corpus" / file).counts
        results = {f"tomotopy {tomotopy.__version__}": peer(counts, topics, sweeps)}
        results |= {f"`{each}`": ours(counts, topics, sweeps, each) for each in ("float", "fixed")}
        _, peer_seconds = next(iter(results.values()))
        rows += [
            [name, sampler, counts.sum() * sweeps / seconds / 1e6, peer_seconds / seconds, fit]
            for sampler, (fit, seconds) in results.items()
        ]
    headers = ["corpus", "sampler", "M tokens/s", "× tomotopy", "log-likelihood per token"]
    return tabulate(rows, headers, "github", ("", "", ".1f", ".2f", ".3f"))


def write_enron_sized(folder: Path) -> dict[str, Path]:
    """Words by Zipf's law, in each of the three text formats."""
    rng = np.random.default_rng(1)
    chances = 1 / (np.arange(ENRON_WORDS) + 10)
    words = rng.choice(ENRON_WORDS, ENRON_TOKENS, p=chances / chances.sum())
    documents = np.sort(rng.integers(ENRON_DOCUMENTS, size=ENRON_TOKENS))
    counts = sparse.csr_array((np.ones_like(words), (documents, words)))
    paths = {format: folder / format for format in ("uci", "lda-c", "text")}
    with paths["uci"].open("w") as uci, paths["lda-c"].open("w") as lda_c:
        print(*counts.shape, counts.nnz, sep="\n", file=uci)
        rows = counts.tolil()
        for number, row in enumerate(zip(rows.rows, rows.data, strict=True), 1):
            terms = list(zip(*row, strict=True))
            uci.writelines(f"{number} {word + 1} {count}\n" for word, count in terms)
            print(len(terms), " ".join(f"{word}:{count}" for word, count in terms), file=lda_c)
    names = np.array([f"word{word}" for word in range(ENRON_WORDS)], object)
    texts = np.split(names[words], np.flatnonzero(np.diff(documents)) + 1)
    paths["text"].write_text("".join(" ".join(text) + "\n" for text in texts))
    return paths


def size_table(topics: int) -> str:
    rows = []
    with tempfile.TemporaryDirectory() as folder:
        paths = write_enron_sized(Path(folder))
        for format, backend in [*((format, "float") for format in paths), ("uci", "fixed")]:
            _, loading = cpu_timed(read_corpus, paths[format])
            command = [sys.executable, "-c", MEASURED_RUN, "run", "lda", paths[format], "--json"]
            command += ["--topics", str(topics), "--sweeps", "2", "--backend", backend]
            command += ["-o", Path(folder, "model.npz")]
            done = subprocess.run(command, capture_output=True, text=True, check=True)
            assert json.loads(done.stdout)["tokens"] == ENRON_TOKENS
            rows.append([format, f"`{backend}`", loading, int(done.stderr) / 1024])
    headers = ["Enron's size, as", "backend", "seconds to load", "peak MB of a run"]
    return tabulate(rows, headers, "github", ("", "", ".1f", ".0f"))


def main() -> None:
    parser = data_parser(__doc__)
    parser.add_argument("--topics", type=int, default=128)
    parser.add_argument("--sweeps", type=int, default=60)
    given = parser.parse_args()
    print(speed_table(given.data, given.topics, given.sweeps), end="\n\n", flush=True)
    print(size_table(given.topics))


if __name__ == "__main__":
    main()
