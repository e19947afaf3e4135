"""Random sparse layouts and kernels on them, with dictionaries as the model."""

from .kernels import generate
from .model import evaluate

__all__ = ["evaluate", "generate"]
