"""Patterns: descriptions of arguments, as nested tuples, that bindings/cpython/pattern.c holds other arguments against.

A pattern says all that the general path looked at in an argument, and where the numbers and arrays in it are. These
meet the conditions of Go's route, in order. Patterns hash and compare by value, so that of a template is also its key
among a kernel's instances.
"""

import struct
from collections.abc import Callable, Iterable
from typing import Any

import numpy as np

Pattern = tuple[Any, ...]
Getter = str | Callable[[Any], Any] | None
"""An attribute's name, a function, or None for the value itself. The class's own `__getattribute__` is not asked."""

NOTHING: Pattern = ("nothing",)
NUMBER: Pattern = ("number",)
"""Fits a number of Python's or NumPy's, if it meets the next condition."""


def get(getter: Getter, value: Any) -> Any:
    """Returns one part of a value."""
    if isinstance(getter, str):
        return object.__getattribute__(value, getter)
    return value if getter is None else getter(value)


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


def numpy_array(array: np.ndarray) -> Pattern:
    """Fits a NumPy array of this class and type, if it meets the next condition."""
    return "numpy", type(array), array.dtype


def tensor(kind: type, exchange: Any, dlpack_type: tuple[int, int], functions: Iterable[Callable[..., Any]]) -> Pattern:
    """Fits a tensor that lies within its storage, if it meets the next condition.

    `exchange` is the class's DLPack C interface, and `dlpack_type` a code and bits. The functions give a tensor's
    storage, its offset in items and a storage's bytes, and count a change to a tuple of tensors.
    """
    return "tensor", kind, exchange, dlpack_type, *functions
