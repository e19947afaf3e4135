"""Fields that hold the constants which kernels index at run time. Equal tables are one field."""

import weakref
from typing import Any

import numpy as np

from taichi_go import _dtypes, _forks
from taichi_go._data.declare import _declare
from taichi_go._data.scalar_field import ScalarField
from taichi_go._data.tree import Tree

# A compiled kernel holds the trees that it uses, and with those their fields.
_trees: "weakref.WeakValueDictionary[tuple[str, bytes], Tree]" = weakref.WeakValueDictionary()


def store(values: np.ndarray, dtype: _dtypes.DataType) -> Any:
    """Return a field of one axis with the entries of `values`, row by row. Nothing may write to it."""
    flat = np.ascontiguousarray(values, dtype.numpy).reshape(-1)
    key = dtype.name, _forks.import_module("hashlib").sha256(flat.data).digest()
    tree = _trees.get(key)
    if tree is None or not tree.is_alive:
        field = ScalarField(dtype)
        _declare(field, max(len(flat), 1), None, None, False, False, None)
        field.to_numpy(copy=False)[: len(flat)] = flat
        tree = _trees[key] = field.snode._tree
        tree.table = field
    return tree.table
