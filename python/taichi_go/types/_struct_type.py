"""Struct types, `ti.dataclass`, and the types of argument packs."""

import sys
import weakref
from collections.abc import Mapping
from typing import Any

from taichi_go import _dtypes, _tracing
from taichi_go._errors import TaichiSyntaxError, TaichiTypeError, suggest
from taichi_go._struct import ArgPack, Record, Struct, members_of, type_of
from taichi_go.types._annotations import NdarrayType, StructBase
from taichi_go.types._matrix_type import MatrixType

# Apart from the types themselves, which pickle.
_classes: "weakref.WeakKeyDictionary[StructType, type]" = weakref.WeakKeyDictionary()
_own_members: "weakref.WeakKeyDictionary[type, dict[str, Any]]" = weakref.WeakKeyDictionary()


class _RecordType:
    """Named, typed members, and the constructor that converts values to them."""

    members: dict[str, Any]

    def _bind(self, args: tuple[Any, ...], kwargs: Mapping[str, Any]) -> dict[str, Any]:
        if len(args) > len(self.members):
            raise TaichiSyntaxError(f"{self} has {len(self.members)} members, got {len(args)} values")
        given = dict(zip(self.members, args, strict=False))
        for name, value in kwargs.items():
            if name not in self.members:
                raise TaichiSyntaxError(f"{self} has no member '{name}'.{suggest(name, self.members)}")
            if name in given:
                raise TaichiSyntaxError(f"the member '{name}' is given twice")
            given[name] = value
        return {name: self._convert_member(name, given.get(name, 0)) for name in self.members}

    def _convert_member(self, name: str, value: Any) -> Any:
        member = self.members[name]
        if isinstance(member, _RecordType):
            return member.cast(value) if isinstance(value, Record | dict) else member(value)
        if isinstance(member, MatrixType):
            return member(value)
        scalar = _dtypes.lookup(member)
        return value if scalar is None else scalar._convert(value)

    def __call__(self, /, *args: Any, **kwargs: Any) -> Any:
        raise NotImplementedError

    def cast(self, struct: Any) -> Any:
        """Return a copy of a struct or dict with the same member names, its values converted to this type."""
        members = members_of(struct) if isinstance(struct, Record) else struct
        if set(members) != set(self.members):
            raise TaichiTypeError(f"expected the members {list(self.members)}, got {list(members)}")
        return self(**members)

    def _describe_members(self) -> str:
        return ", ".join(f"{name}={member}" for name, member in self.members.items())


class StructType(_RecordType, StructBase):
    """The type of a struct. Calling it makes a value from positional or keyword members; missing ones are zero."""

    def __init__(self, /, **members: Any) -> None:
        self.methods: dict[str, Any] = dict(members.pop("__struct_methods", {}))
        self.members = {
            name: member if isinstance(member, MatrixType | StructType) else _dtypes.resolve(member)
            for name, member in members.items()
        }

    def __call__(self, /, *args: Any, **kwargs: Any) -> Any:
        if _tracing.holds_proxy((args, kwargs)):
            return _tracing.apply(self, *args, **kwargs)
        return Struct._of(self._bind(args, kwargs), self.methods, self)

    def __getattr__(self, name: str) -> Any:
        methods = vars(self).get("methods", {})
        if name not in methods:
            raise AttributeError(f"the struct type has no attribute '{name}'")
        return methods[name].__func__ if isinstance(methods[name], staticmethod) else methods[name]

    def __mro_entries__(self, bases: tuple[Any, ...]) -> tuple[type]:
        """Stand as a base class for the class that `dataclass` was given, or for one like it."""
        if self not in _classes:
            _classes[self] = type(repr(self), (), {**self.methods, "__annotations__": self.members})
        return (_classes[self],)

    def __instancecheck__(self, value: Any) -> bool:
        if not isinstance(value, Struct) or list(members_of(value)) != list(self.members):
            return False
        return type_of(value) in (None, self) or type_of(value).members == self.members

    def __repr__(self) -> str:
        return vars(self).get("__name__") or f"struct({self._describe_members()})"

    def field(self, shape: Any = None, **kwargs: Any) -> Any:
        """Return a field with elements of this type. The keywords are those of `ti.field`."""
        return Struct.field(self.members, self.methods, shape, **kwargs)

    def filled_with_scalar(self, value: Any) -> Any:
        """Return a struct whose every scalar is `value`."""
        return self(
            *(m.filled_with_scalar(value) if isinstance(m, StructType) else value for m in self.members.values())
        )


class ArgPackType(_RecordType):
    """The type of an argument pack, whose members may also be arrays and other packs."""

    def __init__(self, /, **members: Any) -> None:
        compound = MatrixType | StructType | ArgPackType | NdarrayType
        self.members = {
            name: member if isinstance(member, compound) else _dtypes.resolve(member)
            for name, member in members.items()
        }

    def __call__(self, /, *args: Any, **kwargs: Any) -> Any:
        return ArgPack._of(self._bind(args, kwargs), {}, self)

    def __instancecheck__(self, value: Any) -> bool:
        return isinstance(value, ArgPack) and list(members_of(value)) == list(self.members)

    def __repr__(self) -> str:
        return f"argpack({self._describe_members()})"


def struct(**members: Any) -> Any:
    """Return the struct type with the given members, each a scalar, vector, matrix or struct type."""
    return StructType(**members)


def argpack(**members: Any) -> Any:
    """Return the type of an argument pack with the given members."""
    return ArgPackType(**members)


def dataclass(cls: type) -> Any:
    """Turn a class into a struct type: its annotations become the members, and its functions the methods.

    It may inherit both from other struct types, whose members come first.
    """
    caller = sys._getframe(1)
    members: dict[str, Any] = {}
    methods: dict[str, Any] = {}
    for base in reversed(cls.__mro__[:-1]):
        if base not in _own_members:
            # `from __future__ import annotations` leaves text, which may name the caller's local aliases.
            _own_members[base] = {
                name: eval(each, caller.f_globals, caller.f_locals) if isinstance(each, str) else each
                for name, each in _own_annotations(base).items()
            }
        members |= _own_members[base]
        for name in _own_members[base].keys() & vars(base).keys():
            raise TaichiSyntaxError(f"{cls.__name__}.{name} has a default value, which ti.dataclass does not allow")
        for name, value in vars(base).items():
            if not name.startswith("__") and (callable(value) or isinstance(value, property)):
                methods[name] = value
    struct_type = StructType(**members, __struct_methods=methods)
    _classes[struct_type] = cls
    vars(struct_type).update(
        __name__=cls.__name__, __qualname__=cls.__qualname__, __module__=cls.__module__, __doc__=cls.__doc__
    )
    return struct_type


class Inherited:
    """What `super()` gives in a method of a dataclass, whose structs are no instances of its class."""

    def __init__(self, cls: type, struct: Any) -> None:
        self.__class, self.__struct = cls, struct

    def __getattr__(self, name: str) -> Any:
        for base in self.__class.__mro__[1:]:
            if name in vars(base):
                return vars(base)[name].__get__(self.__struct)
        raise AttributeError(f"no base of {self.__class.__name__} has a method '{name}'")


def _own_annotations(cls: type) -> dict[str, Any]:
    # Since Python 3.10 this attribute is never inherited.
    return dict(cls.__annotations__)
