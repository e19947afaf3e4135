"""Slices of fields and ndarrays in Python scope. They mean what they do on `to_numpy()`, apart from offsets."""

import math
import operator
from collections.abc import Iterator
from typing import Any

import numpy as np

from taichi_go import _dtypes, _tracing
from taichi_go._data import memory, watching
from taichi_go._errors import TaichiIndexError
from taichi_go._matrix_base import ShapeMismatchError, as_entries

_SLICES = frozenset({slice, type(...)})
_COST_OF_AN_ELEMENT = 200  # Reaching one from Python takes about as long as copying so many.


def is_slice(key: Any) -> bool:
    """Tell whether a subscript holds a slice or an ellipsis."""
    return not _SLICES.isdisjoint(map(type, key)) if type(key) is tuple else type(key) in _SLICES


def read(owner: Any, key: Any) -> np.ndarray:
    """Return a copy of part of a scalar or matrix field, or of an ndarray."""
    part = _Part(owner, key)
    watching.current.read(next(iter(owner._scalars())))
    whole = owner._shared_array()
    if whole is None and part.is_large:
        whole = owner._copied_array()
    return np.array(part.gather()[part.within] if whole is None else whole[part.key])


def write(owner: Any, key: Any, value: Any) -> None:
    """Store in part of a field or an ndarray, as a store in each element would."""
    part = _Part(owner, key)
    values, whole = part.conform(value), owner._shared_array()
    if watching.current is watching.NOBODY and whole is not None:
        whole[part.key] = values
    elif watching.current is watching.NOBODY and part.is_large and not owner.snode._is_sparse():
        whole = owner._copied_array()
        whole[part.key] = values
        owner.from_numpy(whole)
    else:  # Each store activates its cell, and a tape sees it.
        box = part.gather()
        box[part.within] = values
        for place, index in part.elements():
            owner[tuple(map(operator.add, index, part.least))] = box[place]


def conform(owner: Any, key: Any, value: Any) -> np.ndarray:
    """Return `value` as `write` would store it, or raise."""
    return _Part(owner, key).conform(value)


class _Part:
    """The elements that a subscript selects, and perhaps some of their entries."""

    def __init__(self, owner: Any, key: Any) -> None:
        _tracing.require_python_scope("slicing")
        self._owner, rank = owner, len(owner.shape)
        self._element_shape = tuple(getattr(owner, "_element_shape", ()))
        self.least = getattr(next(iter(owner._scalars())), "_offset", ()) or (0,) * rank
        shape = owner.shape + self._element_shape
        parts = _one_for_each_axis(key if type(key) is tuple else (key,), len(shape))
        self.key = tuple(map(_from_zero, parts, shape, self.least + (0,) * len(self._element_shape)))
        self._ranges = [
            range(extent)[each] if type(each) is slice else range(each, each + 1)
            for each, extent in zip(self.key, owner.shape)
        ]
        self._box = (*map(len, self._ranges), *self._element_shape)
        self.within = (*[slice(None) if type(each) is slice else 0 for each in self.key[:rank]], *self.key[rank:])
        """The subscript that selects the part from what `gather` gives."""
        self.is_large = math.prod(map(len, self._ranges)) * _COST_OF_AN_ELEMENT > math.prod(owner.shape)

    def elements(self) -> Iterator[tuple[tuple[int, ...], tuple[int, ...]]]:
        """Yield each element's place in what `gather` gives, and its zero-based index."""
        for place in np.ndindex(self._box[: len(self._ranges)]):
            yield place, tuple(map(operator.getitem, self._ranges, place))

    def gather(self) -> np.ndarray:
        """Return the whole elements, with every axis kept, without a tape seeing that they are read."""
        dtype = self._owner.dtype.numpy
        memory.require_room(math.prod(self._box) * dtype.itemsize)
        whole = self._owner._shared_array()
        fetch = self._owner._open().read if whole is None else whole.__getitem__
        box = np.zeros(self._box, dtype)
        for place, index in self.elements():
            box[place] = fetch(index)
        return box

    def conform(self, value: Any) -> np.ndarray:
        """Convert and broadcast a value for the part."""
        dtype: _dtypes.DataType = self._owner.dtype
        entries, shape = as_entries(value), np.broadcast_to(0, self._box)[self.within].shape
        values = dtype._convert_array(entries) if entries.ndim else np.array(dtype._convert(value), dtype.numpy)
        try:
            return np.broadcast_to(values, shape)
        except ValueError:
            raise ShapeMismatchError(
                f"cannot store values of shape {values.shape} in a slice of shape {shape}"
            ) from None


def _one_for_each_axis(parts: tuple[Any, ...], count: int) -> tuple[Any, ...]:
    ellipses = [k for k, part in enumerate(parts) if part is ...]
    missing = count - len(parts) + len(ellipses)
    if len(ellipses) > 1 or missing < 0:
        raise TaichiIndexError(f"expected at most {count} indices and one ellipsis, got {parts}")
    at = ellipses[0] if ellipses else len(parts)
    return (*parts[:at], *[slice(None)] * missing, *parts[at + 1 :])


def _from_zero(part: Any, extent: int, least: int) -> int | slice:
    """Return an index or a slice for NumPy. An axis with an offset owns its negative numbers."""
    if type(part) is not slice:
        if not hasattr(part, "__index__") or np.ndim(part) > 0:
            raise TypeError(
                f"beside a slice, an index is an integer or a slice, not {part!r}; for others use to_numpy()"
            )
        index = operator.index(part) - least
        if not (0 if least else -extent) <= index < extent:
            raise TaichiIndexError(f"the index {part} is outside an axis of {extent} that starts at {least}")
        return index % extent
    if not least:
        return part
    # For NumPy, only a number that far below zero lies before the start.
    start, stop = (
        end if end is None else end - least if end >= least else -extent - 1 for end in (part.start, part.stop)
    )
    return slice(start, stop, part.step)
