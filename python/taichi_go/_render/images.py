"""Drawing images, colour-mapped fields, boxes and masks."""

from typing import Any

import numpy as np

from taichi_go._extras import require
from taichi_go._launch.kernel import library_kernel
from taichi_go._media.pixels import Array, as_array
from taichi_go._render import language as ti

from .bands import BAND
from .frame import Color, Frame, blend, floats, get_color, set_color, unpack
from .types import Scalars, Static, Vec2, Vec3, Vec3s

# Evenly spaced stops along "plasma" (van der Walt and Smith, CC0), so that the default map needs no Matplotlib.
_PLASMA = [0x0C0786, 0x4C02A1, 0x7E03A7, 0xA92395, 0xCB4777, 0xE56C5B, 0xF89540, 0xFDC427, 0xEFF821]


@ti.func
def _texel(samples: Static, k: int, channels: Static) -> Any:
    color = Vec3(0.0)
    if ti.static(channels == 1):
        color = Vec3(float(samples[k]))
    else:
        for c in ti.static(range(min(channels, 3))):
            color[c] = float(samples[k * channels + c])
    return color


@library_kernel
def _copy(pixels: Scalars, samples: Scalars, channels: Static, gain: float, width: int) -> None:
    height = pixels.shape[1]
    for band, y, column in ti.ndrange(pixels.shape[0], height, BAND):
        x = ti.min(band * BAND + column, width - 1)
        set_color(pixels, band, y, column, _texel(samples, x * height + y, channels) * gain)


@library_kernel
def _stretch(
    pixels: Scalars, samples: Scalars, channels: Static, gain: float, width: int, height: int, origin: Vec2, step: Vec2
) -> None:
    for band, y, column in ti.ndrange(pixels.shape[0], pixels.shape[1], BAND):
        place = ti.max(origin + step * Vec2(band * BAND + column, y), 0.0)
        left, below = ti.min(int(place.x), width - 1), ti.min(int(place.y), height - 1)
        right, above = ti.min(left + 1, width - 1), ti.min(below + 1, height - 1)
        u, v = place.x - left, place.y - below
        low = _texel(samples, left * height + below, channels) * (1 - u)
        low += _texel(samples, right * height + below, channels) * u
        high = _texel(samples, left * height + above, channels) * (1 - u)
        high += _texel(samples, right * height + above, channels) * u
        set_color(pixels, band, y, column, (low * (1 - v) + high * v) * gain)


@library_kernel
def _recolor(pixels: Scalars, stops: Vec3s) -> None:
    last = stops.shape[0] - 1
    for band, y, column in ti.ndrange(pixels.shape[0], pixels.shape[1], BAND):
        place = ti.min(ti.max(get_color(pixels, band, y, column).x, 0.0), 1.0) * last
        stop = ti.min(int(place), last - 1)
        set_color(pixels, band, y, column, stops[stop] + (stops[stop + 1] - stops[stop]) * (place - stop))


@library_kernel
def _blend_box(pixels: Scalars, left: int, right: int, bottom: int, top: int, color: Vec3, opacity: float) -> None:
    for band, y, column in ti.ndrange((left // BAND, (right - 1) // BAND + 1), (bottom, top), BAND):
        blend(pixels, band, y, column, color, ti.select(left <= band * BAND + column < right, opacity, 0.0))


@library_kernel
def _blend_mask(pixels: Scalars, mask: Scalars, left: int, bottom: int, color: Vec3) -> None:
    right = left + mask.shape[0]
    for band, y, column in ti.ndrange((left // BAND, (right - 1) // BAND + 1), mask.shape[1], BAND):
        if left <= band * BAND + column < right:
            blend(pixels, band, bottom + y, column, color, float(mask[band * BAND + column - left, y]) / 255)


def draw_image(frame: Frame, image: Array, align_corners: bool = False) -> None:
    """Cover the frame with the result of `as_image`, stretched bilinearly if its size differs."""
    width, height, channels = image.shape
    gain = 1 / np.iinfo(image.dtype).max if image.dtype.kind == "u" else 1.0
    samples = np.ascontiguousarray(image).reshape(-1)
    pixels = frame.pixels_to_overwrite()
    if (width, height) == frame.size:
        _copy(pixels, samples, channels, gain, width)
        return
    source, target = np.array([width, height]), np.array(frame.size)
    step = (source - 1) / np.maximum(target - 1, 1) if align_corners else source / target
    origin = step * 0 if align_corners else step / 2 - 0.5
    _stretch(pixels, samples, channels, gain, width, height, origin.tolist(), step.tolist())


def color_map(name: str) -> Array:
    """Evenly spaced colours of the named map."""
    if name == "plasma":
        return floats(unpack(np.array(_PLASMA)) / 255)
    maps = require("matplotlib", f"The colour map {name!r}").colormaps
    if name not in maps:
        raise ValueError(f"Matplotlib has no colour map named {name!r}")
    return floats(maps[name](np.linspace(0, 1, 256))[:, :3])


def contour_levels(scalar_field: Any, normalize: bool) -> Array:
    """A copy of a 2-D field as a grey image; if `normalize`, scaled so that its finite values span 0 to 1."""
    levels = as_array(scalar_field).astype(np.float64)
    if levels.ndim != 2 or levels.size == 0:
        raise ValueError(f"a contour needs a 2-D scalar field, not the shape {levels.shape}")
    if normalize and (finite := levels[np.isfinite(levels)]).size:
        levels = (levels - finite.min()) / (np.ptp(finite) or 1)
    return floats(levels[..., None])


def draw_contour(frame: Frame, levels: Array, stops: Array) -> None:
    draw_image(frame, levels, align_corners=True)
    _recolor(frame.pixels, stops)


def draw_box(frame: Frame, left: int, bottom: int, width: int, height: int, color: Color, opacity: float = 1) -> None:
    right, top = min(left + width, frame.size[0]), min(bottom + height, frame.size[1])
    left, bottom = max(left, 0), max(bottom, 0)
    if left < right and bottom < top:
        _blend_box(frame.pixels, left, right, bottom, top, color, opacity)


def draw_mask(frame: Frame, mask: Array, left: int, bottom: int, color: Color) -> None:
    """Paint through `mask`, bytes of opacity with the axes (x, y)."""
    visible = mask[max(-left, 0) : max(frame.size[0] - left, 0), max(-bottom, 0) : max(frame.size[1] - bottom, 0)]
    if visible.size:
        _blend_mask(frame.pixels, np.ascontiguousarray(visible), max(left, 0), max(bottom, 0), color)
