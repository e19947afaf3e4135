"""Copies and fills of whole arrays, arranged so that NumPy's inner loop is never over one short vector."""

import contextlib
import math
import threading
from typing import Any

import numpy as np

from taichi_go import _runtime

_FEW_ENTRIES = 4
_SLAB_BYTES = 256 << 10
_TILE_ELEMENTS = 1024
_BYTES_A_THREAD = 4 << 20  # repays starting one
_MOST_THREADS = 4  # fill the memory bus


def copy(target: np.ndarray, source: np.ndarray, element_rank: int) -> None:
    """Copy between arrays of one shape, whose last `element_rank` axes are those of a vector or matrix."""
    element_shape = target.shape[target.ndim - element_rank :]
    is_plain = target.flags.c_contiguous and source.flags.c_contiguous
    is_interleaved = 0 < element_rank < target.ndim and math.prod(element_shape) <= _FEW_ENTRIES
    is_large = target.nbytes >= 2 * _BYTES_A_THREAD
    if is_large and is_plain and target.dtype == source.dtype and not np.may_share_memory(target, source):
        _copy_on_threads(target.reshape(-1), source.reshape(-1))
        return
    if is_plain or not is_interleaved or np.may_share_memory(target, source):
        np.copyto(target, source, casting="unsafe")
        return
    # One entry at a time, in slabs that stay in the cache from one entry to the next.
    positions = list(np.ndindex(element_shape))
    rows = max(1, _SLAB_BYTES * len(target) // target.nbytes)
    for start in range(0, len(target), rows):
        for position in positions:
            part: Any = (slice(start, start + rows), ..., *position)
            np.copyto(target[part], source[part], casting="unsafe")


def _copy_on_threads(target: np.ndarray, source: np.ndarray) -> None:
    """One core cannot keep memory busy. NumPy releases the GIL while it copies."""
    count = min(target.nbytes // _BYTES_A_THREAD, _runtime.config().cpu_max_num_threads, _MOST_THREADS)
    parts = list(zip(np.array_split(target, count), np.array_split(source, count)))
    helpers = []
    try:
        with contextlib.suppress(RuntimeError):  # Where no thread can start, this one copies the rest.
            while len(parts) > 1:
                helper = threading.Thread(target=np.copyto, args=parts[-1])
                helper.start()
                helpers.append(helper)
                parts.pop()
        for part in parts:
            np.copyto(*part)
    finally:
        for helper in helpers:
            helper.join()


def fill(target: np.ndarray, element: np.ndarray) -> None:
    """Store a scalar, vector or matrix of the target's type in all of its elements."""
    if element.ndim == 0:
        if target.flags.c_contiguous and not any(element.tobytes()):
            target.reshape(-1).view(np.uint8).fill(0)  # memset
        else:
            target.fill(element[()])
    elif target.flags.c_contiguous and target.size >= _TILE_ELEMENTS * element.size:
        flat, tile = target.reshape(-1), np.tile(element.ravel(), _TILE_ELEMENTS)
        whole = flat.size - flat.size % tile.size
        flat[:whole].reshape(-1, tile.size)[...] = tile
        flat[whole:] = tile[: flat.size - whole]
    else:
        copy(target, np.broadcast_to(element, target.shape), element.ndim)
