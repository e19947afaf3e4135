"""Fields and trees that were declared since the last kernel launch."""

import itertools
import weakref
from typing import Any

from taichi_go import _native, _runtime
from taichi_go._data.tree import Origin, Tree

_numbers = itertools.count()
_fields: "weakref.WeakValueDictionary[int, Any]" = weakref.WeakValueDictionary()
_trees: "weakref.WeakValueDictionary[int, Tree]" = weakref.WeakValueDictionary()
_root_tree: Tree | None = None


def add_field(field: Any) -> None:
    """Have the next launch check that a field without a shape was placed."""
    _fields[next(_numbers)] = field
    _native.forget_routes()


def new_tree(origin: Origin) -> Tree:
    """Return a tree that the next launch freezes."""
    tree = _trees[next(_numbers)] = Tree(origin)
    _native.forget_routes()
    return tree


def root_tree() -> Tree:
    """Return the tree that `ti.root` stands for now, starting a new one if the last has frozen."""
    global _root_tree
    if _root_tree is None or not _root_tree.is_open:
        _root_tree = new_tree(Origin.ROOT)
    return _root_tree


def trees() -> list[Tree]:
    """Return the pending trees, oldest first."""
    return list(_trees.values())


def materialize() -> None:
    """Check that every declared field was placed, and freeze the pending trees. Memory comes on first use."""
    if not _fields and not _trees:
        return
    for field in list(_fields.values()):
        field._check_placed()
    for tree in trees():
        tree.freeze()
    _forget()


def _forget() -> None:
    global _root_tree
    _fields.clear()
    _trees.clear()
    _root_tree = None


_runtime.on_reset(_forget)
