"""The scalar types, and what Python's `int`, `float` and `bool` mean as types."""

import enum
import math
import threading
from typing import Any

import numpy as np

from taichi_go import _tracing
from taichi_go._errors import TaichiSyntaxError


class DataType:
    """A scalar type such as `ti.f32`. In a kernel, calling it casts."""

    def __init__(self, name: str, numpy: type) -> None:
        self.name = name
        self.numpy: np.dtype = np.dtype(numpy)

    def __call__(self, value: Any) -> Any:
        if not _tracing.is_compiling():
            raise TaichiSyntaxError(f"ti.{self.name}(...) casts inside kernels only; use int(), float() or NumPy here")
        return _tracing.apply(self, value)

    def __repr__(self) -> str:
        return self.name

    def __reduce__(self) -> str:
        return self.name

    def to_string(self) -> str:
        """Return the type's name, such as "f32"."""
        return self.name

    def element_type(self) -> "DataType":
        """Return the type itself, as a vector or matrix type returns the type of its entries."""
        return self

    def shape(self) -> list[int]:
        """Return the shape of a value of this type, which is empty."""
        return []

    def _convert(self, value: Any) -> Any:
        """Return the Python number that stands for `value` in this type. Integers wrap, as they do in kernels."""
        if isinstance(value, (str, bytes)) or getattr(value, "ndim", None) or not hasattr(value, "__float__"):
            raise TypeError(f"a value of type {self.name} must be a real number, not {type(value).__name__}")
        kind = self.numpy.kind
        if kind == "f":
            return float(value)
        if kind == "b":
            return bool(value)
        if isinstance(value, (float, np.floating)) and not math.isfinite(value):
            raise ValueError(f"{value} cannot be stored as {self.name}")
        span = 1 << 8 * self.numpy.itemsize
        lowest = -span // 2 if kind == "i" else 0
        return (int(value) - lowest) % span + lowest

    def _convert_array(self, values: np.ndarray) -> np.ndarray:
        """Return `values` in this type, without a copy if they already are."""
        if values.dtype.kind == "O":
            return np.array([self._convert(item) for item in values.flat], self.numpy).reshape(values.shape)
        require_real(values)
        return values.astype(self.numpy, copy=False)


def require_real(values: np.ndarray) -> None:
    """Refuse arrays of text, complex numbers and the like, which NumPy would convert with a loss or by parsing."""
    if values.dtype.kind not in "biuf":
        raise TypeError(f"expected real numbers, got values of type {values.dtype}")


f16 = DataType("f16", np.float16)
f32 = DataType("f32", np.float32)
f64 = DataType("f64", np.float64)
i8 = DataType("i8", np.int8)
i16 = DataType("i16", np.int16)
i32 = DataType("i32", np.int32)
i64 = DataType("i64", np.int64)
u1 = DataType("u1", np.bool_)
u8 = DataType("u8", np.uint8)
u16 = DataType("u16", np.uint16)
u32 = DataType("u32", np.uint32)
u64 = DataType("u64", np.uint64)

ALL = (f16, f32, f64, i8, i16, i32, i64, u1, u8, u16, u32, u64)
BY_NAME = {dtype.name: dtype for dtype in ALL}
BY_NUMPY = {dtype.numpy: dtype for dtype in ALL}


class Default(enum.Enum):
    """Stands for whichever type `ti.init` chose, in types that are made before it runs, such as `ti.math.vec3`."""

    FLOAT = "default_fp"
    INT = "default_ip"
    UNSIGNED = "default_up"


Defaults = dict[Default, DataType]


def make_defaults(default_fp: DataType = f32, default_ip: DataType = i32) -> Defaults:
    """Return what `float`, `int` and the unsigned default resolve to under the given options."""
    return {Default.FLOAT: default_fp, Default.INT: default_ip, Default.UNSIGNED: u64 if default_ip is i64 else u32}


class InForce(threading.local):
    """The class attribute serves all threads, and a thread overrides it for itself by setting it on `in_force`."""

    defaults = make_defaults()


in_force = InForce()


def lookup(dtype: Any) -> DataType | None:
    """Return the scalar type that `dtype` names under the current defaults, or None if it names none."""
    if isinstance(dtype, DataType):
        return dtype
    if dtype is float:
        return in_force.defaults[Default.FLOAT]
    if dtype is int:
        return in_force.defaults[Default.INT]
    if dtype is bool:
        return u1
    if isinstance(dtype, Default):
        return in_force.defaults[dtype]
    if isinstance(dtype, np.dtype):
        return BY_NUMPY.get(dtype)
    if isinstance(dtype, type) and issubclass(dtype, np.generic):
        return next((known for known in ALL if known.numpy.type is dtype), None)
    return None


def resolve(dtype: Any) -> DataType:
    """Like `lookup`, but raise ValueError if `dtype` names no scalar type."""
    found = lookup(dtype)
    if found is None:
        raise ValueError(f"{dtype!r} is not a scalar data type; use one such as ti.f32, ti.i32, float or int")
    return found
