"""Vectors and matrices in Python scope. In kernels the compiler gives these names the same meaning."""

import functools
import operator
from collections.abc import Callable
from typing import Any, TypeVar, cast

import numpy as np

from taichi_go import _dtypes, _makers, _tracing
from taichi_go._errors import TaichiTypeError
from taichi_go._matrix_base import MatrixBase, ShapeMismatchError, as_entries

_Function = TypeVar("_Function", bound=Callable[..., Any])


def _traceable(function: _Function) -> _Function:
    """Hand the call to the compiler if an argument is a run-time value."""

    @functools.wraps(function)
    def call(*args: Any, **kwargs: Any) -> Any:
        if _tracing.holds_proxy((args, kwargs)):
            return _tracing.apply(call, *args, **kwargs)
        return function(*args, **kwargs)

    return cast(_Function, call)


def from_entries(entries: np.ndarray) -> "Matrix":
    """Return a Vector or a Matrix, by the array's rank, that keeps `entries` without copying."""
    matrix = object.__new__(Vector if entries.ndim == 1 else Matrix)
    matrix._entries = entries
    return matrix


def live_view(entries: np.ndarray) -> "Matrix":
    """Like `from_entries`, for an element of a field or an ndarray."""
    matrix = object.__new__(Vector if entries.ndim == 1 else Matrix)
    matrix._entries = entries
    matrix._is_live = True
    return matrix


def _filled(value: int, dt: Any, n: int, m: int | None) -> "Matrix":
    return from_entries(np.full(n if m is None else (n, m), value, _dtypes.resolve(dt).numpy))


class Matrix(MatrixBase):
    """A small matrix, given as a list of rows. `dt` converts the entries to a type.

    Arithmetic is element-wise, and `@` is the matrix product.
    """

    _wrap = staticmethod(from_entries)

    def __new__(cls, arr: Any = None, dt: Any = None, **options: Any) -> Any:
        if _tracing.holds_proxy(arr):
            return _tracing.apply(cls, arr, dt=dt)
        return super().__new__(cls)

    def __init__(self, arr: Any, dt: Any = None) -> None:
        entries = as_entries(arr)
        if entries.ndim not in (1, 2) or entries.dtype.kind not in "biufO":
            raise TaichiTypeError(f"a vector or matrix is made from a list of numbers or a list of rows, not {arr!r}")
        self._entries = np.array(entries if dt is None else _dtypes.resolve(dt)._convert_array(entries))

    def __reduce__(self) -> tuple[Any, ...]:
        return (Vector if self.ndim == 1 else Matrix, (self.to_numpy(),))

    def _vector(self, method: str) -> np.ndarray:
        if self.ndim != 1:
            raise TaichiTypeError(f"{method}() needs a vector, got a matrix of shape {self.get_shape()}")
        return self._values()

    def _vector_pair(self, other: Any, method: str) -> tuple[np.ndarray, np.ndarray]:
        left, right = self._vector(method), as_entries(other)
        if left.shape != right.shape:
            raise ShapeMismatchError(f"{method}() needs vectors of one length, got {left.shape} and {right.shape}")
        return left, right

    def _square(self, method: str) -> np.ndarray:
        if self.ndim != 2 or self.n != self.m:
            raise TaichiTypeError(f"{method}() needs a square matrix, got shape {self.get_shape()}")
        return self._values()

    def __matmul__(self, other: Any) -> Any:
        if _tracing.holds_proxy(other):
            return _tracing.apply(operator.matmul, self, other)
        if not isinstance(other, Matrix | list | tuple | np.ndarray):
            return NotImplemented
        left, right = self._values(), as_entries(other)
        if right.ndim not in (1, 2) or left.shape[-1] != right.shape[0]:
            raise ShapeMismatchError(f"cannot multiply shapes {left.shape} and {right.shape} with @")
        product = left @ right
        return from_entries(product) if isinstance(product, np.ndarray) else product

    def transpose(self) -> Any:
        """Return the matrix with rows and columns exchanged."""
        if self.ndim == 1:
            raise TaichiTypeError("a vector has no transpose; for a @ b.transpose() write a.outer_product(b)")
        return from_entries(self._values().T.copy())

    def trace(self) -> Any:
        """Return the sum of the diagonal of a square matrix."""
        return self._square("trace").trace()

    def determinant(self) -> Any:
        """Return the determinant of a square matrix, of up to 12x12 in a kernel.

        Beyond 4x4 it is found by elimination with partial pivoting, which is exact for integers, and whose derivative
        needs a regular matrix.
        """
        entries = self._square("determinant")
        determinant = np.linalg.det(entries.astype(np.float64))
        return round(determinant) if entries.dtype.kind in "biu" else determinant

    def inverse(self) -> Any:
        """Return the inverse of a square matrix, of up to 12x12 in a kernel. That of a singular one is not finite."""
        entries = self._square("inverse").astype(np.float64)
        try:
            return from_entries(np.linalg.inv(entries))
        except np.linalg.LinAlgError:
            return from_entries(np.full_like(entries, np.nan))

    def sum(self) -> Any:
        """Return the sum of the entries."""
        return self._values().sum()

    def max(self) -> Any:
        """Return the greatest entry."""
        return self._values().max()

    def min(self) -> Any:
        """Return the least entry."""
        return self._values().min()

    def any(self) -> bool:
        """Tell whether some entry is not zero."""
        return bool(self._entries.any())

    def all(self) -> bool:
        """Tell whether no entry is zero."""
        return bool(self._entries.all())

    def norm_sqr(self) -> Any:
        """Return the sum of the squares of the entries."""
        values = self._values()
        return (values * values).sum()

    @_traceable
    def norm(self, eps: Any = 0) -> Any:
        """Return the square root of `norm_sqr() + eps`."""
        return np.sqrt(self.norm_sqr() + eps)

    @_traceable
    def norm_inv(self, eps: Any = 0) -> Any:
        """Return `1 / norm(eps)`."""
        return 1 / self.norm(eps)

    @_traceable
    def normalized(self, eps: Any = 0) -> Any:
        """Return the vector divided by `norm() + eps`."""
        return from_entries(self._vector("normalized") / (self.norm() + eps))

    @_traceable
    def dot(self, other: Any) -> Any:
        """Return the dot product of two vectors."""
        left, right = self._vector_pair(other, "dot")
        return (left * right).sum()

    @_traceable
    def cross(self, other: Any) -> Any:
        """Return the cross product: a vector in three dimensions and a scalar in two."""
        a, b = self._vector_pair(other, "cross")
        if len(a) == 2:
            return a[0] * b[1] - a[1] * b[0]
        if len(a) != 3:
            raise ShapeMismatchError(f"cross() needs vectors of 2 or 3 entries, got {len(a)}")
        return from_entries(a[[1, 2, 0]] * b[[2, 0, 1]] - a[[2, 0, 1]] * b[[1, 2, 0]])

    @_traceable
    def outer_product(self, other: Any) -> Any:
        """Return the matrix whose entry (i, j) is `self[i] * other[j]`."""
        return from_entries(np.outer(self._vector("outer_product"), Matrix(other)._vector("outer_product")))

    def cast(self, dtype: Any) -> Any:
        """Return a copy with entries of type `dtype`."""
        return from_entries(np.array(_dtypes.resolve(dtype)._convert_array(self._entries)))

    @staticmethod
    def zero(dt: Any, n: int, m: int | None = None) -> Any:
        """Return an n by m matrix of zeros, or a vector if `m` is not given."""
        return _filled(0, dt, n, m)

    @staticmethod
    def one(dt: Any, n: int, m: int | None = None) -> Any:
        """Return an n by m matrix of ones, or a vector if `m` is not given."""
        return _filled(1, dt, n, m)

    @staticmethod
    @_traceable
    def unit(n: int, i: int, dt: Any = None) -> Any:
        """Return the vector of `n` entries that is 1 at `i` and 0 elsewhere."""
        if not 0 <= i < n:
            raise TaichiTypeError(f"a vector of {n} entries has no entry {i}")
        return Vector([k == i for k in range(n)], int if dt is None else dt)

    @staticmethod
    def identity(dt: Any, n: int) -> Any:
        """Return the n by n identity matrix."""
        return from_entries(np.eye(n, dtype=_dtypes.resolve(dt).numpy))

    @staticmethod
    @_traceable
    def diag(dim: int, val: Any) -> Any:
        """Return the `dim` by `dim` matrix with `val` on its diagonal and 0 elsewhere."""
        return from_entries(np.diag(np.full(dim, val)))

    @staticmethod
    @_traceable
    def rows(rows: Any) -> Any:
        """Return the matrix whose rows are the given vectors or lists."""
        matrix = Matrix(list(rows))
        if matrix.ndim != 2:
            raise TaichiTypeError("expected a list of vectors or of lists")
        return matrix

    @staticmethod
    @_traceable
    def cols(cols: Any) -> Any:
        """Return the matrix whose columns are the given vectors or lists."""
        return Matrix.rows(cols).transpose()

    @classmethod
    def field(
        cls,
        n: int,
        m: int,
        dtype: Any,
        shape: Any = None,
        order: str | None = None,
        name: str = "",
        offset: Any = None,
        needs_grad: bool = False,
        needs_dual: bool = False,
        layout: Any = None,
        ndim: int | None = None,
    ) -> Any:
        """Return a field of n by m matrices. See `ti.field` for the other arguments."""
        element_shape = (n,) if ndim == 1 else (n, m)
        return _makers.matrix_field(element_shape, dtype, shape, order, name, offset, needs_grad, needs_dual, layout)

    @classmethod
    def ndarray(cls, n: int, m: int, dtype: Any, shape: Any, needs_grad: bool = False) -> Any:
        """Return an ndarray of n by m matrices."""
        return _makers.matrix_ndarray(n, m, dtype, shape, needs_grad)


class Vector(Matrix):
    """A small vector, given as a list. `dt` converts the entries to a type."""

    @classmethod
    def field(cls, n: int, dtype: Any, *args: Any, **kwargs: Any) -> Any:  # type: ignore[override]
        """Return a field of vectors of `n` entries. The other arguments are those of `ti.field`."""
        return Matrix.field(n, 1, dtype, *args, **{**kwargs, "ndim": 1})

    @classmethod
    def ndarray(  # type: ignore[override]
        cls, n: int, dtype: Any, shape: Any, needs_grad: bool = False
    ) -> Any:
        """Return an ndarray of vectors of `n` entries."""
        return _makers.vector_ndarray(n, dtype, shape, needs_grad)
