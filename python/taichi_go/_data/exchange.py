"""How fields and ndarrays trade whole arrays with NumPy, DLPack and PyTorch."""

import math
from typing import Any, NoReturn

import numpy as np

from taichi_go import _dtypes, _makers, _tracing
from taichi_go._data import bulk, foreign
from taichi_go._data.indexing import squeezed
from taichi_go._errors import UnsupportedError

_DLPACK_CPU = 1
_MOST_SHOWN = 1 << 27  # numbers; a sparse field may be far larger than memory


def is_picture(shape: tuple[int, ...], element_shape: tuple[int, ...] | None) -> bool:
    """Tell whether elements can be shown as the pixels of an image. Those of a struct have no shape."""
    if element_shape is None or not 0 < math.prod(shape + element_shape) <= _MOST_SHOWN:
        return False
    return (
        len(shape) == 2
        and element_shape in ((), (1,), (2,), (3,), (4,))
        or shape[2:] + element_shape in ((3,), (4,))
        and len(shape) == 3
    )


class Exchange:
    """Everything that follows from `to_numpy` and `from_numpy`."""

    shape: Any

    def to_numpy(self, *args: Any, **kwargs: Any) -> Any:
        """Return the elements as a NumPy array."""
        raise NotImplementedError

    def from_numpy(self, arr: Any) -> None:
        """Copy the elements from an array of the same shape, converting their type."""
        raise NotImplementedError

    def to_torch(self, device: Any = None, keep_dims: bool = False) -> Any:
        """Return a copy of the elements as a PyTorch tensor on `device`."""
        values = self.to_numpy(keep_dims=True, copy=None) if keep_dims else self.to_numpy(copy=None)
        # In PyTorch's own memory, since a tensor that borrows NumPy's cannot be resized.
        tensor, memory = foreign.tensor_of(values)
        bulk.copy(memory, values, values.ndim - len(self.shape))
        return tensor if device is None else tensor.to(device)

    def from_torch(self, arr: Any) -> None:
        """Copy the elements from a PyTorch tensor of the same shape, on any device."""
        self.from_numpy(arr)

    def to_paddle(self, place: Any = None, keep_dims: bool = False) -> NoReturn:
        """Not supported."""
        raise UnsupportedError("Paddle is not supported; go through to_numpy()")

    def from_paddle(self, arr: Any) -> NoReturn:
        """Not supported."""
        raise UnsupportedError("Paddle is not supported; go through from_numpy()")

    def _repr_png_(self) -> bytes | None:
        """Return what a notebook shows for two axes of numbers or colours."""
        return _makers.picture(self) if self._is_picture() else None

    def _is_picture(self) -> bool:
        raise NotImplementedError

    def _shared_array(self) -> np.ndarray | None:
        """Return the elements without a copy, if the layout allows."""
        raise NotImplementedError

    def _copied_array(self) -> np.ndarray:
        raise NotImplementedError

    def _export(self, dtype: Any, copy: bool | None) -> np.ndarray:
        """Return the elements; `copy` means what it does to `numpy.array`."""
        if not _tracing.is_interpreting():
            _tracing.require_python_scope("to_numpy()")
        shared = None if copy else self._shared_array()
        if dtype is not None:
            dtype = dtype.numpy if isinstance(dtype, _dtypes.DataType) else np.dtype(dtype)
        if copy is False and (shared is None or (dtype is not None and dtype != shared.dtype)):
            reason = "the layout is blocked, sparse or scattered" if shared is None else f"they are not of type {dtype}"
            raise ValueError(f"the elements cannot be shared without a copy: {reason}")
        # A view of the view, so that the user cannot reshape or lock the one that is kept.
        return np.asarray(self._copied_array() if shared is None else shared.view(), dtype)

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> np.ndarray:
        return self._export(dtype, copy)

    def __dlpack__(self, **options: Any) -> Any:
        copy = options.pop("copy", None)
        # NumPy marks a capsule as a copy only if it makes that itself, and only a versioned capsule has marks.
        is_marked = options.get("max_version") is not None and copy is not False
        try:
            array = self._export(None, None if is_marked else copy)
        except ValueError as error:
            raise BufferError(str(error)) from None
        if is_marked and (copy or self._shared_array() is None):
            options["copy"] = True
        return array.__dlpack__(**options)

    def __dlpack_device__(self) -> tuple[int, int]:
        return (_DLPACK_CPU, 0)

    def __iter__(self) -> Any:
        raise NotImplementedError("looping over a field or an ndarray works in kernels only; use to_numpy() here")

    def __copy__(self) -> Any:
        return self


def as_whole(source: Any, shape: tuple[int, ...], element_shape: tuple[int, ...]) -> np.ndarray:
    """Check that `source` can fill a whole field or ndarray, and return it with exactly the right axes."""
    _tracing.require_python_scope("from_numpy()")
    values = foreign.values_of(source, "from_numpy()")
    _dtypes.require_real(values)
    wanted = shape + element_shape
    if values.shape == wanted:
        return values
    leading, trailing = values.shape[: len(shape)], values.shape[len(shape) :]
    if not element_shape or leading != shape or squeezed(trailing) != squeezed(element_shape):
        raise ValueError(f"expected an array of shape {wanted}, got one of shape {values.shape}")
    return values.reshape(wanted)
