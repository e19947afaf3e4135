"""Fields of structs."""

from collections.abc import Iterator, Mapping, MutableMapping
from typing import Any

import numpy as np

from taichi_go import _tracing
from taichi_go._data import indexing, slices
from taichi_go._data.exchange import as_whole
from taichi_go._data.field import Field
from taichi_go._data.scalar_field import ScalarField
from taichi_go._errors import TaichiTypeError
from taichi_go._struct import Record, Struct, members_of


class StructField(Field):
    """A field of structs. `field.name` is the field of one member, and in Python scope `field[i]` is a live view."""

    def __init__(self, members: Mapping[str, Field], methods: Mapping[str, Any], name: str = "") -> None:
        # A member may hide a public method such as `parent`, so the package calls those through the class.
        vars(self).update({key: member for key, member in members.items() if not _is_private_method(key)})
        self.__members = dict(members)
        self.__methods = methods
        self.__name = name
        self.__derivatives: dict[str, StructField] = {}

    @property
    def keys(self) -> list[str]:
        """The names of the members."""
        return list(self.__members)

    @property
    def field_dict(self) -> dict[str, Any]:
        """The field of each member, by name."""
        return dict(self.__members)

    def get_member_field(self, key: str) -> Any:
        """Return the field of one member. It shares this field's memory."""
        return self.__members[key]

    def _given_name(self) -> str:
        return self.__name

    def _struct_methods(self) -> Mapping[str, Any]:
        return self.__methods

    def _scalars(self) -> Iterator[ScalarField]:
        for member in self.__members.values():
            yield from member._scalars()

    def _derivative(self, role: str) -> "StructField | None":
        if role not in self.__derivatives:
            members = {name: found for name, member in self.__members.items() if (found := member._derivative(role))}
            if not members:
                return None
            self.__derivatives.setdefault(role, StructField(members, self.__methods, f"{self.__name}.{role}"))
        return self.__derivatives[role]

    def _paired_with(self, other: Field) -> list[tuple[ScalarField, ScalarField]]:
        parts = other.field_dict if isinstance(other, StructField) else other
        return [pair for member, part in self._pair_known(parts) for pair in member._paired_with(part)]

    def _check_placed(self) -> None:
        for member in self.__members.values():
            member._check_placed()

    def __getitem__(self, key: Any) -> Any:
        if _tracing.is_compiling():
            return self._traced_read(key)
        first = self._first()
        first._open()
        indices = indexing.plain_index(key, first._shape)
        if indices is None and slices.is_slice(key):
            return {name: member[key] for name, member in self.__members.items()}
        if indices is None and self._names_a_part(key):
            return self._part(key)
        indices = indices or indexing.as_indices(key, len(first._shape))
        return Struct._of(LiveMembers(self.__members, indices), self.__methods)

    def __setitem__(self, key: Any, value: Any) -> None:
        if _tracing.is_compiling():
            self._traced_write(key, value)
            return
        for field, element in list(self._split_slices(key, value) if slices.is_slice(key) else self._split(value)):
            field[key] = element

    def _split_slices(self, key: Any, value: Any) -> Iterator[tuple[Field, np.ndarray]]:
        for member, part in self._pair_members(members_of(value) if isinstance(value, Record) else value):
            if isinstance(member, StructField):
                yield from member._split_slices(key, part)
            else:
                yield member, slices.conform(member, key, part)

    def _split(self, value: Any) -> Iterator[tuple[Field, np.ndarray]]:
        """Pair each scalar or matrix field with its checked part of `value`, so that a bad value changes nothing."""
        for member, part in self._pair_members(members_of(value) if isinstance(value, Record) else value):
            if isinstance(member, StructField):
                yield from member._split(part)
            else:
                yield member, indexing.as_element(part, member.dtype, getattr(member, "_element_shape", ())).copy()

    def _pair_members(self, parts: Any) -> list[tuple[Field, Any]]:
        if not isinstance(parts, Mapping) or set(parts) != set(self.__members):
            found = list(parts) if isinstance(parts, Mapping) else type(parts).__name__
            raise TaichiTypeError(f"expected a struct or a dict with the members {list(self.__members)}, got {found}")
        return [(member, parts[name]) for name, member in self.__members.items()]

    def _pair_known(self, parts: Any) -> list[tuple[Field, Any]]:
        """As in Taichi, entries that name no member are ignored."""
        known = {k: v for k, v in parts.items() if k in self.__members} if isinstance(parts, Mapping) else parts
        return self._pair_members(known)

    def _fill(self, value: Any) -> None:
        is_whole = isinstance(value, Record | Mapping)
        for field, element in list(self._split(value)) if is_whole else [(m, value) for m in self.__members.values()]:
            field._fill(element)

    def _export(self, dtype: Any, copy: bool | None) -> np.ndarray:
        raise TypeError("a field of structs is not one array; take one of its members, or call to_numpy() for a dict")

    def to_numpy(self, *, copy: bool | None = True) -> dict[str, Any]:
        """Return a dict of each member's elements. See `ScalarField.to_numpy` for `copy`."""
        return {name: type(member).to_numpy(member, copy=copy) for name, member in self.__members.items()}

    def from_numpy(self, array_dict: Mapping[str, Any]) -> None:
        """Copy the elements from a dict that has an array for each member."""
        for field, values in list(self._split_arrays(array_dict)):
            field.from_numpy(values)

    def _split_arrays(self, arrays: Any) -> Iterator[tuple[Field, Any]]:
        for member, part in self._pair_known(arrays):
            if isinstance(member, StructField):
                yield from member._split_arrays(part)
            else:
                as_whole(part, member.shape, getattr(member, "_element_shape", ()))  # A bad one must change nothing.
                yield member, part

    def to_torch(self, device: Any = None, keep_dims: bool = False) -> dict[str, Any]:
        """Return a dict of each member's elements as PyTorch tensors."""
        return {name: type(member).to_torch(member, device, keep_dims) for name, member in self.__members.items()}

    def from_torch(self, array_dict: Mapping[str, Any]) -> None:
        """Copy the elements from a dict that has a PyTorch tensor for each member."""
        StructField.from_numpy(self, array_dict)

    def __repr__(self) -> str:
        return Field._describe(self, "ti.Struct.field", _members_text(self))

    def __getattr__(self, name: str) -> Any:
        """Members are plain attributes. This method lets type checkers accept them."""
        raise AttributeError(f"the field has no member '{name}'")


def _members_text(field: Field) -> str:
    if isinstance(field, StructField):
        members = (f"{name}: {_members_text(member)}" for name, member in field.field_dict.items())
        return "{" + ", ".join(members) + "}"
    return f"{'x'.join(map(str, field._form() or ()))} {field.dtype}".lstrip()


def _is_private_method(name: str) -> bool:
    return name.startswith("_") and hasattr(StructField, name)


class LiveMembers(MutableMapping[str, Any]):
    """The members of one element, read from and written to their fields."""

    def __init__(self, fields: Mapping[str, Any], indices: tuple[int, ...]) -> None:
        self._fields = fields
        self._indices = indices

    def __getitem__(self, name: str) -> Any:
        return self._fields[name][self._indices]

    def __setitem__(self, name: str, value: Any) -> None:
        self._fields[name][self._indices] = value

    def __delitem__(self, name: str) -> None:
        raise TypeError("the members of a field's element cannot be removed")

    def __contains__(self, name: object) -> bool:
        return name in self._fields

    def __iter__(self) -> Iterator[str]:
        return iter(self._fields)

    def __len__(self) -> int:
        return len(self._fields)
