"""Zeroed, aligned blocks of memory for fields and ndarrays."""

import itertools
from collections.abc import Sequence

import numpy as np

from taichi_go import _limits, _native
from taichi_go._schema import MARGIN

_CACHE_LINE = 64
_MAP_FROM = 1 << 20
_HUGE_PAGES_FROM = 4 << 20

# Mappings start on page boundaries, so equal indices of different fields would compete for one cache set. Each block
# therefore starts an odd number of lines after the last, within the span that a second-level cache's sets cover.
_STAGGER_STEP = 73 * _CACHE_LINE
_STAGGER_SPAN = 64 << 10
_mapping_numbers = itertools.count()


def allocate(nbytes: int) -> np.ndarray:
    """Return `nbytes` zero bytes that start on a cache line. Large blocks cost memory only where they are touched."""
    if nbytes < _MAP_FROM:
        padded = np.zeros(nbytes + 2 * MARGIN + _CACHE_LINE, np.uint8)
        start = MARGIN + -padded.ctypes.data % _CACHE_LINE
    else:
        require_room(nbytes)
        start = MARGIN + next(_mapping_numbers) * _STAGGER_STEP % _STAGGER_SPAN
        padded = _map(start + nbytes + MARGIN)
    return padded[start : start + nbytes]


def reserve_sparse(nbytes: int, fixed_bytes: int, table: Sequence[int]) -> np.ndarray:
    """Like `allocate`, for a tree whose pools follow a fixed part and its table. It may be larger than the machine."""
    require_room(fixed_bytes)
    try:
        pages = _native.Pages(nbytes + 2 * MARGIN, fixed_bytes + 2 * MARGIN)
    except (MemoryError, OverflowError):
        raise MemoryError(
            f"cannot reserve {nbytes / 2**30:,.1f} GiB of addresses for a sparse layout; "
            "a lower sparse_memory_MB in ti.init needs fewer"
        ) from None
    pages.expect_use_throughout(False)  # One touched byte would otherwise cost megabytes.
    arena = np.asarray(pages)[MARGIN : MARGIN + nbytes]
    arena.view(np.int64)[: len(table)] = table
    _native.sparse_open(arena)
    return arena


def default_sparse_bytes() -> int:
    """Return how much the active blocks of one tree may take: three quarters of the machine, or of the container."""
    return min(_limits.memory_limit(), 1 << 40) * 3 // 4


def require_room(nbytes: int) -> None:
    """Refuse a block that the machine or the container could not hold: filling it would get the process killed."""
    if nbytes >= _MAP_FROM and nbytes > (spare := _limits.spare_memory()):
        raise MemoryError(
            f"{nbytes >> 20:,} MiB are needed, and this machine or container has {spare >> 20:,} MiB to give"
        )


def _map(nbytes: int) -> np.ndarray:
    try:
        pages = _native.Pages(nbytes, nbytes)
    except (MemoryError, OverflowError):
        raise MemoryError(f"cannot allocate {nbytes / 2**30:,.1f} GiB: the system refuses") from None
    if nbytes >= _HUGE_PAGES_FROM:
        pages.expect_use_throughout(True)
    return np.asarray(pages)
