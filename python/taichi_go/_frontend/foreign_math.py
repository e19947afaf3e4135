"""What the functions of `math` and NumPy mean when they are given run-time values."""

import functools
import math
import operator
from collections.abc import Callable
from typing import Any

from taichi_go import _dtypes
from taichi_go import _ops as ops
from taichi_go._errors import TaichiTypeError
from taichi_go._tracing import Builtin, Proxy, apply


def _real(x: Any) -> Any:
    """Both libraries take integers wherever they take floats."""
    return ops.cast(x, float) if type(x) is Proxy and x.dtype.numpy.kind != "f" else x


def _of_reals(function: Callable[..., Any]) -> Callable[..., Any]:
    return lambda *args: function(*map(_real, args))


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
    return ops.log(x) / (ops.log(base) if type(base) is Proxy else _exact(math.log(base), x))


def _copysign(x: Any, y: Any) -> Any:
    y = ops.cast(y, _dtypes.f64)
    return ops.select(ops.bit_cast(y, _dtypes.i64) < 0, -abs(x), abs(x))


_REAL_FUNCTIONS: dict[str, Callable[..., Any]] = {
    "sin": ops.sin,
    "cos": ops.cos,
    "tan": ops.tan,
    "asin": ops.asin,
    "acos": ops.acos,
    "atan": lambda x: ops.atan2(x, 1.0),
    "atan2": ops.atan2,
    "tanh": ops.tanh,
    "cosh": lambda x: (ops.exp(x) + ops.exp(-x)) / 2,
    "sinh": lambda x: ops.tanh(x) * (ops.exp(x) + ops.exp(-x)) / 2,
    "exp": ops.exp,
    "exp2": lambda x: 2.0**x,
    "log": _log,
    "log2": lambda x: _log(x, 2),
    "log10": lambda x: _log(x, 10),
    "sqrt": ops.sqrt,
    "hypot": lambda *sides: ops.sqrt(functools.reduce(operator.add, [side * side for side in sides])),
    "fabs": abs,
    "copysign": _copysign,
    "degrees": lambda x: x * _exact(180 / math.pi, x),
    "radians": lambda x: x * _exact(math.pi / 180, x),
    "isnan": lambda x: operator.gt(*_magnitude_bits(x)),
    "isinf": lambda x: operator.eq(*_magnitude_bits(x)),
    "isfinite": lambda x: operator.lt(*_magnitude_bits(x)),
}
_SHARED = {name: _of_reals(function) for name, function in _REAL_FUNCTIONS.items()}

_MATH = {**_SHARED, "pow": _of_reals(operator.pow), "fmod": _of_reals(ops.raw_mod)}

_UFUNCS: dict[str, Callable[..., Any]] = {
    **_SHARED,
    **{f"arc{name}": _SHARED[f"a{name}"] for name in ("sin", "cos", "tan", "tan2")},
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
    "rint": _of_reals(functools.partial(apply, Builtin("round_even"))),
    "trunc": _of_reals(functools.partial(apply, Builtin("trunc"))),
    "rad2deg": _SHARED["degrees"],
    "deg2rad": _SHARED["radians"],
}  # fmt: skip


def substitute(function: Any) -> Any:
    """Return what to call in place of a function of `math` when an argument is a run-time value."""
    return _MATH.get(function.__name__, function)


def call_ufunc(ufunc: Any, method: str, inputs: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
    """Carry out a NumPy function, one of whose inputs is a run-time value."""
    if method != "__call__" or kwargs or ufunc.__name__ not in _UFUNCS:
        raise TaichiTypeError(
            f"This use of np.{ufunc.__name__} is not supported on run-time values. Write it with Taichi's functions."
        )
    return _UFUNCS[ufunc.__name__](*inputs)
