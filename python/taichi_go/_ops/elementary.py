"""Mathematical functions. They work entry by entry, in kernels and in Python scope alike."""

import functools
from collections.abc import Callable
from typing import Any

import numpy as np

from taichi_go import _dtypes
from taichi_go._matrix import Matrix, from_entries
from taichi_go._matrix_base import ShapeMismatchError, as_entries
from taichi_go._tracing import apply, contains_proxy


def _compute(in_kernels: Callable[..., Any], in_numpy: Callable[..., Any], *operands: Any) -> Any:
    """Hand a call to the transformer if it involves a run-time value, and otherwise to NumPy."""
    if contains_proxy(operands):
        return apply(in_kernels, *operands)
    arrays = [as_entries(x) if isinstance(x, Matrix | list | tuple) else x for x in operands]
    shapes = {x.get_shape() for x in operands if isinstance(x, Matrix)}
    if len(shapes) > 1:
        raise ShapeMismatchError(f"the shapes {' and '.join(map(str, sorted(shapes)))} do not match")
    # A kernel gives NaN or infinity without a word, and so do these.
    with np.errstate(all="ignore"):
        result = np.asarray(in_numpy(*arrays))
    if result.ndim == 0:
        return result.item()
    return from_entries(result) if any(isinstance(x, Matrix | list | tuple) for x in operands) else result


def _rounded(in_kernels: Callable[..., Any], in_numpy: Callable[[Any], Any], x: Any, dtype: Any) -> Any:
    if contains_proxy(x):
        return apply(in_kernels, x, dtype)
    result = _compute(in_kernels, in_numpy, x)
    if dtype is None:
        return result
    target = _dtypes.resolve(dtype)
    return _compute(in_kernels, lambda entries: target._convert_array(np.asarray(entries)), result)


def sin(x: Any) -> Any:
    """Return the sine of `x`, an angle in radians."""
    return _compute(sin, np.sin, x)


def cos(x: Any) -> Any:
    """Return the cosine of `x`, an angle in radians."""
    return _compute(cos, np.cos, x)


def tan(x: Any) -> Any:
    """Return the tangent of `x`, an angle in radians."""
    return _compute(tan, np.tan, x)


def asin(x: Any) -> Any:
    """Return the angle in [-pi/2, pi/2] whose sine is `x`."""
    return _compute(asin, np.arcsin, x)


def acos(x: Any) -> Any:
    """Return the angle in [0, pi] whose cosine is `x`."""
    return _compute(acos, np.arccos, x)


def tanh(x: Any) -> Any:
    """Return the hyperbolic tangent of `x`."""
    return _compute(tanh, np.tanh, x)


def exp(x: Any) -> Any:
    """Return e to the power `x`."""
    return _compute(exp, np.exp, x)


def log(x: Any) -> Any:
    """Return the natural logarithm of `x`."""
    return _compute(log, np.log, x)


def sqrt(x: Any) -> Any:
    """Return the square root of `x`."""
    return _compute(sqrt, np.sqrt, x)


def rsqrt(x: Any) -> Any:
    """Return `1 / sqrt(x)`."""
    return _compute(rsqrt, lambda entries: 1 / np.sqrt(entries), x)


def abs(x: Any) -> Any:
    """Return the absolute value of `x`."""
    return _compute(abs, np.abs, x)


def floor(x: Any, dtype: Any = None) -> Any:
    """Return the greatest whole number that is not above `x`: a float, or a `dtype` if one is given."""
    return _rounded(floor, np.floor, x, dtype)


def ceil(x: Any, dtype: Any = None) -> Any:
    """Return the least whole number that is not below `x`: a float, or a `dtype` if one is given."""
    return _rounded(ceil, np.ceil, x, dtype)


def round(x: Any, dtype: Any = None) -> Any:
    """Return the whole number nearest to `x`: a float, or a `dtype` if one is given.

    A half goes away from zero if it is a run-time value, and to the even neighbour if it is a Python number.
    """
    return _rounded(round, np.round, x, dtype)


def frexp(x: Any) -> Any:
    """Return `(m, e)` such that the scalar `x` is `m * 2**e`, and `m` is zero or has a size in [0.5, 1)."""
    return apply(frexp, x) if contains_proxy(x) else tuple(part.item() for part in np.frexp(x))


def atan2(x1: Any, x2: Any) -> Any:
    """Return the angle in [-pi, pi] of the point whose y is `x1` and whose x is `x2`."""
    return _compute(atan2, np.arctan2, x1, x2)


def pow(base: Any, exponent: Any) -> Any:
    """Return `base ** exponent`."""
    return base**exponent


def min(*args: Any) -> Any:
    """Return the least of the arguments."""
    return _compute(min, lambda *entries: functools.reduce(np.fmin, entries), *args)


def max(*args: Any) -> Any:
    """Return the greatest of the arguments."""
    return _compute(max, lambda *entries: functools.reduce(np.fmax, entries), *args)


def select(cond: Any, x1: Any, x2: Any) -> Any:
    """Return `x1` where `cond` is not zero and `x2` elsewhere. Both are always evaluated."""
    return _compute(select, np.where, cond, x1, x2)


def raw_div(x1: Any, x2: Any) -> Any:
    """Divide as C does: the quotient of two integers is rounded toward zero."""
    return _compute(raw_div, _truncating_quotient, x1, x2)


def _truncating_quotient(x1: Any, x2: Any) -> Any:
    return np.divide(x1, x2) if np.result_type(x1, x2).kind == "f" else (x1 - _truncating_remainder(x1, x2)) // x2


def raw_mod(x1: Any, x2: Any) -> Any:
    """Return the remainder as C does: it has the sign of `x1`."""
    return _compute(raw_mod, _truncating_remainder, x1, x2)


def _truncating_remainder(x1: Any, x2: Any) -> Any:
    if np.result_type(x1, x2).kind != "f" and not np.all(x2):
        raise ZeroDivisionError("integer division by zero")
    return np.fmod(x1, x2)


def bit_shr(x1: Any, x2: Any) -> Any:
    """Shift `x1` right by `x2` bits, filling with zeros even if it is negative."""
    return _compute(bit_shr, _logical_shift, x1, x2)


def _logical_shift(x1: Any, x2: Any) -> Any:
    signed = np.asarray(x1).astype(_dtypes.resolve(int).numpy)
    unsigned = signed.view(f"u{signed.itemsize}")
    return (unsigned >> np.asarray(x2).astype(unsigned.dtype)).astype(signed.dtype)
