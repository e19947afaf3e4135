"""Python scope's way into quantised fields. Only the compiler knows their encodings, so each access is a kernel."""

import math
from typing import Any

import numpy as np

from taichi_go._data import memory
from taichi_go._data.snode import SNode
from taichi_go._data.sparse import SparseStorage
from taichi_go._data.storage import Index, Storage
from taichi_go._dtypes import BY_NAME


class QuantStorage(Storage):
    """Numbers that take some of the bits of a word, which may itself be dense or sparse."""

    def __init__(self, leaf: SNode, dtype: np.dtype) -> None:
        leaf._tree.check_alive()
        self.dtype = dtype
        self.shares_exponent = leaf._node.details["quant"]["shared"]
        self._leaf = leaf

    def _run(self, kernel: str, *arrays: np.ndarray) -> None:
        assert self._leaf._node.field is not None
        Storage.launch(kernel, self._leaf._node.field(), *arrays)

    def read(self, index: Index) -> Any:
        value = np.zeros((), self.dtype)
        self._run("read", _as_array(index), value)
        return value.item()

    def write(self, index: Index, value: Any) -> None:
        self._run("write", _as_array(index), np.array(value).astype(self.dtype))

    def to_array(self) -> np.ndarray:
        memory.require_room(math.prod(self._leaf.shape) * self.dtype.itemsize)
        values = np.zeros(self._leaf.shape, self.dtype)
        self._run("read_all", values)
        return values

    def activate_all(self) -> None:
        if self._leaf._is_sparse():
            packing = self._leaf._ancestry()[-2]
            SparseStorage(packing, BY_NAME[packing._node.details["dtype"]].numpy).activate_all()

    def assign(self, values: np.ndarray) -> None:
        self._run("write_all", np.require(values, self.dtype, "A"))

    def fill(self, element: np.ndarray) -> None:
        self._run("fill", element.astype(self.dtype).reshape(()))


def _as_array(index: Index) -> np.ndarray:
    return np.array([*index, 0], np.int32)  # Never empty, which would leave the C call path.
