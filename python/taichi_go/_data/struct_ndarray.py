"""Ndarrays of structs. Each member is an ndarray of its own, so a loop over one member moves whole vectors."""

from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np

from taichi_go import _tracing
from taichi_go._data import indexing, slices
from taichi_go._data.exchange import as_whole
from taichi_go._data.field import reduce
from taichi_go._data.struct_field import LiveMembers
from taichi_go._errors import TaichiTypeError
from taichi_go._struct import Record, Struct, members_of
from taichi_go.types import NdarrayType, StructType


class StructNdarray:
    """An ndarray of structs. `array.name` is one member's ndarray, and in Python scope `array[i]` is a live view."""

    def __init__(self, dtype: StructType, members: Mapping[str, Any]) -> None:
        self._type = dtype
        self._members = dict(members)

    @property
    def shape(self) -> tuple[int, ...]:
        """The extent of each axis."""
        return next(self._scalars()).shape

    @property
    def element_type(self) -> StructType:
        """The struct type of one element."""
        return self._type

    @property
    def grad(self) -> "StructNdarray | None":
        """The gradients of the members that have one, or None if none has."""
        members = {name: member.grad for name, member in self._members.items() if member.grad is not None}
        if not members:
            return None
        return StructNdarray(StructType(**{name: member.element_type for name, member in members.items()}), members)

    def get_type(self) -> Any:
        """Return the annotation that this ndarray matches exactly."""
        return NdarrayType(self._type, len(self.shape))

    def fill(self, val: Any) -> None:
        """Set every element to a struct, or every number in it to a number."""
        if isinstance(val, Record | Mapping):
            parts = self._elements(val)
        else:
            parts = [(member, val) for member in self._scalars()]
        for member, part in parts:
            member.fill(part)

    def copy_from(self, other: "StructNdarray") -> None:
        """Copy the elements of an ndarray of structs with the same shape and the same members."""
        if not isinstance(other, StructNdarray):
            raise TypeError(f"copy_from() takes an ndarray of structs, not {type(other).__name__}")
        for member, part in list(self._split(other)):
            member.copy_from(part)

    def to_numpy(self, *, copy: bool | None = True) -> dict[str, Any]:
        """Return a dict of each member's elements. `copy=False` gives views of the memory."""
        return {name: member.to_numpy(copy=copy) for name, member in self._members.items()}

    def from_numpy(self, arr: Any) -> None:
        """Copy the elements from a NumPy record array, or from a dict that has an array for each member."""
        pairs = [(member, as_whole(part, member.shape, member.element_shape)) for member, part in self._split(arr)]
        for member, values in pairs:
            member.from_numpy(values)

    def __getitem__(self, key: Any) -> Any:
        _tracing.require_python_scope("subscripting an ndarray in a plain Python function")
        if slices.is_slice(key):
            return {name: member[key] for name, member in self._members.items()}
        return Struct._of(LiveMembers(self._members, indexing.as_indices(key, len(self.shape))), self._type.methods)

    def __setitem__(self, key: Any, value: Any) -> None:
        if slices.is_slice(key):
            parts = [(member, slices.conform(member, key, part)) for member, part in self._split(value)]
        else:
            parts = self._elements(value)
        for member, element in parts:
            member[key] = element

    def __iter__(self) -> Iterator[Any]:
        raise TypeError("an ndarray cannot be iterated in Python scope; loop over its indices, or call to_numpy()")

    def __getattr__(self, name: str) -> Any:
        if name not in vars(self).get("_members", ()):
            raise AttributeError(f"the ndarray has no member '{name}'")
        return self._members[name]

    def __reduce__(self) -> tuple[Any, ...]:
        return reduce(self)

    def __repr__(self) -> str:
        return f"<ti.ndarray of {', '.join(self._members)}>"

    def _scalars(self) -> Iterator[Any]:
        for member in self._members.values():
            yield from member._scalars()

    def _elements(self, value: Any) -> list[tuple[Any, np.ndarray]]:
        """Check and copy all of a struct first, so that a bad one changes nothing."""
        return [(m, indexing.as_element(part, m.dtype, m.element_shape).copy()) for m, part in self._split(value)]

    def _split(self, whole: Any) -> Iterator[tuple[Any, Any]]:
        """Pair each ndarray of numbers with its part of something that has the same members."""
        if isinstance(whole, np.ndarray | np.void) and whole.dtype.names:
            whole = {name: whole[name] for name in whole.dtype.names}
        elif isinstance(whole, Record | StructNdarray):
            whole = members_of(whole) if isinstance(whole, Record) else whole._members
        if not isinstance(whole, Mapping) or set(whole) != set(self._members):
            found = list(whole) if isinstance(whole, Mapping) else type(whole).__name__
            raise TaichiTypeError(f"expected the members {list(self._members)}, got {found}")
        for name, member in self._members.items():
            yield from member._split(whole[name]) if isinstance(member, StructNdarray) else [(member, whole[name])]
