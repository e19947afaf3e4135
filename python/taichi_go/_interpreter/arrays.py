"""Arrays in a kernel: arguments, tables, scratch arrays and views of them, with what is done to all of one at once."""

import functools
import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from taichi_go import _dtypes, _tracing
from taichi_go._data import Ndarray, StructNdarray
from taichi_go._dtypes import DataType, i32
from taichi_go._errors import TaichiIndexError, TaichiSyntaxError, TaichiTypeError
from taichi_go._frontend import constants
from taichi_go._interpreter import matrices, variables
from taichi_go._interpreter.arithmetic import BITS, FLOATS, promote
from taichi_go._interpreter.memory import Element, keys_of, locate, points, position
from taichi_go._interpreter.state import changed, state
from taichi_go._interpreter.values import (
    Bulk,
    Nowhere,
    Scalar,
    Tensor,
    as_float,
    as_index,
    binary,
    cast,
    convert,
    exactly,
    flatten,
    is_scalar,
    running,
    scalar,
)


def _of_whole(method: Callable[[Any], Any]) -> Callable[..., Any]:
    """`np.sum(a)` and its kin call the method of the same name, with these three arguments."""

    def call(self: "Array", axis: Any = None, dtype: Any = None, out: Any = None) -> Any:
        if axis is not None or dtype is not None or out is not None:
            raise TaichiSyntaxError(f"{method.__name__}() takes the whole array in a kernel. Apply it to a row.")
        return method(self)

    return call


class Array(Bulk):
    """An array, or a view of one. The axes of `data` after the first `ndim` are those of an element."""

    def __init__(self, data: np.ndarray, ndim: int, name: str, clamps: bool = False, spills: bool = False) -> None:
        self.data, self.ndim, self.name, self._clamps, self._spills = data, ndim, name, clamps, spills
        self.grad: Any = None
        self._is_lost = False  # a row that is out of range, in which no index finds anything

    @property
    def dtype(self) -> DataType:
        return _dtypes.BY_NUMPY[self.data.dtype]

    @property
    def extents(self) -> tuple[int, ...]:
        return self.data.shape[: self.ndim]

    @property
    def shape(self) -> tuple[Scalar, ...]:
        return tuple([Scalar(i32, extent) for extent in self.extents])

    @property
    def size(self) -> Scalar:
        return scalar(math.prod(self.extents))

    @property
    def T(self) -> "Array":
        order = [*reversed(range(self.ndim)), *range(self.ndim, self.data.ndim)]
        return self._derived(self.data.transpose(order), self.ndim, self._is_lost)

    def element_shape(self) -> list[int]:
        return list(self.data.shape[self.ndim :])

    def __len__(self) -> int:
        return self.extents[0]

    def __iter__(self) -> Iterator[Any]:
        return (self[k] for k in range(max(len(self), state.is_dry)))

    def __reversed__(self) -> Iterator[Any]:
        return iter(self[::-1])

    def __bool__(self) -> bool:
        raise TaichiTypeError("A condition must be a scalar. Use any() or all(), or np.where.")

    def __array__(self, dtype: Any = None, copy: Any = None) -> np.ndarray:
        return np.array(self.data, dtype) if copy else np.asarray(self.data, dtype)

    def __repr__(self) -> str:
        return repr(self.data)

    def __getitem__(self, key: Any) -> Any:
        keys, extents = keys_of(key), self.extents
        for k, each in enumerate(keys):
            if each is ...:
                keys = [*keys[:k], *[slice(None)] * (self.ndim - len(keys) + 1), *keys[k + 1 :]]
        if len(keys) > self.ndim:
            raise TaichiIndexError(f"The ndarray {self.name} takes {self.ndim} indices, not {len(keys)}.")
        parts = list(map(self._position, keys, extents))
        if len(keys) < self.ndim or any(isinstance(each, slice) for each in keys):
            return self._view(parts)
        return self._element(locate(parts, extents, self.data.strides if self._spills else None))

    def __setitem__(self, key: Any, value: Any) -> None:
        variables.store(self[key], variables.snapshot(value))

    def _position(self, key: Any, extent: int) -> Any:
        if isinstance(key, slice):
            return key
        return max(0, min(as_index(key), extent - 1)) if self._clamps else position(key, extent)

    def _element(self, index: tuple[int, ...] | None) -> Any:
        shape, dtype = self.data.shape[self.ndim :], self.dtype
        entries = [
            Nowhere(dtype, self.name) if index is None or self._is_lost else Element(dtype, self.data, index + entry)
            for entry in points(list(map(range, shape)))
        ]
        return Tensor(shape, entries) if shape else entries[0]

    def _view(self, parts: list[Any]) -> "Array":
        if state.is_dry:
            parts = [slice(p.start, p.stop, p.step or 1) if isinstance(p, slice) else p for p in parts]
        pairs, ndim = list(zip(parts, self.extents)), self.ndim - sum(type(part) is int for part in parts)
        if all(isinstance(part, slice) or 0 <= part < extent for part, extent in pairs):
            return self._derived(self.data[tuple(parts)], ndim, self._is_lost)
        shape = [len(range(extent)[part]) for part, extent in pairs if isinstance(part, slice)]
        return self._derived(_unstored(self.dtype, (*shape, *self.data.shape[len(parts) :])), ndim, True)

    def _derived(self, data: np.ndarray, ndim: int, is_lost: bool) -> "Array":
        view = Array(data, ndim, self.name, self._clamps)
        view._is_lost = is_lost
        return view

    def points(self) -> Iterator[tuple[int, ...]]:
        """Yield every index, the last axis fastest."""
        return points(list(map(range, self.extents)))

    def _elements(self) -> list[Any]:
        return [self._element(None)] if state.is_dry else [self._element(point) for point in self.points()]

    def _spread(self, value: Any) -> Callable[[tuple[int, ...]], Any]:
        """Return what a value has for each position of this array. Axes are aligned at their ends."""
        if not isinstance(value, Array):
            return lambda point: value
        start = self.ndim - value.ndim
        if not state.is_dry and (start < 0 or value.extents != self.extents[start:]):
            raise ValueError(f"the lengths differ: the shape {value.extents} meets {self.extents}")
        return lambda point: value._element(point[start:])

    @staticmethod
    def mapped(function: Callable[..., Any], operands: Sequence[Any]) -> Any:
        operands = [scalar(each) if is_scalar(each) else array_of(each) for each in operands]
        widest = max((each for each in operands if isinstance(each, Array)), key=lambda each: each.ndim)
        sources = list(map(widest._spread, operands))
        with changed(is_dry=True):
            dtype = function(*(convert(0, each.dtype) for each in operands)).dtype
        result = scratch(dtype, widest.extents)
        for point in () if state.is_dry else widest.points():
            result.data[point] = function(*(scalar(source(point)) for source in sources)).value
        return result

    def combine(self, change: Callable[[Any, Any], Any], value: Any) -> None:
        """Change each element, given a value for all or an array, all of which is read first."""
        if state.is_dry:
            return
        if isinstance(value, np.ndarray) and value.ndim or not (self.element_shape() or is_scalar(value)):
            value = array_of(value)
        source = self._spread(value)
        for point, part in [(point, variables.snapshot(source(point))) for point in self.points()]:
            change(self._element(point), part)

    def assign(self, value: Any) -> None:
        self.combine(variables.store, value)

    def fill(self, value: Any) -> None:
        self.assign(exactly(self.dtype, value) if is_scalar(value) else value)

    def copy(self) -> Any:
        return +self

    def astype(self, dtype: Any) -> Any:
        return cast(self, _numpy_type(dtype))

    def dot(self, other: Any) -> Any:
        if not (other := array_of(other)).ndim == self.ndim == 1:
            raise TaichiTypeError("A product of arrays needs two with one axis each. Write any other as a loop.")
        return binary("mul", self, other)._total(promote(self.dtype, other.dtype))

    def __matmul__(self, other: Any) -> Any:
        return binary("matmul", self, other) if isinstance(other, Tensor) else self.dot(other)

    __rmatmul__ = dot

    def _total(self, dtype: DataType) -> Scalar:
        return matrices.reduce("add", [convert(each, dtype) for each in (0, *self._elements())])

    def _extreme(self, name: str) -> Scalar:
        if not (elements := self._elements()):
            raise ValueError(f"{name}() of an empty array")
        return matrices.reduce(name, elements)

    def _first_extreme(self, name: str) -> Scalar:
        extreme = self._extreme(name)
        return Scalar(i32, next((k for k, each in enumerate(self._elements()) if each == extreme), len(self) - 1))

    @_of_whole
    def sum(self) -> Scalar:
        dtype, default = self.dtype, _dtypes.resolve(int)
        return self._total(default if dtype not in FLOATS and BITS[dtype] < BITS[default] else dtype)

    @_of_whole
    def mean(self) -> Scalar:
        dtype = as_float(convert(0, self.dtype)).dtype
        return binary("truediv", self._total(dtype), convert(math.prod(self.extents), dtype))

    @_of_whole
    def min(self) -> Scalar:
        return self._extreme("min")

    @_of_whole
    def max(self) -> Scalar:
        return self._extreme("max")

    @_of_whole
    def argmin(self) -> Scalar:
        return self._first_extreme("min")

    @_of_whole
    def argmax(self) -> Scalar:
        return self._first_extreme("max")

    @_of_whole
    def any(self) -> Scalar:
        return matrices.quantify(any, self._elements())

    @_of_whole
    def all(self) -> Scalar:
        return matrices.quantify(all, self._elements())


class StructArray:
    """An array of structs: one array for each member."""

    def __init__(self, members: Mapping[str, Any], methods: Mapping[str, Any]) -> None:
        self._members, self._methods, self._first = members, methods, next(iter(members.values()))

    def __getattr__(self, name: str) -> Any:
        if name in ("shape", "size", "ndim") or name in ("extents", "points") and name not in self._members:
            return getattr(self._first, name)
        if name not in self._members:
            raise AttributeError(f"The array of structs has no member {name!r}.")
        return self._members[name]

    def __len__(self) -> int:
        return len(self._first)

    def __getitem__(self, key: Any) -> Any:
        if isinstance(key, str):
            return self._members[key]
        parts = {name: member[key] for name, member in self._members.items()}
        is_view = isinstance(next(iter(parts.values())), Array | StructArray)
        return StructArray(parts, self._methods) if is_view else variables.struct(parts, self._methods)

    def __iter__(self) -> Iterator[Any]:
        return (self[k] for k in range(max(len(self), state.is_dry)))

    def __repr__(self) -> str:
        return repr(self._members)

    def assign(self, value: Any) -> None:
        for name, member in self._members.items():
            member.assign(value if is_scalar(value) else value[name])

    fill = assign


_tracing.count_as_proxy(StructArray)


def as_array(value: Any, ndim: int | None = None) -> Any:
    """Return a `ti.ndarray` or a NumPy array as a kernel sees it, and anything else as it is."""
    if isinstance(value, Ndarray):
        view = Array(value._array, len(value.shape), repr(value), spills=True)
        view.grad = as_array(value.grad)
        return view
    if isinstance(value, StructNdarray):
        return StructArray({name: as_array(member) for name, member in value._members.items()}, value._type.methods)
    if not isinstance(value, np.ndarray) or not value.ndim:
        return value
    if value.dtype.names:
        return StructArray({name: as_array(value[name], ndim or value.ndim) for name in value.dtype.names}, {})
    value = value.astype(value.dtype.newbyteorder("="), copy=False)
    return Array(value, ndim or value.ndim, "a local or constant array")


def array_of(value: Any) -> Array:
    """Like `as_array`, but copy a list, a vector or a matrix into an array."""
    return array if isinstance(array := as_array(value), Array) else as_array(np.asarray(running(value)))


def _unstored(dtype: DataType, shape: Sequence[int]) -> np.ndarray:
    return np.broadcast_to(np.zeros((), dtype.numpy), shape)


def scratch(dtype: DataType, extents: Sequence[int]) -> Array:
    """Return a new array of zeros."""
    if state.is_dry:
        return Array(_unstored(dtype, [min(max(extent, 0), 256) for extent in extents]), len(extents), "a local array")
    if math.prod(extents) * dtype.numpy.itemsize >= 2**31:
        raise MemoryError("a local array must be smaller than 2 GiB")
    return Array(np.zeros(extents, dtype.numpy), len(extents), "a local array")


def _numpy_type(dtype: Any) -> DataType:
    if (found := dtype if isinstance(dtype, DataType) else constants.numpy_type(dtype)) is None:
        raise TaichiTypeError(f"A local array holds integers, floats or truth values, but this dtype is {dtype!r}.")
    return found


def _full(shape: Any, fill_value: Any, dtype: Any = None) -> Array:
    if dtype is None:
        dtype = type(fill_value) if isinstance(fill_value, int | float | np.generic) else array_of([fill_value]).dtype
    array = scratch(_numpy_type(dtype), [extent.__index__() for extent in flatten(shape)])
    array.fill(fill_value)
    return array


def _full_like(a: Any, fill_value: Any, dtype: Any = None) -> Array:
    return _full(array_of(a).extents, fill_value, array_of(a).dtype if dtype is None else dtype)


def _makers(name: str, value: int) -> dict[str, Callable[..., Any]]:
    return {
        f"np.{name}": lambda shape, dtype=None: _full(shape, value, float if dtype is None else dtype),
        f"np.{name}_like": lambda a, dtype=None: _full_like(a, value, dtype),
    }


def _clip(a: Any, a_min: Any, a_max: Any) -> Any:
    bounds = [(name, bound) for name, bound in (("max", a_min), ("min", a_max)) if bound is not None]
    return functools.reduce(lambda clipped, bound: binary(bound[0], clipped, bound[1]), bounds, a)


def _norm(x: Any) -> Scalar:
    return matrices.sqrt(Array.mapped(lambda entry: as_float(entry) * entry, [x]).sum())


NUMPY: dict[str, Callable[..., Any]] = {
    **_makers("zeros", 0),
    **_makers("empty", 0),
    **_makers("ones", 1),
    "np.full": _full,
    "np.full_like": _full_like,
    "np.dot": lambda a, b: a @ b,
    "np.clip": _clip,
    "np.linalg.norm": _norm,
}
"""What these functions mean when an argument is a run-time value or one of the language's types."""
