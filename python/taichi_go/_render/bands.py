"""Sorting shapes into the vertical bands of a frame."""

from typing import Any

import numpy as np

import taichi_go as ti
from taichi_go._launch.kernel import library_kernel
from taichi_go._media.pixels import Array

from .types import Scalars, Span, Spans, Static

BAND = 16  # Columns in a band: its pixels fit the second-level cache.
_FARTHEST = 1e15  # Squares of larger coordinates would overflow.


@ti.func
def covered(low: Any, high: Any, first: int, stop: int) -> Any:
    """The part of range(first, stop) whose pixel centres lie between `low` and `high`."""
    begin = ti.min(ti.max(ti.ceil(low - 0.5), first), stop)
    end = ti.min(ti.max(ti.floor(high + 0.5), first), stop)
    return int(begin), int(end)


@ti.func
def columns(low: Any, high: Any, band: int) -> Any:
    """`covered` for the columns of one band, counted from its left edge."""
    return covered(low - band * BAND, high - band * BAND, 0, BAND)


@ti.func
def is_finite(value: Any) -> Any:
    """Shapes of a simulation that blew up are skipped: their bounds would cover the whole frame."""
    return ti.abs(value).sum() < _FARTHEST


@ti.func
def bands_of(low: Any, high: Any, size: Any) -> Any:
    """The range of bands that a box touches in a frame of `size`."""
    left, right = covered(low.x, high.x, 0, size.x)
    bottom, top = covered(low.y, high.y, 0, size.y)
    span = Span(0, 0)
    if left < right and bottom < top:
        span = Span(left // BAND, (right - 1) // BAND + 1)
    return span


@ti.func
def own_or_shared(values: Static, k: int) -> Any:
    """`values` holds one entry for each item, or a single one for all."""
    return values[ti.min(k, values.shape[0] - 1)]


@library_kernel
def _count(spans: Spans, starts: Scalars) -> int:
    """Leave in starts[b + 1] the place where band b's list begins."""
    ti.loop_config(serialize=True)
    for k in range(spans.shape[0]):
        for band in range(spans[k].x, spans[k].y):
            starts[band + 1] += 1
    total = 0
    ti.loop_config(serialize=True)
    for slot in range(starts.shape[0]):
        count = starts[slot]
        starts[slot] = total
        total += count
    return total


@library_kernel
def _distribute(spans: Spans, starts: Scalars, shapes: Scalars) -> None:
    ti.loop_config(serialize=True)
    for k in range(spans.shape[0]):
        for band in range(spans[k].x, spans[k].y):
            slot = starts[band + 1]
            shapes[slot] = k
            starts[band + 1] = slot + 1


def empty_spans(count: int) -> Array:
    return np.empty((count, 2), np.int32)


def sort(spans: Array, band_count: int) -> tuple[Array, Array]:
    """A counting sort: band b draws shapes[starts[b]:starts[b + 1]], in their given order."""
    starts = np.zeros(band_count + 1, np.int32)
    shapes = np.empty(max(_count(spans, starts), 1), np.int32)
    _distribute(spans, starts, shapes)
    return starts, shapes
