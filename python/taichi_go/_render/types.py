"""Types for the renderer's kernels. They are declared Any so that type checkers take them as annotations."""

from typing import Any

from taichi_go._render import language as ti

Vec2: Any = ti.types.vector(2, ti.f32)
Vec3: Any = ti.types.vector(3, ti.f32)
Vec4: Any = ti.types.vector(4, ti.f32)
Wide3: Any = ti.types.vector(3, ti.f64)
Extent: Any = ti.types.vector(4, ti.i32)  # The bands x to y, and the rows z to w, that a shape touches.

Scalars: Any = ti.types.ndarray()
Vec2s: Any = ti.types.ndarray(dtype=Vec2)
Vec3s: Any = ti.types.ndarray(dtype=Vec3)
Vec4s: Any = ti.types.ndarray(dtype=Vec4)
Extents: Any = ti.types.ndarray(dtype=Extent)

Static: Any = ti.template()
