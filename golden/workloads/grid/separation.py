"""Two sources from two channels: a label is the source that owns a cell of the spectrogram.

Voices seldom share a cell, and each reaches the channels with its own balance and delay (Yılmaz and
Rickard's DUET, 2004). Those are estimated first; a cell's cost is what they leave unexplained.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import fft, linalg, signal

from coopmc.golden.formats import Floats
from coopmc.golden.workloads.grid.model import Costs, Labels

Spectra = NDArray[np.complex64]  # channels × frequencies × frames

_WINDOW_SECONDS = 0.064
_HOPS_PER_WINDOW = 4
_BALANCES = 24
_STEPS_PER_SAMPLE = 16  # in the search for a delay
_REFITS = 6
_MOST_FRAMES = 2000  # that the directions are estimated from
_FILTER_TAPS = 512


class Direction(NamedTuple):
    angle: float  # the channels' gains are its cosine and sine
    delay: float  # of the right channel, in windows

    def unexplained(self, spectra: Spectra) -> NDArray[np.float32]:
        """The power that is left in each cell once a source from here is cancelled."""
        turn = np.exp(-2j * np.pi * self.delay * np.arange(spectra.shape[1]))[:, None]
        left = (math.sin(self.angle) * turn).astype(np.complex64) * spectra[0]
        return np.abs(left - math.cos(self.angle) * spectra[1]) ** 2

    @property
    def louder_channel(self) -> int:
        return int(abs(self.angle) > math.pi / 4)


class Mixture:
    def __init__(self, samples: NDArray[np.float32], rate: int) -> None:
        """`samples` is time × 2."""
        self._rate, self._length, self._peak = rate, len(samples), np.abs(samples).max()
        self.spectra = self._transform.stft(samples.T / self._peak).astype(np.complex64)
        self.directions = _find_directions(self.spectra)

    @property
    def _transform(self) -> signal.ShortTimeFFT:
        """Made anew, since use changes it, and a study keys its cache on the mixture."""
        size = window_size(self._rate)
        window = signal.windows.hann(size, sym=False)
        return signal.ShortTimeFFT(window, size // _HOPS_PER_WINDOW, self._rate)

    def costs(self) -> Costs:
        """In nats, laid out as a spectrogram is drawn: the highest frequency is the top row.

        Logs forgive a cell that both sources share; the floor, one that is silent.
        """
        power = (np.abs(self.spectra) ** 2).sum(axis=0)
        floor = 1e-3 * power + 1e-6 * power.mean()
        logs = np.log([each.unexplained(self.spectra) + floor for each in self.directions])
        return np.ascontiguousarray(np.stack(logs - logs.min(axis=0), axis=2)[::-1])

    def sources(self, mask: Labels) -> NDArray[np.float32]:
        """Sources × time, each cut from the channel in which it is louder."""
        parts = [
            self.spectra[direction.louder_channel] * (mask[::-1] == label)
            for label, direction in enumerate(self.directions)
        ]
        sounds = self._transform.istft(np.array(parts), k1=self._length)
        return (sounds * self._peak).astype(np.float32)


def window_size(rate: int) -> int:
    return 1 << max(4, round(math.log2(rate * _WINDOW_SECONDS)))


def _find_directions(spectra: Spectra) -> list[Direction]:
    """The strongest, then the strongest in what it leaves, then a k-means; leftmost first."""
    spectra = spectra[..., :: math.ceil(spectra.shape[2] / _MOST_FRAMES)]
    power = (np.abs(spectra) ** 2).sum(axis=0) + np.float32(1e-20)
    weights = power**0.25  # so that a few loud cells do not decide
    first = _strongest(spectra, weights)
    second = _strongest(spectra, weights * np.minimum(first.unexplained(spectra) / power, 0.1))
    for _ in range(_REFITS):
        shares = [each.unexplained(spectra) / power + 1e-4 for each in (first, second)]
        # A cell counts by how clearly it is one source's.
        lead = (shares[1] - shares[0]) / (shares[1] + shares[0])
        first, second = (
            _fitted(spectra, weights / power * np.maximum(side * lead, 0) ** 8) for side in (1, -1)
        )
    return sorted([first, second], key=lambda each: (round(abs(each.angle), 1), -each.delay))


def _strongest(spectra: Spectra, weights: NDArray[np.float32]) -> Direction:
    """The peak of a histogram over balance and delay."""
    angles = np.arctan2(np.abs(spectra[1]), np.abs(spectra[0]))
    balances = np.rint(angles * (_BALANCES / (np.pi / 2))).astype(np.intp)
    phases = np.exp(1j * np.angle(spectra[0] * spectra[1].conj()))
    votes = np.zeros((_BALANCES + 1, spectra.shape[1]), np.complex128)
    np.add.at(votes, (balances, np.arange(spectra.shape[1])[:, None]), weights * phases)
    peaks = [_best_delay(row) for row in votes]
    # A source that is in one channel alone has no phase difference to agree on.
    for end in (0, _BALANCES):
        peaks[end] = float(weights[balances == end].sum()), 0.0
    best = int(np.argmax([abs(height) for height, _ in peaks]))
    height, delay = peaks[best]
    return Direction(math.copysign(best / _BALANCES * math.pi / 2, height), delay)


def _fitted(spectra: Spectra, weights: NDArray[np.float32]) -> Direction:
    """The direction that leaves the least weighted power unexplained."""
    left, right = (weights * np.abs(spectra) ** 2).sum(axis=(1, 2), dtype=np.float64)
    shared, delay = _best_delay((weights * spectra[0] * spectra[1].conj()).sum(axis=1))
    return Direction(math.atan2(2 * shared, left - right) / 2, delay)


def _best_delay(cross_spectrum: NDArray[np.complexfloating]) -> tuple[float, float]:
    """The cross-correlation's peak (negative if one channel is inverted), and its place."""
    steps = 2 * (len(cross_spectrum) - 1) * _STEPS_PER_SAMPLE
    correlation = fft.fft(cross_spectrum, steps).real
    peak = int(np.abs(correlation).argmax())
    return float(correlation[peak]), (peak / steps + 0.5) % 1 - 0.5


def interference_ratios(sounds: NDArray[np.floating], clean: NDArray[np.floating]) -> Floats:
    """Sounds × 2: BSS Eval's signal-to-interference ratio in dB, with each clean source as target.

    A sound is explained as well as it can be by filtered copies of the target, then of both sources
    (Vincent, Gribonval and Févotte, 2006). The filters reach both ways in time.
    """
    size = fft.next_fast_len(max(sounds.shape[1], clean.shape[1]) + 2 * _FILTER_TAPS, real=True)
    ours, theirs = (fft.rfft(each.astype(np.float64), size) for each in (sounds, clean))
    lags = np.arange(_FILTER_TAPS) - _FILTER_TAPS // 2
    gaps = np.subtract.outer(lags, lags)
    gram = np.block([[fft.irfft(b * a.conj(), size)[gaps] for b in theirs] for a in theirs])
    gram[np.diag_indices_from(gram)] *= 1 + 1e-10
    overlaps = np.vstack([fft.irfft(ours * a.conj(), size)[:, lags].T for a in theirs])

    def explained(part: slice) -> Floats:
        filters = linalg.cho_solve(linalg.cho_factor(gram[part, part]), overlaps[part])
        return (filters * overlaps[part]).sum(axis=0)

    both = explained(slice(None)) + 1e-30
    shares = np.array([explained(slice(_FILTER_TAPS)), explained(slice(_FILTER_TAPS, None))]) / both
    shares = np.clip(shares.T, 1e-10, 1 - 1e-10)
    return 10 * np.log10(shares / (1 - shares))


def separation_scores(
    sources: NDArray[np.floating], channels: NDArray[np.floating], clean: NDArray[np.floating]
) -> dict[str, float]:
    """Means over the sources. Each gain is over the channel that was already better for it."""
    ratios = interference_ratios(np.vstack([sources, channels]), clean)
    after = max(np.trace(ratios[:2]), np.trace(ratios[1::-1])) / 2
    return {"sir_db": float(after), "sir_gain_db": float(after - ratios[2:].max(axis=0).mean())}
