"""Writes random kernels. It aims at programs without races, and the reference throws out its misses."""

from .kernel import generate
from .storage import dense_buffers

__all__ = ["dense_buffers", "generate"]
