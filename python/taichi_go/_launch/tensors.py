"""What PyTorch expects of code that is handed a tensor: a gradient that autograd can add to, and changes counted."""

from typing import Any

import numpy as np

from taichi_go._data import foreign
from taichi_go._launch import patterns
from taichi_go._launch.patterns import Pattern

_DLPACK_CODES = {"i": 0, "u": 1, "f": 2, "c": 5, "b": 6}


def take(tensor: Any, wants_grad: bool | None) -> tuple[np.ndarray, np.ndarray | None, Pattern]:
    """Returns the memory of a tensor and of its gradient, and the pattern of tensors that need nothing more."""
    data, grad = foreign.tensor_memory(tensor), None
    parts = _memory_parts(tensor, data.dtype)
    if wants_grad is not None:
        parts.insert(0, ("requires_grad", patterns.same(tensor.requires_grad)))
    if tensor.requires_grad and wants_grad:
        gradient = _gradient_of(tensor)
        grad = foreign.tensor_memory(gradient)
        parts.append(("grad", patterns.parts(type(gradient), _memory_parts(gradient, grad.dtype))))
    elif tensor.requires_grad and wants_grad is not None:
        parts.append(("is_leaf", patterns.same(tensor.is_leaf)))
        # As in Taichi, a leaf has a gradient after a launch even if the kernel leaves it at zero.
        if tensor.is_leaf:
            parts.append(("grad", patterns.parts(type(_gradient_of(tensor)), ())))
    is_readable_in_c = all(pattern is not patterns.NOTHING for _, pattern in parts)
    return data, grad, patterns.parts(type(tensor), parts) if is_readable_in_c else patterns.NOTHING


def _memory_parts(tensor: Any, dtype: np.dtype) -> list[tuple[patterns.Getter, Pattern]]:
    import torch

    base = torch.Tensor
    exchange = getattr(base, "__dlpack_c_exchange_api__", None)  # Older versions have none.
    if exchange is None or tensor.is_neg():
        return [(None, patterns.NOTHING)]
    # The public increment_version is a wrapper in Python, which alone costs more than the rest of a call.
    functions = base.untyped_storage, base.storage_offset, torch.UntypedStorage.nbytes, torch._C._increment_version
    memory = patterns.tensor(type(tensor), exchange, (_DLPACK_CODES[dtype.kind], 8 * dtype.itemsize), functions)
    return [(base.is_neg, patterns.same(False)), (None, memory)]


def _gradient_of(tensor: Any) -> Any:
    """Returns `tensor.grad`, having given it memory in which each entry can be written."""
    import torch

    grad = tensor.grad
    # The backward pass of sum() hands on a gradient whose entries are all one cell.
    is_broadcast = grad is not None and grad.layout == torch.strided and _is_broadcast(grad)
    if grad is None or is_broadcast or grad.is_neg():
        # Autograd could never add to a tensor that was made in inference mode.
        with torch.inference_mode(False), torch.no_grad():
            tensor.grad = grad = torch.zeros_like(tensor) if grad is None else torch.empty_like(tensor).copy_(grad)
    return grad


def _is_broadcast(tensor: Any) -> bool:
    return any(stride == 0 and extent > 1 for extent, stride in zip(tensor.shape, tensor.stride()))


def count_change(value: Any) -> None:
    """If `value` is a tensor, lets autograd know that what it saved of it is out of date."""
    if foreign.is_tensor(value):
        import torch

        if not value.is_inference():
            torch.autograd.graph.increment_version(value)
