"""Images as arrays. The axes are (x, y, channel), with y pointing up."""

from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

Array: TypeAlias = NDArray[Any]

# Levels are truncated, as in Taichi. The nudge keeps level / 255 from falling to the level below.
LEVEL_NUDGE = 0.01


def as_array(data: Any) -> Array:
    """The numbers in a field, ndarray, tensor or nested sequence. The result may share memory with `data`."""
    if hasattr(data, "detach"):
        data = data.detach().cpu().numpy()
    elif hasattr(data, "to_numpy") and not hasattr(data, "__array__"):
        data = data.to_numpy()
    array = np.asarray(data)
    if array.dtype.kind not in "biuf":
        raise TypeError(f"expected a field or an array of numbers, not {type(data).__name__} ({array.dtype})")
    return array if array.dtype.isnative else array.astype(array.dtype.newbyteorder("="))


def as_image(data: Any) -> Array:
    """`data` with the shape (width, height, channels), of floats or unsigned integers."""
    image = as_array(data)
    if image.ndim == 4 and image.shape[3] == 1:
        image = image[..., 0]
    if image.ndim == 2:
        image = image[..., None]
    if image.ndim != 3 or image.shape[2] > 4 or image.size == 0:
        raise ValueError(f"an image has the shape (width, height) or (width, height, 1 to 4), not {image.shape}")
    if image.dtype.kind == "i":
        raise ValueError(
            f"an image of {image.dtype} has no agreed value for white: "
            "use floats from 0 to 1, or an unsigned type such as uint8"
        )
    return image.astype(np.uint8) * np.uint8(255) if image.dtype.kind == "b" else image


def to_bytes(image: Array) -> Array:
    """Eight bits a channel: floats are clipped to [0, 1], and wider integers keep their high bits."""
    if image.dtype == np.uint8:
        return image
    if image.dtype.kind == "u":
        # Taichi's programs widen a level by this step, which falls short of white: 255 for uint16, where 257 is right.
        step = np.iinfo(image.dtype).max // 256
        levels = image >> 8 * (image.itemsize - 1) if (image % step).any() else np.minimum(image // step, 255)
        return levels.astype(np.uint8)
    levels = np.fmin(np.fmax(image, 0), 1).astype(np.float32) * 255  # fmax turns NaN into black
    return (levels + LEVEL_NUDGE).astype(np.uint8)


def to_rows(image: Array) -> Array:
    """From (x, y up) to the order of files: rows from the top."""
    return np.ascontiguousarray(image.swapaxes(0, 1)[::-1])


def from_rows(rows: Array) -> Array:
    """The inverse of `to_rows`, as a new array."""
    return rows[::-1].swapaxes(0, 1).copy()
