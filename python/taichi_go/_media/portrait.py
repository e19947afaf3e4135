"""The picture that a notebook shows for a field or an ndarray."""

import importlib.util
from typing import Any

import numpy as np

from . import image_files, pixels

_LEAST_SIDE, _MOST_SIDE = 256, 2048


def png(container: Any) -> bytes | None:
    """A picture of two axes of numbers or of colours, with y pointing up. None without Pillow.

    Bytes, and floats from 0 to 1, appear as in a window. Other values are stretched from black to white, and a NaN or
    an infinity is magenta.
    """
    if importlib.util.find_spec("PIL") is None:
        return None
    values = np.atleast_3d(pixels.as_array(container))
    step = -(-max(values.shape[:2]) // _MOST_SIDE)
    values = values[::step, ::step]
    if values.dtype != np.uint8:
        values = _levels(values.astype(np.float64))
    if values.shape[2] == 2:  # two components are red and green, not grey and alpha
        values = np.dstack([values, np.zeros_like(values[..., 0])])
    zoom = max(1, _LEAST_SIDE // max(values.shape[:2]))
    return image_files.encode(pixels.to_rows(values.repeat(zoom, 0).repeat(zoom, 1)), ".png")


def _levels(values: pixels.Array) -> pixels.Array:
    is_finite = np.isfinite(values)
    least, most = values.min(initial=0, where=is_finite), values.max(initial=1, where=is_finite)
    levels = pixels.to_bytes((values / 2 - least / 2) / (most / 2 - least / 2))
    if is_finite.all():
        return levels
    colours = np.zeros((*levels.shape[:2], 3), np.uint8)
    colours[..., : 2 if levels.shape[2] == 2 else 3] = levels[..., :3]
    colours[~is_finite.all(axis=2)] = (255, 0, 255)
    return colours
