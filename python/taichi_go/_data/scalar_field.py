"""Fields of numbers. Every other kind of field is made of these."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from taichi_go import _native, _tracing
from taichi_go._data import indexing, slices, watching
from taichi_go._data.exchange import as_whole
from taichi_go._data.field import Field
from taichi_go._data.quant_storage import QuantStorage
from taichi_go._data.snode import SNode
from taichi_go._data.sparse import SparseStorage
from taichi_go._data.storage import DenseStorage, Storage
from taichi_go._data.weak_list import WeakList
from taichi_go._dtypes import DataType
from taichi_go.types._quant_type import QuantType

_placed_derivatives: "WeakList[ScalarField]" = WeakList()


def placed_derivatives(role: str) -> list["ScalarField"]:
    """Return every usable scalar field that is the "grad" or the "dual" of another."""
    fields = _placed_derivatives.snapshot()
    return [field for field in fields if field._role == role and field.snode._tree.is_alive]


class ScalarField(_native.Cells, Field):
    """A field of numbers. `[]` with plain integers is served in C; `_get_item` and `_set_item` take the rest."""

    def __init__(
        self, dtype: DataType | QuantType, name: str = "", role: str = "primal", declared_at: str = ""
    ) -> None:
        self._quant = dtype if isinstance(dtype, QuantType) else None
        self._dtype = dtype.compute if isinstance(dtype, QuantType) else dtype
        self._name = name
        self._role = role
        self._declared_at = declared_at
        self._needs: tuple[str, ...] = ()  # the derivatives that must be placed too
        self._derivatives: dict[str, ScalarField] = {}
        self._leaf: SNode | None = None
        self._shape: tuple[int, ...] = ()
        self._offset: tuple[int, ...] = ()
        self._storage: Storage | None = None

    def _settle(self, leaf: SNode, offset: tuple[int, ...]) -> None:
        self._leaf, self._shape, self._offset = leaf, leaf.shape, offset
        if self._role != "primal":
            _placed_derivatives.add(self)

    def _scalars(self) -> Iterator["ScalarField"]:
        yield self

    def _first(self) -> "ScalarField":
        return self

    def _derivative(self, role: str) -> "ScalarField | None":
        if (
            self._role != "primal"
            and (self._role, role) != ("grad", "dual")
            or self._dtype.numpy.kind != "f"
            or self._quant
        ):
            return None
        if role not in self._derivatives:
            name = self._name and f"{self._name}.{role}"
            self._derivatives.setdefault(role, ScalarField(self._dtype, name, role, self._declared_at))
        return self._derivatives[role]

    def _adopt(self, role: str, placed: "ScalarField") -> None:
        """Make a field that has its place already this one's "grad" or "dual"."""
        if self._derivatives.get(role) is not placed:
            self._derivatives[role], placed._role = placed, role
            _placed_derivatives.add(placed)

    def _placed_derivative(self, role: str) -> "ScalarField | None":
        derivative = self._derivatives.get(role)
        return derivative if derivative is not None and derivative._leaf is not None else None

    def _form(self) -> tuple[int, ...]:
        return ()

    def _how_to_place(self) -> str:
        field = f"the field declared at {self._declared_at}"
        if self._role == "primal":
            return f"{field} is not placed; give it a shape, or place it: ti.root.dense(ti.i, n).place(field)"
        return (
            f"the {self._role} of {field} is not placed; give the field a shape and needs_{self._role}=True, "
            f"place field.{self._role} beside it, or call ti.root.lazy_{self._role}()"
        )

    def _open(self) -> Storage:
        storage = self._storage
        if storage is None or storage.is_closed:
            leaf = self.snode
            kind = QuantStorage if self._quant else SparseStorage if leaf._is_sparse() else DenseStorage
            storage = self._storage = kind(leaf, self._dtype.numpy)
        return storage

    def _open_for_subscripts(self) -> Storage:
        storage = self._open()
        if storage.view is not None:
            watching.serve_in_c(self, storage.view, self._offset)
            if storage.is_closed:  # Another thread destroyed the tree meanwhile.
                _native.forget_routes()
        return storage

    def _get_item(self, key: Any) -> Any:
        if _tracing.is_compiling():
            return self._traced_read(key)
        storage = self._open_for_subscripts()
        if indexing.plain_index(key, self._shape) is None and self._names_a_part(key):
            return self._part(key)
        index = indexing.locate(key, self._shape, self._offset)
        if index is None:
            value = self._dtype._convert(0)
        else:
            value = storage.read(index)
            watching.current.read(self, index)
        return int(value) if isinstance(value, bool) else value

    def _set_item(self, key: Any, value: Any) -> None:
        if _tracing.is_compiling():
            self._traced_write(key, value)
            return
        storage = self._open_for_subscripts()
        if slices.is_slice(key):
            slices.write(self, key, value)
            return
        index = indexing.locate(key, self._shape, self._offset)
        if index is not None:
            number = self._dtype._convert(value)
            with self._writing(index):
                storage.write(index, number)

    def _fill(self, value: Any) -> None:
        storage, element = self._open(), indexing.as_element(value, self._dtype, ())
        with self._writing():
            storage.fill(element)

    def _shared_array(self) -> np.ndarray | None:
        return self._open().view

    def _copied_array(self) -> np.ndarray:
        return self._open().to_array()

    def to_numpy(self, dtype: Any = None, *, keep_dims: bool = False, copy: bool | None = True) -> np.ndarray:
        """Return the elements, indexed from 0 whatever the offset.

        `copy=False` gives a view of the field's memory or raises ValueError; `copy=None` copies only if it must.
        """
        watching.current.read(self)
        return self._export(dtype, copy)

    def from_numpy(self, arr: Any) -> None:
        """Copy the elements from an array of the same shape, converting their type."""
        storage, values = self._open(), as_whole(arr, self._shape, ())
        with watching.current.assign(self, arr):
            storage.assign(values)

    def __repr__(self) -> str:
        return self._describe("ti.field", str(self._dtype))
