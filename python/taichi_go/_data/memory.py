"""Zeroed, aligned blocks of memory for fields and ndarrays."""

import contextlib
import itertools
import mmap

import numpy as np

from taichi_go import _limits
from taichi_go._schema import MARGIN

_CACHE_LINE = 64
_MAP_NORESERVE = getattr(mmap, "MAP_NORESERVE", 0x4000)  # Python names it from 3.13 on.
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
        padded = np.frombuffer(_map(start + nbytes + MARGIN), np.uint8)
    return padded[start : start + nbytes]


def reserve(nbytes: int) -> np.ndarray:
    """Like `allocate`, for a block of which only a little will be touched. It may be larger than the machine."""
    try:
        mapping = mmap.mmap(-1, nbytes + 2 * MARGIN, flags=mmap.MAP_PRIVATE | mmap.MAP_ANONYMOUS | _MAP_NORESERVE)
    except (OSError, OverflowError) as error:
        raise MemoryError(
            f"cannot reserve {nbytes / 2**30:,.1f} GiB of addresses for a sparse layout ({error}); "
            "a lower sparse_memory_MB in ti.init needs fewer"
        ) from None
    with contextlib.suppress(OSError):  # One touched byte would otherwise cost megabytes.
        mapping.madvise(mmap.MADV_NOHUGEPAGE)
    return np.frombuffer(mapping, np.uint8)[MARGIN : MARGIN + nbytes]


def default_sparse_bytes() -> int:
    """Return how much the active blocks of one tree may take: three quarters of the machine, or of the container."""
    return min(_limits.memory_limit(), 1 << 40) * 3 // 4


def require_room(nbytes: int) -> None:
    """Refuse a block that the machine or the container could not hold: filling it would get the process killed."""
    if nbytes >= _MAP_FROM and nbytes > (spare := _limits.spare_memory()):
        raise MemoryError(
            f"{nbytes >> 20:,} MiB are needed, and this machine or container has {spare >> 20:,} MiB to give"
        )


def _map(nbytes: int) -> mmap.mmap:
    try:
        # Private, so that a forked child gets its own copy, as it does of any other Python object.
        mapping = mmap.mmap(-1, nbytes, flags=mmap.MAP_PRIVATE | mmap.MAP_ANONYMOUS)
    except (OSError, OverflowError) as error:
        raise MemoryError(f"cannot allocate {nbytes / 2**30:,.1f} GiB: {error}") from None
    if nbytes >= _HUGE_PAGES_FROM:
        with contextlib.suppress(OSError):  # The kernel may lack huge pages.
            mapping.madvise(mmap.MADV_HUGEPAGE)
    return mapping
