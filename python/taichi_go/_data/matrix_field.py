"""Fields of vectors and matrices."""

import operator
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from taichi_go import _dtypes, _tracing
from taichi_go._data import indexing, slices, watching
from taichi_go._data.exchange import as_whole
from taichi_go._data.field import Field
from taichi_go._data.scalar_field import ScalarField
from taichi_go._data.storage import DenseStorage, ScatteredStorage, Storage, uniform_stride
from taichi_go._errors import TaichiIndexError
from taichi_go._matrix import Matrix, Vector, from_entries, live_view


class MatrixField(Field):
    """A field of vectors or matrices. In Python scope `field[i]` is a live view: changing it changes the field."""

    def __init__(self, components: Sequence[ScalarField], element_shape: tuple[int, ...], name: str = "") -> None:
        self._components = list(components)
        self._element_shape = element_shape
        self._name = name
        self._derivatives: dict[str, MatrixField] = {}
        self._storage: Storage | None = None
        self._plain_storage: Storage | None = None  # the same, if every index starts at 0
        self._shape: tuple[int, ...] = ()  # known once open
        self.n = element_shape[0]
        self.m = element_shape[1] if len(element_shape) == 2 else 1
        self.ndim = len(element_shape)

    def get_scalar_field(self, *indices: int) -> ScalarField:
        """Return the field of one entry of each vector or matrix. It shares this field's memory."""
        row, column = map(operator.index, (*indices, 0) if len(indices) == 1 else indices)
        if not (0 <= row < self.n and 0 <= column < self.m):
            raise TaichiIndexError(f"an element of shape {self._element_shape} has no entry {indices}")
        return self._components[row * self.m + column]

    def _scalars(self) -> Iterator[ScalarField]:
        return iter(self._components)

    def _derivative(self, role: str) -> "MatrixField | None":
        if role not in self._derivatives:
            components = [found for component in self._components if (found := component._derivative(role))]
            if len(components) < len(self._components):
                return None
            self._derivatives.setdefault(role, MatrixField(components, self._element_shape, components[0]._name))
        return self._derivatives[role]

    def _form(self) -> tuple[int, ...]:
        return self._element_shape

    def _check_placed(self) -> None:
        super()._check_placed()
        self._check_one_shape()

    def _check_one_shape(self) -> None:
        extents = {(component.shape, component._offset) for component in self._components}
        if len(extents) > 1:
            raise RuntimeError(
                f"the entries of the field declared at {self._first()._declared_at} are placed with different "
                f"shapes or offsets: {sorted(extents)}"
            )

    def _get_dynamic_index_stride(self) -> int | None:
        return uniform_stride([component.snode for component in self._components])

    def _open(self) -> Storage:
        storage = self._storage
        if storage is None or storage.is_closed:
            self._check_one_shape()
            first, stride = self._first(), self._get_dynamic_index_stride()
            if stride is None:
                storage = ScatteredStorage(self._components, self._element_shape)
            else:
                storage = DenseStorage(first.snode, first.dtype.numpy, self._element_shape, stride)
            self._shape, self._storage = first._shape, storage
            self._plain_storage = None if any(first._offset) else storage
        return storage

    def _locate(self, key: Any) -> tuple[int, ...] | None:
        first = self._components[0]
        return indexing.locate(key, first._shape, first._offset)

    def __getitem__(self, key: Any) -> Any:
        if _tracing.is_compiling():
            return self._traced_read(key)
        view = self._plain_storage.view if self._plain_storage and watching.current is watching.NOBODY else None
        if view is not None and (index := indexing.plain_index(key, self._shape)) is not None:
            return live_view(view[index])
        storage = self._open()
        if self._names_a_part(key):
            return self._part(key)
        index = self._locate(key)
        if index is None:
            return live_view(np.zeros(self._element_shape, self.dtype.numpy))
        if isinstance(storage, DenseStorage):
            element = live_view(storage.read(index))
        else:
            element = (_ScatteredVector if self.ndim == 1 else _ScatteredMatrix)._at(storage, index)
        if watching.current is watching.NOBODY:
            return element
        return watching.watched_element(element, [(component, index) for component in self._components])

    def __setitem__(self, key: Any, value: Any) -> None:
        if _tracing.is_compiling():
            self._traced_write(key, value)
            return
        view = self._plain_storage.view if self._plain_storage and watching.current is watching.NOBODY else None
        if view is not None and (index := indexing.plain_index(key, self._shape)) is not None:
            view[index] = indexing.as_element(value, self._components[0]._dtype, self._element_shape)
            return
        storage = self._open()
        if slices.is_slice(key):
            slices.write(self, key, value)
            return
        index = self._locate(key)
        if index is not None:
            element = self._as_element(storage, value)
            with self._writing(index):
                storage.write(index, element)

    def _as_element(self, storage: Storage, value: Any) -> np.ndarray:
        dtype = _dtypes.BY_NUMPY[storage.dtype]
        return indexing.as_element(value, dtype, self._element_shape)

    def _fill(self, value: Any) -> None:
        storage = self._open()
        element = self._as_element(storage, value)
        with self._writing():
            storage.fill(element)

    def _shared_array(self) -> np.ndarray | None:
        return self._open().view

    def _copied_array(self) -> np.ndarray:
        return self._open().to_array()

    def to_numpy(self, keep_dims: bool = False, dtype: Any = None, *, copy: bool | None = True) -> np.ndarray:
        """Return the elements, with the axes of a vector or matrix last.

        A single column has one such axis, or two with `keep_dims`. `copy=False` gives a view of the field's memory or
        raises ValueError; `copy=None` copies only if it must.
        """
        watching.current.read(self._components[0])
        values = self._export(dtype, copy)
        if self.ndim == 1:
            return values[..., None] if keep_dims else values
        return values[..., 0] if self.m == 1 and not keep_dims else values

    def from_numpy(self, arr: Any) -> None:
        """Copy the elements from an array whose last axes are those of a vector or matrix, converting their type."""
        storage, values = self._open(), as_whole(arr, self._shape, self._element_shape)
        with watching.current.assign(self, arr):
            storage.assign(values)

    def __repr__(self) -> str:
        kind, size = ("Vector", self.n) if self.ndim == 1 else ("Matrix", f"{self.n}x{self.m}")
        return self._describe(f"ti.{kind}.field", f"{size} {self.dtype}")


class _ScatteredMatrix(Matrix):
    """A live view of an element that strides cannot express: it is gathered to be read, and scattered if changed."""

    _is_live = True
    _storage: Storage
    _index: tuple[int, ...]

    @classmethod
    def _at(cls, storage: Storage, index: tuple[int, ...]) -> Matrix:
        element = object.__new__(cls)
        element._storage, element._index = storage, index
        return element

    @property
    def _entries(self) -> np.ndarray:  # type: ignore[override]
        return self._storage.read(self._index)

    def _store(self, key: Any, value: Any) -> None:
        changed = from_entries(self._entries)
        changed._store(key, value)
        self._storage.write(self._index, changed._entries)


class _ScatteredVector(_ScatteredMatrix, Vector):
    pass
