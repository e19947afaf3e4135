"""Quantised types: numbers of any width in bits, for fields placed in `ti.BitpackedFields` or a `quant_array`."""

import builtins as _builtins
import math as _math
import operator as _operator
from typing import Any as _Any

from taichi_go import _dtypes, _runtime
from taichi_go.types._quant_type import QuantType as _QuantType

__all__ = ["fixed", "float", "int"]


def int(bits: _builtins.int, signed: bool = True, compute: _Any = None) -> _QuantType:
    """Return an integer type of `bits` bits, the sign included. Stores wrap, and loads give the type `compute`."""
    default = _dtypes.Default.INT if signed else _dtypes.Default.UNSIGNED
    return _QuantType(_width("bits", bits, 1, 64), bool(signed), _compute_type(compute, default, "iu"))


def fixed(
    bits: _builtins.int,
    signed: bool = True,
    max_value: _builtins.float = 1.0,
    compute: _Any = None,
    scale: _builtins.float | None = None,
) -> _QuantType:
    """Return a fixed-point type: an integer of `bits` bits, times `scale`.

    Without a `scale`, the steps divide the range up to `max_value` evenly. Stores round to the nearest step in range.
    """
    bits = _width("bits", bits, 1, 64)
    step = _builtins.float(max_value / 2 ** (bits - bool(signed)) if scale is None else scale)
    if not 0 < step < _math.inf:
        raise ValueError(f"the max_value or scale of a fixed-point type must be positive, got a step of {step}")
    return _QuantType(bits, bool(signed), _compute_type(compute, _dtypes.Default.FLOAT, "f"), scale=step)


def float(exp: _builtins.int, frac: _builtins.int, signed: bool = True, compute: _Any = None) -> _QuantType:
    """Return a floating-point type with `exp` bits of exponent and `frac` bits of fraction, the sign included."""
    exp, frac = _width("exp", exp, 2, 8), _width("frac", frac, 1, 23 + bool(signed))
    return _QuantType(frac, bool(signed), _compute_type(compute, _dtypes.Default.FLOAT, "f"), exponent_bits=exp)


def _width(name: str, bits: _Any, least: _builtins.int, most: _builtins.int) -> _builtins.int:
    width = _operator.index(bits)
    if not least <= width <= most:
        raise ValueError(f"{name} must be from {least} to {most}, not {width}")
    return width


def _compute_type(compute: _Any, default: _dtypes.Default, kinds: str) -> _dtypes.DataType:
    _runtime.config()
    dtype = _dtypes.resolve(default if compute is None else compute)
    if dtype.numpy.kind not in kinds or dtype is _dtypes.f16:
        raise TypeError(f"compute must be {'ti.f32 or ti.f64' if kinds == 'f' else 'an integer type'}, not {dtype}")
    return dtype
