"""The one number that a tape differentiates, whether it is in a field, an ndarray or a tensor."""

import math
from typing import Any

import numpy as np

from taichi_go import _data
from taichi_go._data import foreign
from taichi_go._launch import arrays, tensors


def views(value: Any, subject: str) -> tuple[np.ndarray, np.ndarray]:
    """Return the memory of an ndarray or a tensor, and that of its gradient."""
    array = arrays.view_of(value, subject, wants_grad=True)
    if array.grad is None:
        option = "needs_grad" if isinstance(value, _data.Ndarray) else "requires_grad"
        raise RuntimeError(f"{subject} has no gradient; create it with {option}=True")
    return array.data, array.grad


class Loss:
    """Checks a tape's loss, and reaches its value and its gradient."""

    def __init__(self, loss: Any) -> None:
        self._loss = loss
        if isinstance(loss, _data.ScalarField):
            if loss.shape != ():
                raise RuntimeError(f"the loss of a tape must be a field of shape (), not {loss.shape}")
            if loss.grad is None:
                raise RuntimeError(f"the loss of a tape must hold a float, not {loss.dtype}")
            loss.grad._check_placed()
        elif isinstance(loss, _data.Ndarray) or foreign.is_tensor(loss):
            shape = self._reach()[0].shape
            if math.prod(shape) != 1:
                raise RuntimeError(f"the loss of a tape must have one element, but its shape is {shape}")
        else:
            raise RuntimeError(f"the loss of a tape must be a scalar field, an ndarray or a tensor, not {loss!r}")

    def _reach(self) -> tuple[Any, Any]:
        """Return the value and the gradient. A tensor's may have been replaced since they were last asked for."""
        loss = self._loss
        return (loss, loss.grad) if isinstance(loss, _data.ScalarField) else views(loss, "the loss of a tape")

    def clear(self) -> None:
        """Zero the value, so that kernels may add to it."""
        self._reach()[0].fill(0)
        tensors.count_change(self._loss)

    def seed(self) -> None:
        """Set the gradient to one."""
        self._reach()[1].fill(1)
        tensors.count_change(self._loss.grad)

    def read(self) -> float:
        """Return the value."""
        value = self._reach()[0]
        return value.item() if isinstance(value, np.ndarray) else value[None]
