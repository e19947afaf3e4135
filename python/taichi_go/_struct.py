"""Structs and argument packs in Python scope: named bundles of values."""

from collections.abc import Callable, Iterator, Mapping, MutableMapping
from types import MethodType
from typing import Any

import numpy as np

from taichi_go import _makers, _tracing
from taichi_go._errors import TaichiSyntaxError, suggest
from taichi_go._matrix import Matrix, Vector


class Record:
    """Members that are reached by attribute or by key.

    A member hides any attribute of its name, so the record's own state is reached through `members_of` and its kin.
    """

    @classmethod
    def _of(cls, members: MutableMapping[str, Any], methods: Mapping[str, Any], made_by: Any = None) -> Any:
        record = object.__new__(cls)
        object.__setattr__(record, "__dict__", {"_members": members, "_methods": methods, "_type": made_by})
        return record

    def __getattribute__(self, name: str) -> Any:
        state = object.__getattribute__(self, "__dict__")
        if name in state.get("_members", ()):
            return state["_members"][name]
        if name in state.get("_methods", ()):
            return _bind(state["_methods"][name], self)
        return object.__getattribute__(self, name)

    def __getattr__(self, name: str) -> Any:
        known = [*members_of(self), *methods_of(self)]
        raise AttributeError(f"the struct has no member '{name}'.{suggest(name, known)}")

    def __setattr__(self, name: str, value: Any) -> None:
        if name in members_of(self):
            self[name] = value
        else:
            object.__setattr__(self, name, value)

    def __getitem__(self, key: str) -> Any:
        return members_of(self)[key]

    def __setitem__(self, key: str, value: Any) -> None:
        members, made_by = members_of(self), type_of(self)
        if key not in members:
            raise KeyError(f"the struct has no member '{key}'.{suggest(str(key), members)}")
        members[key] = _as_member(value) if made_by is None else made_by._convert_member(key, value)

    def __len__(self) -> int:
        return len(members_of(self))

    def __iter__(self) -> Iterator[Any]:
        return iter(members_of(self).values())

    def __repr__(self) -> str:
        return str(Record.to_dict(self))

    def __reduce__(self) -> tuple[Any, ...]:
        return (type(self)._of, (dict(members_of(self)), dict(methods_of(self)), type_of(self)))

    @property
    def keys(self) -> list[str]:
        """The names of the members."""
        return list(members_of(self))

    @property
    def items(self) -> Any:
        """The members as (name, value) pairs."""
        return members_of(self).items()

    @property
    def entries(self) -> MutableMapping[str, Any]:
        """The members by name."""
        return members_of(self)

    def to_dict(self, include_methods: bool = False, include_ndim: bool = False) -> dict[str, Any]:
        """Return the members as a dict, with nested structs as dicts and matrices as lists."""
        plain: dict[str, Any] = {}
        for name, value in members_of(self).items():
            if isinstance(value, Record):
                value = Record.to_dict(value, include_methods, include_ndim)
            plain[name] = value.to_list() if isinstance(value, Matrix) else value
        if include_methods:
            plain["__struct_methods"] = dict(methods_of(self))
        if include_ndim:
            plain["__matrix_ndim"] = {k: v.ndim for k, v in members_of(self).items() if isinstance(v, Matrix)}
        return plain


def members_of(record: Record) -> MutableMapping[str, Any]:
    """Return the members by name, without a copy."""
    return _state(record).get("_members", {})


def methods_of(record: Record) -> Mapping[str, Any]:
    """Return the methods that `ti.dataclass` gave."""
    return _state(record).get("_methods", {})


def type_of(record: Record) -> Any:
    """Return the struct or argpack type that made the record and converts what is assigned to it, or None."""
    return _state(record).get("_type")


def _state(record: Record) -> dict[str, Any]:
    return object.__getattribute__(record, "__dict__")


def _bind(method: Any, record: Record) -> Any:
    if isinstance(method, staticmethod | property):
        return method.__get__(record)
    return MethodType(method, record)


def _as_member(value: Any) -> Any:
    if isinstance(value, (list, tuple)) or (isinstance(value, np.ndarray) and value.ndim):
        return Vector(value) if np.ndim(value) == 1 else Matrix(value)
    return Struct(value) if isinstance(value, dict) else value


class Struct(Record):
    """A bundle of named scalars, matrices and structs, given as one dict or as keywords."""

    def __new__(cls, /, *args: Any, **kwargs: Any) -> Any:
        if _tracing.holds_proxy((args, kwargs)):
            return _tracing.apply(cls, *args, **kwargs)
        return super().__new__(cls)

    def __init__(self, /, *args: Any, **kwargs: Any) -> None:
        if args and (kwargs or len(args) > 1 or not isinstance(args[0], dict)):
            raise TaichiSyntaxError("ti.Struct takes either one dict or keyword arguments")
        given = dict(args[0] if args else kwargs)
        methods = given.pop("__struct_methods", {})
        given.pop("__matrix_ndim", None)
        vars(self).update(
            _members={name: _as_member(value) for name, value in given.items()}, _methods=methods, _type=None
        )

    @property
    def methods(self) -> Mapping[str, Callable[..., Any]]:
        """The methods that `ti.dataclass` gave the struct, by name."""
        return methods_of(self)

    @classmethod
    def field(
        cls,
        members: Mapping[str, Any],
        methods: Mapping[str, Any] | None = None,
        shape: Any = None,
        name: str = "<Struct>",
        offset: Any = None,
        needs_grad: bool = False,
        needs_dual: bool = False,
        layout: Any = None,
        order: str | None = None,
    ) -> Any:
        """Return a field of structs; `members` maps names to types. See `ti.field` for the other arguments."""
        return _makers.struct_field(members, methods or {}, shape, order, name, offset, needs_grad, needs_dual, layout)


class ArgPack(Record):
    """Several kernel arguments passed as one. Calling a `ti.types.argpack` makes it."""

    def __init__(self, annotations: Mapping[str, Any], dtype: Any, /, *args: Any, **kwargs: Any) -> None:
        given = dict(*args, **kwargs)
        if given.keys() != annotations.keys():
            raise TaichiSyntaxError(f"the argument pack has the members {list(annotations)}, got {list(given)}")
        vars(self).update(_members=given, _methods={}, _type=None)
