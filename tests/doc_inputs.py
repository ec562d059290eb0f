"""Small files that stand in for those that the manual's commands name, whatever a name says."""

import gzip

import numpy as np
from PIL import Image
from scipy.io import wavfile

import codes
from coopmc.api import generate
from coopmc.studies.reproduce import stand_ins

BITS, WORDS = 48, 200
VOCABULARY = np.array(["".join(chr(97 + int(digit)) for digit in f"{n:03}") for n in range(WORDS)])


def random():
    return np.random.default_rng(0)


def lines(rows, separator=" "):
    return "".join(separator.join(map(str, row)) + "\n" for row in rows)


def picture(source, which, part):
    return lambda path: Image.fromarray(source()[which][part]).save(path)


def text(content):
    def write(path):
        with (gzip.open if path.suffix == ".gz" else open)(path, "wt") as file:
            file.write(content())

    return write


def mixture(path):
    (rate, low), (_, high) = stand_ins.voices()
    wavfile.write(path, rate, np.hstack([low + 0.3 * high, 0.3 * low + high])[: rate // 2])


def formula():
    """Every clause has a positive literal, so it is satisfiable."""
    rng = random()
    clauses = [(rng.permutation(20)[:3] + 1) * [1, *rng.choice([-1, 1], 2)] for _ in range(80)]
    return "p cnf 20 80\n" + lines([*clause, 0] for clause in clauses)


def alist():
    return codes.alist(stand_ins.parity_checks(BITS // 2, BITS))


def word_counts():
    counts = random().poisson(0.2, (20, WORDS))
    entries = [(row + 1, word + 1, counts[row, word]) for row, word in np.argwhere(counts)]
    return lines([[len(counts)], [WORDS], [len(entries)], *entries])


def posts():
    return lines(random().choice(VOCABULARY, (10, 30)))


def table():
    kinds = np.arange(40) % 2
    rows = np.c_[random().normal(6 * kinds[:, None], 1, (40, 3)), kinds]
    return lines([["duration", "waiting", "weight", "kind"], *rows], ",")


left, right = (picture(stand_ins.stereo_pair, side, np.s_[60:76, 50:82]) for side in (0, 1))

MAKERS = {
    "left.png": left,
    "right.png": right,
    "tsukuba-imL.png": left,
    "tsukuba-imR.png": right,
    "noisy.png": picture(stand_ins.damaged_picture, 0, np.s_[:32, :40]),
    "mask.png": picture(stand_ins.damaged_picture, 1, np.s_[:32, :40]),
    "photo.jpg": picture(stand_ins.scribbled_picture, 0, np.s_[::3, ::3]),
    "scribbles.png": picture(stand_ins.scribbled_picture, 1, np.s_[::3, ::3]),
    "mix.wav": mixture,
    "costs.npy": lambda path: np.save(path, random().uniform(0, 2, (8, 8, 4))),
    "formula.cnf": text(formula),
    "random-100-400.cnf": text(formula),
    "shuffled-1000.npy": lambda path: np.save(path, random().permutation(20)),
    "readings.csv": text(table),
    "points.csv": text(table),
    "code.alist": text(alist),
    "273.82.3.353.alist": text(alist),
    "received.csv": text(lambda: lines(random().normal(1, 0.4, (3, BITS)), ",")),
    "docword.kos.txt.gz": text(word_counts),
    "vocab.kos.txt": text(lambda: lines(VOCABULARY[:, None])),
    "new-posts.txt": text(posts),
    "enron.txt.gz": text(posts),
    "out/pick.json": lambda path: generate(labels=5, lanes=2, name="pick", output=path.parent),
}
