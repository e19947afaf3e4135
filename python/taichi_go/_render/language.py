"""What the renderer's kernels use of `ti`. The package itself lies above them, since it offers `ti.GUI`."""

from taichi_go import types
from taichi_go._dtypes import f32, f64, i32, u32
from taichi_go._frontend.functions import func
from taichi_go._matrix import Vector
from taichi_go._ops import abs, cast, ceil, floor, loop_config, max, min, ndrange, popcnt, rsqrt, select, sqrt, static
from taichi_go.types import template

__all__ = [
    "Vector", "abs", "cast", "ceil", "f32", "f64", "floor", "func", "i32", "loop_config", "max", "min", "ndrange",
    "popcnt", "rsqrt", "select", "sqrt", "static", "template", "types", "u32",
]  # fmt: skip
