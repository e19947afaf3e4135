"""The picture being drawn."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any, TypeAlias

import numpy as np

import taichi_go as ti
from taichi_go._launch.kernel import library_kernel
from taichi_go._media.pixels import LEVEL_NUDGE, Array

from .bands import BAND
from .types import Scalars, Vec3, Vec3s

Color: TypeAlias = Sequence[float]


def floats(values: Any) -> Array:
    """`values` as the renderer's kernels take them."""
    return np.ascontiguousarray(values, np.float32)


@library_kernel
def _fill(pixels: Vec3s, red: float, green: float, blue: float) -> None:
    for k in pixels:
        pixels[k] = Vec3(red, green, blue)


@library_kernel
def _pack(bands: Vec3s, words: Scalars) -> None:
    height = bands.shape[2]
    for band, y, column in ti.ndrange(bands.shape[0], height, BAND):
        level = ti.cast(ti.min(ti.max(bands[band, column, y], 0.0), 1.0) * 255 + LEVEL_NUDGE, ti.i32)
        words[height - 1 - y, band, column] = ti.cast(level.x << 16 | level.y << 8 | level.z, ti.u32)


class Frame:
    """RGB pixels, padded on the right to a whole number of bands."""

    def __init__(self, width: int, height: int) -> None:
        self.size = (width, height)
        self.band_count = -(-width // BAND)
        self._shape = (self.band_count, BAND, height)
        self._bands = np.zeros((*self._shape, 3), np.float32)
        self._pixels = self._bands.reshape(-1, height, 3)[:width]
        self._pending_color: Color | None = None
        self._depth_is_stale = True

    def clear(self, color: Color) -> None:
        """The work is put off, since an image often covers the whole frame next."""
        self._pending_color = color
        self._depth_is_stale = True

    @property
    def bands(self) -> Array:
        """The pixels with the axes (band, column, y, channel)."""
        if self._pending_color is not None:
            _fill(self._bands.reshape(-1, 3), *self._pending_color)
            self._pending_color = None
        return self._bands

    @property
    def pixels(self) -> Array:
        """The same memory with the axes (x, y, channel)."""
        return self.unbanded(self.bands)

    def pixels_to_overwrite(self) -> Array:
        self._pending_color = None
        return self._pixels

    def unbanded(self, plane: Array) -> Array:
        return plane.reshape(-1, *plane.shape[2:])[: self.size[0]]

    @property
    def depth(self) -> Array:
        """For each pixel, by band, the distance of what it shows from the camera's plane."""
        if self._depth_is_stale:
            self._depth.fill(np.inf)
            self._depth_is_stale = False
        return self._depth

    @cached_property
    def _depth(self) -> Array:
        return np.empty(self._shape, np.float32)

    @cached_property
    def marks(self) -> Array:
        """An integer for each pixel, by band, for a kernel's own use. The kernel leaves them all zero."""
        return np.zeros(self._shape, np.int32)

    @cached_property
    def layer(self) -> Array:
        """A colour for each pixel, by band, for a kernel's own use."""
        return np.zeros_like(self._bands)

    def rgba(self) -> Array:
        """A copy with the axes (x, y, channel), opaque."""
        image = np.ones((*self.size, 4), np.float32)
        image[..., :3] = self.pixels
        return image

    def packed(self) -> Array:
        """Rows from the top, of 0x00RRGGBB words."""
        width, height = self.size
        words = np.empty((height, self.band_count, BAND), np.uint32)
        _pack(self.bands, words)
        return np.ascontiguousarray(words.reshape(height, -1)[:, :width])


def unpack(words: Array) -> Array:
    """The RGB bytes of 0xRRGGBB words, on a new last axis."""
    return np.ascontiguousarray(words, "<u4").view(np.uint8).reshape(*words.shape, 4)[..., 2::-1]
