"""Sound source separation (CoopMC section II-B)."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from coopmc.errors import InputError
from coopmc.formats.arrays import is_path, name_of
from coopmc.formats.pictures import check_map_name
from coopmc.formats.wav import Sound, encode_wav, read_wav
from coopmc.golden.cores.options import option
from coopmc.golden.workloads.grid.model import GridModel
from coopmc.workloads.grid import GridProblem, GridWorkload, scored, tuned
from coopmc.workloads.grid_result import GridResult

if TYPE_CHECKING:
    from coopmc.golden.workloads.grid.separation import Mixture

_SHORTEST_SECONDS = 0.1
_FAINTEST_SIDE = 1e-6  # of the power, in the weaker of the channels' two principal components


@dataclass(frozen=True, kw_only=True)
class Separation(GridResult):
    sources: tuple[Sound, ...]  # in the order of their labels

    def files(self, output: Path) -> dict[Path, bytes]:
        sounds = dict(zip(_source_paths(output), map(encode_wav, self.sources), strict=True))
        return sounds if _is_wav(output) else super().files(output) | sounds


@dataclass(frozen=True, kw_only=True)
class Separate(GridWorkload):
    """Two sources from a stereo WAV, by a mask over its spectrogram.

    -o NAME.png saves the mask, NAME.source1.wav and NAME.source2.wav; -o NAME.wav, only those two.
    """

    inputs = ("WAV",)

    truth: Any = option(
        (), "a clean source to score against; give both", metavar="WAV", repeated=True
    )
    weight: float = tuned("weight", 0.5)
    start_temperature: float = tuned("start_temperature", 1.5)
    end_temperature: float = tuned("end_temperature", 0.1)

    def output_paths(self, output: Path) -> list[Path]:
        if _is_wav(output):
            return _source_paths(output)
        check_map_name(output, also=".wav, ")
        return [*super().output_paths(output), *_source_paths(output)]

    def problem(self, inputs: Sequence[Any]) -> GridProblem:
        from coopmc.golden.workloads.grid.separation import Mixture

        sound = _read_mixture(inputs[0])
        clean = self._clean_sources(sound.rate, len(sound.samples))
        mixture = Mixture(sound.samples, sound.rate)
        model = GridModel(mixture.costs(), self.pair_costs(2))
        return GridProblem(model, finish=partial(_separate, sound, mixture, clean))

    def _clean_sources(self, rate: int, length: int) -> NDArray[np.float32] | None:
        """Mono, and cut or padded to the mixture's length."""
        given = [self.truth] if is_path(self.truth) else [] if self.truth is None else self.truth
        if len(given) == 0:
            return None
        if len(given) != 2:
            raise InputError(f"--truth must be given twice, once a source, not {len(given)} times")
        clean = np.zeros((2, length), np.float32)
        for row, source in zip(clean, given, strict=True):
            sound, name = read_wav(source, "the truth"), name_of(source, "the truth")
            if sound.rate != rate:
                raise InputError(
                    f"{name}: its rate is {sound.rate} Hz, and the mixture's {rate} Hz"
                )
            loudest = sound.samples[:length, sound.samples.var(axis=0).argmax()]
            row[: len(loudest)] = loudest
        if _one_sound(clean.T):
            raise InputError("--truth must be two different sounds, and neither of them silence")
        return clean


def _separate(
    sound: Sound, mixture: "Mixture", clean: NDArray[np.float32] | None, result: GridResult
) -> Separation:
    from coopmc.golden.workloads.grid.separation import separation_scores

    sources = mixture.sources(result.labels)
    if clean is not None:
        result = scored(result, separation_scores(sources, sound.samples.T, clean))
    return Separation(**vars(result), sources=tuple(Sound(sound.rate, s[:, None]) for s in sources))


def _read_mixture(source: Any) -> Sound:
    sound, name = read_wav(source, "the mixture"), name_of(source, "the mixture")
    length, channels = sound.samples.shape
    if channels != 2:
        raise InputError(
            f"{name}: must have 2 channels, not {channels}; "
            "the sources are told apart by how left and right differ"
        )
    if length < _SHORTEST_SECONDS * sound.rate:
        raise InputError(
            f"{name}: must last at least {_SHORTEST_SECONDS} s, not {length / sound.rate:.3g} s"
        )
    if _one_sound(sound.samples):
        raise InputError(
            f"{name}: its channels are silent or hold the same sound, so nothing tells the "
            "sources apart"
        )
    return sound


def _one_sound(channels: NDArray[np.float32]) -> bool:
    weaker, stronger = np.linalg.eigvalsh(np.cov(channels.T))
    return bool(weaker <= _FAINTEST_SIDE * stronger)


def _source_paths(output: Path) -> list[Path]:
    return [output.with_suffix(f".source{number}.wav") for number in (1, 2)]


def _is_wav(path: Path) -> bool:
    return path.suffix.lower() == ".wav"
