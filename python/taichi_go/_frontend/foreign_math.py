"""What the functions of `math`, NumPy and `scipy.special` mean when they are given run-time values."""

import functools
import math
import operator
from collections.abc import Callable
from typing import Any

import numpy as np

from taichi_go import _dtypes
from taichi_go import _ops as ops
from taichi_go._errors import TaichiCompilationError, TaichiTypeError, suggest
from taichi_go._tracing import NO_LENGTH, NO_NUMBER, NO_TRUTH, Builtin, apply, is_proxy


def _real(x: Any) -> Any:
    """Both libraries take integers wherever they take floats."""
    return ops.cast(x, float) if is_proxy(x) and x.dtype.numpy.kind != "f" else x


def _of_reals(function: Callable[..., Any]) -> Callable[..., Any]:
    return lambda *args: function(*map(_real, args))


def _builtin(name: str) -> Callable[..., Any]:
    return functools.partial(apply, Builtin(name))


_hypot, _log1p, _trunc = _builtin("math.hypot"), _builtin("math.log1p"), _builtin("trunc")


def _exact(value: float, like: Any) -> Any:
    """Return a constant as precise as `like`; a plain float would be rounded to the default type."""
    return like.dtype(value)


def _magnitude_bits(x: Any) -> tuple[Any, Any]:
    """Return the bits of abs(x) and those of infinity. Comparing them is safe from fast math."""
    unsigned = _dtypes.BY_NAME["u" + x.dtype.name[1:]]
    return ops.bit_cast(abs(x), unsigned), ops.bit_cast(_exact(math.inf, x), unsigned)


def _log(x: Any, base: Any = None) -> Any:
    if base is None:
        return ops.log(x)
    return ops.log(x) / (ops.log(base) if is_proxy(base) else _exact(math.log(base), x))


def _is_nan(x: Any) -> Any:
    return operator.gt(*_magnitude_bits(x))


def _is_infinite(x: Any) -> Any:
    return operator.eq(*_magnitude_bits(x))


def _is_finite(x: Any) -> Any:
    return operator.lt(*_magnitude_bits(x))


def _signbit(x: Any) -> Any:
    return ops.bit_cast(ops.cast(x, _dtypes.f64), _dtypes.i64) < 0


def _copysign(x: Any, y: Any) -> Any:
    return ops.select(_signbit(y), -abs(x), abs(x))


def _modf(x: Any) -> tuple[Any, Any]:
    whole = _trunc(x)
    # Subtracting the whole part would make a NaN of infinity, and lose the sign of a zero.
    return ops.raw_mod(ops.select(_is_infinite(x), _copysign(_exact(0.0, x), x), x), _exact(1.0, x)), whole


def _nextafter(x: Any, y: Any) -> Any:
    x = x if is_proxy(x) else y.dtype(float(x))
    size, _ = _magnitude_bits(x)
    outward = ops.select(_signbit(x), y < x, y > x)
    moved = ops.bit_cast(ops.cast(ops.select(outward | (size == 0), size + 1, size - 1), size.dtype), x.dtype)
    stepped = ops.select(ops.select(size == 0, y < x, _signbit(x)), -moved, moved)
    return ops.cast(ops.select((y < x) | (y > x), stepped, ops.select(_is_nan(x), x, y)), x.dtype)


def _spacing(x: Any) -> Any:
    return _nextafter(x, _copysign(_exact(math.inf, x), x)) - x


def _ulp(x: Any) -> Any:
    # The greatest float has no neighbour above it, and takes the step of the one below.
    below_greatest = np.nextafter(np.finfo(x.dtype.numpy).max, x.dtype.numpy.type(0))
    return ops.select(_is_finite(x), _spacing(ops.min(abs(x), _exact(float(below_greatest), x))), abs(x))


def _isclose(a: Any, b: Any, *, rel_tol: Any = 1e-9, abs_tol: Any = 0.0) -> Any:
    gap = _real(abs(a - b))
    return (a == b) | _is_finite(gap) & (gap <= ops.max(rel_tol * ops.max(abs(a), abs(b)), abs_tol))


def _length(*sides: Any) -> Any:
    return functools.reduce(_hypot, sides[1:], abs(sides[0]))


def _log_of_sum(x: Any, y: Any, unit: float) -> Any:
    """Return `logaddexp` to the base `exp(unit)`. A select, unlike max, has the right slope at a tie."""
    high, low = ops.select(x > y, x, y), ops.select(x > y, y, x)
    gap = ops.select(_is_infinite(high) & (high == low), _exact(0.0, high), low - high)
    return high + _log1p(ops.exp(gap * _exact(unit, gap))) * _exact(1 / unit, gap)


def _logit(p: Any) -> Any:
    return ops.select(p < 0.25, ops.log(p / (1 - p)), 2 * _SHARED["atanh"](2 * p - 1))


_REAL_FUNCTIONS: dict[str, Callable[..., Any]] = {
    "sin": ops.sin,
    "cos": ops.cos,
    "tan": ops.tan,
    "asin": ops.asin,
    "acos": ops.acos,
    "atan": lambda x: ops.atan2(x, 1.0),
    "atan2": ops.atan2,
    "tanh": ops.tanh,
    "exp": ops.exp,
    "exp2": lambda x: 2.0**x,
    "log": _log,
    "sqrt": ops.sqrt,
    "hypot": _length,
    "fabs": abs,
    "copysign": _copysign,
    "degrees": lambda x: x * _exact(180 / math.pi, x),
    "radians": lambda x: x * _exact(math.pi / 180, x),
    "isnan": _is_nan,
    "isinf": _is_infinite,
    "isfinite": _is_finite,
    "frexp": ops.frexp,
    "modf": _modf,
    "nextafter": _nextafter,
}
_IN_GO = "sinh cosh asinh acosh atanh cbrt erf erfc gamma expm1 log1p log2 log10 ldexp".split()
_SHARED: dict[str, Callable[..., Any]] = {
    **{name: _of_reals(function) for name, function in _REAL_FUNCTIONS.items()},
    **{name: _builtin(f"math.{name}") for name in _IN_GO},
}

_MATH: dict[str, Callable[..., Any]] = {
    **_SHARED,
    "pow": _of_reals(operator.pow),
    "fmod": _of_reals(ops.raw_mod),
    "ulp": _of_reals(_ulp),
    "isclose": _isclose,
    "dist": lambda p, q: _length(*[_real(a) - _real(b) for a, b in zip(p, q, strict=True)]),
    "fsum": lambda terms: _builtin("math.fsum")(*terms),
    **{name: _builtin(f"math.{name}") for name in ("lgamma", "remainder", "fma")},
}

_UFUNCS: dict[str, Callable[..., Any]] = {
    **_SHARED,
    **{f"arc{name}": _SHARED[f"a{name}"] for name in ("sin", "cos", "tan", "tan2", "sinh", "cosh", "tanh")},
    **{
        name: functools.partial(apply, getattr(operator, symbol))
        for name, symbol in {
            "add": "add", "subtract": "sub", "multiply": "mul", "divide": "truediv", "true_divide": "truediv",
            "floor_divide": "floordiv", "remainder": "mod", "power": "pow", "matmul": "matmul", "negative": "neg",
            "positive": "pos", "bitwise_and": "and_", "bitwise_or": "or_", "bitwise_xor": "xor", "invert": "invert",
            "left_shift": "lshift", "right_shift": "rshift", "equal": "eq", "not_equal": "ne", "less": "lt",
            "less_equal": "le", "greater": "gt", "greater_equal": "ge",
        }.items()
    },
    "absolute": abs,
    "square": lambda x: x * x,
    "sign": lambda x: ops.cast(x > 0, x.dtype) - ops.cast(x < 0, x.dtype),
    "minimum": ops.min,
    "maximum": ops.max,
    "fmin": ops.min,
    "fmax": ops.max,
    "fmod": ops.raw_mod,
    "floor": _of_reals(ops.floor),
    "ceil": _of_reals(ops.ceil),
    "rint": _of_reals(_builtin("round_even")),
    "trunc": _of_reals(_trunc),
    "rad2deg": _SHARED["degrees"],
    "deg2rad": _SHARED["radians"],
    "divmod": divmod,
    "float_power": _MATH["pow"],
    "reciprocal": lambda x: 1 / x if x.dtype.numpy.kind == "f" else ops.raw_div(ops.one(x), x),
    "signbit": _signbit,
    "spacing": _of_reals(_spacing),
    "logaddexp": _of_reals(functools.partial(_log_of_sum, unit=1.0)),
    "logaddexp2": _of_reals(functools.partial(_log_of_sum, unit=math.log(2))),
    # Those of scipy.special that have names of their own.
    "gammaln": _MATH["lgamma"],
    "psi": _builtin("math.digamma"),
    "exp10": _of_reals(lambda x: 10.0**x),
    "expit": _of_reals(lambda x: 1 / (1 + ops.exp(-x))),
    "logit": _of_reals(_logit),
    "ndtr": _of_reals(lambda x: _SHARED["erfc"](x * _exact(-math.sqrt(0.5), x)) / 2),
}  # fmt: skip


def substitute(function: Any) -> Any:
    """Return what to call in place of a function of `math` when an argument is a run-time value."""
    return _MATH.get(function.__name__, function)


def blame_library(function: Any, error: Exception) -> None:
    """Raise a plainer error if a function of NumPy or SciPy stumbled over a run-time value, somewhere inside."""
    library = str(getattr(function, "__module__", "")).partition(".")[0]
    is_explained = isinstance(error, TaichiCompilationError) and str(error) not in (NO_LENGTH, NO_NUMBER, NO_TRUTH)
    if library in ("numpy", "scipy") and not is_explained:
        raise TaichiTypeError(
            f"{function.__module__}.{getattr(function, '__name__', '')} is not supported on these run-time values. "
            "Write it as a loop. A kernel has elementary functions, where, clip, dot, linalg.norm, sum, mean, min, "
            "max, argmin, argmax, any, all, zeros, ones, full and empty: see docs/numpy.md."
        ) from None


def call_ufunc(ufunc: Any, method: str, inputs: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
    """Carry out a function of NumPy or SciPy, one of whose inputs is a run-time value."""
    name = ufunc.__name__
    if name not in _UFUNCS:
        raise TaichiTypeError(
            f"{'np.' * hasattr(np, name)}{name} is not supported on run-time values. Those of the math module are, "
            f"under NumPy's and SciPy's names too: see docs/math.md.{suggest(name, _UFUNCS)}"
        )
    if method != "__call__":
        raise TaichiTypeError(f"np.{name}.{method} is not supported on run-time values. Write it as a loop.")
    if kwargs:
        raise TaichiTypeError(f"On run-time values {name} supports only a plain call, without keyword arguments.")
    # NumPy wraps a value that it does not know in an array without axes.
    return _UFUNCS[name](*[x[()] if type(x) is np.ndarray and x.ndim == 0 else x for x in inputs])
