"""Normally distributed random numbers."""

import math
from typing import Any

from taichi_go import _dtypes
from taichi_go import _ops as ops
from taichi_go._frontend.functions import func
from taichi_go.types import is_real
from taichi_go.types._annotations import TemplateHint as Template


@func
def randn(dt: Template = None) -> Any:
    """Return a draw from the standard normal distribution, of type `dt` or else the default float type."""
    real = ops.static(_dtypes.resolve(float if ops.static(dt is None) else dt))
    ops.static_assert(is_real(real), "ti.randn needs a floating-point type")
    # Box and Muller's method. A uniform draw can be 0 but never 1.
    radius = ops.sqrt(-2 * ops.log(1 - ops.random(real)))
    return radius * ops.cos(real(math.tau) * ops.random(real))
