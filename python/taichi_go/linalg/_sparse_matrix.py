"""The sparse matrix: Taichi's operations on one of SciPy's."""

import numbers
import operator
import os
import warnings
from typing import Any

import numpy as np

from taichi_go import _dtypes
from taichi_go._errors import TaichiRuntimeError
from taichi_go.linalg import _operands

STORAGE_FORMATS = {"col_major": "csc", "row_major": "csr"}
_LARGEST_PRINTED = 1 << 16


class SparseMatrix:
    """An `n` by `m` matrix of zeros, or with `sm` a copy of a SciPy sparse matrix.

    `+`, `-` and `*` work entry by entry, and `*` also takes a number. `@` multiplies by a matrix or a vector.
    """

    __array_ufunc__ = None  # So that a NumPy number on the left leaves `*` to this class.

    def __init__(
        self,
        n: int | None = None,
        m: int | None = None,
        sm: Any = None,
        dtype: Any = _dtypes.f32,
        storage_format: str = "col_major",
    ) -> None:
        self.dtype = _operands.float_type(dtype)
        self._storage_format = _operands.one_of("storage_format", storage_format, tuple(STORAGE_FORMATS))
        self._hold(_operands.matrix_shape(n, m) if sm is None else sm.copy())
        self.n, self.m = self._entries.shape

    @property
    def shape(self) -> tuple[int, int]:
        """The numbers of rows and of columns."""
        return self.n, self.m

    def transpose(self) -> "SparseMatrix":
        """Return the transpose."""
        return self._derived(self._entries.T)

    def to_scipy(self) -> Any:
        """Return a copy as a SciPy sparse array."""
        return self._entries.copy()

    def build_from_ndarray(self, ndarray: Any) -> None:
        """Replace the entries by the (row, column, value) triplets in an array. Repeated places add up."""
        numbers = np.asarray(ndarray)
        if numbers.dtype.kind not in "iuf" or numbers.size % 3 != 0:
            raise TaichiRuntimeError("build_from_ndarray() takes an array of numbers, three for each entry")
        self._fill(*numbers.reshape(-1, 3).T)

    def mmwrite(self, filename: "str | os.PathLike[str]") -> None:
        """Write the matrix to a file in Matrix Market format."""
        with open(filename, "wb") as file:
            _operands.scipy("io").mmwrite(file, self._entries, symmetry="general")

    def _hold(self, source: Any) -> None:
        kind = getattr(_operands.scipy("sparse"), f"{STORAGE_FORMATS[self._storage_format]}_array")
        self._entries = kind(source, dtype=self.dtype.numpy)

    def _fill(self, rows: np.ndarray, columns: np.ndarray, values: np.ndarray) -> None:
        inside = (rows >= 0) & (rows < self.n) & (columns >= 0) & (columns < self.m)
        if not inside.all():
            first = inside.argmin()
            raise TaichiRuntimeError(f"[{rows[first]}, {columns[first]}] is outside the {self.n}x{self.m} matrix")
        # Summed as f64, so that the order in which threads added to a place seldom shows in f32.
        places = (rows.astype(np.int32), columns.astype(np.int32))
        self._hold(_operands.scipy("sparse").csr_array((values.astype(np.float64), places), shape=self.shape))

    def _derived(self, entries: Any) -> "SparseMatrix":
        return SparseMatrix(sm=entries, dtype=entries.dtype, storage_format=self._storage_format)

    def _combined(self, other: Any, operation: Any, verb: str) -> Any:
        if not isinstance(other, SparseMatrix):
            return NotImplemented
        if self.m != other.n if operation is operator.matmul else self.shape != other.shape:
            raise TaichiRuntimeError(f"cannot {verb} a {self.n}x{self.m} and a {other.n}x{other.m} sparse matrix")
        return self._derived(operation(self._entries, other._entries))

    def _become(self, result: Any) -> Any:
        if result is NotImplemented:
            return result
        self._hold(result._entries)
        return self

    def __add__(self, other: "SparseMatrix") -> "SparseMatrix":
        return self._combined(other, operator.add, "add")

    def __sub__(self, other: "SparseMatrix") -> "SparseMatrix":
        return self._combined(other, operator.sub, "subtract")

    def __iadd__(self, other: "SparseMatrix") -> "SparseMatrix":
        return self._become(self.__add__(other))

    def __isub__(self, other: "SparseMatrix") -> "SparseMatrix":
        return self._become(self.__sub__(other))

    def __neg__(self) -> "SparseMatrix":
        return self._derived(-self._entries)

    def __mul__(self, other: "SparseMatrix | float") -> "SparseMatrix":
        if isinstance(other, numbers.Real):
            return self._derived(self._entries * self.dtype.numpy.type(other))
        return self._combined(other, operator.mul, "multiply, entry by entry,")

    __rmul__ = __mul__

    def __matmul__(self, other: Any) -> Any:
        if isinstance(other, SparseMatrix):
            return self._combined(other, operator.matmul, "multiply")
        vector = _operands.as_vector(other, self.m, self.shape).astype(self.dtype.numpy, copy=False)
        return _operands.like(other, self._entries @ vector)

    def _place(self, key: Any) -> tuple[int, int]:
        if not isinstance(key, tuple | list) or len(key) != 2:
            raise IndexError(f"a sparse matrix takes a row and a column, not {key!r}")
        row, column = map(operator.index, key)
        if not (0 <= row < self.n and 0 <= column < self.m):
            raise IndexError(f"[{row}, {column}] is outside the {self.n}x{self.m} matrix")
        return row, column

    def __getitem__(self, indices: Any) -> float:
        return float(self._entries[self._place(indices)])

    def __setitem__(self, indices: Any, value: float) -> None:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", _operands.scipy("sparse").SparseEfficiencyWarning)
            self._entries[self._place(indices)] = value

    def __repr__(self) -> str:
        if self.n * self.m > _LARGEST_PRINTED:
            return f"<{self.n}x{self.m} sparse matrix of {self.dtype} with {self._entries.nnz} entries>"
        rows = [[f"{value:.4g}" for value in row] for row in self._entries.toarray()]
        width = max((len(text) for row in rows for text in row), default=0)
        return "\n".join("[" + ", ".join(text.rjust(width) for text in row) + "]" for row in rows)
