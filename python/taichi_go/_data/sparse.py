"""Python scope's way into sparse trees. Nothing else in this package knows how they are stored."""

from typing import Any

import numpy as np

from taichi_go import _native
from taichi_go._data import memory
from taichi_go._data.snode import SNode
from taichi_go._data.storage import Index, Storage


class SparseStorage(Storage):
    """Numbers under a pointer, bitmasked or dynamic node. Whole-field operations reach the active cells only."""

    def __init__(self, leaf: SNode, dtype: np.dtype) -> None:
        self.dtype = dtype
        self._tree = leaf._tree
        self._level = leaf._levels()[1]
        self._axes = tuple(sorted(leaf._extents()))
        self._shape = leaf._stored_shape()
        self._tree.check_alive()

    def _locate(self, index: Index, activate: bool) -> np.ndarray:
        arena = self._tree._memory
        offset = _native.sparse_locate(arena, self._level, self._axes, index, activate)
        if offset < 0:
            raise MemoryError(
                "there is no memory left to activate a cell; deactivate some, or raise sparse_memory_MB in ti.init"
            )
        return np.ndarray((), self.dtype, arena, offset)

    def read(self, index: Index) -> Any:
        return self._locate(index, False).item()

    def write(self, index: Index, value: Any) -> None:
        self._locate(index, True)[()] = value

    def active_cells(self, for_writing: bool) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Return the tree as an array of this type, and for each active cell its place there and its flat index."""
        arena = self._tree._memory
        pairs = np.frombuffer(_native.sparse_cells(arena, self._level, for_writing), np.int64).reshape(-1, 2)
        return arena.view(self.dtype), pairs[:, 0] // self.dtype.itemsize, pairs[:, 1]

    def to_array(self) -> np.ndarray:
        memory.require_room(int(np.prod(self._shape, dtype=object)) * self.dtype.itemsize)
        values = np.zeros(self._shape, self.dtype)
        arena, places, flat = self.active_cells(False)
        values.reshape(-1)[flat] = arena[places]
        return values

    def assign(self, values: np.ndarray) -> None:
        arena, places, flat = self.active_cells(True)
        arena[places] = values.flat[flat]

    def fill(self, element: np.ndarray) -> None:
        arena, places, _ = self.active_cells(True)
        arena[places] = element

    def wipe(self) -> None:
        """Zero the inactive cells of bitmasked nodes too, whose contents come back when they are activated."""
        arena = self._tree._memory
        offsets = np.frombuffer(_native.sparse_cells(arena, self._level, False, True), np.int64)[::2]
        arena.view(self.dtype)[offsets // self.dtype.itemsize] = 0


def count_active(snode: SNode) -> int:
    """Return how many of a sparse node's cells are active."""
    return len(_native.sparse_cells(snode._tree._memory, snode._levels()[1], True)) // 16
