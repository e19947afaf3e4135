"""Array arguments: sees any CPU array as a NumPy array without a copy, and checks it against its annotation."""

from typing import Any, NamedTuple

import numpy as np

from taichi_go import _dtypes
from taichi_go._data import Field, Ndarray, foreign
from taichi_go._errors import TaichiRuntimeTypeError
from taichi_go._launch import patterns, tensors
from taichi_go._launch.patterns import Pattern
from taichi_go.types import MatrixType, NdarrayType


class ArrayMismatchError(TaichiRuntimeTypeError, ValueError):
    """An array does not suit its annotation. Taichi raises either base, depending on the kind of array."""


class Array(NamedTuple):
    """The memory of an array argument."""

    owner: Any
    pattern: Pattern  # of the arguments whose memory is found in the same way
    data: np.ndarray
    grad: np.ndarray | None = None
    element_shape: tuple[int, ...] | None = None  # None if the array does not say which axes are its elements'
    why_copied: str = ""  # a sentence, if `data` is only good for reading
    is_input: bool = False  # of a function in PyTorch or JAX


def view_of(value: Any, subject: str, wants_grad: bool | None) -> Array:
    """Returns views of an argument's memory. `subject` names the parameter in errors.

    With `wants_grad` None, a tensor's gradient is not even made.
    """
    if isinstance(value, np.ndarray):
        pattern = patterns.numpy_array(value)
        if foreign.is_masked_array(value):
            foreign.warn_of_mask(value, subject)
            pattern = patterns.parts(type(value), [(np.ma.is_masked, patterns.same(False)), (None, pattern)])
        return Array(value, pattern, value)
    if isinstance(value, Ndarray):
        return _ndarray_view(value, wants_grad)
    if isinstance(value, Field):
        raise TaichiRuntimeTypeError(
            f"{subject} needs an array, but was given a field. Annotate it with ti.template()."
        )
    try:
        array = _foreign_view(value, wants_grad)
    except (BufferError, RuntimeError, TypeError, ValueError) as error:
        raise ArrayMismatchError(f"{subject} cannot share the memory of this {type(value).__name__}: {error}") from None
    if array is None:
        raise TaichiRuntimeTypeError(f"{subject} needs an array, but was given {type(value).__name__}")
    return array


def _ndarray_view(value: Ndarray, wants_grad: bool | None) -> Array:
    parts = [("_element_shape", patterns.equal(value._element_shape)), ("_array", patterns.numpy_array(value._array))]
    grad = None
    if wants_grad and value.grad is None:
        parts.append(("grad", patterns.same(None)))
    elif wants_grad:
        grad = value.grad._array
        parts.append(("grad", patterns.parts(type(value.grad), [("_array", patterns.numpy_array(grad))])))
    return Array(value, patterns.parts(type(value), parts), value._array, grad, value._element_shape)


def _foreign_view(value: Any, wants_grad: bool | None) -> Array | None:
    if foreign.is_tensor(value):
        data, grad, pattern = tensors.take(value, wants_grad)
        if value.is_neg():
            why = "PyTorch negates it lazily: call resolve_neg() first."
            return Array(value, pattern, np.asarray(-data), grad, why_copied=why)
        return Array(value, pattern, data, grad)
    if isinstance(value, np.generic):
        return None
    try:
        data = _buffer_memory(value)
        return Array(value, patterns.parts(type(value), [(_buffer_memory, patterns.numpy_array(data))]), data)
    except (BufferError, TypeError):
        if not hasattr(value, "__dlpack__"):
            return None
    data, is_copy = foreign.dlpack_memory(value)
    if is_copy:
        return Array(value, patterns.NOTHING, data, why_copied="It exports only a copy through DLPack.")
    return Array(value, patterns.parts(type(value), [(_shared_dlpack_memory, patterns.numpy_array(data))]), data)


def _shared_dlpack_memory(value: Any) -> np.ndarray | None:
    data, is_copy = foreign.dlpack_memory(value)
    return None if is_copy else data


def _buffer_memory(value: Any) -> np.ndarray:
    return np.asarray(memoryview(value))


def scalar_type(data: np.ndarray, subject: str) -> _dtypes.DataType:
    """Returns the type of an array's items. Their byte order is for the launch context to check."""
    dtype = _dtypes.BY_NUMPY.get(data.dtype if data.dtype.isnative else data.dtype.newbyteorder("="))
    if dtype is None:
        raise ArrayMismatchError(f"{subject} was given an array of {data.dtype}, which kernels do not support")
    return dtype


def specify(array: Array, annotation: NdarrayType, subject: str) -> tuple[Any, ...]:
    """Returns the fields of the `_frontend.ArraySpec` for an array, or raises if the annotation refuses it."""
    dtype, wanted = scalar_type(array.data, subject), annotation.dtype
    element_shape = array.element_shape
    if element_shape is None:
        element_rank = len(wanted.shape) if isinstance(wanted, MatrixType) else 0
        element_shape = array.data.shape[-element_rank:] if element_rank else ()
    ndim = array.data.ndim - len(element_shape)

    if not _has_elements(wanted, dtype, element_shape, is_foreign=array.element_shape is None):
        given = f"{dtype} elements of shape {element_shape}" if element_shape else f"{dtype}"
        raise ArrayMismatchError(f"{subject} needs an array of {wanted}, but was given one of {given}")
    if annotation.ndim not in (None, ndim):
        shape = array.data.shape[:ndim]
        raise ArrayMismatchError(f"{subject} needs ndim={annotation.ndim}, but was given an array of shape {shape}")
    if annotation.needs_grad and array.grad is None:
        raise ArrayMismatchError(f"{subject} has needs_grad=True, but was given an array without a gradient")
    return dtype, element_shape, ndim, array.grad is not None, annotation.boundary


def _has_elements(wanted: Any, dtype: _dtypes.DataType, shape: tuple[int, ...], is_foreign: bool) -> bool:
    if not isinstance(wanted, MatrixType):
        return wanted is None or (wanted is dtype and not shape)
    if len(shape) != len(wanted.shape) or 0 in shape:
        return False
    # As in Taichi, a vector or matrix annotation takes another library's array with that array's own scalar type.
    has_type = is_foreign or wanted.dtype in (None, dtype)
    return has_type and all(size in (None, extent) for size, extent in zip(wanted.shape, shape))
