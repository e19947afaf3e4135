"""`ti.torch_function`: sorts the arguments of a call into tensors and constants."""

from typing import Any

import torch

from taichi_go import _data
from taichi_go._errors import TaichiRuntimeTypeError
from taichi_go._frameworks import torch_steps
from taichi_go._frameworks.function import Call, Function, Leaf
from taichi_go._frameworks.steps import VALUE, Arguments, Step
from taichi_go._launch import arguments, arrays
from taichi_go.types import MatrixType


class TorchFunction(Function):
    """A kernel as a function of tensors."""

    def __call__(self, /, *args: Any, **kwargs: Any) -> Any:
        values = self._leaf_values(args, kwargs)
        self._check_models(values, torch.Tensor, "a tensor")
        results = self._run(values)
        return results[0] if len(results) == 2 else tuple(results[:-1])

    def _run(self, values: list[Any]) -> Any:
        places, tensors = self._take_tensors(values)
        if not torch.is_inference_mode_enabled():
            # Outside its mode, a tensor that was made for inference can neither be saved nor have a gradient.
            tensors = [tensor.clone() if tensor.is_inference() else tensor for tensor in tensors]
        if torch.is_grad_enabled() and any(tensor.requires_grad for tensor in tensors):
            values = [_as_it_is_now(leaf, value) for leaf, value in zip(self._leaves, values)]
        return torch_steps.apply(Step(Call(self, places, values), VALUE), Arguments(tensors))

    def _take_tensors(self, values: list[Any]) -> tuple[list[int], list[Any]]:
        """Move the tensors out of `values`, and return where they were too."""
        places, tensors = [], []
        for k, leaf in enumerate(self._leaves):
            if isinstance(tensor := values[k], torch.Tensor):
                if not leaf.takes_array:
                    raise TaichiRuntimeTypeError(f"'{leaf.name}' is a template or a struct, and cannot take a tensor")
                if not leaf.is_array and not isinstance(leaf.annotation, MatrixType) and tensor.numel() == 1:
                    tensor = tensor.reshape(()) if tensor.dim() else tensor
                places.append(k)
                tensors.append(tensor)
                values[k] = None
        return places, tensors


def _as_it_is_now(leaf: Leaf, value: Any) -> Any:
    if value is None:
        return None
    if leaf.is_array and not isinstance(value, _data.Ndarray):
        # No version counter would tell autograd of a change to such an array.
        return arrays.view_of(value, f"Argument `{leaf.name}`", wants_grad=False).data.copy()
    return arguments.snapshot(leaf.annotation, value)
