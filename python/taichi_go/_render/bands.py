"""Sorting shapes into the vertical bands of a frame."""

from typing import Any

import numpy as np

from taichi_go._launch.kernel import library_kernel
from taichi_go._media.pixels import Array
from taichi_go._render import language as ti

from .types import Extent, Extents, Scalars, Static

BAND = 8  # Columns in a band.
_FARTHEST = 1e15  # Squares of larger coordinates would overflow.


@ti.func
def covered(low: Any, high: Any, first: int, stop: int) -> Any:
    """The part of range(first, stop) whose pixel centres lie between `low` and `high`."""
    begin = ti.min(ti.max(ti.ceil(low - 0.5), first), stop)
    end = ti.min(ti.max(ti.floor(high + 0.5), first), stop)
    return int(begin), int(end)


@ti.func
def is_finite(value: Any) -> Any:
    """Shapes of a simulation that blew up are skipped: their bounds would cover the whole frame."""
    return ti.abs(value).sum() < _FARTHEST


@ti.func
def extent_of(low: Any, high: Any, width: int, height: int, is_visible: Any) -> Any:
    """What a box touches in a frame of the given size."""
    left, right = covered(low.x, high.x, 0, width)
    bottom, top = covered(low.y, high.y, 0, height)
    extent = Extent(left // BAND, (right - 1) // BAND + 1, bottom, top)
    return ti.select(is_visible and left < right and bottom < top, extent, 0)


@ti.func
def rows_within(per_x: Any, per_y: Any, base: Any, band: int, extent: Any) -> Any:
    """The rows of a band in which per_x * x + per_y * y + base can be positive for all three edges of a triangle."""
    best_x = ti.select(per_x > 0, band * BAND + BAND - 0.5, band * BAND + 0.5)
    limits = -(per_x * best_x + base) / per_y
    low, high = ti.select(per_y > 0, limits, -1).max(), ti.select(per_y < 0, limits, extent.w).min()
    return covered(low, high, extent.z, extent.w)


@ti.func
def own_or_shared(values: Static, k: int) -> Any:
    """`values` holds one entry for each item, or a single one for all."""
    return values[ti.min(k, values.shape[0] - 1)]


@library_kernel
def _count(extents: Extents, starts: Scalars) -> int:
    """Leave in starts[b + 1] the place where band b's list begins."""
    # Noting where each shape's bands begin and end spares a loop whose length no processor could predict.
    ti.loop_config(serialize=True)
    for k in range(extents.shape[0]):
        starts[extents[k].x + 1] += 1
        starts[extents[k].y + 1] -= 1
    total, count = 0, 0
    ti.loop_config(serialize=True)
    for slot in range(starts.shape[0]):
        count += starts[slot]
        starts[slot] = total
        total += count
    return total


@library_kernel
def _distribute(extents: Extents, starts: Scalars, shapes: Scalars) -> None:
    ti.loop_config(serialize=True)
    for k in range(extents.shape[0]):
        ti.loop_config(vectorize=False)  # Most shapes touch one band or two.
        for band in range(extents[k].x, extents[k].y):
            slot = starts[band + 1]
            shapes[slot] = k
            starts[band + 1] = slot + 1


def empty_extents(count: int) -> Array:
    return np.empty((count, 4), np.int32)


def sort(extents: Array, band_count: int) -> tuple[Array, Array, Array]:
    """A counting sort: band b draws shapes[starts[b]:starts[b + 1]], in their given order.

    Returns (starts, shapes, extents), as the drawing kernels take them.
    """
    starts = np.zeros(band_count + 2, np.int32)
    shapes = np.empty(_count(extents, starts), np.int32)
    _distribute(extents, starts, shapes)
    return starts, shapes, extents
