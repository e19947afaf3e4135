"""Ndarrays: contiguous arrays that are passed to kernels as arguments, so one compiled kernel serves any extents."""

import math
from typing import TYPE_CHECKING, Any

import numpy as np

from taichi_go import _dtypes, _native, _runtime, _tracing
from taichi_go._data import bulk, indexing, memory, slices, watching
from taichi_go._data.axes import MAX_AXES, MAX_EXTENT, integers
from taichi_go._data.exchange import Exchange, as_whole, is_picture
from taichi_go._data.field import reduce
from taichi_go._data.storage import ArrayStorage
from taichi_go._data.struct_ndarray import StructNdarray
from taichi_go._errors import TaichiRuntimeError
from taichi_go._matrix import live_view
from taichi_go.types._annotations import NdarrayType
from taichi_go.types._matrix_type import MatrixType, check_element_shape, matrix, vector
from taichi_go.types._struct_type import StructType


class Ndarray(Exchange):
    """An array for parameters annotated `ti.types.ndarray()`. `ti.ndarray` makes one."""

    def __init__(self, dtype: Any, shape: Any, element_shape: tuple[int, ...], needs_grad: bool) -> None:
        _tracing.require_python_scope("making an ndarray")
        _runtime.config()
        self.dtype = _dtypes.resolve(dtype)
        self.shape = _check_shape(shape)
        if needs_grad and self.dtype.numpy.kind != "f":
            raise TaichiRuntimeError(f"needs_grad=True is for floating-point ndarrays, and this one holds {self.dtype}")
        self._element_shape = check_element_shape(element_shape)
        self._least = (0,) * len(self.shape)
        whole = self.shape + self._element_shape
        block = memory.allocate(math.prod(whole) * self.dtype.numpy.itemsize)
        self._array: np.ndarray = block.view(self.dtype.numpy).reshape(whole)
        self.grad: Any = ndarray(self.element_type, self.shape) if needs_grad else None

    @property
    def element_shape(self) -> tuple[int, ...]:
        """The shape of one element: `()`, `(n,)` or `(n, m)`."""
        return self._element_shape

    @property
    def element_type(self) -> Any:
        """The scalar, vector or matrix type of one element."""
        sizes: Any = self._element_shape
        if not sizes:
            return self.dtype
        tensor = vector(sizes[0], self.dtype) if len(sizes) == 1 else matrix(sizes[0], sizes[1], self.dtype)
        tensor.shape = _CallableShape(sizes)
        return tensor

    def get_type(self) -> Any:
        """Return the annotation that this ndarray matches exactly."""
        return NdarrayType(self.element_type, len(self.shape), needs_grad=self.grad is not None)

    def fill(self, val: Any) -> None:
        """Set every element to `val`. A number fills every entry of a vector or matrix."""
        _tracing.require_python_scope("fill() of an ndarray")
        element = indexing.as_element(val, self.dtype, self._element_shape)
        with watching.current.write([self]):
            bulk.fill(self._array, element)

    def copy_from(self, other: "Ndarray") -> None:
        """Copy the elements of an ndarray of the same shape, converting their type."""
        if not isinstance(other, Ndarray):
            raise TypeError(f"copy_from() takes an ndarray, not {type(other).__name__}; for others use from_numpy()")
        values = as_whole(other._array, self.shape, self._element_shape)
        with watching.current.copy([(self, other)]):
            self.from_numpy(values)

    def to_numpy(self, dtype: Any = None, *, copy: bool | None = True) -> np.ndarray:
        """Return the elements, with the axes of a vector or matrix last. `copy=False` gives a view of the memory."""
        watching.current.read(self)
        return self._export(dtype, copy)

    def from_numpy(self, arr: Any) -> None:
        """Copy the elements from an array of the same shape, converting their type."""
        values = as_whole(arr, self.shape, self._element_shape)
        with watching.current.assign(self, arr):
            bulk.copy(self._array, values, len(self._element_shape))

    def _is_picture(self) -> bool:
        return is_picture(self.shape, self._element_shape)

    def _open(self) -> ArrayStorage:
        return ArrayStorage(self._array)

    def _scalars(self) -> list["Ndarray"]:
        return [self]

    def _placed_derivative(self, role: str) -> "Ndarray | None":
        return self.grad if role == "grad" else None

    def _shared_array(self) -> np.ndarray:
        return self._array

    def _copied_array(self) -> np.ndarray:
        return self._array.copy()

    def _locate(self, key: Any) -> Any:
        _tracing.require_python_scope("subscripting an ndarray in a plain Python function")
        return indexing.locate(key, self.shape, self._least)

    def _get_element_size(self) -> int:
        return math.prod(self._element_shape) * self.dtype.numpy.itemsize

    def _get_nelement(self) -> int:
        return math.prod(self.shape)

    def __reduce__(self) -> tuple[Any, ...]:
        return reduce(self)

    if TYPE_CHECKING:

        def __getitem__(self, key: Any) -> Any: ...
        def __setitem__(self, key: Any, value: Any) -> None: ...


class _CallableShape(tuple[int, ...]):
    """In Taichi the `shape` of an ndarray's element type is a method, as it is of a scalar type."""

    def __call__(self) -> list[int]:
        return list(self)


def _check_shape(shape: Any) -> tuple[int, ...]:
    try:
        extents = integers(shape, "a shape")
        if len(extents) <= MAX_AXES and all(0 < extent <= MAX_EXTENT for extent in extents):
            return extents
    except TypeError:
        pass
    raise TaichiRuntimeError(f"an ndarray's shape is up to {MAX_AXES} integers from 1 to 2**31 - 1, not {shape!r}")


class ScalarNdarray(_native.Cells, Ndarray):
    """An ndarray of numbers. `[]` with plain integers is served in C; `_get_item` and `_set_item` take the rest."""

    def __init__(self, dtype: Any, arr_shape: Any, needs_grad: bool = False) -> None:
        Ndarray.__init__(self, dtype, arr_shape, (), needs_grad)

    def _get_item(self, key: Any) -> Any:
        if slices.is_slice(key):
            return slices.read(self, key)
        index = self._locate(key)
        watching.serve_in_c(self, self._array)
        if index is None:
            value = self.dtype._convert(0)
        else:
            value = self._array[index].item()
            watching.current.read(self, index)
        return int(value) if isinstance(value, bool) else value

    def _set_item(self, key: Any, value: Any) -> None:
        if slices.is_slice(key):
            slices.write(self, key, value)
            return
        index = self._locate(key)
        watching.serve_in_c(self, self._array)
        if index is not None:
            number = self.dtype._convert(value)
            with watching.current.write([self], index):
                self._array[index] = number

    def __repr__(self) -> str:
        return f"<ti.ndarray of {self.dtype}, shape={self.shape}>"


class _TensorNdarray(Ndarray):
    """An ndarray whose `[]` gives live views of vectors or matrices."""

    def __getitem__(self, key: Any) -> Any:
        if slices.is_slice(key):
            return slices.read(self, key)
        index = self._locate(key)
        if index is None:
            return live_view(np.zeros(self._element_shape, self.dtype.numpy))
        element = live_view(self._array[index])
        return element if watching.current is watching.NOBODY else self._watched(element, index)

    def _watched(self, element: Any, index: tuple[int, ...]) -> Any:
        return watching.watched_element(element, [(self, index + entry) for entry in np.ndindex(self._element_shape)])

    def __setitem__(self, key: Any, value: Any) -> None:
        if slices.is_slice(key):
            slices.write(self, key, value)
            return
        index = self._locate(key)
        if index is None:
            return
        element = indexing.as_element(value, self.dtype, self._element_shape)
        if watching.current is watching.NOBODY:
            self._array[index] = element
        else:
            self._watched(live_view(self._array[index]), index).fill(element)


class VectorNdarray(_TensorNdarray):
    """An ndarray of vectors of `n` entries."""

    def __init__(self, n: int, dtype: Any, shape: Any, needs_grad: bool = False) -> None:
        self.n = n
        super().__init__(dtype, shape, (n,), needs_grad)

    def __repr__(self) -> str:
        return f"<ti.Vector.ndarray of {self.n} {self.dtype}, shape={self.shape}>"


class MatrixNdarray(_TensorNdarray):
    """An ndarray of `n` by `m` matrices."""

    def __init__(self, n: int, m: int, dtype: Any, shape: Any, needs_grad: bool = False) -> None:
        self.n, self.m = n, m
        super().__init__(dtype, shape, (n, m), needs_grad)

    def __repr__(self) -> str:
        return f"<ti.Matrix.ndarray of {self.n}x{self.m} {self.dtype}, shape={self.shape}>"


def ndarray(dtype: Any, shape: Any, needs_grad: bool = False) -> Any:
    """Return a new ndarray of zeros, whose elements have the scalar, vector, matrix or struct type `dtype`."""
    if isinstance(dtype, StructType) and dtype.members:
        members = {
            name: ndarray(member, shape, needs_grad and has_floats(member)) for name, member in dtype.members.items()
        }
        return StructNdarray(dtype, members)
    if isinstance(dtype, MatrixType):
        return dtype.ndarray(shape, needs_grad)
    if _dtypes.lookup(dtype) is None:
        raise TaichiRuntimeError(f"the elements of an ndarray are scalars, vectors, matrices or structs, not {dtype!r}")
    return ScalarNdarray(dtype, shape, needs_grad)


def over(array: np.ndarray, element_shape: tuple[int, ...]) -> Ndarray:
    """Return an ndarray, good only as an argument, whose vectors or matrices are the last axes of a NumPy array."""
    view = _TensorNdarray.__new__(_TensorNdarray)
    view._array, view._element_shape, view.grad = array, element_shape, None
    view.dtype, view.shape = _dtypes.resolve(array.dtype), array.shape[: -len(element_shape)]
    return view


def has_floats(dtype: Any) -> bool:
    """Tell whether an element type has anything that could have a gradient."""
    if isinstance(dtype, StructType):
        return any(map(has_floats, dtype.members.values()))
    return _dtypes.resolve(dtype.dtype if isinstance(dtype, MatrixType) else dtype).numpy.kind == "f"
