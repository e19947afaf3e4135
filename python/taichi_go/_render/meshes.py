"""Lit, depth-tested triangles.

Edges are tested in homogeneous coordinates (Olano and Greer, 1997), so a triangle that reaches behind the camera
needs no clipping. That form cancels badly for small triangles, hence f64.
"""

from typing import Any

import numpy as np

import taichi_go as ti
from taichi_go._launch.kernel import library_kernel
from taichi_go._media.pixels import Array

from . import bands
from .bands import BAND, bands_of, columns, covered, is_finite, own_or_shared
from .frame import Frame, floats
from .lines import draw_view_lines
from .types import Scalars, Span, Spans, Static, Vec2, Vec3, Vec3s, Vec4, Vec4s, Wide3
from .view import FAR, NEAR, View, homogeneous, light_at, light_on, project, ray_through, read_lens

_SEAM = 1e-6  # A pixel centre exactly on a shared edge must not be lost to rounding on both sides.
_BEYOND = 1e9


@library_kernel
def _add_face_normals(points: Vec3s, corners: Scalars, normals: Vec3s) -> None:
    ti.loop_config(serialize=True)
    for k in range(corners.shape[0]):
        origin = points[corners[k, 0]]
        normal = (points[corners[k, 1]] - origin).cross(points[corners[k, 2]] - origin)
        if normal.norm_sqr() > 0:
            normal = normal.normalized()
            for c in ti.static(range(3)):
                normals[corners[k, c]] += normal


@library_kernel
def _locate(
    optics: Scalars, points: Vec3s, corners: Scalars, width: int, height: int, boxes: Vec4s, spans: Spans
) -> None:
    for k in spans:
        lens = read_lens(optics)
        triangle = [points[corners[k, c]] for c in range(3)]
        low, high = Vec2(_BEYOND), Vec2(-_BEYOND)
        for c in ti.static(range(3)):
            start, end = triangle[c], triangle[(c + 1) % 3]
            start_gap, end_gap = -start.z - lens[NEAR], -end.z - lens[NEAR]
            if start_gap >= 0:
                low, high = ti.min(low, project(lens, start)), ti.max(high, project(lens, start))
            if start_gap * end_gap < 0:
                crossing = project(lens, start + (end - start) * (start_gap / (start_gap - end_gap)))
                low, high = ti.min(low, crossing), ti.max(high, crossing)
        low, high = low - 0.01, high + 0.01
        boxes[k] = Vec4(low, high)
        finite = is_finite(ti.abs(triangle[0]) + ti.abs(triangle[1]) + ti.abs(triangle[2]))
        spans[k] = ti.select(finite, bands_of(low, high, Span(width, height)), 0)


@ti.func
def _edges(lens: Any, a: Any, b: Any, c: Any) -> Any:
    """(per_x, per_y, base): at a pixel, per_x * x + per_y * y + base is a multiple of its barycentric weights."""
    ends = [ti.cast(homogeneous(lens, point), ti.f64) for point in (a, b, c)]
    edges = [ends[(i + 1) % 3].cross(ends[(i + 2) % 3]) for i in range(3)]
    volume = edges[0].dot(ends[0])
    side = int(volume > 0) - int(volume < 0)
    return [Wide3(edges[0][axis], edges[1][axis], edges[2][axis]) * side for axis in range(3)]


@library_kernel
def _trace(
    depth: Scalars,
    owners: Scalars,
    weights: Vec3s,
    starts: Scalars,
    shapes: Scalars,
    optics: Scalars,
    points: Vec3s,
    corners: Scalars,
    boxes: Vec4s,
    rows: Spans,
) -> None:
    """Note in `owners` one more than the number of the nearest triangle, and in `rows` what each band touched."""
    height = depth.shape[2]
    ti.loop_config(block_dim=1)
    for band in range(depth.shape[0]):
        lens = read_lens(optics)
        lowest, highest = height, 0
        for slot in range(starts[band], starts[band + 1]):
            k = shapes[slot]
            a, b, c, box = points[corners[k, 0]], points[corners[k, 1]], points[corners[k, 2]], boxes[k]
            per_x, per_y, base = _edges(lens, a, b, c)
            base += (ti.abs(per_x) + ti.abs(per_y)) * _SEAM
            to_row = -1 / per_y
            left, right = columns(box.x, box.z, band)
            for column in range(left, right):
                across = per_x * (band * BAND + column + 0.5) + base
                limits = across * to_row
                low, high = ti.select(per_y > 0, limits, box.y).max(), ti.select(per_y < 0, limits, box.w).min()
                bottom, top = covered(low, high, 0, height)
                lowest, highest = ti.min(lowest, bottom), ti.max(highest, top)
                for y in range(bottom, top):
                    shares = across + per_y * (y + 0.5)
                    if shares.min() >= 0 and shares.sum() > 0:
                        weight = ti.cast(shares * (1 / shares.sum()), ti.f32)
                        distance = -(a.z + (b.z - a.z) * weight[1] + (c.z - a.z) * weight[2])
                        if lens[NEAR] <= distance < ti.min(depth[band, column, y], lens[FAR]):
                            depth[band, column, y] = distance
                            owners[band, column, y] = k + 1
                            weights[band, column, y] = weight
        rows[band] = Span(lowest, highest)


@ti.func
def _interpolate(values: Static, corners: Static, k: int, weight: Any) -> Any:
    total = Vec3(0.0)
    for c in ti.static(range(3)):
        total += own_or_shared(values, corners[k, c]) * weight[c]
    return total


@library_kernel
def _shade(
    pixels: Vec3s,
    depth: Scalars,
    owners: Scalars,
    weights: Vec3s,
    rows: Spans,
    optics: Scalars,
    lights: Vec3s,
    corners: Scalars,
    normals: Vec3s,
    colors: Vec3s,
    two_sided: int,
) -> None:
    ti.loop_config(block_dim=1)
    for band in range(pixels.shape[0]):
        lens = read_lens(optics)
        for column in range(BAND):
            for y in range(rows[band].x, rows[band].y):
                k = owners[band, column, y] - 1
                if k >= 0:
                    weight = weights[band, column, y]
                    origin, step = ray_through(lens, band * BAND + column, y)
                    point = origin + step * depth[band, column, y]
                    light = light_at(lights, point, _interpolate(normals, corners, k, weight), two_sided)
                    pixels[band, column, y] = _interpolate(colors, corners, k, weight) * light
                    owners[band, column, y] = 0


def vertex_normals(points: Array, corners: Array) -> Array:
    """The mean direction of the faces round each vertex. A face's front is where its corners run anticlockwise."""
    normals = np.zeros((len(points), 3), np.float32)
    if len(corners):
        _add_face_normals(floats(points), corners, normals)
    return normals / np.maximum(np.sqrt(np.einsum("ij,ij->i", normals, normals)), 1e-20)[:, None]


def draw_mesh(
    frame: Frame, view: View, points: Array, normals: Array, colors: Array, corners: Array, two_sided: bool
) -> None:
    """`corners` is int32 with three vertex numbers a row. `colors` has one row for each vertex or one for all."""
    if not len(corners):
        return
    points, normals = view.points(points), view.directions(normals)
    boxes, spans = np.empty((len(corners), 4), np.float32), bands.empty_spans(len(corners))
    rows = bands.empty_spans(frame.band_count)
    buffers = frame.depth, frame.marks, frame.layer
    _locate(view.lens, points, corners, *frame.size, boxes, spans)
    _trace(*buffers, *bands.sort(spans, frame.band_count), view.lens, points, corners, boxes, rows)
    _shade(frame.bands, *buffers, rows, view.lens, view.lights, corners, normals, floats(colors), int(two_sided))


def draw_wireframe(
    frame: Frame, view: View, points: Array, normals: Array, colors: Array, corners: Array, two_sided: bool
) -> None:
    """The edges of what `draw_mesh` would draw, lit at their ends."""
    if len(corners):
        points = view.points(points)
        lit = colors * light_on(view, points, view.directions(normals), two_sided)
        ends = corners[:, [0, 1, 1, 2, 2, 0]].reshape(-1)
        draw_view_lines(frame, view, points[ends], lit[ends], 1)
