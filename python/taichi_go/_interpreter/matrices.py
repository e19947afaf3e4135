"""The methods of a vector or a matrix, and the functions that make one. Sums run in the transformer's order."""

import functools
import math
from collections.abc import Callable, Sequence
from fractions import Fraction
from typing import Any

from taichi_go import _dtypes
from taichi_go._errors import TaichiSyntaxError, TaichiTypeError
from taichi_go._interpreter import arithmetic
from taichi_go._interpreter.values import (
    Scalar,
    Tensor,
    as_float,
    binary,
    cast,
    convert,
    flatten,
    is_scalar,
    made,
    nested,
    running,
    scalar,
    store_numbers,
    vector,
)
from taichi_go.types import MatrixType

_root = arithmetic.quietly(math.sqrt)
_LARGEST_BY_MINORS = 4


def reduce(name: str, values: Sequence[Any]) -> Any:
    """Combine values from the left by an operator."""
    return functools.reduce(functools.partial(binary, name), values[1:], running(values[0]))


def quantify(function: Callable[[Any], bool], value: Any) -> Scalar:
    """Apply `any` or `all` to the scalars in a value."""
    return scalar(function([bool(entry) for entry in flatten(value)]))


def reciprocal(x: Scalar) -> Scalar:
    """Return 1 / x, in the type of x if that is a float."""
    return binary("truediv", convert(1, as_float(x).dtype), x)


def sqrt(x: Scalar) -> Scalar:
    """Return the square root, in the type of x if that is a float."""
    x = as_float(x)
    return made(x.dtype, _root(x.value), "sqrt", x.value)


def _dot(u: Sequence[Any], v: Sequence[Any]) -> Any:
    if len(u) != len(v):
        raise TaichiTypeError(f"The shapes do not fit: {len(u)} entries are to be multiplied by {len(v)}.")
    return reduce("add", [x * y for x, y in zip(u, v)])


def _tabulate(n: int, m: int | None, entry: Callable[[int, int], Any]) -> Tensor:
    return Tensor((n,) if m is None else (n, m), [entry(i, j) for i in range(n) for j in range(m or 1)])


def _transpose(a: Tensor) -> Tensor:
    if a.ndim != 2:
        raise TaichiTypeError("A vector has no transpose. For `a @ b.transpose()`, write `a.outer_product(b)`.")
    return _tabulate(a.m, a.n, lambda i, j: a.entries[j * a.m + i])


def _product(a: Tensor, other: Any) -> Any:
    b = running(other)
    rows, columns = list(a) if a.ndim == 2 else [a], list(_transpose(b)) if b.ndim == 2 else [b]
    entries = [_dot(row.entries, column.entries) for row in rows for column in columns]
    return Tensor(shape, entries) if (shape := a.shape[:-1] + b.shape[1:]) else entries[0]


def _square(a: Tensor) -> list[list[Any]]:
    if a.n != a.m:
        raise TaichiTypeError(f"This needs a square matrix, but the shape is {a.shape}.")
    return [a.entries[k * a.n : (k + 1) * a.n] for k in range(a.n)]


def _without(rows: list[list[Any]], i: int, j: int) -> list[list[Any]]:
    return [row[:j] + row[j + 1 :] for row in rows[:i] + rows[i + 1 :]]


def _laplace(rows: list[list[Any]]) -> Any:
    if len(rows) <= 1:
        return rows[0][0] if rows else True
    total = rows[0][0] * _laplace(_without(rows, 0, 0))
    for j in range(1, len(rows)):
        total = binary("sub" if j % 2 else "add", total, rows[0][j] * _laplace(_without(rows, 0, j)))
    return total


def _eliminate(a: Tensor) -> tuple[Any, Tensor]:
    """Return the determinant and the inverse, by Gauss-Jordan elimination with partial pivoting."""
    n, dtype = a.n, as_float(a.entries[0]).dtype
    rows = [cast([*row, *(i == j for j in range(n))], dtype) for i, row in enumerate(_square(a))]
    determinant = convert(1, dtype)
    for k in range(n):
        best = max(range(k, n), key=lambda i: abs(rows[i][k].value))
        rows[k], rows[best] = rows[best], rows[k]
        pivot = rows[k][k]
        determinant = determinant * (pivot if best == k else -pivot) if determinant else determinant
        rows[k] = rows[k] / pivot
        rows = [row if i == k else row - row[k] * rows[k] for i, row in enumerate(rows)]
    return determinant, _tabulate(n, n, lambda i, j: rows[i][n + j])


def solve(a: Any, b: Any) -> Any:
    """Return x with `a @ x == b`."""
    return _product(_eliminate(running(a))[1], b)


def _determinant(a: Tensor) -> Any:
    if a.n <= _LARGEST_BY_MINORS:
        return _laplace(_square(a))
    if a.dtype in arithmetic.FLOATS:
        return _eliminate(a)[0]
    rows, determinant = [[Fraction(entry.value) for entry in row] for row in _square(a)], Fraction(1)
    while rows and determinant:
        pivots = rows.pop(k := max(range(len(rows)), key=lambda i: abs(rows[i][0])))
        determinant *= (-1) ** k * pivots[0]
        rows = [[x - row[0] / (pivots[0] or 1) * y for x, y in zip(row[1:], pivots[1:])] for row in rows]
    return Scalar(a.dtype, arithmetic.FIT[a.dtype](int(determinant)))


def _inverse(a: Tensor) -> Tensor:
    if a.n > _LARGEST_BY_MINORS:
        return _eliminate(a)[1]
    rows = _square(a)
    scale = reciprocal(_laplace(rows))

    def entry(i: int, j: int) -> Any:
        cofactor = convert(_laplace(_without(rows, j, i)), a.dtype)
        return binary("mul", scale, -cofactor if (i + j) % 2 else cofactor)

    return _tabulate(a.n, a.n, entry)


def _plus(x: Any, eps: Any) -> Any:
    return x if type(eps) is int and eps == 0 else x + eps


def _norm(a: Tensor, eps: Any = 0) -> Scalar:
    return sqrt(_plus(_dot(a.entries, a.entries), eps))


def _cross(a: Tensor, other: Any) -> Any:
    u, v = a.entries, running(other).entries
    if len(u) != len(v) or len(u) not in (2, 3):
        raise TaichiTypeError(f"cross() is for two vectors of 2 or of 3, but these have {len(u)} and {len(v)} entries.")
    areas = [u[i] * v[j] - u[j] * v[i] for i, j in ([(0, 1)] if len(u) == 2 else [(1, 2), (2, 0), (0, 1)])]
    return areas[0] if len(u) == 2 else vector(areas)


def _outer_product(a: Tensor, other: Any) -> Tensor:
    b = running(other)
    return _tabulate(a.n, b.n, lambda i, j: binary("mul", a.entries[i], b.entries[j]))


def _on_values(method: Callable[..., Any]) -> Callable[..., Any]:
    return lambda self, *args, **kwargs: method(running(self), *args, **kwargs)


_METHODS: dict[str, Callable[..., Any]] = {
    "sum": lambda a: reduce("add", a.entries or [0]),
    "min": lambda a: reduce("min", a.entries),
    "max": lambda a: reduce("max", a.entries),
    "any": functools.partial(quantify, any),
    "all": functools.partial(quantify, all),
    "transpose": _transpose,
    "trace": lambda a: reduce("add", [row[k] for k, row in enumerate(_square(a))]),
    "determinant": _determinant,
    "inverse": _inverse,
    "norm_sqr": lambda a: _dot(a.entries, a.entries),
    "norm": _norm,
    "norm_inv": lambda a, eps=0: reciprocal(_norm(a, eps)),
    "normalized": lambda a, eps=0: reciprocal(_plus(_norm(a), eps)) * a,
    "dot": lambda a, other: _dot(a.entries, running(other).entries),
    "cross": _cross,
    "outer_product": _outer_product,
    "_product": _product,
}
Tensor.methods.update({name: _on_values(method) for name, method in _METHODS.items()})
Tensor.methods["fill"] = lambda self, val: store_numbers(self, running(val))


def _typed(arr: Any, dt: Any = None, ndim: Any = None) -> Tensor:
    return running(nested(arr)) if dt is None else cast(nested(arr), _dtypes.resolve(dt))


def of_type(matrix_type: MatrixType, *args: Any) -> Tensor:
    """Fill a tensor with one scalar, or with all the scalars in the arguments."""
    count = math.prod(matrix_type.shape)
    entries = [args[0]] * count if len(args) == 1 and is_scalar(args[0]) else flatten(args)
    if len(entries) != count:
        raise TaichiSyntaxError(f"{matrix_type} takes {count} values, or one for all, but {len(entries)} were given.")
    return _typed(Tensor(matrix_type.shape, entries), matrix_type.dtype)


BUILTINS: dict[str, Callable[..., Any]] = {
    "ti.Matrix": _typed,
    "ti.Vector": _typed,
    "ti.Matrix.zero": lambda dt, n, m=None: _typed(_tabulate(n, m, lambda i, j: 0), dt),
    "ti.Matrix.one": lambda dt, n, m=None: _typed(_tabulate(n, m, lambda i, j: 1), dt),
    "ti.Matrix.identity": lambda dt, n: _typed(_tabulate(n, n, lambda i, j: i == j), dt),
    "ti.Matrix.unit": lambda n, i, dt=None: _typed([i == k for k in range(n)], dt or int),
    "ti.Matrix.diag": lambda dim, val: _typed(
        _tabulate(dim, dim, lambda i, j: val if i == j else 0), scalar(val).dtype
    ),
    "ti.Matrix.rows": lambda rows: _typed(rows),
    "ti.Matrix.cols": lambda cols: _transpose(_typed(cols)),
    "matrix.cast": lambda self, dtype: _typed(self, dtype),
    **{f"matrix.{name}": method for name, method in Tensor.methods.items()},
}
"""By the names that the transformer has for them."""
