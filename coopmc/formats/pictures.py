"""Pictures, and label maps saved as pictures."""

import io
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageOps

from coopmc.errors import InputError

Picture = NDArray[np.uint8]


def read_rgb(source: Any) -> Picture:
    """A file or an array as rows × columns × 3, from 0 to 255."""
    if isinstance(source, np.ndarray):
        if source.dtype != np.uint8 or source.shape[2:] not in ((), (3,), (4,)) or source.ndim < 2:
            raise InputError(
                "a picture must be a uint8 array of rows × columns, or rows × columns × 3; "
                f"got {source.dtype} of shape {source.shape}"
            )
        return np.asarray(Image.fromarray(source).convert("RGB"))
    try:
        with Image.open(source) as stored:
            picture = ImageOps.exif_transpose(stored)
            if picture.mode.startswith("I"):  # Pillow would clip 16 bits, not scale them
                picture = Image.fromarray((np.asarray(picture) >> 8).astype(np.uint8))
            return np.asarray(picture.convert("RGB"))
    except (OSError, SyntaxError, ValueError, Image.DecompressionBombError) as error:
        cause = getattr(error, "strerror", None) or error
        raise InputError(f"{source}: cannot read it as a picture ({cause})") from None


def check_label_map_name(path: Path) -> None:
    if path.suffix.lower() != ".npy" and _format_of(path) not in Image.SAVE:
        raise InputError(f"{path}: -o must end in .npy or a picture's suffix, such as .png")


def encode_label_map(labels: NDArray[np.integer], count: int, path: Path) -> bytes:
    """The array itself for .npy; otherwise a grey picture from black to white."""
    buffer = io.BytesIO()
    if path.suffix.lower() == ".npy":
        np.save(buffer, labels)
    else:
        grey = np.rint(labels * (255 / (count - 1))).astype(np.uint8)
        Image.fromarray(grey).save(buffer, _format_of(path))
    return buffer.getvalue()


def _format_of(path: Path) -> str | None:
    return Image.registered_extensions().get(path.suffix.lower())
