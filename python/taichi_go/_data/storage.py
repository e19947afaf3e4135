"""Reads and writes the elements of a placed field from Python, whatever its layout.

Indices here are zero-based and in range, and values already have the field's type: the field classes see to that.
"""

import abc
import functools
import math
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from taichi_go._data import bulk, memory
from taichi_go._data.snode import SNode
from taichi_go._schema import Digit

Index = tuple[int, ...]


class Storage(abc.ABC):
    """The elements of one scalar, vector or matrix field."""

    dtype: np.dtype
    """The type of the arrays that are read and written."""

    view: np.ndarray | None = None
    """All elements as one array without a copy, if strides can express the layout."""

    shares_exponent = False
    """Whether what is stored here limits the precision of other fields."""

    is_closed = False
    """Set when the tree dies."""

    launch: Callable[..., None]
    """Runs the named kernel of `_launch.cell_kernels`, which supplies this, since launching is a layer above."""

    def close(self) -> None:
        """Let go of the tree's memory."""
        self.is_closed, self.view = True, None

    def activate_all(self) -> None:
        """Make every cell active. Dense ones always are."""
        return

    def save(self, index: Index | None) -> Callable[[], None]:
        """Return what puts one scalar, or with no index every element, back as it is now."""
        if index is None:
            return functools.partial(self.assign, self.to_array())
        return functools.partial(self.write, index, self.read(index))

    @abc.abstractmethod
    def read(self, index: Index) -> Any:
        """Return a Python number, or for a vector or matrix an array of its entries."""

    @abc.abstractmethod
    def write(self, index: Index, value: Any) -> None:
        """Store one element."""

    @abc.abstractmethod
    def to_array(self) -> np.ndarray:
        """Return a new array of all elements."""

    def read_into(self, zeros: np.ndarray) -> None:
        """Put all elements into an array of zeros, of this type and shape."""
        zeros[...] = self.to_array()

    @abc.abstractmethod
    def assign(self, values: np.ndarray) -> None:
        """Store all elements, from an array of any real type and exactly the right shape."""

    @abc.abstractmethod
    def fill(self, element: np.ndarray) -> None:
        """Store `element` everywhere."""


class DenseStorage(Storage):
    """Elements under dense nodes. `read` returns vectors and matrices as live views."""

    def __init__(self, leaf: SNode, dtype: np.dtype, element_shape: Index = (), entry_stride: int = 0) -> None:
        placement = leaf._tree.report["nodes"][leaf._id]
        self.dtype = dtype
        self._shape = leaf._stored_shape() + element_shape
        self._element_rank = len(element_shape)
        digits = [_merge(placement["digits"], position) for position in range(len(leaf.shape))]
        self._radices = [[size for size, _ in of_index] for of_index in digits]
        axes = [digit for of_index in digits for digit in of_index]
        axes += [(size, entry_stride * math.prod(element_shape[k + 1 :])) for k, size in enumerate(element_shape)]
        sizes, strides = [size for size, _ in axes], [stride for _, stride in axes]
        # An index that nested nodes split into blocks has one axis here for each level.
        self._blocks = np.ndarray(sizes, dtype, leaf._tree._memory, placement["start"], strides)
        self.view = self._blocks if self._blocks.ndim == len(self._shape) else None
        leaf._tree.dependants.add(self)

    def close(self) -> None:
        super().close()
        self._blocks = np.empty(0)

    def _locate(self, index: Index) -> Index:
        if self.view is not None:
            return index
        digits: list[int] = []
        for position, radices in zip(reversed(index), reversed(self._radices)):
            for radix in reversed(radices):
                position, digit = divmod(position, radix)
                digits.append(digit)
        return tuple(reversed(digits))

    def read(self, index: Index) -> Any:
        found = self._blocks[self._locate(index)]
        return found if self._element_rank else found.item()

    def write(self, index: Index, value: Any) -> None:
        self._blocks[self._locate(index)] = value

    def to_array(self) -> np.ndarray:
        values = np.empty_like(self._blocks, order="C")
        bulk.copy(values, self._blocks, self._element_rank)
        return values.reshape(self._shape)

    def assign(self, values: np.ndarray) -> None:
        bulk.copy(self._blocks, values.reshape(self._blocks.shape), self._element_rank)

    def fill(self, element: np.ndarray) -> None:
        bulk.fill(self._blocks, element)


class ArrayStorage(Storage):
    """The scalars of an ndarray. An index includes the axes of its vectors or matrices."""

    view: np.ndarray

    def __init__(self, array: np.ndarray) -> None:
        self.view, self.dtype = array, array.dtype

    def read(self, index: Index) -> Any:
        return self.view[index].item()

    def write(self, index: Index, value: Any) -> None:
        self.view[index] = value

    def to_array(self) -> np.ndarray:
        return self.view.copy()

    def assign(self, values: np.ndarray) -> None:
        bulk.copy(self.view, values, 0)

    def fill(self, element: np.ndarray) -> None:
        bulk.fill(self.view, element)


def _merge(digits: Sequence[Digit], position: int) -> list[tuple[int, int]]:
    """Return the (size, stride) pairs of one index, outermost first, joining those that continue each other."""
    merged: list[tuple[int, int]] = []
    for digit in digits:
        if digit["index"] == position and digit["size"] > 1:
            size, stride = digit["size"], digit["stride"]
            if merged and merged[-1][1] == size * stride:
                size *= merged.pop()[0]
            merged.append((size, stride))
    return merged or [(1, 0)]


def uniform_stride(leaves: Sequence[SNode]) -> int | None:
    """Return the bytes from each entry of a dense matrix field to the next, or None if that distance varies."""
    first = leaves[0]
    if any(leaf._tree is not first._tree or leaf._node.details != first._node.details for leaf in leaves):
        return None
    if any(leaf._is_sparse() or "quant" in leaf._node.details for leaf in leaves):
        return None
    placements = [first._tree.report["nodes"][leaf._id] for leaf in leaves]
    steps = {after["start"] - before["start"] for before, after in zip(placements, placements[1:])}
    if len(steps) > 1 or any(placement["digits"] != placements[0]["digits"] for placement in placements):
        return None
    return steps.pop() if steps else placements[0]["cell_size"]


class ScatteredStorage(Storage):
    """Vectors or matrices whose entries are stored apart, each in its own way. `read` returns a copy."""

    def __init__(self, entries: Sequence[Any], element_shape: Index) -> None:
        self._entries = entries
        self._element_shape = element_shape
        self.dtype = np.result_type(*(entry.dtype.numpy for entry in entries))

    def read(self, index: Index) -> np.ndarray:
        values = [entry._open().read(index) for entry in self._entries]
        return np.array(values, self.dtype).reshape(self._element_shape)

    def _sharing_exponents(self) -> list[Storage]:
        """Return the entries to zero before a write, lest their old values cost the new ones their precision."""
        return [storage for entry in self._entries if (storage := entry._open()).shares_exponent]

    def write(self, index: Index, value: np.ndarray) -> None:
        for storage in self._sharing_exponents():
            storage.write(index, 0.0)
        for entry, number in zip(self._entries, np.broadcast_to(value, self._element_shape).flat):
            entry._open().write(index, entry.dtype._convert(number))

    def to_array(self) -> np.ndarray:
        shape = self._entries[0].shape + self._element_shape
        memory.require_room(math.prod(shape) * self.dtype.itemsize)
        values = np.zeros(shape, self.dtype)
        for entry, position in zip(self._entries, np.ndindex(self._element_shape)):
            entry._open().read_into(values[(..., *position)])
        return values

    def assign(self, values: np.ndarray) -> None:
        for storage in self._sharing_exponents():
            storage.fill(np.zeros(()))
        for entry, position in zip(self._entries, np.ndindex(self._element_shape)):
            entry._open().assign(values[(..., *position)])

    def fill(self, element: np.ndarray) -> None:
        for storage in self._sharing_exponents():
            storage.fill(np.zeros(()))
        for entry, number in zip(self._entries, np.broadcast_to(element, self._element_shape).flat):
            entry._open().fill(np.array(number).astype(entry.dtype.numpy))
