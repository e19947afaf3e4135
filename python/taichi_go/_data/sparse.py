"""Python scope's way into sparse trees. Nothing else in this package knows how they are stored."""

import functools
import itertools
import math
from collections.abc import Callable
from typing import Any

import numpy as np

from taichi_go import _native
from taichi_go._data import memory
from taichi_go._data.snode import SNode
from taichi_go._data.storage import Index, Storage
from taichi_go._data.tree import SPARSE_KINDS

_WORTH_A_KERNEL = 1 << 17  # cells
_NO_MEMORY = "there is no memory left to activate a cell; deactivate some, or raise sparse_memory_MB in ti.init"


class SparseStorage(Storage):
    """Numbers under a pointer, bitmasked or dynamic node. Whole-field operations reach the active cells only."""

    def __init__(self, leaf: SNode, dtype: np.dtype) -> None:
        self.dtype = dtype
        self._leaf, self._tree = leaf, leaf._tree
        self._holder = _innermost_sparse(leaf)
        self._level = leaf._levels()[1]
        self._axes = tuple(sorted(leaf._extents()))
        self._shape = leaf._stored_shape()
        self._tree.check_alive()

    def _locate(self, index: Index, activate: bool) -> np.ndarray:
        arena = self._tree._memory
        offset = _native.sparse_locate(arena, self._level, self._axes, index, activate)
        if offset < 0:
            raise MemoryError(_NO_MEMORY)
        return np.ndarray((), self.dtype, arena, offset)

    def read(self, index: Index) -> Any:
        return self._locate(index, False).item()

    def write(self, index: Index, value: Any) -> None:
        self._locate(index, True)[()] = value

    def active_cells(self, for_writing: bool, unmasked: bool = False) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Return the tree as an array of this type, and for each active cell its place there and its flat index.

        With `unmasked`, the inactive cells of bitmasked nodes count too.
        """
        arena, size = self._tree._memory, self.dtype.itemsize
        nodes = self._tree.report["nodes"]
        leaf, holder = nodes[self._leaf._id], nodes[self._holder._id]
        # The walk stops at the innermost sparse node, since the dense cells below each of its cells lie alike.
        found = _pairs(_native.sparse_cells(arena, holder["levels"][1], for_writing, unmasked))
        # Only a field that fits in memory needs its flat indices, so they may wrap.
        steps = [math.prod(self._shape[k + 1 :]) % 2**63 for k in range(len(self._shape))]
        places = (found[:, 0] + (leaf["start"] - holder["start"])) // size
        flat, numbers = np.zeros_like(places), found[:, 1]
        for axis, extent in sorted(self._holder._extents().items(), reverse=True):
            numbers, position = np.divmod(numbers, extent)
            k = self._axes.index(axis)
            flat += position * (self._shape[k] // extent) * steps[k]
        inner_places, inner_flat = np.zeros(1, np.int64), np.zeros(1, np.int64)
        for digit in leaf["digits"][len(holder["digits"]) :]:
            counts = np.arange(digit["size"])
            inner_places = np.add.outer(inner_places, counts * (digit["stride"] // size)).ravel()
            inner_flat = np.add.outer(inner_flat, counts * digit["weight"] * steps[digit["index"]]).ravel()
        return (
            arena.view(self.dtype),
            np.add.outer(places, inner_places).ravel(),
            np.add.outer(flat, inner_flat).ravel(),
        )

    def to_array(self) -> np.ndarray:
        memory.require_room(math.prod(self._shape) * self.dtype.itemsize)
        values = np.zeros(self._shape, self.dtype)
        self.read_into(values)
        return values

    def read_into(self, zeros: np.ndarray) -> None:
        field = self._leaf._node.field and self._leaf._node.field()
        if zeros.size >= _WORTH_A_KERNEL and field is not None:
            Storage.launch("read_all", field, zeros)
        else:
            arena, places, flat = self.active_cells(False)
            zeros.flat[flat] = arena[places]

    def assign(self, values: np.ndarray) -> None:
        arena, places, flat = self.active_cells(True)
        arena[places] = values.flat[flat]

    def fill(self, element: np.ndarray) -> None:
        arena, places, _ = self.active_cells(True)
        arena[places] = element

    def activate_all(self) -> None:
        extents = self._holder._extents()
        steps = [size // extents.get(axis, 1) for axis, size in zip(self._axes, self._shape)]
        for index in itertools.product(*(range(0, size, step) for size, step in zip(self._shape, steps))):
            self._locate(index, True)

    def save(self, index: Index | None) -> Callable[[], None]:
        if index is not None:
            return super().save(index)
        arena, places, _ = self.active_cells(True)
        return functools.partial(arena.put, places, arena[places])

    def wipe(self) -> None:
        """Zero the inactive cells of bitmasked nodes too, whose contents come back when they are activated."""
        arena = self._tree._memory
        offsets = np.frombuffer(_native.sparse_cells(arena, self._level, False, True), np.int64)[::2]
        arena.view(self.dtype)[offsets // self.dtype.itemsize] = 0


def _pairs(found: bytearray) -> np.ndarray:
    return np.frombuffer(found, np.int64).reshape(-1, 2)


def active_numbers(snode: SNode) -> np.ndarray:
    """Return the row-major numbers of enough cells of a sparse node that `activate` makes it as active as it is."""
    numbers = _pairs(_native.sparse_cells(snode._tree._memory, snode._levels()[1], True))[:, 1]
    if snode._node.kind != "dynamic":
        return numbers.copy()
    # The last entry of a list sets its length.
    later = [extent for axis, extent in snode._extents().items() if axis > snode._node.axes[0]]
    is_first = numbers // math.prod(later) % snode._node.sizes[0] == 0
    return numbers[np.roll(is_first, -1)]


def activate(snode: SNode, numbers: np.ndarray) -> None:
    """Activate the cells of a sparse node that have these row-major numbers."""
    arena, level, axes = snode._tree._memory, snode._levels()[1], tuple(sorted(snode._extents()))
    for index in zip(*[positions.tolist() for positions in np.unravel_index(numbers, snode.shape)]):
        if _native.sparse_locate(arena, level, axes, index, True) < 0:
            raise MemoryError(_NO_MEMORY)


def _innermost_sparse(snode: SNode) -> SNode:
    return next(above for above in reversed(snode._ancestry()) if above._node.kind in SPARSE_KINDS)


def active_share(snode: SNode) -> float:
    """Return the share of a sparse node's cells that are active."""
    holder = _innermost_sparse(snode)
    pairs = _native.sparse_cells(holder._tree._memory, holder._levels()[1], True)
    return len(pairs) // 16 / math.prod(holder.shape)
