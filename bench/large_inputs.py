"""Writes seeded inputs for every workload: a small one, and one ten times the usual size.

The usual sizes are those of Tsukuba, the house and llama pictures, 4 s of speech, andes, KOS,
a formula of 10,000 variables, a code of 1,008 bits, 1,000 numbers and 10,000 points. An input comes
with the truth that it was made from, where the workload can score against one.
"""

import argparse
import shlex
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from PIL import Image
from scipy import ndimage, sparse

from coopmc.formats.dimacs import encode_dimacs
from coopmc.formats.wav import Sound, encode_wav
from coopmc.golden.cores.options import flag
from coopmc.golden.workloads.ldpc.code import Code
from coopmc.golden.workloads.sat.formula import Formula
from coopmc.studies.reproduce.stand_ins import voices

Rng = np.random.Generator
SIZES = ("small", "large")


class Case(NamedTuple):
    """`run(workload, *files, **options)`, or `coopmc run *arguments`."""

    workload: str
    files: list[Path]
    options: dict[str, Any]

    @property
    def arguments(self) -> list[str]:
        options = (word for name, value in self.options.items() for word in (flag(name), value))
        return [*map(str, (self.workload, *self.files, *options))]


# The files, and the options that belong with them.
Written = tuple[list[Path], dict[str, Any]]


def patches(rng: Rng, shape: tuple[int, int], levels: int) -> np.ndarray:
    """Squares of 40 pixels, each at one level."""
    coarse = rng.integers(levels, size=np.array(shape) // 40 + 1)
    return coarse.repeat(40, 0).repeat(40, 1)[: shape[0], : shape[1]]


def picture(stem: Path, role: str, values: np.ndarray) -> Path:
    path = stem.with_suffix(f".{role}.png")
    Image.fromarray(np.rint(values).clip(0, 255).astype(np.uint8)).save(path, compress_level=1)
    return path


def text(path: Path, rows: Any) -> Path:
    path.write_text("".join(" ".join(map(str, row)) + "\n" for row in rows))
    return path


def stereo(stem: Path, rng: Rng, shape: tuple[int, int]) -> Written:
    disparity, right = 1 + patches(rng, shape, 15), rng.normal(128, 12, (*shape, 3))
    left = np.take_along_axis(right, (np.arange(shape[1]) - disparity)[..., None], axis=1)
    pair = picture(stem, "left", rng.normal(left, 4)), picture(stem, "right", rng.normal(right, 4))
    return [*pair], {"truth": picture(stem, "truth", 16 * disparity), "truth_scale": 16}


def restore(stem: Path, rng: Rng, shape: tuple[int, int]) -> Written:
    clean, known = (
        30 + patches(rng, shape, 195),
        ~ndimage.maximum_filter(rng.random(shape) < 2e-4, 9),
    )
    noisy = picture(stem, "noisy", rng.normal(clean, 20) * known)
    return [noisy, picture(stem, "mask", 255 * known)], {"truth": picture(stem, "truth", clean)}


def segment(stem: Path, rng: Rng, shape: tuple[int, int]) -> Written:
    inside = patches(rng, shape, 2)
    colours = rng.normal(np.array([[110, 130, 110], [150, 110, 90]])[inside], 25)
    marks = (2 - inside) * (np.arange(shape[0]) % 40 == 20)[:, None]
    files = [picture(stem, "photo", colours), picture(stem, "marks", marks)]
    return files, {"truth": picture(stem, "truth", 255 * inside)}


def separate(stem: Path, rng: Rng, seconds: int) -> Written:
    (rate, one), (_, other) = voices()
    sources = np.resize(np.hstack([one, other]), (seconds * rate, 2))
    mixed = sources @ [[0.9, 0.4], [0.4, 0.9]] + rng.normal(0, 1e-3, sources.shape)
    path = stem.with_suffix(".wav")
    path.write_bytes(encode_wav(Sound(rate, mixed.astype(np.float32))))
    return [path], {}


def mrf(stem: Path, rng: Rng, shape: tuple[int, int]) -> Written:
    costs = 40 * rng.random((*shape, 16), np.float32)
    costs += np.float32(20) * (patches(rng, shape, 16)[..., None] != np.arange(16))
    np.save(stem.with_suffix(".npy"), costs)
    return [stem.with_suffix(".npy")], {}


def bn(stem: Path, rng: Rng, variables: int) -> Written:
    """Up to three parents among the 12 variables before, and evidence on one in twenty."""
    sizes, scopes, tables = rng.integers(2, 4, variables), [], []
    for child in range(variables):
        nearby = np.arange(max(0, child - 12), child)
        parents = rng.permutation(nearby)[: rng.integers(1, 4)]
        scopes.append([len(parents) + 1, *parents, child])
        table = rng.dirichlet(np.ones(sizes[child]), sizes[parents].prod())
        tables.append([table.size, *table.ravel()])
    rows = [["BAYES"], [variables], sizes, [variables], *scopes, *tables]
    seen = np.arange(19, variables, 20)
    evidence = [len(seen), *np.c_[seen, rng.integers(sizes[seen])].ravel()]
    return [text(stem.with_suffix(".uai"), rows), text(stem.with_suffix(".evid"), [evidence])], {}


def lda(stem: Path, rng: Rng, documents: int) -> Written:
    """Drawn from LDA itself: 20 topics over 7,000 words, and about 136 tokens a document."""
    topics = rng.dirichlet(np.full(7000, 0.02), 20)
    tokens = rng.poisson(136 * rng.dirichlet(np.full(len(topics), 0.1), documents)).T
    owners = np.concatenate([np.repeat(np.arange(documents), each) for each in tokens])
    words = [rng.choice(len(p), each.sum(), p=p) for p, each in zip(topics, tokens, strict=True)]
    counts = sparse.csr_array((np.ones_like(owners), (owners, np.concatenate(words)))).tocoo()
    header = "{}\n{}\n{}\n".format(*counts.shape, counts.nnz)
    columns = (column.tolist() for column in (counts.row + 1, counts.col + 1, counts.data))
    stem.with_suffix(".txt").write_text(header + "".join(map("{} {} {}\n".format, *columns)))
    return [stem.with_suffix(".txt")], {}


def sat(stem: Path, rng: Rng, variables: int) -> Written:
    """Random 3-CNF with four clauses a variable, where large formulas have solutions."""
    formula = Formula.random(variables, 4 * variables, seed=int(rng.integers(2**32)))
    stem.with_suffix(".cnf").write_bytes(encode_dimacs(formula))
    return [stem.with_suffix(".cnf")], {}


def ldpc(stem: Path, rng: Rng, bits: int) -> Written:
    """Gallager's code of rate 1/2: three bands of checks, each of which has every bit once."""
    members = np.concatenate([rng.permutation(bits) for _ in range(3)])
    code = Code.from_ones(np.arange(3 * bits) // 6, members, (bits // 2, bits))
    columns, rows = (
        1 + side.members.reshape(-1, n) for side, n in ((code.of_bit, 3), (code.of_check, 6))
    )
    header = [[bits, code.checks], [3, 6], [3] * bits, [6] * code.checks]
    return [text(stem.with_suffix(".alist"), [*header, *columns, *rows])], {"ebn0": 4.5}


def sort(stem: Path, rng: Rng, count: int) -> Written:
    return [text(stem.with_suffix(".txt"), rng.normal(size=(count, 1)))], {}


def cluster(stem: Path, rng: Rng, count: int) -> Written:
    """Ten round clusters in four dimensions."""
    truth = rng.integers(10, size=count)
    np.savetxt(stem.with_suffix(".csv"), rng.normal(rng.normal(0, 6, (10, 4))[truth]), "%.5f", ",")
    return [stem.with_suffix(".csv"), text(stem.with_suffix(".truth.txt"), truth[:, None])], {}


class Recipe(NamedTuple):
    write: Callable[[Path, Rng, Any], Written]
    small: Any
    large: Any
    budget: dict[str, Any] | None = None  # which keeps a large run to a few seconds


RECIPES = {
    recipe.write.__name__: recipe
    for recipe in (
        Recipe(stereo, (96, 128), (920, 1200), {"sweeps": 40}),
        Recipe(restore, (64, 96), (810, 810), {"sweeps": 30}),
        Recipe(segment, (120, 160), (1200, 1600), {"sweeps": 100}),
        Recipe(separate, 1, 40),
        Recipe(mrf, (96, 128), (920, 1200), {"sweeps": 40}),
        Recipe(bn, 37, 2230, {"tolerance": 0.02}),
        Recipe(lda, 200, 34_300, {"sweeps": 25}),
        Recipe(sat, 200, 100_000),
        Recipe(ldpc, 96, 10_080, {"frames": 2000}),
        Recipe(sort, 100, 10_000),
        Recipe(cluster, 300, 100_000, {"sweeps": 60}),
    )
}


def write_case(folder: Path, workload: str, size: str, *, whole: bool = False) -> Case:
    """A large case has a smaller budget than the default one, unless it is to be `whole`."""
    recipe = RECIPES[workload]
    folder.mkdir(parents=True, exist_ok=True)
    stem, rng = folder / f"{workload}-{size}", np.random.default_rng(1)
    files, options = recipe.write(stem, rng, getattr(recipe, size))
    if recipe.budget and size == "large" and not whole:
        options |= recipe.budget
    return Case(workload, files, options)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--whole", action="store_true", help="leave every budget at its default")
    given = parser.parse_args()
    for workload in RECIPES:
        for size in SIZES:
            case = write_case(given.folder, workload, size, whole=given.whole)
            print("coopmc run", shlex.join(case.arguments), flush=True)


if __name__ == "__main__":
    main()
