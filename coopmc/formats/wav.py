"""WAV files, of integers or floats at any depth."""

import io
import struct
import warnings
from numbers import Integral
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from coopmc.errors import InputError
from coopmc.formats.arrays import is_path, name_of, read_array
from coopmc.formats.text import read_bytes

_MOST_BYTES = 1 << 30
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
    if stored.ndim not in (1, 2) or not np.isfinite(stored).all():
        raise InputError(f"{name}: its samples must be finite numbers, as time × channels")
    samples = stored.reshape(len(stored), -1).astype(np.float32)
    if stored.dtype.kind != "f":  # 24 bits arrive at the top of 32, and 8 bits are unsigned
        samples = samples / 2 ** (8 * stored.itemsize - 1) - (stored.dtype.kind == "u")
    return Sound(int(rate), samples)


def _decode(path: str) -> tuple[int, NDArray[Any]]:
    from scipy.io import wavfile

    content = read_bytes(path, _MOST_BYTES)
    declared = 8 + int.from_bytes(content[4:8], "little")
    # A recorder that writes to a pipe declares gigabytes, and some leave out the last pad byte.
    if content.startswith(b"RIFF") and len(content) + 1 < declared <= _MOST_BYTES:
        raise InputError(f"{path}: truncated, to {len(content):,} of its {declared:,} bytes")
    try:
        with warnings.catch_warnings(action="ignore", category=wavfile.WavFileWarning):
            return wavfile.read(io.BytesIO(content))
    except (ValueError, struct.error, UnboundLocalError, ZeroDivisionError) as error:
        raise InputError(f"{path}: cannot read it as a WAV file ({error})") from None


def encode_wav(sound: Sound) -> bytes:
    """16 bits, which every player takes; floats if those would clip it or be too coarse for it."""
    from scipy.io import wavfile

    peak, buffer = np.abs(sound.samples).max(), io.BytesIO()
    whole = np.rint(sound.samples * 2**15)
    fits = 2**-8 < peak < 1 - 2**-15
    wavfile.write(buffer, sound.rate, whole.astype(np.int16) if fits else sound.samples)
    return buffer.getvalue()
