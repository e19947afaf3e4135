"""Sees the memory of other libraries' arrays as NumPy arrays, and leaves those arrays as they were."""

import ctypes
import sys
from typing import Any

import numpy as np

from taichi_go import _forks
from taichi_go._warnings import warn

_NUMPY_TYPES = {np.dtype(code).name: np.dtype(code) for code in "?bhiqBHIQefdFD"}

# In a DLManagedTensorVersioned, the flags follow the version, the context and the deleter.
_DLPACK_VERSIONED, _DLPACK_FLAGS_AT, _DLPACK_IS_COPIED = b"dltensor_versioned", 24, 2
_capsule_name = ctypes.PYFUNCTYPE(ctypes.c_char_p, ctypes.py_object)(("PyCapsule_GetName", ctypes.pythonapi))
_capsule_pointer = ctypes.PYFUNCTYPE(ctypes.c_void_p, ctypes.py_object, ctypes.c_char_p)(
    ("PyCapsule_GetPointer", ctypes.pythonapi)
)


class _Memory:
    """Offers writable memory to NumPy, and keeps its owner alive."""

    def __init__(self, owner: Any, address: int, dtype: np.dtype, shape: Any, strides: Any) -> None:
        self._owner = owner
        self.__array_interface__ = {
            "version": 3,
            "data": (address, False),
            "typestr": dtype.str,
            "shape": tuple(shape),
            "strides": tuple(strides),
        }


def is_tensor(value: Any) -> bool:
    """Tell whether `value` is one of PyTorch's, without importing that."""
    torch = sys.modules.get("torch")
    return torch is not None and isinstance(value, torch.Tensor)


def plain_tensor(tensor: Any) -> Any:
    """Return a `torch.Tensor` outside autograd with the same memory and version, whatever a subclass overrides."""
    import torch

    with torch._C.DisableTorchFunctionSubclass():
        return torch.Tensor.detach(tensor)


def tensor_memory(tensor: Any) -> np.ndarray:
    """Return what a tensor stores, which lacks the sign if `tensor.is_neg()`. It raises if there is no such memory.

    `Tensor.numpy` would do nearly the same, but it forbids resizing the tensor ever again.
    """
    import torch

    if type(tensor) is not torch.Tensor:
        tensor = plain_tensor(tensor)
    if type(tensor) is not torch.Tensor:
        raise TypeError("its class has its own __torch_dispatch__")
    if not tensor.is_cpu:
        raise TypeError(f"it is on the device {tensor.device}; call .cpu() first")
    if tensor.layout != torch.strided or tensor.is_nested:
        raise TypeError("it is not a dense tensor")
    # Not np.dtype(name), which knows bfloat16 and its kin once JAX has been imported.
    dtype = _NUMPY_TYPES.get(str(tensor.dtype).removeprefix("torch."))
    if dtype is None:
        raise TypeError(f"kernels have no type for {tensor.dtype}")
    shape, strides, storage = tensor.shape, tensor.stride(), tensor.untyped_storage()
    if 0 in shape:
        return np.empty(shape, dtype)
    items = tensor.storage_offset() + 1 + sum((extent - 1) * stride for extent, stride in zip(shape, strides))
    if items * dtype.itemsize > storage.nbytes() or not storage.data_ptr():
        raise ValueError(f"it needs {items * dtype.itemsize} bytes, but its storage has been freed or shrunk")
    return np.asarray(_Memory(storage, tensor.data_ptr(), dtype, shape, [step * dtype.itemsize for step in strides]))


def tensor_of(values: np.ndarray) -> tuple[Any, np.ndarray]:
    """Return a new tensor with the shape and type of `values`, and its memory, which is not yet filled."""
    with _forks.held_off():
        import torch

    tensor = torch.empty(values.shape, dtype=getattr(torch, values.dtype.name), device="cpu")
    return tensor, tensor_memory(tensor)


def values_of(source: Any, subject: str) -> np.ndarray:
    """Return the numbers in any array, for reading at once. They may be a copy."""
    if not is_tensor(source):
        warn_of_mask(source, subject)
        return np.asarray(source)
    try:
        return _tensor_values(source)
    except (TypeError, ValueError) as error:
        raise type(error)(f"{subject} cannot read this tensor: {error}") from None


def _tensor_values(source: Any) -> np.ndarray:
    import torch

    tensor = plain_tensor(source)
    if tensor.layout != torch.strided:
        tensor = tensor.to_dense()
    if tensor.is_quantized:
        tensor = tensor.dequantize()
    tensor = tensor.cpu()
    if tensor.is_floating_point() and tensor.dtype not in (torch.float16, torch.float32, torch.float64):
        # PyTorch itself would read past a storage that is too small.
        tensor_memory(tensor.view(torch.int16 if tensor.element_size() == 2 else torch.int8))
        tensor = tensor.float()
    values = tensor_memory(tensor)
    return np.asarray(-values) if tensor.is_neg() else values


def is_masked_array(value: Any) -> bool:
    """Tell whether `value` is one of `numpy.ma`'s, without importing that."""
    masked = sys.modules.get("numpy.ma")
    return masked is not None and isinstance(value, masked.MaskedArray)


def warn_of_mask(value: Any, subject: str) -> None:
    """Warn if `value` has masked entries, which are about to be taken like any other."""
    if is_masked_array(value) and np.ma.is_masked(value):
        warn(f"{subject} was given an array with masked entries, and ignores the mask. Pass its .filled(...) or .data.")


class _Export:
    """Stands between NumPy and a DLPack producer, to ask for no copy and to learn what came."""

    def __init__(self, producer: Any) -> None:
        self._producer = producer
        self.is_versioned = self.is_copy = False

    def __dlpack__(self, **options: Any) -> Any:
        try:
            capsule = self._producer.__dlpack__(**options | {"copy": False})
        except TypeError:  # It knows only the protocol before version 1.
            capsule = self._producer.__dlpack__()
        except BufferError:
            capsule, self.is_copy = self._producer.__dlpack__(**options), True
        if _capsule_name(capsule) == _DLPACK_VERSIONED:
            flags = ctypes.c_uint64.from_address(_capsule_pointer(capsule, _DLPACK_VERSIONED) + _DLPACK_FLAGS_AT)
            self.is_versioned = True
            self.is_copy |= bool(flags.value & _DLPACK_IS_COPIED)
        return capsule

    def __dlpack_device__(self) -> Any:
        return self._producer.__dlpack_device__()


def dlpack_memory(producer: Any) -> tuple[np.ndarray, bool]:
    """Return what a producer exports, and whether that is only a copy."""
    export = _Export(producer)
    view = np.from_dlpack(export)
    address = view.ctypes.data
    # Not every producer owns up to a copy, but two copies that are alive together have two addresses.
    if export.is_copy or (view.size > 0 and np.from_dlpack(export).ctypes.data != address):
        return view, True
    if not export.is_versioned:  # The old protocol has no read-only memory, though NumPy takes all of it as such.
        view = np.asarray(_Memory(view, address, view.dtype, view.shape, view.strides))
    return view, False
