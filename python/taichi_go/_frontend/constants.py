"""The transformer's questions about NumPy's arrays and types, and the tables in which it keeps constants."""

from typing import Any

import numpy as np

from taichi_go import _dtypes, _tracing
from taichi_go._data import tables
from taichi_go._data.axes import MAX_EXTENT
from taichi_go._errors import TaichiTypeError


def numpy_type(dtype: Any) -> _dtypes.DataType | None:
    """Return the scalar type that NumPy means by `dtype`, or None if kernels have none."""
    return dtype if isinstance(dtype, _dtypes.DataType) else _dtypes.BY_NUMPY.get(np.dtype(dtype).newbyteorder("="))


def table(array: np.ndarray, longest_listed: int) -> Any:
    """Return a field with an array's entries, and their bits if they are few. Records give a dict of those."""
    if array.dtype.names:
        numeric = [name for name in array.dtype.names if numpy_type(array.dtype[name])]
        if numeric:
            return {name: table(array[name], longest_listed) for name in numeric}
    dtype = numpy_type(array.dtype)
    if dtype is None or array.size > MAX_EXTENT:
        raise TaichiTypeError(
            "A NumPy array that a kernel indexes at run time must hold fewer than 2**31 integers, floats or truth "
            f"values, but this one has {array.size:,} of {array.dtype}."
        )
    listed = np.ascontiguousarray(array, dtype.numpy).ravel() if array.size <= longest_listed else np.empty(0, np.int8)
    return _stored(array, dtype), listed.view(f"i{listed.itemsize}").tolist()


def table_of_bits(dtype: _dtypes.DataType, bits: tuple[int, ...]) -> Any:
    """Return a field whose entries have these bits."""
    return _stored(np.array(bits, np.int64).astype(f"u{dtype.numpy.itemsize}").view(dtype.numpy), dtype)


def _stored(values: np.ndarray, dtype: _dtypes.DataType) -> Any:
    return _tracing.current.session.outside_the_kernel(tables.store, values, dtype)
