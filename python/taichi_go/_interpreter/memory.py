"""Numbers in memory, as places, and how an index finds one."""

import operator
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from taichi_go._data import ScalarField
from taichi_go._dtypes import DataType, u1
from taichi_go._errors import TaichiIndexError, TaichiSyntaxError
from taichi_go._interpreter import variables
from taichi_go._interpreter.arithmetic import FLOATS
from taichi_go._interpreter.state import python_scope, state
from taichi_go._interpreter.values import Nowhere, Scalar, Tensor, as_index, flatten, store_numbers


class FromEnd(int):
    """A negative number that is written in a subscript, and so counts from the end."""


def keys_of(key: Any) -> list[Any]:
    """Spread a subscript into one key for each axis."""
    return [] if key is None else flatten(key)


def position(key: Any, extent: int) -> int:
    """Return the index that a key stands for on an axis that starts at 0."""
    if isinstance(key, slice):
        raise TaichiSyntaxError("A field cannot be sliced in a kernel. Loop over its elements.")
    return key + extent if type(key) is FromEnd else as_index(key)


def points(ranges: Sequence[range]) -> Iterator[tuple[int, ...]]:
    """Yield every index of a box, the last axis fastest. `itertools.product` would first list each whole axis."""
    if not ranges:
        yield ()
    elif all(ranges):
        for outer in points(ranges[:-1]):
            yield from ((*outer, index) for index in ranges[-1])


class Element(Scalar):
    """One number in memory, which `owner[index]` reads and writes."""

    __slots__ = ("_index", "_owner")

    def __init__(self, dtype: DataType, owner: Any, index: tuple[int, ...]) -> None:
        self.dtype, self._owner, self._index = dtype, owner, index

    @property
    def value(self) -> Any:  # type: ignore[override]
        if state.is_dry:
            return 0.0 if self.dtype in FLOATS else 0
        number = self._owner.item(self._index)
        if number != number and state.checks_nan:
            raise FloatingPointError(f"This read a NaN, at the index {list(self._index)}.")
        return int(number) if self.dtype is u1 else number

    def put(self, number: Any) -> None:
        if not state.is_dry:
            self._owner[self._index] = number


class _Returned(Scalar):
    """An element that a function has returned: read then, but a place still, as in `cell(i).mass += 1`."""

    __slots__ = ("_element",)

    def __init__(self, element: Element) -> None:
        self.dtype, self.value, self._element = element.dtype, element.value, element

    def put(self, number: Any) -> None:
        self._element.put(number)


def as_result(value: Any) -> Any:
    """Read the places in what a function returns."""
    if isinstance(value, Tensor) and value.entries and all(type(entry) is Element for entry in value.entries):
        return Tensor(value.shape, list(map(as_result, value.entries)))
    return _Returned(value) if type(value) is Element else variables.snapshot(value)


class SharedExponent(Tensor):
    """Quantised entries of which the old values must not limit the precision of the new."""

    __slots__ = ()

    def assign(self, value: Any) -> None:
        store_numbers(self, 0)
        store_numbers(self, value)


class _Indirect:
    """A scalar field that strides cannot express, with the two methods of an array that an `Element` uses."""

    def __init__(self, field: ScalarField, activates: Any) -> None:
        self._storage, self._activates = field._open(), activates

    def item(self, index: tuple[int, ...]) -> Any:
        with python_scope():
            return self._storage.read(index)

    def __setitem__(self, index: tuple[int, ...], number: Any) -> None:
        if self._activates(index):
            with python_scope():
                self._storage.write(index, number)


def locate(index: Sequence[int], shape: Sequence[int], strides: Sequence[int] | None) -> tuple[int, ...] | None:
    """Return an index that is in range, or None. Given strides, one past the end of a row finds the next, as in C."""
    if all(0 <= k < extent for k, extent in zip(index, shape)):
        return tuple(index)
    if strides is None or state.checks_bounds:
        return None
    order = sorted(range(len(shape)), key=lambda axis: -strides[axis] if shape[axis] > 1 else 0)
    order = order if min(shape) > 1 else list(range(len(shape)))
    sized = [axis for axis in order if shape[axis] > 1]
    if any(strides[outer] != strides[inner] * shape[inner] for outer, inner in zip(sized, sized[1:])):
        return None
    flat, cells = 0, 1
    for axis in order:
        flat, cells = flat * shape[axis] + index[axis], cells * shape[axis]
        if axis != order[-1] and abs(index[axis]) > cells:
            return None
    if not 0 <= flat < cells:
        return None
    found = dict(zip(order, np.unravel_index(flat, [shape[axis] for axis in order])))
    return tuple([int(found[axis]) for axis in range(len(shape))])


def field_element(field: ScalarField, indices: Sequence[int], activates: Any) -> Scalar:
    """Return the place of one element. `activates(index)` tells whether a write to a sparse cell is to happen."""
    shape, view = field._shape, field._open().view
    if len(indices) != len(shape):
        raise TaichiIndexError(f"{field!r} takes {len(shape)} indices, not {len(indices)}.")
    index = locate(list(map(operator.sub, indices, field._offset)), shape, None if view is None else view.strides)
    if index is None:
        return Nowhere(field._dtype, repr(field), f"index {list(indices)}")
    return Element(field._dtype, _Indirect(field, activates) if view is None else view, index)
