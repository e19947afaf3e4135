"""Anti-aliased 2-D shapes.

Colours and reaches hold one entry for each shape or one for all. A round shape's opacity falls from 1 to 0 over the
last pixel of its reach.
"""

import math
from typing import Any

import numpy as np

from taichi_go._launch.kernel import library_kernel
from taichi_go._media.pixels import Array
from taichi_go._render import language as ti

from . import bands
from .bands import BAND, covered, extent_of, is_finite, own_or_shared, rows_within
from .frame import Frame, blend, floats, get_color, set_color
from .types import Extents, Scalars, Static, Vec2, Vec2s, Vec3, Vec3s

# Eight places in a pixel, no two in one row or column.
_SAMPLES = [((k - 3.5) / 8, ((3 * k + 2) % 8 - 3.5) / 8) for k in range(8)]
_ALL_SAMPLES = 0xFF
_SAMPLE_REACH = 0.62
_SEAM = 1e-3  # Triangles grow by this, so that rounding opens no crack along a shared edge.


@ti.func
def _saturate(value: float) -> float:
    return ti.min(ti.max(value, 0.0), 1.0)


@ti.func
def stroke_rows(start: Any, end: Any, reach: float, band: int, extent: Any) -> Any:
    """The rows of a band that may lie within `reach` of a segment."""
    run = end - start
    low, high = start.y, end.y
    if ti.abs(run.x) > 1e-3:
        low = start.y + run.y * _saturate((band * BAND - reach - start.x) / run.x)
        high = start.y + run.y * _saturate((band * BAND + BAND + reach - start.x) / run.x)
    return covered(ti.min(low, high) - reach, ti.max(low, high) + reach, extent.z, extent.w)


@ti.func
def nearest_on_stroke(start: Any, end: Any, point: Any) -> Any:
    """How far along a segment, from 0 to 1, its point nearest to `point` lies; and their distance."""
    run = end - start
    along = _saturate((point - start).dot(run) * (1 / ti.max(run.norm_sqr(), 1e-12)))
    return along, (point - start - run * along).norm()


@library_kernel
def _locate(corners: Vec2s, count: Static, reaches: Scalars, width: int, height: int, extents: Extents) -> None:
    for k in extents:
        reach = own_or_shared(reaches, k)
        low, high = corners[k * count], corners[k * count]
        magnitude = ti.abs(low) + ti.abs(reach)
        for c in ti.static(range(1, count)):
            corner = corners[k * count + c]
            low, high = ti.min(low, corner), ti.max(high, corner)
            magnitude += ti.abs(corner)
        extents[k] = extent_of(low - reach, high + reach, width, height, is_finite(magnitude))


@library_kernel
def _circles(
    pixels: Scalars, starts: Scalars, shapes: Scalars, extents: Extents, centers: Vec2s, reaches: Scalars, colors: Vec3s
) -> None:
    for band in range(pixels.shape[0]):
        ti.loop_config(vectorize=True)
        for column in range(BAND):
            for slot in range(starts[band], starts[band + 1]):
                k = shapes[slot]
                center, reach, color = centers[k], own_or_shared(reaches, k), own_or_shared(colors, k)
                for y in range(extents[k].z, extents[k].w):
                    distance = (Vec2(band * BAND + column, y) + 0.5 - center).norm()
                    blend(pixels, band, y, column, color, ti.min(reach - distance, 1.0))


@library_kernel
def _strokes(
    pixels: Scalars, starts: Scalars, shapes: Scalars, extents: Extents, ends: Vec2s, reaches: Scalars, colors: Vec3s
) -> None:
    for band in range(pixels.shape[0]):
        ti.loop_config(vectorize=True)
        for column in range(BAND):
            for slot in range(starts[band], starts[band + 1]):
                k = shapes[slot]
                start, end, reach = ends[2 * k], ends[2 * k + 1], own_or_shared(reaches, k)
                first_color, last_color = own_or_shared(colors, 2 * k), own_or_shared(colors, 2 * k + 1)
                bottom, top = stroke_rows(start, end, reach, band, extents[k])
                for y in range(bottom, top):
                    along, distance = nearest_on_stroke(start, end, Vec2(band * BAND + column, y) + 0.5)
                    color = first_color + (last_color - first_color) * along
                    blend(pixels, band, y, column, color, ti.min(reach - distance, 1.0))


@ti.func
def _samples_inside(distances: Any, normal_x: Any, normal_y: Any) -> int:
    """One bit for each sample of a pixel whose centre lies at `distances` inside a triangle's edges."""
    inside = _ALL_SAMPLES
    if distances.min() < _SAMPLE_REACH:
        inside = 0
        for bit, offset in ti.static(enumerate(_SAMPLES)):
            inside |= int((distances + normal_x * offset[0] + normal_y * offset[1]).min() > -_SEAM) << bit
    return inside


@ti.func
def _add_samples(layer: Static, masks: Static, band: int, y: int, column: int, inside: int, color: Any) -> None:
    """The new samples replace their share of those that the pixel has."""
    mask = masks[band, y, column] | inside
    share = ti.popcnt(inside) / ti.max(ti.popcnt(mask), 1)
    old = get_color(layer, band, y, column)
    mixed = ti.select(inside == mask, color, old + (color - old) * share)
    set_color(layer, band, y, column, ti.select(inside == 0, old, mixed))
    masks[band, y, column] = mask


@library_kernel
def _triangles(
    pixels: Scalars,
    layer: Scalars,
    masks: Scalars,
    starts: Scalars,
    shapes: Scalars,
    extents: Extents,
    corners: Vec2s,
    colors: Vec3s,
) -> None:
    """Triangles gather in `layer` with a mask of samples, since blending each by itself would show their seams."""
    for band in range(pixels.shape[0]):
        ti.loop_config(vectorize=True)
        for column in range(BAND):
            lowest, highest = pixels.shape[1], 0
            for slot in range(starts[band], starts[band + 1]):
                k = shapes[slot]
                xs, ys = [Vec3([corners[3 * k + c][axis] for c in range(3)]) for axis in range(2)]
                tints = [own_or_shared(colors, 3 * k + c) for c in range(3)]
                # Edge i faces corner i.
                run_x, run_y = xs.zxy - xs.yzx, ys.zxy - ys.yzx
                area = run_x[0] * run_y[1] - run_y[0] * run_x[1]
                if area == 0:
                    continue
                lengths = ti.sqrt(run_x * run_x + run_y * run_y)
                inward = ti.select(area > 0, 1.0, -1.0) / lengths
                normal_x, normal_y = -run_y * inward, run_x * inward
                base = _SAMPLE_REACH - normal_x * xs.yzx - normal_y * ys.yzx
                bottom, top = rows_within(normal_x, normal_y, base, band, extents[k])
                lowest, highest = ti.min(lowest, bottom), ti.max(highest, top)
                across = normal_x * (band * BAND + column + 0.5 - xs.yzx)
                for y in range(bottom, top):
                    distances = across + normal_y * (y + 0.5 - ys.yzx)
                    weights = ti.max(distances, 0.0) * lengths + 1e-12
                    color = (tints[1] - tints[0]) * weights[1] + (tints[2] - tints[0]) * weights[2]
                    inside = _samples_inside(distances, normal_x, normal_y)
                    _add_samples(layer, masks, band, y, column, inside, tints[0] + color * (1 / weights.sum()))
            for y in range(lowest, highest):
                opacity = ti.popcnt(masks[band, y, column]) / 8
                blend(pixels, band, y, column, get_color(layer, band, y, column), opacity)
                masks[band, y, column] = 0


def _sorted(frame: Frame, corners: Array, count: int, reaches: Array) -> tuple[Array, Array, Array]:
    extents = bands.empty_extents(len(corners) // count)
    _locate(corners, count, reaches, *frame.size, extents)
    return bands.sort(extents, frame.band_count)


def draw_circles(frame: Frame, centers: Array, reaches: Array, colors: Array) -> None:
    if len(centers):
        centers, reaches = floats(centers), floats(reaches)
        _circles(frame.pixels, *_sorted(frame, centers, 1, reaches), centers, reaches, floats(colors))


def draw_strokes(frame: Frame, ends: Array, reaches: Array, colors: Array) -> None:
    """Segments with round caps. `ends` and `colors` have two rows for each."""
    if len(ends):
        ends, reaches = floats(ends), floats(reaches)
        _strokes(frame.pixels, *_sorted(frame, ends, 2, reaches), ends, reaches, floats(colors))


def draw_triangles(frame: Frame, corners: Array, colors: Array) -> None:
    """`corners` and `colors` have three rows for each triangle."""
    if len(corners):
        corners = floats(corners)
        lists = _sorted(frame, corners, 3, floats([0.5]))
        _triangles(frame.pixels, frame.layer, frame.marks, *lists, corners, floats(colors))


def arrow_strokes(origins: Array, directions: Array, tip_scale: float = 0.2, angle: float = 45) -> Array:
    """The six ends of each arrow's shaft and barbs. A barb turns `angle` degrees from the shaft."""
    tips = origins + directions
    back = directions * (-tip_scale * math.cos(math.radians(angle)))
    aside = directions[:, ::-1] * [-1, 1] * (tip_scale * math.sin(math.radians(angle)))
    return np.stack([origins, tips, tips, tips + back + aside, tips, tips + back - aside], axis=1).reshape(-1, 2)
