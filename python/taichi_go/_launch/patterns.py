"""Patterns: descriptions of arguments, as nested tuples, that bindings/cpython/pattern.c holds other arguments against.

Those made here hash and compare by value, so a template's pattern is also its key among a kernel's instances.
"""

import struct
from collections.abc import Callable, Iterable
from typing import Any

Pattern = tuple[Any, ...]
Getter = str | Callable[[Any], Any]
"""The name of an attribute, or a function of one argument. The class's own `__getattribute__` is not asked."""

NOTHING: Pattern = ("nothing",)


def get(getter: Getter, value: Any) -> Any:
    """Returns one part of a value."""
    return object.__getattribute__(value, getter) if isinstance(getter, str) else getter(value)


def same(value: Any) -> Pattern:
    """Fits this very object. The pattern is void once that dies."""
    return "same", id(value)


def equal(value: Any) -> Pattern:
    """Fits a value of this class that equals this one."""
    return "equal", type(value), value


def bits(value: Any) -> Pattern:
    """Fits a float of this class with these bits. Unlike ==, that tells 0.0 from -0.0 and finds NaN again."""
    return "bits", type(value), struct.unpack("Q", struct.pack("d", value))[0]


def items(kind: type, patterns: Iterable[Pattern]) -> Pattern:
    """Fits a list or a tuple of this class item by item, or a dict by its keys and values in turn."""
    return "items", kind, tuple(patterns)


def parts(kind: type, patterns: Iterable[tuple[Getter, Pattern]]) -> Pattern:
    """Fits an object of this class if what each getter gives fits the pattern beside it. They are tried in order."""
    return "parts", kind, tuple(patterns)
