"""Questions about a type."""

from typing import Any

from taichi_go import _dtypes
from taichi_go.types._matrix_type import MatrixType


def _kind(dtype: Any) -> str | None:
    scalar = _dtypes.lookup(dtype)
    return None if scalar is None else scalar.numpy.kind


def is_integral(dtype: Any) -> bool:
    """Tell whether `dtype` is an integer type; `u1` is one."""
    return _kind(dtype) in ("b", "i", "u")


def is_real(dtype: Any) -> bool:
    """Tell whether `dtype` is a floating-point type."""
    return _kind(dtype) == "f"


def is_signed(dtype: Any) -> bool:
    """Tell whether `dtype` has negative values."""
    return _kind(dtype) in ("i", "f")


def is_tensor(dtype: Any) -> bool:
    """Tell whether `dtype` is a vector or matrix type."""
    return isinstance(dtype, MatrixType)
