"""What the functions of Python and of Taichi mean in a kernel, by the names that the transformer has for them."""

import functools
import math
import operator
import sys
from collections.abc import Callable
from typing import Any

import numpy as np

from taichi_go import _dtypes, _ops
from taichi_go._data import Field, Ndarray, StructNdarray
from taichi_go._dtypes import DataType, f32, f64, i32
from taichi_go._errors import TaichiTypeError
from taichi_go._interpreter import arithmetic, arrays, matrices, variables
from taichi_go._interpreter.arithmetic import BITS, FIT, promote, quietly, unsigned, whole
from taichi_go._interpreter.arrays import Array, StructArray
from taichi_go._interpreter.state import state
from taichi_go._interpreter.values import (
    OPERATORS,
    Scalar,
    Tensor,
    as_float,
    binary,
    cast,
    convert,
    each,
    elementwise,
    exactly,
    is_numeric,
    is_scalar,
    made,
    running,
    scalar,
)
from taichi_go._interpreter.variables import is_running
from taichi_go._matrix import Matrix
from taichi_go._struct import Record, members_of
from taichi_go.types import MatrixType


def _of_floats(name: str, function: Callable[..., float]) -> Callable[..., Any]:
    def compute(*operands: Scalar) -> Scalar:
        dtype = functools.reduce(promote, [as_float(x).dtype for x in operands])
        numbers = [convert(x, dtype).value for x in operands]
        return made(dtype, function(*numbers), name, *numbers)

    return lambda *args, **kwargs: elementwise(compute, *args, *kwargs.values())


def _digamma(x: float) -> float:
    if x <= 0:
        return math.nan if x == math.floor(x) else _digamma(1 - x) - math.pi / math.tan(math.pi * x)
    shift = 0.0
    while x < 20:
        shift, x = shift - 1 / x, x + 1
    series = sum(c / x ** (2 * k + 2) for k, c in enumerate((1 / 12, -1 / 120, 1 / 252, -1 / 240, 1 / 132)))
    return shift + math.log(x) - 0.5 / x - series


_TAICHI_FLOATS = "sin cos tan asin acos tanh exp log sqrt".split()
_MATH_FLOATS = "sinh cosh asinh acosh atanh erf erfc gamma lgamma expm1 log1p log2 log10 hypot remainder".split()
_OF_FLOATS: dict[str, Callable[..., float]] = {
    **{
        f"{module}.{name}": quietly(getattr(math, name), getattr(np, name, None) or getattr(np, "arc" + name[1:], None))
        for module, names in (("ti", _TAICHI_FLOATS), ("math", _MATH_FLOATS))
        for name in names
    },
    "math.cbrt": lambda x: float(np.cbrt(x)),
    "math.digamma": quietly(_digamma),
    "math.fma": lambda x, y, z: x * y + z,
}
_ROUNDINGS: dict[str, Callable[[float], int]] = {
    "ti.floor": math.floor,
    "ti.ceil": math.ceil,
    "ti.round": lambda x: math.floor(abs(x)) + (abs(x) % 1 >= 0.5),
    "round_even": round,
    "trunc": math.trunc,
}


def _rounding(name: str) -> Callable[..., Any]:
    function = _of_floats(name, whole(_ROUNDINGS[name]))

    def compute(x: Any, dtype: Any = None) -> Any:
        rounded = function(x) if is_running(x) else getattr(_ops, name.removeprefix("ti."))(x)
        return rounded if dtype is None else cast(rounded, _dtypes.resolve(dtype))

    return compute


def _atan2(y: Scalar, x: Scalar) -> Scalar:
    dtype = f64 if f64 in (x.dtype, y.dtype) else f32
    return Scalar(dtype, FIT[dtype](math.atan2(convert(y, dtype).value, convert(x, dtype).value)))


def _frexp(x: Any) -> tuple[Scalar, Scalar]:
    fraction, exponent = math.frexp(x.value)
    return Scalar(x.dtype, fraction), Scalar(i32, exponent)


def _bit_shr(x: Scalar, y: Scalar) -> Scalar:
    return convert(binary("rshift", convert(x, unsigned(x.dtype)), y), x.dtype)


def _of_bits(count: Callable[[int, int], int]) -> Callable[[Any], Any]:
    return lambda x: each(x, lambda n: Scalar(n.dtype, count(FIT[unsigned(n.dtype)](n.value), BITS[n.dtype])))


def _bit_cast(obj: Any, dtype: Any) -> Any:
    target = _dtypes.resolve(dtype)
    return each(obj, lambda x: Scalar(target, arithmetic.bit_cast(x.value, x.dtype, target)))


def select(cond: Any, x1: Any, x2: Any) -> Any:
    """Choose entry by entry."""
    return elementwise(lambda c, x, y: convert(x if c else y, promote(x.dtype, y.dtype)), cond, x1, x2)


def _extreme(name: str, own: Callable[..., Any]) -> Callable[..., Any]:
    def compute(*args: Any, **kwargs: Any) -> Any:
        if len(args) == 1 and isinstance(args[0], Array):
            return getattr(args[0], name)()
        items = list(args[0]) if len(args) == 1 and own in (min, max) and not is_scalar(args[0]) else args
        if kwargs or not is_running(items) and not any(isinstance(item, Matrix) for item in items):
            return own(items, **kwargs) if own in (min, max) else own(*items)
        return matrices.reduce(name, items) if is_running(items) else getattr(_ops, name)(*items)

    return compute


def _conversion(kind: type) -> Callable[..., Any]:
    def compute(*args: Any, **kwargs: Any) -> Any:
        if len(args) == 1 and (is_running(args[0]) or isinstance(args[0], Matrix)):
            return cast(args[0], _dtypes.resolve(kind))
        return kind(*args, **kwargs)

    return compute


def _quantifier(function: Callable[[Any], bool]) -> Callable[[Any], Any]:
    def compute(x: Any) -> Any:
        items = [x] if is_numeric(x) else list(x)
        return matrices.quantify(function, items) if is_running(items) else bool(matrices.quantify(function, items))

    return compute


def typed(dtype: DataType, value: Any) -> Any:
    """Call a scalar type."""
    return exactly(dtype, value) if is_scalar(value) else cast(value, dtype)


def _filled_like(number: int) -> Callable[[Any], Any]:
    return lambda x: variables.map_leaves(x, lambda leaf: each(leaf, lambda entry: convert(number, entry.dtype)))


def shown(value: Any) -> str:
    """Return a value as a kernel prints it."""
    if isinstance(value, list | tuple):
        return f"[{', '.join(map(shown, value))}]"
    if isinstance(value, Record | dict):
        members = members_of(value) if isinstance(value, Record) else value
        return "{" + ", ".join(f"{name!r}: {shown(member)}" for name, member in members.items()) + "}"
    return str(running(value) if is_numeric(value) and type(value) is not int else value)


def _length(obj: Any) -> Any:
    return obj.shape[0] if isinstance(obj, Array | StructArray | Field | Ndarray | StructNdarray) else len(obj)


def _print(*args: Any, sep: str = " ", end: str = "\n", flush: bool = False, file: Any = None) -> None:
    if not state.is_dry:
        print(*map(shown, args), sep=sep, end=end, flush=flush, file=file or sys.stdout)


def _atomic(name: str) -> Callable[..., Any]:
    return lambda x, y: variables.atomic(functools.partial(binary, name), x, y)


def _pairwise(function: Callable[[Scalar, Scalar], Scalar]) -> Callable[..., Any]:
    return lambda x1, x2: elementwise(function, x1, x2)


def _ignored(*args: Any, **kwargs: Any) -> None:
    return None


FOR_RUNNING_VALUES: dict[str, Callable[..., Any]] = {
    **{name: functools.partial(binary, name) for name in OPERATORS},
    **{name: _of_floats(name.partition(".")[2], function) for name, function in _OF_FLOATS.items()},
    "ti.rsqrt": lambda x: each(x, lambda entry: matrices.reciprocal(matrices.sqrt(entry))),
    "ti.abs": lambda x: each(x, abs),
    "ti.pow": lambda base, exponent: binary("pow", base, exponent),
    "ti.frexp": _frexp,
    "ti.atan2": _pairwise(_atan2),
    "ti.raw_div": lambda x1, x2: binary("raw_div", x1, x2),
    "ti.raw_mod": lambda x1, x2: binary("raw_mod", x1, x2),
    "ti.bit_shr": _pairwise(_bit_shr),
    "ti.select": select,
    "math.ldexp": _pairwise(
        lambda x, n: made(as_float(x).dtype, quietly(math.ldexp, np.ldexp)(x.value, operator.index(n)), "")
    ),
    "math.fsum": lambda *terms: _of_floats("fsum", quietly(lambda *numbers: math.fsum(numbers)))(*terms),
    **{name: functools.partial(each, function=getattr(operator, name)) for name in ("pos", "neg", "invert")},
    **arrays.NUMPY,
    "np.where": select,
    "sum": lambda items, *start: items.sum() if isinstance(items, Array) and not start else sum(items, *start),
    "solve": matrices.solve,
    "not_": lambda a: each(a, lambda x: scalar(not x)),
}
"""Python computes these itself when it knows all the arguments."""


def _cast(obj: Any, dtype: Any) -> Any:
    if isinstance(obj, Record):
        raise TaichiTypeError("ti.cast takes a scalar, a vector or a matrix, but this is a struct.")
    return variables.coerce(obj, dtype if isinstance(dtype, MatrixType) else _dtypes.resolve(dtype))


ALWAYS: dict[str, Callable[..., Any]] = {
    **matrices.BUILTINS,
    **{name: _rounding(name) for name in _ROUNDINGS},
    **{kind.__name__: _conversion(kind) for kind in (int, float, bool)},
    **{f"ti.atomic_{name.rstrip('_')}": _atomic(name) for name in "add sub mul min max and_ or_ xor".split()},
    **dict.fromkeys(("ti.block_local", "ti.cache_read_only", "ti.mesh_local", "ti.stop_grad"), _ignored),
    "ti.atomic_exchange": lambda x, y: variables.atomic(lambda old, new: new, x, y),
    "ti.atomic_cas": lambda x, expected, y: variables.atomic(
        lambda old, e, new: new if old == e else old, x, expected, y
    ),
    "min": _extreme("min", min),
    "max": _extreme("max", max),
    "ti.min": _extreme("min", _ops.min),
    "ti.max": _extreme("max", _ops.max),
    "any": _quantifier(any),
    "all": _quantifier(all),
    "len": _length,
    "print": _print,
    "ti.cast": _cast,
    "ti.bit_cast": _bit_cast,
    "ti.popcnt": _of_bits(lambda number, bits: number.bit_count()),
    "ti.clz": _of_bits(lambda number, bits: bits - number.bit_length()),
    "ti.zero": _filled_like(0),
    "ti.one": _filled_like(1),
    "ti.Struct": variables.new_struct,
    "ti.assume_in_range": lambda val, base, low, high: variables.snapshot(val),
    "ti.loop_unique": lambda val, covers=None: variables.snapshot(val),
    "surrogate": lambda value, model: variables.snapshot(value),
}


def logical(is_and: bool, left: Any, right: Any) -> Tensor:
    """Apply `and` or `or` to tensors, entry by entry."""
    return elementwise(lambda x, y: scalar(bool(x) and bool(y) if is_and else bool(x) or bool(y)), left, right)
