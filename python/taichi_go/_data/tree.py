"""A tree of SNodes and the block of memory that holds its fields.

References point one way, from a field to its SNode to its tree to the nodes, so dropping the last field of a tree
frees the memory at once instead of at the next garbage collection.
"""

import enum
import functools
import weakref
from collections.abc import Iterator
from typing import Any, Protocol, cast

import numpy as np

from taichi_go import _extension, _messages, _native, _runtime, _schema
from taichi_go._data import memory
from taichi_go._data.weak_list import WeakList
from taichi_go._errors import TaichiRuntimeError

SPARSE_KINDS = ("pointer", "bitmasked", "dynamic")


class Node:
    """One level of a tree, as core/layout describes it."""

    def __init__(
        self,
        kind: str,
        axes: tuple[int, ...] = (),
        sizes: tuple[int, ...] = (),
        details: dict[str, Any] | None = None,
        field: "weakref.ref[Any] | None" = None,
    ) -> None:
        self.kind, self.axes, self.sizes = kind, axes, sizes
        self.details = {} if details is None else details  # further keys of the description
        self.field = field  # what a place holds
        self.children: list[Node] = []
        self.id = -1  # number in preorder, given when the tree freezes

    def walk(self) -> Iterator["Node"]:
        """Yield this node and all below it, in preorder."""
        yield self
        for child in self.children:
            yield from child.walk()

    def describe(self) -> _schema.Node:
        """Return the record that `layout.Arrange` reads."""
        parts = {"axes": self.axes, "sizes": self.sizes, "children": [child.describe() for child in self.children]}
        return cast(_schema.Node, {"kind": self.kind, **self.details, **parts})


class Origin(enum.Enum):
    """How a tree came to be."""

    ROOT = enum.auto()  # built under ti.root
    SHAPE = enum.auto()  # made for one field that was given a shape
    BUILDER = enum.auto()  # built under a FieldsBuilder, which alone may freeze it


class Closable(Protocol):
    """A holder of views into a tree's memory."""

    def close(self) -> None:
        """Let go of the views."""


@functools.lru_cache(maxsize=256)
def _lay_out(description: str) -> _schema.Placement:
    return _messages.unpack(_extension.call("Layout", description))


class Tree:
    """Open to new nodes until it freezes, allocated when first used, and dead once destroyed or reset."""

    def __init__(self, origin: Origin) -> None:
        self._sparse_bytes = _runtime.config().sparse_memory_MB << 20 or memory.default_sparse_bytes()
        self.origin = origin
        self.root = Node("root")
        self.dependants: WeakList[Closable] = WeakList()
        self.table: Any = None
        """The field of constants that it holds, if it is for one."""
        self._description: str | None = None
        self._cause_of_death: str | None = None
        # Holds at most one block. `setdefault` lets threads that race to allocate agree on it without a lock.
        self._blocks: dict[None, np.ndarray] = {}
        _trees.add(self)

    @property
    def is_open(self) -> bool:
        """Whether nodes can still be added."""
        return self._description is None and self._cause_of_death is None

    @property
    def is_alive(self) -> bool:
        """Whether the tree has been neither destroyed nor left behind by a reset."""
        return self._cause_of_death is None

    def check_open(self) -> None:
        """Raise unless nodes can still be added."""
        self._check_not_dead()
        if not self.is_open:
            raise TaichiRuntimeError(
                "this SNode belongs to a layout that is already in use; start again from ti.root or a new FieldsBuilder"
            )

    def freeze(self) -> None:
        """Fix the layout."""
        if self._description is None:
            for number, node in enumerate(self.root.walk()):
                node.id = number
                if node.kind in SPARSE_KINDS:
                    self.root.details["memory_limit"] = self._sparse_bytes
            self._description = _messages.pack(self.root.describe())

    @property
    def description(self) -> str:
        """The layout as a message for core/layout. Asking for it freezes the tree."""
        self._check_not_dead()
        if self._description is None and self.origin is Origin.BUILDER:
            raise TaichiRuntimeError("this field's FieldsBuilder is not finalized; call finalize() before using it")
        self.freeze()
        assert self._description is not None
        return self._description

    @property
    def report(self) -> _schema.Placement:
        """Where core/layout puts each node. Trees of one description share it, so it must not be changed."""
        return _lay_out(self.description)

    @property
    def _memory(self) -> np.ndarray:
        """The tree's bytes. Whoever holds this array keeps them mapped, whatever happens to the tree."""
        block = self._blocks.get(None)
        if block is None:
            block = self._blocks.setdefault(None, self._allocate())
        self._check_not_dead()
        return block

    def _allocate(self) -> np.ndarray:
        report = self.report
        if not report["table"]:
            return memory.allocate(report["size"])
        return memory.reserve_sparse(report["size"], report["fixed_size"], report["table"])

    @property
    def address(self) -> int:
        """Where the tree's bytes start."""
        return self._memory.ctypes.data

    @property
    def nbytes(self) -> int:
        """The size of the tree, without margins."""
        return self._memory.nbytes

    def check_alive(self) -> None:
        """Raise unless the tree's fields can be used now."""
        _ = self._memory

    def destroy(self, cause: str) -> None:
        """Free the memory, but for what launches and views still hold. `cause` tells later users what happened."""
        self._cause_of_death = cause
        _native.forget_routes()
        for dependant in self.dependants.snapshot():
            dependant.close()
        self._blocks.clear()

    def _check_not_dead(self) -> None:
        if self._cause_of_death is not None:
            raise TaichiRuntimeError(f"this field is no longer valid: {self._cause_of_death}")


_trees: WeakList[Tree] = WeakList()


def live_trees() -> list[Tree]:
    """Return every tree that is still held and not dead."""
    return [tree for tree in _trees.snapshot() if tree.is_alive]


def _destroy_all() -> None:
    for tree in live_trees():
        tree.destroy("it was made before the last ti.init() or ti.reset(); make it again after that call")


_runtime.on_reset(_destroy_all)
