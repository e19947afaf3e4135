"""Array arguments: sees any CPU array as a NumPy array without a copy, and checks it against its annotation."""

from typing import Any, NamedTuple

import numpy as np

from taichi_go import _dtypes
from taichi_go._data import Field, Ndarray, foreign
from taichi_go._errors import TaichiRuntimeTypeError
from taichi_go._launch import tensors
from taichi_go.types import MatrixType, NdarrayType


class ArrayMismatchError(TaichiRuntimeTypeError, ValueError):
    """An array does not suit its annotation. Taichi raises either base, depending on the kind of array."""


class Array(NamedTuple):
    """The memory of an array argument."""

    owner: Any
    data: np.ndarray
    grad: np.ndarray | None = None
    element_shape: tuple[int, ...] | None = None  # None if the array does not say which axes are its elements'
    why_copied: str = ""  # says of the argument why `data` is only good for reading


def view_of(value: Any, subject: str, wants_grad: bool) -> Array:
    """Returns views of an argument's memory. `subject` names the parameter in errors."""
    if isinstance(value, np.ndarray):
        foreign.warn_of_mask(value, subject)
        return Array(value, value)
    if isinstance(value, Ndarray):
        has_grad = wants_grad and value.grad is not None
        return Array(value, value._array, value.grad._array if has_grad else None, value._element_shape)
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


def _foreign_view(value: Any, wants_grad: bool) -> Array | None:
    if foreign.is_tensor(value):
        return _tensor_view(value, wants_grad)
    if isinstance(value, np.generic):
        return None
    try:
        return Array(value, np.asarray(memoryview(value)))
    except (BufferError, TypeError):
        if not hasattr(value, "__dlpack__"):
            return None
    data, is_copy = foreign.dlpack_memory(value)
    return Array(value, data, why_copied="offers only a copy of itself through DLPack" if is_copy else "")


def _tensor_view(tensor: Any, wants_grad: bool) -> Array:
    data = foreign.tensor_memory(tensor)
    # As in Taichi, a leaf has a gradient after a launch even if the kernel leaves it at zero.
    grad = tensors.gradient_of(tensor) if tensor.requires_grad and (wants_grad or tensor.is_leaf) else None
    array = Array(tensor, data, foreign.tensor_memory(grad) if wants_grad and grad is not None else None)
    if tensor.is_neg():
        return array._replace(data=np.asarray(-data), why_copied="is negated lazily until resolve_neg() is called")
    return array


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
