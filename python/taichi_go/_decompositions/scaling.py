"""Brings a matrix to a size at which products of its entries neither overflow nor vanish."""

from typing import Any

from taichi_go import _ops as ops
from taichi_go._decompositions.precision import PRECISIONS
from taichi_go._frontend.functions import func
from taichi_go.types._annotations import TemplateHint as Template


@func
def rescale(A: Any, largest: Template) -> Any:
    """Return `A` scaled so that its greatest magnitude is `largest`, and the factor that scales it back."""
    factor = ops.max(abs(A).max(), A.dtype(PRECISIONS[A.dtype].least_scale)) * A.dtype(1 / largest)
    return A * (A.dtype(1.0) / factor), factor
