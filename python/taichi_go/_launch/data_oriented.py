"""The `ti.data_oriented` decorator."""

from typing import TypeVar

_Class = TypeVar("_Class", bound=type)


def data_oriented(cls: _Class) -> _Class:
    """Lets a class and its subclasses have kernels as methods.

    Each object gets its own instances of them, in which `self` and its attributes are compile-time values.
    """
    if not isinstance(cls, type):
        raise TypeError(f"@ti.data_oriented decorates a class, not {type(cls).__name__}")
    setattr(cls, "_data_oriented", True)  # noqa: B010 - type checkers refuse a plain assignment
    return cls
