"""The picture being drawn."""

import math
from collections.abc import Sequence
from typing import Any, TypeAlias

import numpy as np

from taichi_go import _forks
from taichi_go._launch.kernel import library_kernel
from taichi_go._media.pixels import LEVEL_NUDGE, Array
from taichi_go._render import language as ti

from .bands import BAND
from .types import Scalars, Static, Vec3, Vec4, Vec4s

Color: TypeAlias = Sequence[float]


def floats(values: Any) -> Array:
    """`values` as the renderer's kernels take them."""
    return np.ascontiguousarray(values, np.float32)


@ti.func
def get_color(pixels: Static, band: int, y: int, column: int) -> Any:
    return Vec3([pixels[band, y, channel, column] for channel in range(3)])


@ti.func
def set_color(pixels: Static, band: int, y: int, column: int, color: Any) -> None:
    for channel in ti.static(range(3)):
        pixels[band, y, channel, column] = color[channel]


@ti.func
def blend(pixels: Static, band: int, y: int, column: int, color: Any, opacity: float) -> None:
    old = get_color(pixels, band, y, column)
    set_color(pixels, band, y, column, ti.select(opacity > 0, old * (1 - opacity) + color * opacity, old))


@library_kernel
def _fill(pixels: Scalars, red: float, green: float, blue: float) -> None:
    for band, y, column in ti.ndrange(pixels.shape[0], pixels.shape[1], BAND):
        set_color(pixels, band, y, column, Vec3(red, green, blue))


@library_kernel
def _pack(pixels: Scalars, words: Scalars) -> None:
    height = pixels.shape[1]
    for band, y, column in ti.ndrange(pixels.shape[0], height, BAND):
        color = ti.min(ti.max(get_color(pixels, band, y, column), 0.0), 1.0)
        level = ti.cast(color * 255 + LEVEL_NUDGE, ti.i32)
        words[height - 1 - y, band, column] = ti.cast(level.x << 16 | level.y << 8 | level.z, ti.u32)


@library_kernel
def _unband(pixels: Scalars, image: Vec4s) -> None:
    for x, y in image:
        image[x, y] = Vec4(get_color(pixels, x // BAND, y, x % BAND), 1.0)


class Frame:
    """RGB pixels with the axes (band, y, channel, column). The last band may reach past the right edge."""

    def __init__(self, width: int, height: int) -> None:
        self.size = (width, height)
        self.band_count = -(-width // BAND)
        self._plane_shape = (self.band_count, height, BAND)
        self._pixels = _aligned_zeros((self.band_count, height, 3, BAND), np.float32)
        self._pending_color: Color | None = None
        self._depth_is_stale = True

    def clear(self, color: Color) -> None:
        """The work is put off, since an image often covers the whole frame next."""
        self._pending_color = color
        self._depth_is_stale = True

    @property
    def pixels(self) -> Array:
        if self._pending_color is not None:
            _fill(self._pixels, *self._pending_color)
            self._pending_color = None
        return self._pixels

    def pixels_to_overwrite(self) -> Array:
        self._pending_color = None
        return self._pixels

    def distances(self) -> Array:
        """`depth` with the axes (x, y)."""
        return self.depth.swapaxes(1, 2).reshape(-1, self.size[1])[: self.size[0]]

    @property
    def depth(self) -> Array:
        """For each (band, y, column), the distance of what it shows from the camera's plane."""
        if self._depth_is_stale:
            self._depth.fill(np.inf)
            self._depth_is_stale = False
        return self._depth

    @_forks.cached_property
    def _depth(self) -> Array:
        return _aligned_zeros(self._plane_shape, np.float32)

    @_forks.cached_property
    def marks(self) -> Array:
        """An integer for each pixel, for a kernel's own use. The kernel leaves them all zero."""
        return _aligned_zeros(self._plane_shape, np.int32)

    @_forks.cached_property
    def layer(self) -> Array:
        """A colour for each pixel, for a kernel's own use."""
        return _aligned_zeros(self._pixels.shape, np.float32)

    def rgba(self) -> Array:
        """A copy with the axes (x, y, channel), opaque."""
        image = np.empty((*self.size, 4), np.float32)
        _unband(self.pixels, image)
        return image

    def packed(self) -> Array:
        """Rows from the top, of 0x00RRGGBB words."""
        width, height = self.size
        words = np.empty((height, self.band_count, BAND), np.uint32)
        _pack(self.pixels, words)
        return np.ascontiguousarray(words.reshape(height, -1)[:, :width])


def _aligned_zeros(shape: tuple[int, ...], dtype: Any) -> Array:
    """NumPy aligns to 16 bytes, with which every other row of a band would straddle two cache lines."""
    count = math.prod(shape)
    spare = np.zeros(count + BAND, dtype)
    skip = -spare.ctypes.data // spare.itemsize % BAND
    return spare[skip : skip + count].reshape(shape)


def unpack(words: Array) -> Array:
    """The RGB bytes of 0xRRGGBB words, on a new last axis."""
    return np.ascontiguousarray(words, "<u4").view(np.uint8).reshape(*words.shape, 4)[..., 2::-1]
