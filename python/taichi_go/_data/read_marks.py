"""Fields that note which elements of another have been read, for tapes that validate."""

import weakref
from typing import Any

from taichi_go import _dtypes
from taichi_go._data.declare import _declare
from taichi_go._data.matrix_field import MatrixField
from taichi_go._data.scalar_field import ScalarField

_marks: "weakref.WeakKeyDictionary[ScalarField, ScalarField]" = weakref.WeakKeyDictionary()


def of(field: ScalarField | MatrixField) -> Any:
    """Return a dense field of bytes with the shape of `field`, the same memory each time."""
    if isinstance(field, MatrixField):
        return MatrixField([of(component) for component in field._components], field._element_shape, field._name)
    if field not in _marks:
        marks = ScalarField(_dtypes.u8)
        _declare(marks, field.shape, None, field._offset or None, False, False, None)
        _marks[field] = marks
    return _marks[field]


def clear() -> None:
    """Forget every read."""
    for marks in list(_marks.values()):
        if marks.snode._tree.is_alive:
            marks.fill(0)
