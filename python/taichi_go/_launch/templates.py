"""Decides which template arguments share an instance of a kernel.

Values are compared by type and content, and everything else by identity. An object known by identity is held weakly,
so that passing a field to a kernel does not keep it alive.
"""

import types
import weakref
from collections.abc import Hashable
from typing import Any

import numpy as np

from taichi_go._data import Ndarray
from taichi_go._errors import TaichiRuntimeTypeError
from taichi_go._matrix import Matrix


class NoPatternError(Exception):
    """The C call path could not recognise an argument again."""


def key_of(value: Any, subject: str, watched: list[Any]) -> Hashable:
    """Returns a template argument's part of an instance's key. The key is void once anything in `watched` dies."""
    kind: Any = type(value)
    if isinstance(value, float):
        return kind, value.hex()  # Unlike ==, this tells 0.0 from -0.0 and finds NaN again.
    if isinstance(value, np.generic):
        return kind, value.tobytes()
    if isinstance(value, tuple | list):
        return kind, *(key_of(item, subject, watched) for item in value)
    if isinstance(value, dict):
        return kind, key_of(tuple(value.items()), subject, watched)
    if isinstance(value, Matrix):
        return kind, value._entries.dtype, key_of(value.to_list(), subject, watched)
    if isinstance(value, types.MethodType):
        return kind, key_of((value.__self__, value.__func__), subject, watched)
    if isinstance(value, Ndarray | np.ndarray):
        raise TaichiRuntimeTypeError(
            f"{subject} is a template, but was given {kind.__name__}. Annotate an array with ti.types.ndarray()."
        )
    if _is_known_by_identity(value):
        watched.append(value)
        return id(value)
    try:
        hash(value)
    except TypeError:
        raise TaichiRuntimeTypeError(f"{subject} is a template, but was given an unhashable {kind.__name__}") from None
    return kind, value


def pattern_of(value: Any) -> Any:
    """Returns what `_native.Route` compares an argument with: a weak reference, a tuple of patterns, or a value."""
    if type(value) is tuple:
        return tuple(map(pattern_of, value))
    if isinstance(value, tuple | list | dict | Matrix | types.MethodType | weakref.ref):
        raise NoPatternError
    return weakref.ref(value) if _is_known_by_identity(value) else value


def _is_known_by_identity(value: Any) -> bool:
    kind = type(value)
    has_no_hash_of_its_own = kind.__hash__ in (object.__hash__, None) and not isinstance(value, set)
    return kind.__weakrefoffset__ != 0 and (has_no_hash_of_its_own or hasattr(kind, "_data_oriented"))
