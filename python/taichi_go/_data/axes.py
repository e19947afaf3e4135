"""The axes that SNodes divide, and the checks on sizes and offsets along them."""

import operator
from typing import Any

from taichi_go._errors import TaichiCompilationError, TaichiRuntimeError
from taichi_go._schema import MAX_AXES, MAX_EXTENT


class Axis:
    """One axis of a field. `ti.i`, `ti.ij` and the like are lists of these."""

    def __init__(self, value: int) -> None:
        self.value = value

    def __repr__(self) -> str:
        return f"Axis({self.value})"

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Axis) and self.value == other.value

    def __hash__(self) -> int:
        return self.value


def axes(*x: int) -> list[Axis]:
    """Return the axes with the given numbers: `ti.axes(0, 1)` is `ti.ij`."""
    numbers = integers(x, "an axis")
    if not all(0 <= number < MAX_AXES for number in numbers):
        raise TaichiRuntimeError(f"a field has at most {MAX_AXES} axes, numbered from 0; got {numbers}")
    return [Axis(number) for number in numbers]


def integers(value: Any, what: str) -> tuple[int, ...]:
    """Return one integer, or a sequence of them, as a tuple."""
    is_sequence = hasattr(value, "__iter__") and getattr(value, "ndim", 1) > 0
    try:
        return tuple(map(operator.index, value if is_sequence else (value,)))
    except TypeError:
        raise TypeError(f"{what} must be an integer or a sequence of integers, not {value!r}") from None


def check_extents(extents: tuple[int, ...]) -> None:
    """Raise unless each extent can be that of a field."""
    if not all(0 < extent <= MAX_EXTENT for extent in extents):
        raise TaichiRuntimeError(f"each axis of a field must have from 1 to 2**31 - 1 elements, got {extents}")


def check_offset(offset: Any, shape: tuple[int, ...]) -> tuple[int, ...]:
    """Return the least index on each axis of a field of `shape`."""
    if offset is None:
        return (0,) * len(shape)
    least = integers(offset, "an offset")
    if len(least) != len(shape):
        raise TaichiCompilationError(f"the offset {least} needs one entry for each axis of the shape {shape}")
    if not all(-MAX_EXTENT - 1 <= start <= MAX_EXTENT - extent for start, extent in zip(least, shape)):
        raise TaichiCompilationError(f"with the offset {least} the indices of shape {shape} do not fit in i32")
    return least


i = axes(0)
"""Axis 0, for an SNode to divide."""
j = axes(1)
"""Axis 1, for an SNode to divide."""
k = axes(2)
"""Axis 2, for an SNode to divide."""
l = axes(3)
"""Axis 3, for an SNode to divide."""
ij = axes(0, 1)
"""The axes 0 and 1, for an SNode to divide."""
ik = axes(0, 2)
"""The axes 0 and 2, for an SNode to divide."""
il = axes(0, 3)
"""The axes 0 and 3, for an SNode to divide."""
jk = axes(1, 2)
"""The axes 1 and 2, for an SNode to divide."""
jl = axes(1, 3)
"""The axes 1 and 3, for an SNode to divide."""
kl = axes(2, 3)
"""The axes 2 and 3, for an SNode to divide."""
ijk = axes(0, 1, 2)
"""The axes 0, 1 and 2, for an SNode to divide."""
ijl = axes(0, 1, 3)
"""The axes 0, 1 and 3, for an SNode to divide."""
ikl = axes(0, 2, 3)
"""The axes 0, 2 and 3, for an SNode to divide."""
jkl = axes(1, 2, 3)
"""The axes 1, 2 and 3, for an SNode to divide."""
ijkl = axes(0, 1, 2, 3)
"""The axes 0, 1, 2 and 3, for an SNode to divide."""
