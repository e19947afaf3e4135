"""Sparse grids of structs, for programs that would rather not build a layout."""

from collections.abc import Mapping as _Mapping
from typing import Any as _Any

from taichi_go import _data, _struct, _tracing
from taichi_go._data import axes as _axes
from taichi_go._data import sparse as _sparse
from taichi_go._errors import TaichiTypeError as _TaichiTypeError

__all__ = ["grid", "usage"]


def grid(field_dict: _Mapping[str, _Any], shape: _Any) -> _Any:
    """Return a 2-D or 3-D field of structs with these members, in which a cell is active once it is written."""
    extents = _axes.integers(shape, "a shape")
    if len(extents) not in (2, 3):
        raise ValueError(f"a sparse grid has 2 or 3 axes, but the shape is {extents}")
    cells = _data.root.bitmasked(_axes.axes(*range(len(extents))), extents)
    field = _struct.Struct.field(field_dict)
    cells.place(field)
    return field


def usage(x: _Any) -> float:
    """Return the share of a field's cells that are active, from 0 to 1."""
    _tracing.require_python_scope("ti.sparse.usage()")
    if not isinstance(x, _data.Field):
        raise _TaichiTypeError(f"ti.sparse.usage() takes a field, not {type(x).__name__}")
    leaf = x.snode
    return _sparse.active_share(leaf) if leaf._is_sparse() else 1.0
