"""The 2-D drawing surface of a `ti.ui.Window`."""

from typing import Any

import numpy as np

from taichi_go._media.pixels import Array, as_image
from taichi_go._render import flat, images

from . import _geometry as geometry
from ._sheet import Sheet
from .scene import Scene

__all__ = ["Canvas"]

_GREY = (0.5, 0.5, 0.5)


class Canvas:
    """Draws in call order, for one frame. Get it from `Window.get_canvas`.

    Positions run from (0, 0) at the lower left to (1, 1). Radii and widths are fractions of the window's height.
    Colours are (red, green, blue) from 0 to 1; `per_vertex_color` overrides `color`.
    """

    def __init__(self, _sheet: Sheet) -> None:
        self._sheet = _sheet

    def set_background_color(self, color: Any) -> None:
        """Set the colour behind this frame and later ones."""
        self._sheet.background = geometry.rgb(color)
        self._sheet.reopen()

    def set_image(self, img: Any) -> None:
        """Cover the canvas with a field or array, stretched to fit."""
        self._sheet.add(images.draw_image, as_image(img).copy())

    def contour(self, scalar_field: Any, cmap_name: str = "plasma", normalize: bool = False) -> None:
        """Cover the canvas with a 2-D field in false colours: values from 0 to 1, unless `normalize`.

        Colour maps other than "plasma" come from Matplotlib.
        """
        self._sheet.add(
            images.draw_contour, images.contour_levels(scalar_field, normalize), images.color_map(cmap_name)
        )

    def circles(
        self,
        centers: Any,
        radius: float,
        color: Any = _GREY,
        per_vertex_color: Any = None,
        per_vertex_radius: Any = None,
    ) -> None:
        """Draw discs."""
        points = self._pixels(centers, "centers")
        reaches = geometry.vertex_radii(radius, per_vertex_radius, len(points)) * self._sheet.size[1]
        colors = geometry.vertex_colors(color, per_vertex_color, len(points))
        self._sheet.add(flat.draw_circles, points, np.where(reaches > 0, reaches + 0.5, 0), colors)

    def lines(
        self, vertices: Any, width: float, indices: Any = None, color: Any = _GREY, per_vertex_color: Any = None
    ) -> None:
        """Draw a line for each pair of vertices, or of `indices`."""
        ends, colors = self._shapes(vertices, indices, 2, color, per_vertex_color)
        self._sheet.add(flat.draw_strokes, ends, self._reach(width), colors)

    def triangles(self, vertices: Any, color: Any = _GREY, indices: Any = None, per_vertex_color: Any = None) -> None:
        """Draw a filled triangle for each three vertices, or `indices`."""
        self._sheet.add(flat.draw_triangles, *self._shapes(vertices, indices, 3, color, per_vertex_color))

    def vector_field(
        self,
        vector_field: Any,
        arrow_spacing: int = 5,
        scale: float = 0.1,
        width: float = 0.002,
        color: Any = (0, 0, 0),
    ) -> None:
        """Draw every `arrow_spacing`-th vector of a 2-D field. The longest spans `scale` of the window."""
        ends = flat.arrow_strokes(*geometry.sampled_arrows(vector_field, arrow_spacing, scale))
        self._sheet.add(flat.draw_strokes, ends * self._sheet.size, self._reach(width), [geometry.rgb(color)])

    def scene(self, scene: Scene) -> None:
        """Draw a 3-D scene, and empty it of shapes and point lights."""
        scene._move_to(self._sheet)

    def _reach(self, width: float) -> list[float]:
        return [float(width) * self._sheet.size[1] / 2 + 0.5]

    def _pixels(self, points: Any, name: str) -> Array:
        return geometry.in_pixels(geometry.vectors(points, name, 2, 3), self._sheet.size)

    def _shapes(
        self, vertices: Any, indices: Any, sides: int, color: Any, per_vertex_color: Any
    ) -> tuple[Array, Array]:
        points = self._pixels(vertices, "vertices")
        colors = geometry.vertex_colors(color, per_vertex_color, len(points))
        chosen = geometry.corners(indices, sides, len(points)).reshape(-1)
        return points[chosen], geometry.select(colors, chosen)
