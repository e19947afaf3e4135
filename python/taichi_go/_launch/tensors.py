"""What PyTorch expects of code that is handed a tensor: a gradient that autograd can add to, and changes counted."""

from typing import Any

from taichi_go._data import foreign


def gradient_of(tensor: Any) -> Any:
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
