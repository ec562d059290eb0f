"""WAV files, of integers or floats at any depth."""

import io
import warnings
from numbers import Integral
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from coopmc.errors import InputError
from coopmc.formats.arrays import is_path, name_of, read_array
from coopmc.formats.text import cause_of, read_bytes

MOST_BYTES = 1 << 30
MOST_SAMPLES = 1 << 25  # of one channel
_RATES = (1000, 768_000)


class Sound(NamedTuple):
    """In the order of `scipy.io.wavfile.read`."""

    rate: int
    samples: NDArray[np.float32]  # time × channels; full scale is ±1


def read_wav(source: Any, role: str) -> Sound:
    """A file, or a pair of the rate and the samples."""
    name = name_of(source, role)
    if not is_path(source) and not (isinstance(source, tuple) and len(source) == 2):
        raise InputError(f"{role} must be a WAV file, or a pair (rate, samples)")
    rate, stored = _decode(name) if is_path(source) else source
    if not isinstance(rate, Integral) or not _RATES[0] <= int(rate) <= _RATES[1]:
        raise InputError(
            "{}: the rate must be from {} to {} Hz, not {}".format(name, *_RATES, rate)
        )
    stored = read_array(stored, name)
    if stored.ndim and len(stored) > MOST_SAMPLES:
        raise InputError(f"{name}: has {len(stored):,} samples; the limit is {MOST_SAMPLES:,}")
    with np.errstate(all="ignore"):
        samples = stored.astype(np.float32)
    if stored.ndim not in (1, 2) or not np.isfinite(samples).all():
        raise InputError(f"{name}: its samples must be finite numbers, as time × channels")
    samples = samples.reshape(len(samples), -1)
    if stored.dtype.kind != "f":  # 24 bits arrive at the top of 32, and 8 bits are unsigned
        samples = samples / 2 ** (8 * stored.itemsize - 1) - (stored.dtype.kind == "u")
    return Sound(int(rate), samples)


def _decode(path: str) -> tuple[int, NDArray[Any]]:
    from scipy.io import wavfile

    content = read_bytes(path, MOST_BYTES)
    long_form = content.startswith(b"RF64")
    declared = 8 + int.from_bytes(content[20:28] if long_form else content[4:8], "little")
    # A recorder that writes to a pipe declares gigabytes, and some leave out the last pad byte.
    meant = long_form or (content.startswith(b"RIFF") and declared <= MOST_BYTES)
    if meant and len(content) + 1 < declared:
        raise InputError(f"{path}: truncated, to {len(content):,} of its {declared:,} bytes")
    try:
        with warnings.catch_warnings(action="ignore", category=wavfile.WavFileWarning):
            return wavfile.read(io.BytesIO(content))
    except Exception as error:  # SciPy checks little, so a bad header fails in any way
        raise InputError(f"{path}: cannot read it as a WAV file ({cause_of(error)})") from None


def encode_wav(sound: Sound) -> bytes:
    """16 bits, which every player takes; floats if those would clip it or be too coarse for it."""
    from scipy.io import wavfile

    peak, buffer = np.abs(sound.samples).max(), io.BytesIO()
    whole = np.rint(sound.samples * 2**15)
    fits = 2**-8 < peak < 1 - 2**-15
    wavfile.write(buffer, sound.rate, whole.astype(np.int16) if fits else sound.samples)
    return buffer.getvalue()
