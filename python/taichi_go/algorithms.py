"""Sorting and prefix sums of one-dimensional fields and arrays, in place."""

import contextlib as _contextlib
import operator as _operator
from collections.abc import Iterator as _Iterator
from concurrent.futures import ThreadPoolExecutor as _ThreadPoolExecutor
from typing import Any as _Any

import numpy as _np

from taichi_go import _dtypes, _ops, _runtime
from taichi_go._data import Field as _Field
from taichi_go._data import Ndarray as _Ndarray
from taichi_go._data import StructField as _StructField
from taichi_go._data import watching as _watching
from taichi_go._errors import TaichiRuntimeError as _TaichiRuntimeError
from taichi_go._errors import TaichiRuntimeTypeError as _TaichiRuntimeTypeError
from taichi_go._launch.kernel import library_kernel as _library_kernel
from taichi_go.types import NDArray as _NDArray

__all__ = ["PrefixSumExecutor", "parallel_sort"]

_BLOCK = 1 << 16  # The least work that is worth a thread.


def parallel_sort(keys: _Any, values: _Any = None) -> None:
    """Sort `keys` in ascending order, NaNs last, and move the elements of `values` with them.

    Equal keys keep their order. `values` may hold vectors, matrices or structs.
    """
    with _editing(keys, "keys", scalars=True) as key_array:
        if values is None:
            _sort_in_pieces(key_array)
            return
        with _contextlib.ExitStack() as stack:
            columns = [stack.enter_context(_editing(each, "values", scalars=False)) for each in _leaves(values)]
            if len(columns[0]) != len(key_array):
                raise _TaichiRuntimeError(f"there are {len(key_array)} keys, but {len(columns[0])} values")
            order = _np.argsort(key_array, kind="stable")
            # All are gathered before any is written, since the keys may be among the values.
            for column, moved in [(column, column[order]) for column in (key_array, *columns)]:
                column[...] = moved


class PrefixSumExecutor:
    """Computes inclusive prefix sums of the first `length` elements of a field or an array."""

    def __init__(self, length: int) -> None:
        self.sorting_length = _operator.index(length)
        if length < 0:
            raise ValueError(f"length must not be negative, and is {length}")

    def run(self, input_arr: _Any) -> None:
        """Replace each element by the sum of itself and all before it. Integers wrap around."""
        length = self.sorting_length
        with _editing(input_arr, "input_arr", scalars=True) as array:
            if len(array) < length:
                raise _TaichiRuntimeError(f"the executor sums {length} elements, but was given only {len(array)}")
            if length > 0:
                _scan(array[:length], _np.zeros(-(-length // _BLOCK), array.dtype))


@_library_kernel
def _scan(array: _NDArray, starts: _NDArray) -> None:
    blocks = starts.shape[0]
    _ops.loop_config(block_dim=1)
    for block in range(1, blocks):
        total = _ops.zero(array[0])
        for k in range((block - 1) * _BLOCK, block * _BLOCK):
            total += array[k]
        starts[block] = total
    _ops.loop_config(serialize=True)
    for block in range(1, blocks):
        starts[block] += starts[block - 1]
    _ops.loop_config(block_dim=1)
    for block in range(blocks):
        first, total = block * _BLOCK, starts[block]
        for k in range(_ops.min(_BLOCK, array.shape[0] - first)):
            total += array[first + k]
            array[first + k] = total


def _sort_in_pieces(array: _np.ndarray) -> None:
    """Split at medians until each thread has a piece to sort. NumPy releases the GIL for both steps."""
    threads = min(_runtime.config().cpu_max_num_threads, len(array) // _BLOCK)
    if threads < 2:
        array.sort()
        return

    def halves(piece: _np.ndarray) -> tuple[_np.ndarray, _np.ndarray]:
        middle = len(piece) // 2
        piece.partition(middle)
        return piece[:middle], piece[middle:]

    with _ThreadPoolExecutor(threads) as pool:
        pieces = [array]
        while 2 * len(pieces) <= threads:
            pieces = [half for pair in pool.map(halves, pieces) for half in pair]
        list(pool.map(_np.ndarray.sort, pieces))


def _leaves(container: _Any) -> list[_Any]:
    if isinstance(container, _StructField):
        return [leaf for member in container.field_dict.values() for leaf in _leaves(member)]
    return [container]


def _has_derivative(owner: _Any) -> bool:
    return any(owner._placed_derivative(role) is not None for role in ("grad", "dual"))


@_contextlib.contextmanager
def _editing(container: _Any, name: str, scalars: bool) -> _Iterator[_np.ndarray]:
    """Give the elements as a NumPy array, and keep the changes made to it."""
    if isinstance(container, _StructField) or not isinstance(container, _Field | _Ndarray | _np.ndarray):
        raise _TaichiRuntimeTypeError(f"{name} must be a field or an array of numbers, not {type(container).__name__}")
    shared = container if isinstance(container, _np.ndarray) else container._shared_array()
    array = container.to_numpy() if shared is None else shared  # type: ignore[union-attr]
    if len(container.shape) != 1 or (scalars and array.ndim != 1):
        raise _TaichiRuntimeError(f"{name} must have one axis, but its shape is {array.shape}")
    _dtypes.require_real(array)
    owners = [] if isinstance(container, _np.ndarray) else list(container._scalars())
    _watching.current.rearrange("ti.algorithms", [each for each in owners if _has_derivative(each)])
    with _watching.current.write(owners):
        yield array
        if shared is None:
            container.from_numpy(array)  # type: ignore[union-attr]
