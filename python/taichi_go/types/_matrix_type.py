"""Vector and matrix types."""

import math
import operator
from typing import Any

import numpy as np

from taichi_go import _dtypes, _tracing
from taichi_go._errors import TaichiSyntaxError, TaichiTypeError
from taichi_go._matrix import Matrix, Vector, from_entries
from taichi_go._matrix_base import as_entries


def check_element_shape(shape: tuple[Any, ...]) -> tuple[int, ...]:
    """Return the sizes of a vector or matrix as plain ints, or raise if they are not positive integers."""
    if not all(isinstance(size, int | np.integer) and size > 0 for size in shape):
        raise TaichiTypeError(f"the sizes of a vector or matrix must be positive integers, got {shape}")
    return tuple(map(operator.index, shape))


class MatrixType:
    """The type of n by m matrices. A size or dtype left as None matches any in an ndarray annotation.

    Calling it makes a matrix from one scalar, or from scalars, vectors and lists that together fill it row by row.
    """

    def __init__(self, n: int | None, m: int | None, ndim: int, dtype: Any) -> None:
        check_element_shape(tuple(size for size in (n, m) if size is not None))
        self.n: Any = n if n is None else int(n)
        self.m: Any = m if m is None else int(m)
        self.ndim = ndim
        self.shape: tuple[Any, ...] = (self.n, self.m)[:ndim]
        self._dtype = dtype if dtype is None or isinstance(dtype, _dtypes.Default) else _dtypes.resolve(dtype)

    @property
    def dtype(self) -> Any:
        """The type of the entries, or None if it was left open."""
        return None if self._dtype is None else _dtypes.resolve(self._dtype)

    def __call__(self, *args: Any) -> Any:
        if _tracing.holds_proxy(args):
            return _tracing.apply(self, *args)
        if None in self.shape:
            raise TaichiSyntaxError(f"{self} has no fixed size, so it cannot make a value")
        if not args:
            raise TaichiSyntaxError(f"{self} needs one value, or one for each entry")
        parts = [as_entries(arg) for arg in args]
        if self.dtype is not None:
            parts = [self.dtype._convert_array(part) for part in parts]
        entries = np.concatenate([part.ravel() for part in parts])
        if entries.size == 1:
            return from_entries(np.full(self.shape, entries[0]))
        if entries.size != math.prod(self.shape):
            raise TaichiSyntaxError(f"{self} has {math.prod(self.shape)} entries, got {entries.size}")
        return from_entries(entries.reshape(self.shape))

    def __instancecheck__(self, value: Any) -> bool:
        return isinstance(value, Matrix) and value.get_shape() == self.shape

    def __eq__(self, other: object) -> bool:
        return isinstance(other, MatrixType) and (self.shape, self.dtype) == (other.shape, other.dtype)

    def __hash__(self) -> int:
        return hash(self.shape)

    def __repr__(self) -> str:
        kind = "vector" if self.ndim == 1 else "matrix"
        return f"{kind}({', '.join(map(str, self.shape))}, {self.dtype})"

    def to_string(self) -> str:
        """Return the type as it is written, such as "vector(3, f32)"."""
        return repr(self)

    def element_type(self) -> Any:
        """Return the type of the entries."""
        return self.dtype

    def get_shape(self) -> tuple[int, ...]:
        """Return `(n,)` for a vector type and `(n, m)` for a matrix type."""
        return self.shape

    def field(self, *args: Any, **kwargs: Any) -> Any:
        """Return a field with elements of this type. The arguments are those of `ti.field` after `dtype`."""
        return Matrix.field(self.n, self.m, self.dtype, *args, **{**kwargs, "ndim": self.ndim})

    def ndarray(self, shape: Any, needs_grad: bool = False) -> Any:
        """Return an ndarray with elements of this type."""
        if self.ndim == 1:
            return Vector.ndarray(self.n, self.dtype, shape, needs_grad)
        return Matrix.ndarray(self.n, self.m, self.dtype, shape, needs_grad)


class VectorType(MatrixType):
    """The type of vectors of n entries."""

    def __init__(self, n: int | None, dtype: Any) -> None:
        super().__init__(n, 1, 1, dtype)


def vector(n: int | None = None, dtype: Any = None) -> Any:
    """Return the type of vectors of `n` entries of type `dtype`."""
    return VectorType(n, dtype)


def matrix(n: int | None = None, m: int | None = None, dtype: Any = None) -> Any:
    """Return the type of `n` by `m` matrices with entries of type `dtype`."""
    return MatrixType(n, m, 2, dtype)
