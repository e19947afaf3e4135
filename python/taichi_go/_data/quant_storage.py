"""Python scope's way into quantised fields."""

import math
from collections.abc import Iterator
from typing import Any

import numpy as np

from taichi_go._data import quant_codec
from taichi_go._data.bitpacked import Encoding
from taichi_go._data.snode import SNode
from taichi_go._data.sparse import SparseStorage
from taichi_go._data.storage import DenseStorage, Index, Storage
from taichi_go._dtypes import BY_NAME


class QuantStorage(Storage):
    """Numbers that take some of the bits of a word, which may itself be dense or sparse."""

    def __init__(self, leaf: SNode, dtype: np.dtype) -> None:
        packing = leaf._ancestry()[-2]
        node = packing._node
        self.dtype = dtype
        self._tree = leaf._tree
        self._shape = leaf.shape
        self._encoding: Encoding = leaf._node.details["quant"]
        self._sharers = [self._encoding]
        self.shares_exponent = self._encoding["shared"]
        if self.shares_exponent:
            encodings = [child.details["quant"] for child in node.children]
            self._sharers = [
                e for e in encodings if e["shared"] and e["exponent_bit"] == self._encoding["exponent_bit"]
            ]
        sizes = dict(zip(node.axes, node.sizes))
        self._cells = tuple(sizes.get(axis, 1) for axis in sorted(leaf._extents()))  # of a word, on each axis
        word = BY_NAME[node.details["dtype"]].numpy
        self._words = SparseStorage(packing, word) if leaf._is_sparse() else DenseStorage(packing, word)

    def _open_words(self) -> Storage:
        self._tree.check_alive()
        return self._words

    def _of_cell(self, cell: Index) -> tuple[Encoding, list[Encoding]]:
        if math.prod(self._cells) == 1:
            return self._encoding, self._sharers
        encoding = {**self._encoding, "bit": int(np.ravel_multi_index(cell, self._cells)) * self._encoding["bits"]}
        return encoding, [encoding]

    def _each_cell(self) -> Iterator[tuple[tuple[Encoding, list[Encoding]], tuple[Any, ...]]]:
        """Yield the encoding of each cell of a word, and the slice of the field that lies in such cells."""
        for cell in np.ndindex(self._cells):
            yield self._of_cell(cell), (*(slice(start, None, step) for start, step in zip(cell, self._cells)), ...)

    def _locate(self, index: Index) -> tuple[Index, np.ndarray, tuple[Encoding, list[Encoding]]]:
        place = tuple(position // size for position, size in zip(index, self._cells))
        cell = tuple(position % size for position, size in zip(index, self._cells))
        return place, np.array([self._open_words().read(place)], np.uint64), self._of_cell(cell)

    def read(self, index: Index) -> Any:
        _, word, (encoding, _) = self._locate(index)
        return quant_codec.decode(encoding, word, self.dtype).item()

    def write(self, index: Index, value: Any) -> None:
        place, word, encodings = self._locate(index)
        self._words.write(place, quant_codec.encode(*encodings, word, np.array([value]).astype(self.dtype)).item())

    def to_array(self) -> np.ndarray:
        words = self._open_words().to_array()
        flat, values = words.reshape(-1).astype(np.uint64), np.empty(self._shape, self.dtype)
        for (encoding, _), part in self._each_cell():
            values[part] = quant_codec.decode(encoding, flat, self.dtype).reshape(words.shape)
        return values

    def activate_all(self) -> None:
        self._open_words().activate_all()

    def assign(self, values: np.ndarray) -> None:
        self._update(lambda part, flat: values[part].flat[flat])

    def fill(self, element: np.ndarray) -> None:
        self._update(lambda part, flat: element.reshape(1))

    def _update(self, values_of: Any) -> None:
        """Replace each cell of each active word with `values_of(its slice of the field, the words' flat indices)`."""
        storage = self._open_words()
        flat: Any = slice(None)
        if isinstance(storage, SparseStorage):
            arena, places, flat = storage.active_cells(True)
            old = arena[places]
        else:
            old = storage.to_array()
        words = old.reshape(-1).astype(np.uint64)
        for encodings, part in self._each_cell():
            words = quant_codec.encode(*encodings, words, values_of(part, flat).astype(self.dtype))
        if isinstance(storage, SparseStorage):
            arena[places] = words
        else:
            storage.assign(words.reshape(old.shape))
