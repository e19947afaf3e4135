"""Fields and trees that were declared since the last kernel launch."""

import threading
import weakref
from typing import Any

from taichi_go import _native, _runtime
from taichi_go._data.tree import Origin, Tree
from taichi_go._data.weak_list import WeakList


class _Declared(threading.local):
    """Each thread has its own, so that a launch on one never trips over what another has half declared."""

    def __init__(self) -> None:
        self.start_over()

    def start_over(self) -> None:
        self.epoch = _runtime.epoch
        self.fields: WeakList[Any] = WeakList()
        self.trees: WeakList[Tree] = WeakList()
        self.is_empty = True

    def current(self) -> "_Declared":
        if self.epoch != _runtime.epoch:
            self.start_over()
        return self

    def growing(self) -> "_Declared":
        self.current().is_empty = False
        _native.forget_routes()
        return self


_declared = _Declared()
_root_tree: "weakref.ref[Tree] | None" = None  # Weak, so that its memory goes with its last field.


def add_field(field: Any) -> None:
    """Have the next launch check that a field without a shape was placed."""
    _declared.growing().fields.add(field)


def new_tree(origin: Origin) -> Tree:
    """Return a tree that `ti.root.lazy_grad()` reaches until the next launch."""
    tree = Tree(origin)
    _declared.growing().trees.add(tree)
    return tree


def root_tree() -> Tree:
    """Return the tree that `ti.root` stands for now, starting a new one if the last is in use."""
    global _root_tree
    tree = _root_tree() if _root_tree else None
    if tree is None or not tree.is_open:
        tree = new_tree(Origin.ROOT)
        _root_tree = weakref.ref(tree)
    return tree


def trees() -> list[Tree]:
    """Return the open tree of `ti.root`, and the trees made since the last launch."""
    return list(dict.fromkeys([root_tree(), *_declared.current().trees.snapshot()]))


def materialize() -> None:
    """Check that every declared field was placed. A tree freezes, and gets its memory, when it is first used."""
    if not _declared.is_empty:
        for field in _declared.current().fields.snapshot():
            field._check_placed()
        _declared.start_over()
