"""The rules for subscripting fields and ndarrays in Python scope, and for the values stored in them."""

import operator
from typing import Any

import numpy as np

from taichi_go import _runtime, _warnings
from taichi_go._dtypes import DataType
from taichi_go._errors import IndexCountError, TaichiAssertionError
from taichi_go._matrix_base import MatrixBase, ShapeMismatchError, as_entries

_INTEGERS = frozenset((int, np.int32, np.int64))


def as_indices(key: Any, rank: int) -> tuple[int, ...]:
    """Return a subscript as exactly `rank` integers."""
    if key is None:
        key = ()
    elif not isinstance(key, (tuple, list, MatrixBase)) and not getattr(key, "ndim", 0):
        key = (key,)
    try:
        indices = tuple(map(operator.index, key))
    except TypeError:
        raise TypeError(f"indices must be integers or slices, got {key!r}; for others use to_numpy()") from None
    if len(indices) != rank:
        hint = "; write [None]" if rank == 0 else ""
        raise IndexCountError(f"expected {rank} indices, one for each axis, got {len(indices)}{hint}")
    return indices


def count_of(key: Any) -> int:
    """Return how many indices a subscript has."""
    return (
        0
        if key is None
        else len(key)
        if isinstance(key, (tuple, list, MatrixBase)) or getattr(key, "ndim", False)
        else 1
    )


def locate(key: Any, shape: tuple[int, ...], least: tuple[int, ...]) -> tuple[int, ...] | None:
    """Return the zero-based index that `key` names. Outside the shape, do as a kernel does: warn, or in debug raise."""
    if not any(least) and (index := plain_index(key, shape)) is not None:
        return index
    indices = as_indices(key, len(shape))
    index = tuple(map(operator.sub, indices, least))
    for position, extent in zip(index, shape):
        if not 0 <= position < extent:
            start = f" starting at {least}" if any(least) else ""
            problem = f"the index {indices} is outside the shape {shape}{start}"
            if _runtime.config().check_out_of_bound:
                raise TaichiAssertionError(problem)
            _warnings.warn(f"{problem}; a read gives 0 and a write is dropped")
            return None
    return index


def plain_index(key: Any, shape: tuple[int, ...]) -> tuple[Any, ...] | None:
    """The quick part of `locate`, for axes that start at 0: return integers inside the shape as a tuple, else None."""
    if type(key) in _INTEGERS:
        return (key,) if len(shape) == 1 and 0 <= key < shape[0] else None
    if type(key) is not tuple or len(key) != len(shape):
        return () if key is None and not shape else None
    for position, extent in zip(key, shape):
        if type(position) not in _INTEGERS or not 0 <= position < extent:
            return None
    return key


def as_element(value: Any, dtype: DataType, element_shape: tuple[int, ...]) -> np.ndarray:
    """Return `value` as an array of `dtype`: of the element's shape, or without axes if one number is given."""
    entries = as_entries(value)
    if entries.ndim == 0:
        return np.array(dtype._convert(value), dtype.numpy)
    if entries.shape != element_shape:
        if not element_shape or squeezed(entries.shape) != squeezed(element_shape):
            wanted = f"a number or a value of shape {element_shape}" if element_shape else "a number"
            raise ShapeMismatchError(f"expected {wanted}, got a value of shape {entries.shape}")
        entries = entries.reshape(element_shape)
    return dtype._convert_array(entries)


def squeezed(shape: tuple[int, ...]) -> list[int]:
    """Drop the axes of size 1, so that a vector, a row and a column compare equal."""
    return [size for size in shape if size != 1]
