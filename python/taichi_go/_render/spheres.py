"""Lit, depth-tested spheres, found by casting a ray through each pixel of their bounds."""

from typing import Any

import numpy as np

from taichi_go._launch.kernel import library_kernel
from taichi_go._media.pixels import Array
from taichi_go._render import language as ti

from . import bands
from .bands import BAND, extent_of, is_finite, own_or_shared
from .frame import Frame, blend, floats
from .types import Extents, Scalars, Vec3, Vec3s, Vec4, Vec4s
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
def _locate(optics: Scalars, centers: Vec3s, radii: Scalars, width: int, height: int, extents: Extents) -> None:
    for k in centers:
        lens, center, radius = read_lens(optics), centers[k], own_or_shared(radii, k)
        low, high = _bounds(lens, center, radius)
        in_range = radius - center.z > lens[NEAR] and -center.z - radius < lens[FAR]
        extents[k] = extent_of(low, high, width, height, radius > 0 and in_range and is_finite(Vec4(center, radius)))


@library_kernel
def _line_up(shapes: Scalars, centers: Vec3s, radii: Scalars, extents: Extents, spheres: Vec4s, rows: Scalars) -> None:
    """Copy what each band needs into the order of its list. Here cache misses overlap; in `_draw` each would stall."""
    ti.loop_config(vectorize=False)
    for slot in spheres:
        k = shapes[slot]
        spheres[slot] = Vec4(centers[k], own_or_shared(radii, k))
        rows[slot, 0], rows[slot, 1] = extents[k].zw


@ti.func
def _distance_to(center: Any, radius: float, origin: Any, step: Any) -> float:
    """Where a ray enters a sphere; NaN, which fails every comparison, if it misses."""
    # Measuring from the ray's point at the centre's distance keeps small spheres exact.
    offset = origin.xy - step.xy * center.z - center.xy
    slope, length = offset.dot(step.xy), step.norm_sqr()
    return -center.z - (slope + ti.sqrt(slope * slope + length * (radius * radius - offset.norm_sqr()))) / length


@library_kernel
def _draw(
    pixels: Scalars,
    depth: Scalars,
    owners: Scalars,
    starts: Scalars,
    shapes: Scalars,
    spheres: Vec4s,
    rows: Scalars,
    optics: Scalars,
    lights: Vec3s,
    colors: Vec3s,
) -> None:
    """First note in `owners` one more than the slot of the nearest sphere; then light each pixel once."""
    for band in range(pixels.shape[0]):
        ti.loop_config(vectorize=True)
        for column in range(BAND):
            lens, x = read_lens(optics), band * BAND + column
            lowest, highest = pixels.shape[1], 0
            for slot in range(starts[band], starts[band + 1]):
                sphere, bottom, top = spheres[slot], rows[slot, 0], rows[slot, 1]
                lowest, highest = ti.min(lowest, bottom), ti.max(highest, top)
                for y in range(bottom, top):
                    distance = _distance_to(sphere.xyz, sphere.w, *ray_through(lens, x, y))
                    nearest, owner = depth[band, y, column], owners[band, y, column]
                    wins = lens[NEAR] <= distance < ti.min(nearest, lens[FAR])
                    depth[band, y, column] = ti.select(wins, distance, nearest)
                    owners[band, y, column] = ti.select(wins, slot + 1, owner)
            for y in range(lowest, highest):
                slot, color = owners[band, y, column] - 1, colors[0]
                if slot >= 0:
                    if colors.shape[0] > 1:
                        color = colors[shapes[slot]]
                    origin, step = ray_through(lens, x, y)
                    point = origin + step * depth[band, y, column]
                    color *= light_at(lights, point, point - spheres[slot].xyz, 0)
                blend(pixels, band, y, column, color, slot >= 0)
                owners[band, y, column] = 0


def draw_spheres(frame: Frame, view: View, centers: Array, radii: Array, colors: Array) -> None:
    """`radii` and `colors` hold one entry for each sphere or one for all."""
    if not len(centers):
        return
    centers, radii = view.points(centers), floats(radii)
    extents = bands.empty_extents(len(centers))
    _locate(view.lens, centers, radii, *frame.size, extents)
    starts, shapes, _ = bands.sort(extents, frame.band_count)
    spheres, rows = np.empty((len(shapes), 4), np.float32), np.empty((len(shapes), 2), np.int32)
    _line_up(shapes, centers, radii, extents, spheres, rows)
    _draw(frame.pixels, frame.depth, frame.marks, starts, shapes, spheres, rows, view.lens, view.lights, floats(colors))
