"""Checks and converts what the sparse matrices and their solvers are given."""

import operator
from typing import Any

import numpy as np

from taichi_go import _dtypes
from taichi_go._data import Ndarray, ScalarNdarray, watching
from taichi_go._errors import TaichiRuntimeError, TaichiRuntimeTypeError
from taichi_go._extras import require


def scipy(module: str) -> Any:
    """Return a module of SciPy's."""
    return require(f"scipy.{module}", "ti.linalg")


def float_type(dtype: Any) -> _dtypes.DataType:
    """Return the type of a matrix's entries."""
    if (resolved := _dtypes.lookup(dtype)) is None or resolved not in (_dtypes.f32, _dtypes.f64):
        raise TaichiRuntimeError(f"a sparse matrix holds f32 or f64, not {dtype}")
    return resolved


def matrix_shape(rows: Any, columns: Any) -> tuple[int, int]:
    """Return the shape of a matrix, which is square if `columns` is None."""
    shape = (rows, rows if columns is None else columns)
    if not all(hasattr(extent, "__index__") and 0 <= extent < 2**31 for extent in shape):
        raise TaichiRuntimeError(f"the extents of a sparse matrix are integers from 0 to 2**31 - 1, not {shape}")
    return operator.index(shape[0]), operator.index(shape[1])


def one_of(name: str, value: str, choices: tuple[str, ...]) -> str:
    """Return an option, if it is among the choices."""
    if value not in choices:
        raise TaichiRuntimeError(f"{name} must be one of {', '.join(choices)}, not {value!r}")
    return value


def as_vector(operand: Any, length: int, shape: tuple[int, int]) -> np.ndarray:
    """Return a field or an array as the `length` numbers that a matrix of this shape needs."""
    watching.current.consume("ti.linalg", operand)
    vector = np.asarray(operand)
    if vector.dtype.kind not in "biuf":
        raise TaichiRuntimeTypeError(f"a vector is a field or an array of numbers, not this {type(operand).__name__}")
    if vector.shape not in ((length,), (length, 1)):
        raise TaichiRuntimeError(
            f"a {shape[0]}x{shape[1]} matrix needs a vector of {length} numbers, not one of shape {vector.shape}"
        )
    return vector.reshape(length)


def like(operand: Any, result: np.ndarray) -> Any:
    """Return `result` as an ndarray if the operand is one."""
    if not isinstance(operand, Ndarray):
        return result
    array = ScalarNdarray(result.dtype, result.shape)
    array.from_numpy(result)
    return array
