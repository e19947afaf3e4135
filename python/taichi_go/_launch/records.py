"""Arrays of structs as arguments: a NumPy record array or a `ti.ndarray` of structs is one array for each member."""

import operator
from typing import Any, NamedTuple

import numpy as np

from taichi_go import _dtypes
from taichi_go._data import StructNdarray
from taichi_go._launch import patterns
from taichi_go._launch.arrays import ArrayMismatchError
from taichi_go._launch.patterns import Getter, Pattern
from taichi_go.types import NdarrayType, StructType, matrix, vector


class Member(NamedTuple):
    """The array of one member, how to get it from the whole, and what it must be like."""

    name: str
    getter: Getter
    annotation: NdarrayType


def is_array_of_structs(value: Any) -> bool:
    """Tell whether `value` is one."""
    return isinstance(value, StructNdarray) or (isinstance(value, np.ndarray) and value.dtype.names is not None)


def take_apart(value: Any, annotation: NdarrayType, subject: str) -> tuple[list[Member], Any, tuple[Getter, Pattern]]:
    """Return the members, their struct's methods, and what another array must share with this one to have the same."""
    if isinstance(value, StructNdarray):
        types, methods = dict(value._type.members), value._type.methods
        getters = {name: _member_getter(name) for name in types}
        likeness: tuple[Getter, Pattern] = "_type", patterns.equal(value._type)
    else:
        types, methods = _member_types(value.dtype, subject), {}
        getters = {name: operator.itemgetter(name) for name in types}
        likeness = "dtype", patterns.equal(value.dtype)
    if (wanted := annotation.dtype) is not None:
        if not isinstance(wanted, StructType) or not wanted.members.keys() <= types.keys():
            raise ArrayMismatchError(f"{subject} needs an array of {wanted}, but was given one with {list(types)}")
        types, methods = wanted.members, wanted.methods
    needs_grad = None if annotation.needs_grad else annotation.needs_grad  # Its integers can have none.
    if annotation.needs_grad and getattr(value, "grad", None) is None:
        raise ArrayMismatchError(f"{subject} has needs_grad=True, but was given an array without a gradient")
    ndim = annotation.ndim if annotation.ndim is not None else len(value.shape)
    return (
        [
            Member(name, getters[name], NdarrayType(kind, ndim, needs_grad=needs_grad, boundary=annotation.boundary))
            for name, kind in types.items()
        ],
        methods,
        likeness,
    )


def _member_getter(name: str) -> Getter:
    return lambda array: array._members[name]


def _member_types(dtype: np.dtype, subject: str) -> dict[str, Any]:
    """Return the type of each member that a kernel can use, or None for records. Text and dates are left out."""
    types: dict[str, Any] = {}
    spans = []
    for name in dtype.names or ():
        member, offset = dtype.fields[name][:2]  # type: ignore[index]
        scalar, shape = _dtypes.BY_NUMPY.get(member.base.newbyteorder("=")), member.shape
        if member.names:
            types[name] = None
        elif scalar is not None and len(shape) <= 2 and 0 not in shape:
            types[name] = _element_type(scalar, shape)
        else:
            continue
        spans.append((offset, offset + member.itemsize))
    spans.sort()
    if not types or any(end > start for (_, end), (start, _) in zip(spans, spans[1:])):
        raise ArrayMismatchError(f"{subject} needs records of numbers that do not overlap, but was given {dtype}")
    return types


def _element_type(scalar: _dtypes.DataType, shape: tuple[int, ...]) -> Any:
    if not shape:
        return scalar
    return vector(shape[0], scalar) if len(shape) == 1 else matrix(shape[0], shape[1], scalar)
