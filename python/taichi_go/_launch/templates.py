"""Decides which template arguments share an instance of a kernel.

What has an `==` of its own counts by its class and by all that it holds at present, and everything else by identity.
An object known by identity is held weakly, so that passing a field to a kernel does not keep it alive.
"""

import collections
import copy
import enum
import itertools
import types
import weakref
from collections.abc import Callable, Iterator, Mapping
from typing import Any

import numpy as np

from taichi_go._data import Ndarray, SNode, StructNdarray
from taichi_go._errors import TaichiRuntimeTypeError
from taichi_go._launch import patterns
from taichi_go._launch.patterns import Getter, Pattern
from taichi_go._matrix import Matrix
from taichi_go._struct import Record

_CONSTANTS = (types.NoneType, bool, int, str, bytes, range)
_CONSTANT_BASES = (np.integer, np.bool_, np.dtype, enum.Enum, SNode)
_FLOATS = (float, np.float16, np.float32, np.float64)


def _entries(mapping: Mapping[Any, Any]) -> tuple[Any, ...]:
    return tuple(mapping.items())


def _contents(array: np.ndarray) -> Any:
    return array.tolist() if array.dtype.hasobject else array.tobytes()


# All that there is to a value of each class, apart from the attributes that a subclass adds.
_PARTS: tuple[tuple[Any, tuple[Getter, ...]], ...] = (
    (np.ndarray | np.generic, ("dtype", "shape", _contents)),
    (float, (float,)),
    (complex, ("real", "imag")),
    (bytearray, (bytes,)),
    (list | tuple | set | frozenset | collections.deque, (tuple,)),
    (Mapping, (_entries,)),
    (types.SimpleNamespace, ()),
)


def pattern_of(value: Any, subject: str, watched: list[Any]) -> Pattern:
    """Returns a template argument's part of an instance's key. The key is void once anything in `watched` dies."""
    _refuse_arrays(value, subject)
    return _Walk(watched).pattern(value)


def are_alike(first: Any, second: Any) -> bool:
    """Tells whether two values would share an instance."""
    return _Walk([]).pattern(first) == _Walk([]).pattern(second)


def watch(value: Any, on_death: Callable[[Any], None]) -> Any:
    """Returns what to keep beside a key that knows `value` by identity."""
    return weakref.ref(value, on_death) if type(value).__weakrefoffset__ else value


def snapshot(value: Any) -> Any:
    """Returns a template argument as it is now, whatever happens to it later. What counts by identity is shared."""
    if _is_known_by_identity(type(value)) or type(value) in _CONSTANTS:
        return value
    walk = _Walk([])
    walk.pattern(value)
    return copy.deepcopy(value, {id(part): part for part in walk.unchanging})


def _refuse_arrays(value: Any, subject: str) -> None:
    if isinstance(value, Ndarray | StructNdarray | np.ndarray):
        raise TaichiRuntimeTypeError(
            f"{subject} is a template, but was given {type(value).__name__}. Annotate an array with ti.types.ndarray()."
        )
    if isinstance(value, tuple | list | dict):
        for item in value.values() if isinstance(value, dict) else value:
            _refuse_arrays(item, subject)


class _Walk:
    """Writes down what one argument holds."""

    def __init__(self, watched: list[Any]) -> None:
        self._watched = watched
        self._enclosing: list[int] = []
        self.unchanging: list[Any] = []
        """The objects that the pattern does not look into."""

    def pattern(self, value: Any) -> Pattern:
        kind: Any = type(value)
        if kind in _FLOATS:
            return patterns.bits(value)
        if kind in _CONSTANTS or issubclass(kind, _CONSTANT_BASES):
            self.unchanging.append(value)
            return patterns.equal(value)
        if _is_known_by_identity(kind):
            self.unchanging.append(value)
            if kind.__hash__ in (object.__hash__, None) or hasattr(kind, "_data_oriented"):
                return self._same(value)
            return patterns.parts(kind, [(None, self._same(value)), (hash, patterns.equal(hash(value)))])
        if id(value) in self._enclosing:
            return *patterns.NOTHING, self._enclosing.index(id(value))
        self._enclosing.append(id(value))
        if kind is dict:
            pattern = patterns.items(kind, map(self.pattern, itertools.chain.from_iterable(value.items())))
        elif issubclass(kind, list | tuple) and not hasattr(value, "__dict__"):
            pattern = patterns.items(kind, map(self.pattern, value))
        else:
            pattern = patterns.parts(kind, self._parts(value))
        self._enclosing.pop()
        return pattern

    def _parts(self, value: Any) -> Iterator[tuple[Getter, Pattern]]:
        getters: tuple[Getter, ...] | None
        if isinstance(value, Matrix):
            getters = ("_entries",)
        elif isinstance(value, Record):
            getters = ("__dict__",)
        elif isinstance(value, types.MethodType):
            getters = ("__self__", "__func__")
        else:
            known = next((getters for kind, getters in _PARTS if isinstance(value, kind)), None)
            getters = (*(known or ()), *_attributes(value))
            if known is None and not hasattr(type(value), "__dataclass_fields__"):
                yield from self._hidden_state(value)
                if not getters:
                    self.unchanging.append(value)
        for getter in getters:
            yield getter, self.pattern(patterns.get(getter, value))

    def _hidden_state(self, value: Any) -> list[tuple[Getter, Pattern]]:
        """Stands for whatever an object keeps outside its attributes, as one that is written in C does."""
        try:
            return [(hash, patterns.equal(hash(value))), (None, patterns.equal(value))]
        except TypeError:
            return [(None, self._same(value))]

    def _same(self, value: Any) -> Pattern:
        self._watched.append(value)
        return patterns.same(value)


def _attributes(value: Any) -> Iterator[str]:
    if type(value).__dictoffset__:
        yield "__dict__"
    for base in type(value).__mro__:
        for name, member in vars(base).items() if "__slots__" in vars(base) else ():
            if type(member) is types.MemberDescriptorType and hasattr(value, name):
                yield name


def _is_known_by_identity(kind: Any) -> bool:
    if kind.__eq__ is object.__eq__:
        return not issubclass(kind, Record)
    # A tensor's == compares entry by entry.
    return hasattr(kind, "_data_oriented") or (hasattr(kind, "__dlpack__") and not issubclass(kind, np.ndarray))
