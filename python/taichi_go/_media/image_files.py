"""Reading and writing image files. Arrays here are bytes with the axes (row from the top, column, channel)."""

import io
import os
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np

from taichi_go._extras import require

from . import radiance
from .pixels import Array, to_bytes

FileName: TypeAlias = str | bytes | os.PathLike[Any]

_MODES = {1: "L", 2: "LA", 3: "RGB", 4: "RGBA"}
_DISPLAY_GAMMA = 2.2
_WITHOUT_ALPHA = ("JPEG", "PPM", "PCX")
_WITH_GREY_AND_ALPHA = ("PNG", "TIFF", "TGA")
_SAVE_OPTIONS: dict[str, dict[str, Any]] = {
    "JPEG": {"quality": 95, "subsampling": 0},
    "PNG": {"compress_level": 3},
    "WEBP": {"lossless": True, "exact": True},
}


def as_path(filename: FileName) -> Path:
    return Path(os.path.expanduser(os.fsdecode(filename)))


def read(filename: FileName, channels: int = 0) -> Array:
    """Decode a file by its content, with `channels` channels, or as many as it has for 0."""
    if channels != 0 and channels not in _MODES:
        raise ValueError(f"channels must be 0 (as in the file), 1, 2, 3 or 4, not {channels!r}")
    pillow = require("PIL.Image", "Reading an image")
    path = as_path(filename)
    data = path.read_bytes()
    try:
        picture = _decode(pillow, data)
    except pillow.UnidentifiedImageError:
        reason = "its format is unknown or its header is damaged" if data else "it is empty"
        raise RuntimeError(f"cannot read the image '{path}': {reason}") from None
    except Exception as error:  # Pillow's decoders report damage with a dozen unrelated classes.
        raise RuntimeError(f"cannot read the image '{path}': {error}") from error
    return np.atleast_3d(np.asarray(picture.convert(_MODES[channels]) if channels else picture))


def _decode(pillow: Any, data: bytes) -> Any:
    """An upright picture in one of _MODES."""
    if data.startswith(radiance.MAGIC):
        return pillow.fromarray(to_bytes(radiance.decode(data) ** (1 / _DISPLAY_GAMMA) + 0.5 / 255))
    pillow.open(io.BytesIO(data)).verify()  # Decoding alone skips the checksums of a PNG.
    picture = require("PIL.ImageOps", "Reading an image").exif_transpose(pillow.open(io.BytesIO(data)))
    if picture.mode == "F":
        return pillow.fromarray(to_bytes(np.asarray(picture)))
    if picture.mode.startswith("I"):  # Pillow's own conversion would clip these at 255.
        levels = np.asarray(picture)
        if levels.min() < 0 or levels.max() > 0xFFFF:
            raise ValueError("signed and 32-bit integer samples are not supported")
        grey = (levels >> 8).astype(np.uint8)
        if "transparency" not in picture.info:
            return pillow.fromarray(grey)
        return pillow.fromarray(np.dstack([grey, np.uint8(255) * (levels != picture.info["transparency"])]))
    colour = "L" if picture.mode in ("1", "L", "LA", "La") else "RGB"
    return picture.convert(colour + "A" if picture.has_transparency_data else colour)


def encode(rows: Array, suffix: str) -> bytes:
    """The content of a file whose name ends in `suffix`."""
    pillow = require("PIL.Image", "Writing an image")
    kind = pillow.registered_extensions().get(suffix.lower())
    if kind not in pillow.SAVE:
        raise ValueError(f"cannot write an image of type '{suffix}': end the name in .png, .jpg or .bmp")
    if kind in _WITHOUT_ALPHA:
        rows = rows[..., : 3 if rows.shape[2] > 2 else 1]
    elif rows.shape[2] == 2 and kind not in _WITH_GREY_AND_ALPHA:
        rows = rows[..., [0, 0, 0, 1]]
    content = io.BytesIO()
    pillow.fromarray(rows[..., 0] if rows.shape[2] == 1 else rows).save(content, kind, **_SAVE_OPTIONS.get(kind, {}))
    return content.getvalue()


def write(rows: Array, filename: FileName) -> None:
    """Encode first, so that a failure leaves an existing file as it was."""
    path = as_path(filename)
    path.write_bytes(encode(rows, path.suffix))
