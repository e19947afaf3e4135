"""Particles, meshes, lines and lights in three dimensions."""

from collections.abc import Callable
from typing import Any

import numpy as np

from taichi_go import _compat
from taichi_go._media.pixels import Array, as_array
from taichi_go._render import lines, meshes, spheres
from taichi_go._render.frame import Frame
from taichi_go._render.view import View

from . import _geometry as geometry
from ._sheet import Sheet
from .camera import Camera

__all__ = ["Scene"]
__getattr__ = _compat.fall_back(__name__)

_GREY = (0.5, 0.5, 0.5)
_BATCH = 1 << 18  # Vertices of instances that are laid out at a time.


class Scene:
    """Collects shapes and point lights until `Canvas.scene` draws them. The camera and the ambient light stay.

    The offsets and counts of its methods draw a part of a shape. With `indices`, `index_offset` and `index_count`
    choose among those and `vertex_offset` is added to each; without, `vertex_offset` and `vertex_count` choose.
    """

    def __init__(self) -> None:
        self._shapes: list[tuple[Callable[..., None], tuple[Any, ...]]] = []
        self._ambient = (0.1, 0.1, 0.1)
        self._point_lights: list[Any] = []
        self.set_camera(Camera())

    def set_camera(self, camera: Camera) -> None:
        """See through `camera` as it is now."""
        self._view_matrix, self._square_projection = camera.get_view_matrix(), camera.get_projection_matrix(1)
        self._clip = (camera._near, camera._far)

    def ambient_light(self, color: Any) -> None:
        """Set the light that reaches every surface alike; (0.1, 0.1, 0.1) at first."""
        self._ambient = geometry.rgb(color)

    def point_light(self, pos: Any, color: Any) -> None:
        """Add a light for this frame. It casts no shadows and does not fade with distance."""
        position = as_array(pos).flatten()
        if len(position) != 3:
            raise ValueError(f"pos must be (x, y, z), not {pos!r}")
        self._point_lights += [position, geometry.rgb(color)]

    def particles(
        self,
        centers: Any,
        radius: float,
        color: Any = _GREY,
        per_vertex_color: Any = None,
        per_vertex_radius: Any = None,
        index_offset: int = 0,
        index_count: int | None = None,
    ) -> None:
        """Add spheres: `index_count` of them from `index_offset`, by default all."""
        points, chosen = _points(centers, "centers"), geometry.part("index", index_offset, index_count)
        radii = geometry.select(geometry.vertex_radii(radius, per_vertex_radius, len(points)), chosen)
        colors = geometry.select(geometry.vertex_colors(color, per_vertex_color, len(points)), chosen)
        self._shapes.append((spheres.draw_spheres, (points[chosen], radii, colors)))

    def lines(
        self,
        vertices: Any,
        width: float,
        indices: Any = None,
        color: Any = _GREY,
        per_vertex_color: Any = None,
        vertex_offset: int = 0,
        vertex_count: int | None = None,
        index_offset: int = 0,
        index_count: int | None = None,
    ) -> None:
        """Add an unlit line, `width` pixels wide, for each pair of vertices or of `indices`."""
        points = _points(vertices, "vertices")
        parts = geometry.part("vertex", vertex_offset, vertex_count), geometry.part("index", index_offset, index_count)
        ends = geometry.corners(indices, 2, len(points), *parts).reshape(-1)
        colors = geometry.select(geometry.vertex_colors(color, per_vertex_color, len(points)), ends)
        self._shapes.append((lines.draw_lines, (points[ends], colors, float(width))))

    def mesh(
        self,
        vertices: Any,
        indices: Any = None,
        normals: Any = None,
        color: Any = _GREY,
        per_vertex_color: Any = None,
        two_sided: bool = False,
        vertex_offset: int = 0,
        vertex_count: int | None = None,
        index_offset: int = 0,
        index_count: int | None = None,
        show_wireframe: bool = False,
    ) -> None:
        """Add a triangle for each three vertices or `indices`. Only fronts catch point lights, unless `two_sided`.

        Without `normals`, the front is the side from which the corners run anticlockwise.
        """
        self.mesh_instance(
            vertices,
            indices,
            normals,
            color,
            per_vertex_color,
            two_sided,
            vertex_offset=vertex_offset,
            vertex_count=vertex_count,
            index_offset=index_offset,
            index_count=index_count,
            show_wireframe=show_wireframe,
        )

    def mesh_instance(
        self,
        vertices: Any,
        indices: Any = None,
        normals: Any = None,
        color: Any = _GREY,
        per_vertex_color: Any = None,
        two_sided: bool = False,
        transforms: Any = None,
        instance_offset: int = 0,
        instance_count: int | None = None,
        vertex_offset: int = 0,
        vertex_count: int | None = None,
        index_offset: int = 0,
        index_count: int | None = None,
        show_wireframe: bool = False,
    ) -> None:
        """Add a `mesh` once for each 4 x 4 matrix in `transforms`, whose last column is the translation."""
        points = _points(vertices, "vertices")
        parts = geometry.part("vertex", vertex_offset, vertex_count), geometry.part("index", index_offset, index_count)
        corners = geometry.corners(indices, 3, len(points), *parts)
        if normals is not None:
            normals = geometry.per_vertex(_points(normals, "normals"), "normals", len(points))
        else:
            normals = meshes.vertex_normals(points, corners)
        mesh = (points, normals, geometry.vertex_colors(color, per_vertex_color, len(points)), corners, bool(two_sided))
        draw = meshes.draw_wireframe if show_wireframe else meshes.draw_mesh
        if transforms is None:
            self._shapes.append((draw, mesh))
            return
        matrices = as_array(transforms).astype(np.float32)
        if matrices.shape[-2:] != (4, 4):
            raise ValueError(f"transforms must hold 4 x 4 matrices, but its shape is {matrices.shape}")
        matrices = matrices.reshape(-1, 4, 4)[geometry.part("instance", instance_offset, instance_count)]
        self._shapes.append((_draw_instances, (draw, matrices, *mesh)))

    def _move_to(self, sheet: Sheet) -> None:
        projection = self._square_projection.copy()
        if projection[2, 3]:
            projection[0, 0] *= sheet.size[1] / sheet.size[0]
        sheet.view = View.of(
            self._view_matrix, projection, self._clip, sheet.size, [self._ambient, *self._point_lights]
        )
        sheet.reopen()  # An empty scene begins a frame too.
        for draw, arguments in self._shapes:
            sheet.add(draw, sheet.view, *arguments)
        self._shapes, self._point_lights = [], []


def _points(data: Any, name: str) -> Array:
    """Points with two coordinates lie in the plane z = 0."""
    array = as_array(data)
    if array.ndim > 1 and array.shape[-1] == 2:
        array = np.concatenate([array, np.zeros_like(array[..., :1])], axis=-1)
    return geometry.vectors(array, name, 3, 4)


def _draw_instances(
    frame: Frame,
    view: View,
    draw: Callable[..., None],
    matrices: Array,
    points: Array,
    normals: Array,
    colors: Array,
    corners: Array,
    two_sided: bool,
) -> None:
    batch_length = max(_BATCH // max(len(points), 1), 1)
    for first in range(0, len(matrices), batch_length):
        batch = matrices[first : first + batch_length]
        axes = batch[:, :3, :3].swapaxes(1, 2)  # For row vectors.
        # Normals go by the cofactors, which keep them perpendicular under uneven scaling.
        cofactors = np.cross(axes[:, [1, 2, 0]], axes[:, [2, 0, 1]])
        cofactors *= np.sign(np.einsum("ki,ki->k", cofactors[:, 0], axes[:, 0]))[:, None, None]
        placed = (points @ axes + batch[:, None, :3, 3]).reshape(-1, 3)
        numbers = corners + np.arange(len(batch), dtype=np.int32)[:, None, None] * np.int32(len(points))
        tints = colors if len(colors) == 1 else np.tile(colors, (len(batch), 1))
        draw(frame, view, placed, (normals @ cofactors).reshape(-1, 3), tints, numbers.reshape(-1, 3), two_sided)
