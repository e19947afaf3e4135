"""Depth-tested lines in a 3-D scene. They are unlit, and their width is in pixels."""

import numpy as np

from taichi_go._launch.kernel import library_kernel
from taichi_go._media.pixels import Array
from taichi_go._render import language as ti

from . import bands
from .bands import BAND, extent_of, is_finite, own_or_shared
from .flat import nearest_on_stroke, stroke_rows
from .frame import Frame, blend, floats
from .types import Extents, Scalars, Vec2, Vec3s, Vec4, Vec4s
from .view import FAR, NEAR, View, homogeneous, read_lens

_THINNEST_REACH = 0.505  # Any less, and a line between two rows of pixel centres would vanish.


@library_kernel
def _clip(
    optics: Scalars,
    ends: Vec3s,
    colors: Vec3s,
    reach: float,
    width: int,
    height: int,
    placed: Vec4s,
    tints: Vec3s,
    extents: Extents,
) -> None:
    """Cut lines at the near plane. An end in `placed` is (x, y, 1 / w, distance)."""
    for k in extents:
        lens = read_lens(optics)
        start, end = ends[2 * k], ends[2 * k + 1]
        first_color, last_color = own_or_shared(colors, 2 * k), own_or_shared(colors, 2 * k + 1)
        gaps = -Vec2(start.z, end.z) - lens[NEAR]
        for side in ti.static(range(2)):
            along = ti.select(gaps[side] < 0, gaps[0] / (gaps[0] - gaps[1]), side)
            point = start + (end - start) * along
            place = homogeneous(lens, point)
            placed[k, side] = Vec4(place.xy / place.z, 1 / place.z, -point.z)
            tints[k, side] = first_color + (last_color - first_color) * along
        one, other = placed[k, 0].xy, placed[k, 1].xy
        visible = gaps.max() >= 0 and is_finite(one) and is_finite(other)
        extents[k] = extent_of(ti.min(one, other) - reach, ti.max(one, other) + reach, width, height, visible)


@library_kernel
def _draw(
    pixels: Scalars,
    depth: Scalars,
    starts: Scalars,
    shapes: Scalars,
    extents: Extents,
    placed: Vec4s,
    tints: Vec3s,
    reach: float,
    far: float,
) -> None:
    for band in range(pixels.shape[0]):
        ti.loop_config(vectorize=True)
        for column in range(BAND):
            for slot in range(starts[band], starts[band + 1]):
                k = shapes[slot]
                start, end, first_color, last_color = placed[k, 0], placed[k, 1], tints[k, 0], tints[k, 1]
                bottom, top = stroke_rows(start.xy, end.xy, reach, band, extents[k])
                for y in range(bottom, top):
                    along, gap = nearest_on_stroke(start.xy, end.xy, Vec2(band * BAND + column, y) + 0.5)
                    share = along * end.z / (along * end.z + (1 - along) * start.z)  # Undoes the perspective.
                    distance, nearest = start.w + (end.w - start.w) * share, depth[band, y, column]
                    wins = gap <= reach and distance <= ti.min(nearest, far)
                    depth[band, y, column] = ti.select(wins, distance, nearest)
                    blend(pixels, band, y, column, first_color + (last_color - first_color) * share, wins)


def draw_view_lines(frame: Frame, view: View, ends: Array, colors: Array, width: float) -> None:
    """`ends`, in view space, has two rows for each line; so has `colors`, unless it has one for all."""
    count, reach = len(ends) // 2, max(width / 2, _THINNEST_REACH)
    placed, tints = np.empty((count, 2, 4), np.float32), np.empty((count, 2, 3), np.float32)
    extents = bands.empty_extents(count)
    _clip(view.lens, floats(ends), floats(colors), reach, *frame.size, placed, tints, extents)
    _draw(
        frame.pixels, frame.depth, *bands.sort(extents, frame.band_count), placed, tints, reach, float(view.lens[FAR])
    )


def draw_lines(frame: Frame, view: View, ends: Array, colors: Array, width: float) -> None:
    if len(ends):
        draw_view_lines(frame, view, view.points(ends), colors, width)
