"""Lit, depth-tested triangles.

Edges are tested in homogeneous coordinates (Olano and Greer, 1997), so a triangle that reaches behind the camera
needs no clipping. That form cancels badly for small triangles, hence f64.
"""

from typing import Any

import numpy as np

from taichi_go._launch.kernel import library_kernel
from taichi_go._media.pixels import Array
from taichi_go._render import language as ti

from . import bands
from .bands import BAND, extent_of, is_finite, rows_within
from .frame import Frame, floats, get_color, set_color
from .lines import draw_view_lines
from .types import Extents, Scalars, Static, Vec2, Vec3s, Wide3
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
def _locate(optics: Scalars, points: Vec3s, corners: Scalars, width: int, height: int, extents: Extents) -> None:
    for k in extents:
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
        finite = is_finite(ti.abs(triangle[0]) + ti.abs(triangle[1]) + ti.abs(triangle[2]))
        extents[k] = extent_of(low - 0.01, high + 0.01, width, height, finite)


@ti.func
def _edges(lens: Any, a: Any, b: Any, c: Any) -> Any:
    """(per_x, per_y, base): at a pixel, per_x * x + per_y * y + base is a multiple of its barycentric weights."""
    ends = [ti.cast(homogeneous(lens, point), ti.f64) for point in (a, b, c)]
    edges = [ends[(i + 1) % 3].cross(ends[(i + 2) % 3]) for i in range(3)]
    volume = edges[0].dot(ends[0])
    side = int(volume > 0) - int(volume < 0)
    return [Wide3(edges[0][axis], edges[1][axis], edges[2][axis]) * side for axis in range(3)]


@ti.func
def _interpolate(values: Static, vertices: Any, weight: Any) -> Any:
    return values[vertices[0]] * weight[0] + values[vertices[1]] * weight[1] + values[vertices[2]] * weight[2]


@library_kernel
def _trace(
    depth: Scalars,
    owners: Scalars,
    weights: Scalars,
    starts: Scalars,
    shapes: Scalars,
    extents: Extents,
    optics: Scalars,
    points: Vec3s,
    corners: Scalars,
) -> None:
    """Note in `owners` one more than the number of the nearest triangle, and in `weights` where it is hit."""
    for band in range(depth.shape[0]):
        ti.loop_config(vectorize=True)
        for column in range(BAND):
            lens = read_lens(optics)
            for slot in range(starts[band], starts[band + 1]):
                k = shapes[slot]
                a, b, c = points[corners[k, 0]], points[corners[k, 1]], points[corners[k, 2]]
                per_x, per_y, base = _edges(lens, a, b, c)
                base += (ti.abs(per_x) + ti.abs(per_y)) * _SEAM
                bottom, top = rows_within(per_x, per_y, base, band, extents[k])
                across = per_x * (band * BAND + column + 0.5) + base
                for y in range(bottom, top):
                    shares = ti.cast(across + per_y * (y + 0.5), ti.f32)
                    weight = shares * (1 / shares.sum())
                    distance = -(a.z + (b.z - a.z) * weight[1] + (c.z - a.z) * weight[2])
                    nearest, owner = depth[band, y, column], owners[band, y, column]
                    wins = shares.min() >= 0 and lens[NEAR] <= distance < ti.min(nearest, lens[FAR])
                    depth[band, y, column] = ti.select(wins, distance, nearest)
                    owners[band, y, column] = ti.select(wins, k + 1, owner)
                    set_color(weights, band, y, column, ti.select(wins, weight, get_color(weights, band, y, column)))


@library_kernel
def _shade(
    pixels: Scalars,
    depth: Scalars,
    owners: Scalars,
    weights: Scalars,
    starts: Scalars,
    optics: Scalars,
    lights: Vec3s,
    corners: Scalars,
    normals: Vec3s,
    colors: Vec3s,
    two_sided: int,
) -> None:
    for band in range(pixels.shape[0]):
        ti.loop_config(vectorize=True)
        for column in range(BAND):
            lens = read_lens(optics)
            for y in range(pixels.shape[1] if starts[band] < starts[band + 1] else 0):
                k = owners[band, y, column] - 1
                if k >= 0:
                    vertices, weight = [corners[k, c] for c in range(3)], get_color(weights, band, y, column)
                    color = colors[0]
                    if colors.shape[0] > 1:
                        color = _interpolate(colors, vertices, weight)
                    origin, step = ray_through(lens, band * BAND + column, y)
                    point = origin + step * depth[band, y, column]
                    light = light_at(lights, point, _interpolate(normals, vertices, weight), two_sided)
                    set_color(pixels, band, y, column, color * light)
                    owners[band, y, column] = 0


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
    extents = bands.empty_extents(len(corners))
    _locate(view.lens, points, corners, *frame.size, extents)
    starts, shapes, _ = bands.sort(extents, frame.band_count)
    buffers = frame.depth, frame.marks, frame.layer
    _trace(*buffers, starts, shapes, extents, view.lens, points, corners)
    _shade(frame.pixels, *buffers, starts, view.lens, view.lights, corners, normals, floats(colors), int(two_sided))


def draw_wireframe(
    frame: Frame, view: View, points: Array, normals: Array, colors: Array, corners: Array, two_sided: bool
) -> None:
    """The edges of what `draw_mesh` would draw, lit at their ends."""
    if len(corners):
        points = view.points(points)
        lit = colors * light_on(view, points, view.directions(normals), two_sided)
        ends = corners[:, [0, 1, 1, 2, 2, 0]].reshape(-1)
        draw_view_lines(frame, view, points[ends], lit[ends], 1)
