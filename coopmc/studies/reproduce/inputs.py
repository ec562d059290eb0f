"""The experiments' inputs: public ones from a folder, or else generated stand-ins."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from coopmc.errors import InputError
from coopmc.formats.alist import read_code
from coopmc.formats.corpora import read_corpus
from coopmc.formats.dimacs import read_formula
from coopmc.formats.wav import read_wav
from coopmc.golden.workloads.bn.builtin import built_in
from coopmc.golden.workloads.bn.graph import Graph
from coopmc.golden.workloads.lda.model import Corpus, LdaModel
from coopmc.golden.workloads.ldpc.code import Code
from coopmc.golden.workloads.sat.formula import Formula
from coopmc.golden.workloads.sat.parameters import MAX_HISTOGRAM_VARIABLES
from coopmc.prose import listed
from coopmc.studies.reproduce import stand_ins
from coopmc.studies.reproduce.reproduction import Substitution
from coopmc.workloads.grid import GridProblem, GridWorkload
from coopmc.workloads.lda import DEFAULTS
from coopmc.workloads.restore import Restore
from coopmc.workloads.segment import Segment
from coopmc.workloads.separate import Separate
from coopmc.workloads.stereo import Stereo

TOPICS = 128

# The paper gives none. Without either=yes, asia's OR would trap a chain of single updates.
EVIDENCE = {
    "asia": {"either": "yes", "dysp": "yes"},
    "earthquake": {"JohnCalls": "True"},
    "survey": {"T": "train"},
}
_MICROPHONES = ((0.7, 2), (1.4, -1))  # each voice's gain and delay in the right channel


class Grid(NamedTuple):
    workload: GridWorkload
    problem: GridProblem


class _Found(NamedTuple):
    sources: Sequence[Any]
    generated: bool


@dataclass
class Inputs:
    """Each is read when it is first asked for, and noted in `substitutions`."""

    folder: Path | None
    documents: int  # to keep of each corpus
    substitutions: list[Substitution] = field(default_factory=list)

    def _find(
        self,
        papers: str,
        public: str,
        files: Sequence[str],
        stand_in: str,
        generate: Callable[[], Sequence[Any]],
    ) -> _Found:
        paths = [self.folder / name for name in files] if self.folder else []
        missing = [name for name, path in zip(files, paths, strict=False) if not path.exists()]
        if paths and not missing:
            self.substitutions.append(Substitution(papers, f"{public}: {listed(files)}", False))
            return _Found(paths, False)
        ours = f"Generated for want of {listed(missing or files)}: {stand_in}"
        self.substitutions.append(Substitution(papers, ours, True))
        return _Found(generate(), True)

    @cached_property
    def grids(self) -> dict[str, Grid]:
        damaged = self._find(
            "A damaged picture of 6,656 pixels",
            "Middlebury's penguin",
            ["image/penguin-input.png", "image/penguin-mask.png"],
            "noisy grey blocks with two holes",
            stand_ins.damaged_picture,
        )
        pair = self._find(
            "A stereo pair of 110,592 pixels",
            "Tsukuba, which has that size",
            ["stereo/tsukuba-imL.png", "stereo/tsukuba-imR.png"],
            "textured discs at three depths",
            stand_ins.stereo_pair,
        )
        scribbled = self._find(
            "A picture of 150,000 pixels to segment",
            "GrabCut's llama, with Andrade and Carrera's scribbles",
            ["image/llama.jpg", "image/llama-anno.png"],
            "a disc in noise",
            stand_ins.scribbled_picture,
        )
        voices = self._find(
            "A sound mixture of 64,125 cells",
            "Two CMU ARCTIC voices, mixed without echo",
            ["audio/cmu_arctic_us_aew_a0001.wav", "audio/cmu_arctic_us_axb_a0004.wav"],
            "two wandering sets of harmonics",
            stand_ins.voices,
        )
        given: dict[str, tuple[GridWorkload, Sequence[Any]]] = {
            "restore": (Restore(), damaged.sources),
            "stereo": (Stereo(), pair.sources),
            "segment": (Segment(), scribbled.sources),
            "separate": (Separate(), [_mixed(voices.sources)]),
        }
        return {
            name: Grid(workload, replace(workload.problem(sources), finish=None))
            for name, (workload, sources) in given.items()
        }

    @cached_property
    def networks(self) -> dict[str, Graph]:
        return {
            name: Graph.of(built_in(name).given(*evidence.items()))
            for name, evidence in EVIDENCE.items()
        }

    @cached_property
    def corpora(self) -> dict[str, LdaModel]:
        models = {}
        files = {"KOS": "corpus/docword.kos.txt.gz", "AP": "corpus/ap.dat.gz"}
        for seed, (name, file) in enumerate(files.items()):
            (source,), generated = self._find(
                "The corpora NIPS, Enron and RNA",
                f"The first {self.documents} documents of {name}",
                [file],
                f"{self.documents} documents drawn from an LDA model",
                partial(stand_ins.corpora, self.documents, seed),
            )
            corpus = Corpus.from_counts(read_corpus(source).counts[: self.documents])
            if not corpus.token_count:
                raise InputError(f"{source}: its first {self.documents} documents have no words")
            models[f"generated corpus {seed + 1}" if generated else name] = LdaModel(
                corpus, TOPICS, DEFAULTS["alpha"], DEFAULTS["beta"]
            )
        return models

    @cached_property
    def small_formula(self) -> Formula:
        (source,), _ = self._find(
            "A random 3-CNF of 20 variables and 91 clauses",
            "SATLIB's",
            ["sat/uf20-01.cnf"],
            "a formula of that size",
            partial(stand_ins.satisfiable, 20, 91),
        )
        formula = read_formula(source)
        if formula.contradiction or formula.variables > MAX_HISTOGRAM_VARIABLES:
            raise InputError(f"{source}: expected a satisfiable formula of 20 variables")
        return formula

    @cached_property
    def structured_formulas(self) -> dict[str, Formula]:
        kinds: list[tuple[str, str, str, Callable[[], Sequence[Formula]]]] = [
            (
                "all-interval series",
                "ais6",
                "all-interval series",
                lambda: [stand_ins.all_interval_series(6)],
            ),
            ("blocks world", "medium", "random 3-CNF", partial(stand_ins.satisfiable, 116, 440)),
            ("graph colouring", "flat50-1", "3-colouring", lambda: [stand_ins.colouring(50, 115)]),
        ]
        formulas = {}
        for kind, file, stand_in, generate in kinds:
            (source,), generated = self._find(
                f"A SATLIB formula for {kind}",
                "SATLIB's",
                [f"sat/{file}.cnf"],
                f"{stand_in} with as many variables",
                generate,
            )
            name = f"generated {stand_in}" if generated else f"{kind} ({file})"
            formulas[name] = read_formula(source)
        return formulas

    @cached_property
    def code(self) -> Code:
        (source,), _ = self._find(
            "A Gallager (273, 82) code",
            "MacKay's",
            ["ldpc/273.82.3.353.alist"],
            "a random code of that size, with 3 checks on each bit",
            lambda: [stand_ins.parity_checks(82, 273)],
        )
        return read_code(source)


def _mixed(sources: Sequence[Any]) -> tuple[int, Any]:
    sounds = [read_wav(source, "a voice") for source in sources]
    mixture = np.zeros((max(len(sound.samples) for sound in sounds), 2), np.float32)
    for sound, (gain, delay) in zip(sounds, _MICROPHONES, strict=True):
        voice = sound.samples[:, 0] / 2
        mixture[: len(voice)] += np.c_[voice, gain * np.roll(voice, delay)]
    return sounds[0].rate, mixture
