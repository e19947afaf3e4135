"""The launch context: Python's face of Go's, which converts and checks each argument."""

import numbers
import operator
from typing import Any

import numpy as np

from taichi_go import _forks, _native, _schema
from taichi_go._extension import Handle
from taichi_go._launch import arrays, patterns
from taichi_go._messages import pack, unpack

# Guarded code reads from an array's address even if every index is out of range.
_NOWHERE = np.zeros(512, np.uint64)


class LaunchContext:
    """The arguments for a compiled kernel. It can be changed and launched any number of times.

    Arguments are numbered from 0. Templates take no number; a vector, matrix or struct takes one for each scalar.
    """

    def __init__(self, signature: Handle, parameters: tuple[_schema.Param, ...]) -> None:
        self._handle = Handle("LaunchContext", signature.call("MakeLaunchContext"))
        self._signature = signature
        self._parameters = parameters
        self._given: list[Any] = [None] * len(parameters)
        self._route: _native.Route | None = None  # of its last launch, for arguments in the form of `_given`
        self._lock = _forks.Lock()

    def set_arg_int(self, index: int, value: int) -> None:
        """Sets an argument to an integer, which must fit the parameter's width, signed or unsigned."""
        index = self._check_index(index)
        if not isinstance(value, numbers.Integral | np.bool_):
            self._call("Refuse", index, f"{type(value).__name__} in place of an int")
        self._give(index, int(value))

    def set_arg_uint(self, index: int, value: int) -> None:
        """Sets an argument to an integer that is not negative."""
        if isinstance(value, numbers.Integral) and value < 0:
            self._call("Refuse", self._check_index(index), f"the negative int {value} in place of an unsigned one")
        self.set_arg_int(index, value)

    def set_arg_float(self, index: int, value: float) -> None:
        """Sets an argument of a floating-point type."""
        self._give(self._check_index(index), float(value) if isinstance(value, numbers.Real) else value)

    def set_arg_ndarray(self, index: int, value: Any) -> None:
        """Sets an array argument, and its gradient if the kernel takes one. Each launch takes it as it then is."""
        index = self._check_index(index)
        with self._lock():
            self._take_array(index, value)
            self._given[index] = value

    def _give(self, index: int, number: Any) -> None:
        with self._lock():
            self._set(index, number)
            self._given[index] = number

    def _take_array(self, index: int, value: Any) -> arrays.Array:
        parameter = self._parameters[index]
        array = arrays.view_of(value, f"Argument `{parameter['name']}`", parameter["grad"] is not None)
        self._set(index, array)
        return array

    def _check_index(self, index: int) -> int:
        if not 0 <= operator.index(index) < len(self._parameters):
            raise IndexError(
                f"The kernel has {len(self._parameters)} launch arguments, so there is no argument {index}"
            )
        return operator.index(index)

    def _call(self, method: str, *arguments: Any) -> None:
        with self._lock():
            self._handle.call(method, *arguments)

    def _set(self, index: int, value: Any) -> None:
        if isinstance(value, float):
            self._call("SetArgFloat", index, value)
        elif isinstance(value, int | np.integer | np.bool_):
            self._set_integer(index, int(value))
        elif isinstance(value, arrays.Array):
            self._set_array(index, value.data, is_grad=False, why_copied=value.why_copied)
            if self._parameters[index]["grad"] is not None:
                if value.grad is None:
                    self._call("Refuse", index, "one without a gradient")
                else:
                    self._set_array(index, value.grad, is_grad=True)
        elif isinstance(value, numbers.Real):
            self._set(index, int(value) if isinstance(value, numbers.Integral) else float(value))
        else:
            self._call("Refuse", index, type(value).__name__)

    def _set_integer(self, index: int, value: int) -> None:
        if -(1 << 63) <= value < 1 << 64:
            self._call("SetArgInt" if value < 0 else "SetArgUint", index, value)
        elif self._parameters[index]["type"].startswith("f") and value.bit_length() < 1024:
            self._call("SetArgFloat", index, float(value))
        else:
            self._call("Refuse", index, f"an int of {value.bit_length()} bits")

    def _set_array(self, index: int, array: np.ndarray, is_grad: bool, why_copied: str = "") -> None:
        address, is_read_only = array.__array_interface__["data"]
        record: _schema.Array = {
            "address": address if array.size else _NOWHERE[len(_NOWHERE) // 2 :].ctypes.data,
            "type": arrays.scalar_type(array, f"Argument `{self._parameters[index]['name']}`").name,
            "shape": array.shape,
            "strides": array.strides if array.size else (0,) * array.ndim,
            "read_only": is_read_only,
            "swapped": not array.dtype.isnative,
            "why_copied": why_copied,
        }
        self._call("SetArgArray", index, is_grad, pack(record))

    def _finish(self, signature: Handle, wants_route: bool) -> _schema.Launch:
        return unpack(self._handle.call("Finish", signature.number, wants_route))

    def _finish_afresh(self, signature: Handle) -> tuple[_schema.Launch, list[Any], tuple[patterns.Pattern, ...]]:
        """Looks at each array again, since it may have moved. Returns the launch values too, and their patterns."""
        with self._lock():
            values = [
                self._take_array(index, value) if self._parameters[index]["array"] and value is not None else value
                for index, value in enumerate(self._given)
            ]
            found = tuple([value.pattern if isinstance(value, arrays.Array) else patterns.NUMBER for value in values])
            return self._finish(signature, patterns.NOTHING not in found), values, found
