"""Collects the entries of a sparse matrix from kernels.

A builder is passed as a template, so a kernel writes straight into the builder's fields.
"""

from typing import Any, NoReturn

import numpy as np

from taichi_go import _dtypes, _ops, _tracing
from taichi_go._data.declare import field
from taichi_go._errors import TaichiRuntimeError, TaichiSyntaxError
from taichi_go._frontend.functions import func
from taichi_go.linalg import _operands
from taichi_go.linalg._sparse_matrix import STORAGE_FORMATS, SparseMatrix
from taichi_go.types._annotations import BuilderArgument, TemplateHint


class SparseMatrixBuilder(BuilderArgument):
    """Gathers up to `max_num_triplets` updates `builder[row, column] += value`, from any number of threads.

    Annotate the kernel's parameter with `ti.types.sparse_matrix_builder()`.
    """

    def __init__(
        self,
        num_rows: int | None = None,
        num_cols: int | None = None,
        max_num_triplets: int = 0,
        dtype: Any = _dtypes.f32,
        storage_format: str = "col_major",
    ) -> None:
        self.num_rows, self.num_cols = _operands.matrix_shape(num_rows, num_cols)
        self.dtype = _operands.float_type(dtype)
        self._storage_format = _operands.one_of("storage_format", storage_format, tuple(STORAGE_FORMATS))
        if not 0 <= max_num_triplets < 2**31:
            raise TaichiRuntimeError(f"max_num_triplets must be from 0 to 2**31 - 1, not {max_num_triplets}")
        self._capacity = int(max_num_triplets)
        self._count = field(_dtypes.i64, ())
        self._rows, self._columns, self._values = (
            field(kind, max(self._capacity, 1)) for kind in (_dtypes.i32, _dtypes.i32, self.dtype)
        )

    def build(self, dtype: Any = None, _format: str = "CSR") -> SparseMatrix:
        """Return the matrix, and empty the builder. As in Taichi, the matrix has the builder's type, not `dtype`."""
        triplets, count = self._triplets(), self._count[None]
        self._count[None] = 0
        if count > self._capacity:
            raise TaichiRuntimeError(
                f"the builder was given {count} updates, but has max_num_triplets={self._capacity}. Raise that."
            )
        matrix = SparseMatrix(self.num_rows, self.num_cols, dtype=self.dtype, storage_format=self._storage_format)
        matrix._fill(*triplets)
        return matrix

    def print_triplets(self) -> None:
        """Print the updates gathered so far."""
        print(f"n={self.num_rows}, m={self.num_cols}, num_triplets={self._count[None]} (max={self._capacity})")
        for row, column, value in zip(*self._triplets()):
            print(f"[{row}, {column}] = {value}")

    def _triplets(self) -> list[np.ndarray]:
        held = min(self._count[None], self._capacity)
        return [part.to_numpy(copy=False)[:held] for part in (self._rows, self._columns, self._values)]

    def _add(self, row: Any, column: Any, value: Any) -> None:
        if _tracing.is_compiling():
            _append(self, row, column, value)
            return
        if (slot := self._count[None]) < self._capacity:
            self._rows[slot], self._columns[slot], self._values[slot] = row, column, value
        self._count[None] = slot + 1

    def __getitem__(self, indices: Any) -> "SparseMatrixEntry":
        if not hasattr(indices, "__len__") or len(indices) != 2:
            raise TaichiSyntaxError("A sparse matrix builder takes two indices: a row and a column.")
        return SparseMatrixEntry(self, *indices)

    def __setitem__(self, indices: Any, value: Any) -> None:
        # Python ends `builder[i, j] += v` by storing the entry back.
        if not isinstance(value, SparseMatrixEntry):
            _refuse()


class SparseMatrixEntry:
    """What `builder[row, column]` stands for."""

    def __init__(self, builder: SparseMatrixBuilder, row: Any, column: Any) -> None:
        self._builder, self._row, self._column = builder, row, column

    def __iadd__(self, value: Any) -> "SparseMatrixEntry":
        self._builder._add(self._row, self._column, value)
        return self

    def __isub__(self, value: Any) -> "SparseMatrixEntry":
        # Converted first, since an unsigned value has no negative.
        converted = _ops.cast(value, self._builder.dtype) if _tracing.is_compiling() else float(value)
        self._builder._add(self._row, self._column, -converted)
        return self

    def __imul__(self, value: Any) -> NoReturn:
        _refuse()

    __itruediv__ = __imul__


def _refuse() -> NoReturn:
    raise TaichiSyntaxError("An entry of a sparse matrix builder can only be updated with += and -=.")


@func
def _append(builder: TemplateHint, row: _dtypes.i32, column: _dtypes.i32, value: Any) -> None:  # type: ignore[valid-type]
    slot = _ops.atomic_add(builder._count[None], 1)
    if slot < builder._capacity:
        place = _ops.cast(slot, _dtypes.i32)
        builder._rows[place] = row
        builder._columns[place] = column
        builder._values[place] = _ops.cast(value, builder.dtype)
