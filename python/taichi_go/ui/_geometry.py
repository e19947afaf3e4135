"""Checking the points, colours and indices that programs pass. Results are copies, safe from later writes."""

from typing import Any

import numpy as np

from taichi_go import _warnings
from taichi_go._media.pixels import Array, as_array


def vectors(data: Any, name: str, length: int, longest: int | None = None) -> Array:
    """Rows of `length` floats, from a field or array of vectors. Vectors up to `longest` lose their last entries."""
    array = as_array(data)
    if array.size == 0:
        return np.empty((0, length), np.float32)
    if array.ndim > 2 and array.shape[-1] == 1:  # A field of n x 1 matrices.
        array = array[..., 0]
    if array.ndim == 0 or not length <= array.shape[-1] <= (longest or length):
        raise ValueError(f"{name} must hold vectors of {length} numbers, but its shape is {array.shape}")
    return np.array(array.reshape(-1, array.shape[-1])[:, :length], np.float32, order="C")


def in_pixels(points: Array, size: tuple[int, int]) -> Array:
    """Scale points of the unit square, in place. NumPy is several times faster by columns than by short rows."""
    with np.errstate(over="ignore"):
        points[:, 0] *= size[0]
        points[:, 1] *= size[1]
    return points


def same_length(**arrays: Array) -> None:
    if len({len(array) for array in arrays.values()}) > 1:
        raise ValueError("the lengths differ: " + ", ".join(f"{name} has {len(a)}" for name, a in arrays.items()))


def one_or_each(data: Any, name: str, count: int) -> Array:
    """One number for all of `count` shapes, or one for each."""
    values = as_array(data).flatten()
    if len(values) not in (1, count):
        raise ValueError(f"{name} must be one number, or one for each of the {count} shapes; it has {len(values)}")
    return values


def rgb(color: Any, name: str = "color") -> tuple[float, float, float]:
    values = as_array(color).reshape(-1)
    if len(values) not in (3, 4):
        raise ValueError(f"{name} must be (red, green, blue), each from 0 to 1, not {color!r}")
    return float(values[0]), float(values[1]), float(values[2])


def vertex_colors(color: Any, per_vertex_color: Any, count: int) -> Array:
    """One row for each of `count` vertices, or one for all."""
    if per_vertex_color is None:
        return np.array([rgb(color)], np.float32)
    return per_vertex(vectors(per_vertex_color, "per_vertex_color", 3, 4), "per_vertex_color", count)


def vertex_radii(radius: float, per_vertex_radius: Any, count: int) -> Array:
    if per_vertex_radius is None:
        return np.array([float(radius)], np.float32)
    return per_vertex(as_array(per_vertex_radius).astype(np.float32).reshape(-1), "per_vertex_radius", count)


def per_vertex(values: Array, name: str, count: int) -> Array:
    if len(values) < count:
        raise ValueError(f"{name} has {len(values)} entries, but there are {count} vertices")
    return values[:count]


def select(values: Array, chosen: Array | slice) -> Array:
    """The rows for the chosen vertices, unless one row serves all."""
    return values if len(values) == 1 else values[chosen]


def part(name: str, offset: int, count: int | None) -> slice:
    """The slice that the arguments `name`_offset and `name`_count ask for."""
    if offset < 0 or (count is not None and count < 0):
        raise ValueError(f"{name}_offset and {name}_count cannot be negative; they are {offset} and {count}")
    return slice(int(offset), None if count is None else int(offset + count))


def corners(
    indices: Any, sides: int, vertex_count: int, vertex_part: slice = slice(0, None), index_part: slice = slice(0, None)
) -> Array:
    """The vertex numbers of whole lines or triangles, `sides` to a row.

    Without `indices` the vertices of `vertex_part` are taken in turn. With them, its start is added to each index.
    """
    if indices is None:
        numbers = np.arange(vertex_count)[vertex_part]
    else:
        numbers = as_array(indices).reshape(-1)[index_part]
        if numbers.dtype.kind == "f" and not np.array_equal(numbers, np.floor(numbers)):
            raise ValueError("indices must be whole numbers")
        numbers = numbers.astype(np.int64) + vertex_part.start
    numbers = numbers[: len(numbers) - len(numbers) % sides].reshape(-1, sides)
    if numbers.size and not 0 <= numbers.min() <= numbers.max() < vertex_count:
        _warnings.warn(f"some indices lie outside the {vertex_count} vertices; their shapes are not drawn")
        numbers = numbers[((numbers >= 0) & (numbers < vertex_count)).all(axis=1)]
    return numbers.astype(np.int32)


def sampled_arrows(vector_field: Any, spacing: int, longest: float) -> tuple[Array, Array]:
    """The origins, in the unit square, and directions of arrows for every `spacing`-th vector of a 2-D field."""
    values = as_array(vector_field).astype(np.float64)
    if values.ndim != 3 or values.shape[2] != 2:
        raise ValueError(f"a vector field must be 2-D with 2 components, but its shape is {values.shape}")
    if spacing < 1:
        raise ValueError(f"arrow_spacing must be at least 1, not {spacing}")
    lengths = np.hypot(values[..., 0], values[..., 1])
    scale = longest / (lengths.max(where=np.isfinite(lengths), initial=0) or 1)
    origins = grid(*(np.arange(0, side, spacing) / side for side in values.shape[:2]))
    return origins, values[::spacing, ::spacing].reshape(-1, 2) * scale


def grid(xs: Array, ys: Array) -> Array:
    return np.stack(np.meshgrid(xs, ys, indexing="ij"), axis=-1).reshape(-1, 2)
