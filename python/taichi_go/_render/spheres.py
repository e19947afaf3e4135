"""Lit, depth-tested spheres, found by casting a ray through each pixel of their bounds."""

from typing import Any

import numpy as np

import taichi_go as ti
from taichi_go._launch.kernel import library_kernel
from taichi_go._media.pixels import Array

from . import bands
from .bands import BAND, bands_of, columns, covered, is_finite, own_or_shared
from .frame import Frame, floats
from .types import Scalars, Span, Spans, Vec3, Vec3s, Vec4, Vec4s
from .view import FAR, NEAR, PERSPECTIVE, View, light_at, project, ray_through, read_lens


@ti.func
def _bounds(lens: Any, center: Any, radius: float) -> Any:
    """The corners, in pixels, of a box round a sphere."""
    low, high = center.xy - radius, center.xy + radius
    if lens[PERSPECTIVE] != 0:
        distance = -center.z
        if distance - radius > lens[NEAR]:
            # The slopes of the two tangents from the eye, on each axis.
            gap = distance * distance - radius * radius
            spread = radius * ti.sqrt(center.xy * center.xy + gap)
            low, high = (center.xy * distance - spread) / gap, (center.xy * distance + spread) / gap
        else:
            low = ti.min(low / lens[NEAR], low / (distance + radius))
            high = ti.max(high / lens[NEAR], high / (distance + radius))
    one, other = project(lens, Vec3(low, -1.0)), project(lens, Vec3(high, -1.0))
    return ti.min(one, other), ti.max(one, other)


@library_kernel
def _locate(
    optics: Scalars, centers: Vec3s, radii: Scalars, width: int, height: int, boxes: Vec4s, spans: Spans
) -> None:
    for k in centers:
        lens, center, radius = read_lens(optics), centers[k], own_or_shared(radii, k)
        low, high = _bounds(lens, center, radius)
        in_range = radius - center.z > lens[NEAR] and -center.z - radius < lens[FAR]
        visible = radius > 0 and in_range and is_finite(Vec4(center, radius))
        boxes[k] = Vec4(low, high)
        spans[k] = ti.select(visible, bands_of(low, high, Span(width, height)), 0)


@library_kernel
def _trace(
    depth: Scalars,
    owners: Scalars,
    starts: Scalars,
    shapes: Scalars,
    optics: Scalars,
    centers: Vec3s,
    radii: Scalars,
    boxes: Vec4s,
    rows: Spans,
) -> None:
    """Note in `owners` one more than the number of the nearest sphere, and in `rows` what each band touched."""
    height = depth.shape[2]
    ti.loop_config(block_dim=1)
    for band in range(depth.shape[0]):
        lens = read_lens(optics)
        lowest, highest = height, 0
        for slot in range(starts[band], starts[band + 1]):
            k = shapes[slot]
            center, radius, box = centers[k], own_or_shared(radii, k), boxes[k]
            front = -center.z - radius
            left, right = columns(box.x, box.z, band)
            bottom, top = covered(box.y, box.w, 0, height)
            lowest, highest = ti.min(lowest, bottom), ti.max(highest, top)
            for column in range(left, right):
                for y in range(bottom, top):
                    if front < depth[band, column, y]:
                        origin, step = ray_through(lens, band * BAND + column, y)
                        # Measuring from the ray's point at the centre's distance keeps small spheres exact.
                        offset = origin.xy - step.xy * center.z - center.xy
                        slope, length = offset.dot(step.xy), step.norm_sqr()
                        square = slope * slope + length * (radius * radius - offset.norm_sqr())
                        if square > 0:
                            distance = -center.z - (slope + ti.sqrt(square)) / length
                            if lens[NEAR] <= distance < ti.min(depth[band, column, y], lens[FAR]):
                                depth[band, column, y] = distance
                                owners[band, column, y] = k + 1
        rows[band] = Span(lowest, highest)


@library_kernel
def _shade(
    pixels: Vec3s,
    depth: Scalars,
    owners: Scalars,
    rows: Spans,
    optics: Scalars,
    lights: Vec3s,
    centers: Vec3s,
    colors: Vec3s,
) -> None:
    ti.loop_config(block_dim=1)
    for band in range(pixels.shape[0]):
        lens = read_lens(optics)
        for column in range(BAND):
            for y in range(rows[band].x, rows[band].y):
                k = owners[band, column, y] - 1
                if k >= 0:
                    origin, step = ray_through(lens, band * BAND + column, y)
                    point = origin + step * depth[band, column, y]
                    pixels[band, column, y] = own_or_shared(colors, k) * light_at(lights, point, point - centers[k], 0)
                    owners[band, column, y] = 0


def draw_spheres(frame: Frame, view: View, centers: Array, radii: Array, colors: Array) -> None:
    """`radii` and `colors` hold one entry for each sphere or one for all."""
    if not len(centers):
        return
    centers, radii = view.points(centers), floats(radii)
    boxes, spans = np.empty((len(centers), 4), np.float32), bands.empty_spans(len(centers))
    rows = bands.empty_spans(frame.band_count)
    _locate(view.lens, centers, radii, *frame.size, boxes, spans)
    _trace(frame.depth, frame.marks, *bands.sort(spans, frame.band_count), view.lens, centers, radii, boxes, rows)
    _shade(frame.bands, frame.depth, frame.marks, rows, view.lens, view.lights, centers, floats(colors))
