"""A kernel's arithmetic, on Python numbers that are known to be of a type. It follows `Fold` in core/ir."""

import ctypes
import functools
import math
import operator
import struct
from collections.abc import Callable
from typing import Any

import numpy as np

from taichi_go import _dtypes
from taichi_go._dtypes import DataType, f16, f32, f64, i8, u1
from taichi_go._errors import TaichiAssertionError, TaichiTypeError
from taichi_go._interpreter.state import state

FLOATS = frozenset((f16, f32, f64))
BITS = {dtype: 1 if dtype is u1 else 8 * dtype.numpy.itemsize for dtype in _dtypes.ALL}


def unsigned(dtype: DataType) -> DataType:
    """Return the unsigned type of the same width."""
    return _dtypes.BY_NAME[f"u{BITS[dtype]}"]


@functools.cache
def promote(a: DataType, b: DataType) -> DataType:
    """Return the common type: a float beats an integer, then the wider wins, then the unsigned."""
    if {a, b} == {u1, i8}:
        return u1
    return max(a, b, key=lambda dtype: (dtype in FLOATS, dtype.numpy.itemsize, dtype.numpy.kind == "u"))


def _fit_f16(number: float) -> float:
    try:
        return struct.unpack("e", struct.pack("e", number))[0]
    except OverflowError:
        return math.copysign(math.inf, number)


def _fit_f32(number: float) -> float:
    number = ctypes.c_float(number).value
    return number * 0.0 if -(2.0**-126) < number < 2.0**-126 else number


def _fit_f64(number: float) -> float:
    return number * 0.0 if -(2.0**-1022) < number < 2.0**-1022 else number


def _wrapper(dtype: DataType) -> Callable[[int], int]:
    mask, least = (1 << BITS[dtype]) - 1, -(1 << BITS[dtype] - 1) * (dtype.numpy.kind == "i")
    return lambda number: (number - least & mask) + least


FIT: dict[DataType, Callable[[Any], Any]] = {
    **{dtype: _wrapper(dtype) for dtype in _dtypes.ALL},
    **{f16: _fit_f16, f32: _fit_f32, f64: _fit_f64},
}
"""Wraps an integer, or rounds a float and flushes it to zero if it is denormal."""


def cast(number: Any, source: DataType, target: DataType) -> Any:
    """Convert a number."""
    if target is u1:
        return int(number != 0)
    if target not in FLOATS:
        return FIT[target](_truncate(number, target) if source in FLOATS else number)
    if target is f32 and BITS[source] == 64 and source is not f64:
        return float(source.numpy.type(number).astype(np.float32))  # Going through f64 would round twice.
    return FIT[target](float(number))


def _truncate(number: float, target: DataType) -> int:
    bits = max(32, BITS[target])
    half = 1 << bits - 1
    if BITS[target] == bits and target.numpy.kind == "u" and number >= half:
        return _truncate(number - half, _dtypes.BY_NAME[f"i{bits}"]) ^ -half
    return int(number) if abs(number) < half else -half


def bit_cast(number: Any, source: DataType, target: DataType) -> Any:
    """Read a number's bits as another type."""
    if BITS[source] != BITS[target]:
        raise TaichiTypeError(f"ti.bit_cast needs types of one size, but {source} and {target} differ.")
    result = np.array(number, source.numpy).view(target.numpy).item()
    return int(result) if target is u1 else result


def quietly(function: Callable[..., float], fallback: Callable[..., Any] | None = None) -> Callable[..., float]:
    """Make a function of `math` give an infinity or a NaN, as NumPy's `fallback` does, where it would raise."""

    def call(*numbers: float) -> float:
        try:
            return function(*numbers)
        except (ValueError, ArithmeticError) as error:
            if fallback is None:
                return math.inf if isinstance(error, OverflowError) else math.nan
            with np.errstate(all="ignore"):
                return float(fallback(*numbers))

    return call


def whole(function: Callable[[float], int]) -> Callable[[float], float]:
    """Make a function that rounds give a float, and let infinities and NaN through."""
    return lambda x: math.copysign(function(x), x) if math.isfinite(x) else x


_divide, _floor = quietly(operator.truediv, np.divide), whole(math.floor)


def _floor_divide(x: float, y: float, fit: Callable[[float], float]) -> float:
    return _floor(fit(_divide(x, y)))


def _nonzero(divisor: int) -> int:
    if divisor == 0 and not state.is_dry:
        raise ZeroDivisionError("integer division or modulo by zero")
    return divisor or 1


def _truncating_quotient(x: int, y: int) -> int:
    quotient = abs(x) // abs(_nonzero(y))
    return quotient if (x < 0) == (y < 0) else -quotient


def _plain(function: Callable[[Any, Any], Any]) -> Callable[[Any, Any, DataType], Any]:
    return lambda x, y, _: function(x, y)


_RING = {name: _plain(getattr(operator, name)) for name in ("add", "sub", "mul")}
ON_FLOATS: dict[str, Callable[[Any, Any, DataType], Any]] = {
    **_RING,
    "truediv": _plain(_divide),
    "raw_div": _plain(_divide),
    "raw_mod": _plain(quietly(math.fmod)),
    "floordiv": lambda x, y, dtype: _floor_divide(x, y, FIT[dtype]),
    "mod": lambda x, y, dtype: x - FIT[dtype](y * _floor_divide(x, y, FIT[dtype])),
    "pow": _plain(quietly(math.pow, np.power)),
    "min": lambda x, y, _: x if y != y or x < y else y,
    "max": lambda x, y, _: x if y != y or x > y else y,
}
ON_INTEGERS: dict[str, Callable[[Any, Any, DataType], Any]] = {
    **_RING,
    **{name: _plain(getattr(operator, name)) for name in ("and_", "or_", "xor")},
    "raw_div": _plain(_truncating_quotient),
    "raw_mod": lambda x, y, _: x - y * _truncating_quotient(x, y),
    "floordiv": lambda x, y, _: x // _nonzero(y),
    "mod": lambda x, y, _: x % _nonzero(y),
    "lshift": lambda x, y, dtype: x << (y & BITS[dtype] - 1),
    "rshift": lambda x, y, dtype: x >> (y & BITS[dtype] - 1),
    "min": _plain(min),
    "max": _plain(max),
}


def integer_power(base: Any, exponent: int, dtype: DataType) -> Any:
    """Raise a number to an integer power by repeated squaring."""
    if exponent < 0 and dtype not in FLOATS and state.is_debug and not state.is_dry:
        raise TaichiAssertionError("an integer cannot be raised to a negative power")
    fit, count, result = FIT[dtype], abs(exponent), 1.0 if dtype in FLOATS else 1
    while count:
        result, base, count = fit(result * base) if count & 1 else result, fit(base * base), count >> 1
    return fit(_divide(1.0, result)) if exponent < 0 and dtype in FLOATS else result


def printed(number: Any, dtype: DataType, spec: str) -> str:
    """Show a number as a kernel's print does. A spec is printf's, and Python's < and > may align it."""
    spec = spec.replace("<", "-").replace(">", "").replace("l", "").replace("h", "")
    if dtype not in FLOATS:
        return f"%{spec}{'' if spec[-1:].isalpha() else 'd'}" % number
    if spec[-1:] in ("a", "A"):
        return float.hex(number)
    return f"%{spec or ('.12' if dtype is f64 else '')}{'' if spec[-1:].isalpha() else 'f'}" % number
