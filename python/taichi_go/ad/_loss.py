"""The one number that a tape differentiates, whether it is in a field, an ndarray or a tensor."""

import math
import sys
from typing import Any

import numpy as np

from taichi_go import _data
from taichi_go._launch import arrays


def views(value: Any, subject: str) -> tuple[np.ndarray, np.ndarray]:
    """Return the memory of an ndarray or a tensor, and that of its gradient."""
    array = arrays.view_of(value, subject, wants_grad=True)
    if array.grad is None:
        option = "needs_grad" if isinstance(value, _data.Ndarray) else "requires_grad"
        raise RuntimeError(f"{subject} has no gradient; create it with {option}=True")
    return array.data, array.grad


class Loss:
    """Checks a tape's loss, and reaches its value and its gradient."""

    _value: Any
    _grad: Any

    def __init__(self, loss: Any) -> None:
        torch = sys.modules.get("torch")
        if isinstance(loss, _data.ScalarField):
            if loss.shape != ():
                raise RuntimeError(f"the loss of a tape must be a field of shape (), not {loss.shape}")
            if loss.grad is None:
                raise RuntimeError(f"the loss of a tape must hold a float, not {loss.dtype}")
            loss.grad._check_placed()
            self._value, self._grad = loss, loss.grad
        elif isinstance(loss, _data.Ndarray) or torch and isinstance(loss, torch.Tensor):
            self._value, self._grad = views(loss, "the loss of a tape")
            if math.prod(self._value.shape) != 1:
                raise RuntimeError(f"the loss of a tape must have one element, but its shape is {self._value.shape}")
        else:
            raise RuntimeError(f"the loss of a tape must be a scalar field, an ndarray or a tensor, not {loss!r}")

    def clear(self) -> None:
        """Zero the value, so that kernels may add to it."""
        self._value.fill(0)

    def seed(self) -> None:
        """Set the gradient to one."""
        self._grad.fill(1)

    def read(self) -> float:
        """Return the value."""
        return self._value.item() if isinstance(self._value, np.ndarray) else self._value[None]
