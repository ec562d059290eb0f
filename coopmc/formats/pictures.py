"""Pictures, masks and label maps, from files or arrays."""

import io
import warnings
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageOps, UnidentifiedImageError

from coopmc.errors import InputError
from coopmc.formats.arrays import encode_array, is_array, name_of, read_array
from coopmc.formats.text import cause_of, content_suffix, read_bytes

MOST_BYTES, MOST_PIXELS = 1 << 30, 1 << 26
# Not all that Pillow knows: it would hand an EPS file to Ghostscript, to be run.
FORMATS = ("PNG", "JPEG", "PPM", "BMP", "GIF", "TIFF", "WEBP", "JPEG2000", "TGA")
WHITE = 255


@dataclass(frozen=True)
class Picture:
    name: str
    samples: NDArray[Any]  # rows × columns × 1 if it is grey, or × 3; at the depth of the source
    visible: NDArray[np.bool_]  # false where it is wholly transparent

    @property
    def size(self) -> str:
        return "{1}×{0}".format(*self.visible.shape)

    def eight_bits(self) -> NDArray[np.uint8]:
        """Its channels from 0 to 255."""
        samples = self.samples
        if samples.dtype.kind == "u" and samples.itemsize <= 2:
            return (samples >> 8 * (samples.itemsize - 1)).astype(np.uint8)
        low, high = samples.min(), samples.max()
        if samples.dtype.kind in "bf" and low >= 0 and high <= 1:
            return np.rint(samples * WHITE).astype(np.uint8)
        if low >= 0 and high <= WHITE:
            return np.rint(samples).astype(np.uint8)
        raise InputError(
            f"{self.name}: its values run from {low:g} to {high:g}, but a picture's must be from "
            "0 to 1, from 0 to 255, or 16-bit"
        )

    def rgb(self) -> NDArray[np.uint8]:
        return np.broadcast_to(self.eight_bits(), (*self.visible.shape, 3))

    def values(self) -> NDArray[Any]:
        """The number at each pixel, unscaled."""
        if self.samples.shape[2] > 1:
            raise InputError(f"{self.name}: must be grey, with one number a pixel, not in colour")
        return self.samples[..., 0]

    def mask(self) -> NDArray[np.bool_]:
        """False where it is black or transparent."""
        lossy = content_suffix(self.name) in (".jpg", ".jpeg", ".webp")  # black is not quite 0
        return (self.samples.max(axis=2) > self.samples.max() / 2 * lossy) & self.visible


def read_picture(source: Any, role: str, like: Picture | None = None) -> Picture:
    """`role` names an array in messages. The size must be that of `like`, if given."""
    name = name_of(source, role)
    if isinstance(source, Image.Image):
        samples = _samples_of(source)
    else:
        samples = read_array(source, role) if is_array(source) else _decode(name)
    if samples.ndim not in (2, 3) or np.atleast_3d(samples).shape[2] > 4:
        raise InputError(
            f"{name}: a picture is rows × columns, or rows × columns × up to 4 channels, "
            f"not {' × '.join(map(str, samples.shape)) or 'one number'}"
        )
    if samples.shape[0] * samples.shape[1] > MOST_PIXELS:
        raise _too_large(name)
    samples, visible = np.atleast_3d(samples), np.ones(samples.shape[:2], bool)
    if samples.shape[2] in (2, 4):
        samples, visible = samples[..., :-1], samples[..., -1] > 0
    if all(np.array_equal(samples[..., 0], plane) for plane in np.moveaxis(samples, 2, 0)[1:]):
        samples = samples[..., :1]
    picture = Picture(name, samples, visible)
    if like and like.size != picture.size:
        raise InputError(
            f"{name} is {picture.size} pixels and {like.name} is {like.size}; "
            "they must be the same size"
        )
    return picture


def _decode(path: str) -> NDArray[Any]:
    file = io.BytesIO(read_bytes(path, MOST_BYTES))
    try:
        with warnings.catch_warnings(action="ignore"), Image.open(file, formats=FORMATS) as stored:
            if stored.width * stored.height > MOST_PIXELS:
                raise Image.DecompressionBombError
            samples = _samples_of(ImageOps.exif_transpose(stored))
            # Pillow widens a 16-bit PGM to 32 bits.
            return (
                samples.astype(np.uint16)
                if stored.format == "PPM" and stored.mode == "I"
                else samples
            )
    except UnidentifiedImageError:
        raise InputError(f"{path}: not a picture in a known format, such as PNG") from None
    except Image.DecompressionBombError:
        raise _too_large(path) from None
    except Exception as error:  # each of Pillow's decoders has its own kinds
        raise InputError(f"{path}: cannot read it as a picture ({cause_of(error)})") from None


def _too_large(name: str) -> InputError:
    return InputError(f"{name}: has over {MOST_PIXELS:,} pixels, which is the limit")


def _samples_of(image: Image.Image) -> NDArray[Any]:
    """Pillow's conversions would clip deep pictures, so those stay as they are."""
    if image.mode[0] in "IF" or (image.mode in ("L", "RGB") and not image.has_transparency_data):
        return np.asarray(image)
    return np.asarray(image.convert("RGBA" if image.has_transparency_data else "RGB"))


def shades(labels: NDArray[np.integer], count: int) -> NDArray[np.uint8]:
    """Labels as a picture shows them: evenly spaced from black to white."""
    return np.rint(labels * (WHITE / (count - 1))).astype(np.uint8)


def read_label_map(source: Any, role: str, count: int, shape: tuple[int, ...]) -> NDArray[np.int32]:
    """Labels as `-o` saves them."""
    name = name_of(source, role)
    if is_array(source):
        stored = labels = read_array(source, role)
        exact = bool(np.isin(stored, np.arange(count)).all())
    else:
        picture = read_picture(source, role)
        stored = picture.rgb() if len(shape) == 3 else picture.eight_bits()[..., 0]
        labels = np.rint(stored * ((count - 1) / WHITE))
        exact = count <= WHITE + 1 and np.array_equal(shades(labels, count), stored)
    if stored.shape != shape:
        raise InputError(f"{name}: its shape is {stored.shape}, and this run's labels have {shape}")
    if not exact:
        raise InputError(f"{name}: not an exact map of {count} labels; save one as .npy")
    return labels.astype(np.int32)


def check_map_name(path: Path, also: str = "") -> None:
    try:
        encode_map(np.zeros(1), np.zeros((2, 2), np.uint8), path)
    except (KeyError, OSError, ValueError):
        raise InputError(
            f"{path}: -o must end in {also}.npy or a picture's suffix, such as .png"
        ) from None


def encode_map(array: NDArray[Any], picture: NDArray[np.uint8], path: Path) -> bytes:
    """The array for .npy, and otherwise its picture."""
    if is_array(path):
        return encode_array(array)
    buffer = io.BytesIO()
    Image.fromarray(picture).save(buffer, Image.registered_extensions()[path.suffix.lower()])
    return buffer.getvalue()
