"""The camera and lights as the 3-D kernels see them.

Those kernels work in view space: the camera is at the origin and looks down -z. A point's distance is its -z.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np

from taichi_go._launch.kernel import library_kernel
from taichi_go._media.pixels import Array
from taichi_go._render import language as ti

from .frame import floats
from .types import Static, Vec2, Vec3, Vec3s, Vec4s

# The entries of View.lens. A point lands on the pixel (scale * point.xy / w + shift), where w is its distance under
# perspective and 1 otherwise.
SCALE_X, SCALE_Y, SHIFT_X, SHIFT_Y, PERSPECTIVE, NEAR, FAR = range(7)


@dataclass(frozen=True)
class View:
    world_to_view: Array  # 4 x 4, for row vectors
    lens: Array
    lights: Array  # The ambient colour; then the position and the colour of each point light.

    @classmethod
    def of(
        cls, view: Array, projection: Array, clip: tuple[float, float], size: tuple[int, int], lights: Any
    ) -> "View":
        """From matrices for row vectors, the near and far distances, and lights with positions in the world."""
        half = np.array(size) / 2
        lens = [*(half * projection.diagonal()[:2]), *(half * (projection[3, :2] + 1)), -projection[2, 3], *clip]
        lights = np.array(lights, np.float32)
        lights[1::2] = lights[1::2] @ view[:3, :3] + view[3, :3]
        return cls(floats(view), floats(lens), lights)

    def points(self, world: Array) -> Array:
        return self._mapped(world, 1.0)

    def directions(self, world: Array) -> Array:
        return self._mapped(world, 0.0)

    def _mapped(self, world: Array, w: float) -> Array:
        mapped = np.empty((len(world), 3), np.float32)
        _transform(floats(world), self.world_to_view, w, mapped)
        return mapped

    def device_depth(self, distances: Array) -> Array:
        """Distances as a depth buffer holds them: 1 at the near plane, 0 at the far one and beyond."""
        near, far = self.lens[NEAR], self.lens[FAR]
        distances = np.minimum(distances, far)
        depth = (far - distances) / (far - near)
        return floats(depth * near / distances if self.lens[PERSPECTIVE] else depth)


@library_kernel
def _transform(points: Vec3s, rows: Vec4s, w: float, mapped: Vec3s) -> None:
    for k in points:
        point = points[k]
        mapped[k] = (rows[0] * point.x + rows[1] * point.y + rows[2] * point.z + rows[3] * w).xyz


@ti.func
def read_lens(lens: Static) -> Any:
    """The lens as a vector, so that inner loops need not load it again."""
    return ti.Vector([lens[k] for k in range(FAR + 1)])


@ti.func
def homogeneous(lens: Any, point: Any) -> Any:
    """(x * w, y * w, w) of the pixel on which a point lands."""
    w = ti.select(lens[PERSPECTIVE] != 0, -point.z, 1.0)
    return Vec3(lens[SCALE_X] * point.x + lens[SHIFT_X] * w, lens[SCALE_Y] * point.y + lens[SHIFT_Y] * w, w)


@ti.func
def project(lens: Any, point: Any) -> Any:
    place = homogeneous(lens, point)
    return place.xy / place.z


@ti.func
def ray_through(lens: Any, x: int, y: int) -> Any:
    """The origin and step of the ray through a pixel's centre. One step adds 1 to the distance."""
    plane = (Vec2(x, y) + 0.5 - Vec2(lens[SHIFT_X], lens[SHIFT_Y])) * (1 / Vec2(lens[SCALE_X], lens[SCALE_Y]))
    return Vec3(plane * (1 - lens[PERSPECTIVE]), 0.0), Vec3(plane * lens[PERSPECTIVE], -1.0)


@ti.func
def light_at(lights: Static, point: Any, normal: Any, two_sided: int) -> Any:
    """Ambient and Lambertian light. Point lights do not fade with distance."""
    total = lights[0]
    ti.loop_config(vectorize=False)  # Lights are few.
    for k in range(lights.shape[0] // 2):
        toward = lights[2 * k + 1] - point
        facing = toward.dot(normal) * ti.rsqrt(toward.norm_sqr() * normal.norm_sqr() + 1e-30)
        total += lights[2 * k + 2] * ti.select(two_sided, ti.abs(facing), ti.max(facing, 0.0))
    return total


@library_kernel
def _light_points(lights: Vec3s, points: Vec3s, normals: Vec3s, two_sided: int, light: Vec3s) -> None:
    for k in points:
        light[k] = light_at(lights, points[k], normals[k], two_sided)


def light_on(view: View, points: Array, normals: Array, two_sided: bool) -> Array:
    """The light that falls on points in view space."""
    light = np.empty_like(points)
    _light_points(view.lights, points, normals, int(two_sided), light)
    return light
