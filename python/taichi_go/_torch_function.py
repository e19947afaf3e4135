"""Turns a kernel into a function that `torch.autograd` differentiates."""

import functools
import inspect
from collections.abc import Callable, Mapping
from typing import Any

from taichi_go._errors import TaichiRuntimeError, TaichiRuntimeTypeError, suggest
from taichi_go._extras import require
from taichi_go._launch.kernel import BoundKernel, Kernel
from taichi_go._launch.observers import Launch
from taichi_go.types import NdarrayType


def torch_function(kernel: Any, outputs: Mapping[str, Any]) -> Callable[..., Any]:
    """Return a function of PyTorch tensors that runs `kernel`, and whose backward pass runs `kernel.grad`.

    The function takes the kernel's arguments without those named in `outputs`. It makes these afresh for each call
    and returns them: one tensor, or a tuple in the order of `outputs`.

    Args:
        kernel: A kernel, or a kernel method of an object. Its tensors are annotated `ti.types.ndarray()`.
        outputs: For each array that the kernel writes, the name of an input whose shape and type it has, to start as
            zeros; or a function of the inputs that returns a tensor with its first contents.
    """
    require("torch", "ti.torch_function")
    recipe = _Recipe(kernel, outputs)

    def function(*args: Any, **kwargs: Any) -> Any:
        given = recipe.inputs.bind(*args, **kwargs)
        given.apply_defaults()
        results = _autograd_function().apply(recipe, *given.args)
        return results[0] if len(results) == 1 else results

    function.__name__, function.__doc__ = kernel.__name__, kernel.__doc__
    function.__signature__ = recipe.inputs  # type: ignore[attr-defined]
    return function


class _Recipe:
    """Which of a kernel's parameters are inputs and which outputs, and how to launch it with tensors."""

    def __init__(self, kernel: Any, outputs: Mapping[str, Any]) -> None:
        if not isinstance(kernel, Kernel | BoundKernel):
            raise TaichiRuntimeTypeError(f"torch_function takes a ti.kernel, not {type(kernel).__name__}")
        self.kernel: Kernel = kernel.func if isinstance(kernel, BoundKernel) else kernel
        self.owner: tuple[Any, ...] = kernel.args if isinstance(kernel, BoundKernel) else ()
        parameters = self.kernel._signature.parameters[len(self.owner) :]
        self.annotations = {each.name: each.annotation for each in parameters}
        arrays = [name for name, annotation in self.annotations.items() if isinstance(annotation, NdarrayType)]
        if not isinstance(outputs, Mapping) or not outputs:
            raise TaichiRuntimeTypeError("outputs must be a dict that names the arrays which the kernel writes")
        for name, source in outputs.items():
            if name not in arrays:
                raise TaichiRuntimeError(f"{kernel.__name__} has no array parameter '{name}'.{suggest(name, arrays)}")
            if not callable(source) and (source not in arrays or source in outputs):
                raise TaichiRuntimeError(f"output '{name}' needs a function or an input array's name, not {source!r}")
        self.outputs = dict(outputs)
        self.inputs = inspect.Signature(
            [
                inspect.Parameter(each.name, inspect.Parameter.POSITIONAL_OR_KEYWORD, default=each.default)
                for each in parameters
                if each.name not in outputs
            ]
        )

    def make_outputs(self, inputs: dict[str, Any]) -> dict[str, Any]:
        import torch

        made = {}
        for name, source in self.outputs.items():
            model = source(*inputs.values()) if callable(source) else inputs[source]
            if not isinstance(model, torch.Tensor):
                raise TaichiRuntimeTypeError(f"output '{name}' is made from a tensor, not from {type(model).__name__}")
            # A copy, since the function may have returned an input or a tensor that it keeps.
            copy = torch.clone if callable(source) else torch.zeros_like
            made[name] = copy(model.detach(), memory_format=torch.contiguous_format)
        return made

    def arguments(self, values: dict[str, Any], with_gradients: set[str]) -> dict[str, Any]:
        """Return the arguments in order. Tensors share their memory with the user's, but not their gradients."""
        import torch

        arguments = {name: values[name] for name in self.annotations}
        for name, value in arguments.items():
            annotation = self.annotations[name]
            if isinstance(value, torch.Tensor) and isinstance(annotation, NdarrayType):
                needs_grad = name in with_gradients if annotation.needs_grad is None else annotation.needs_grad
                arguments[name] = value.detach().requires_grad_(bool(needs_grad) and value.is_floating_point())
            elif isinstance(value, torch.Tensor):
                raise TaichiRuntimeTypeError(f"'{name}' is not an array parameter, and cannot take a tensor")
        return arguments

    def run_forward(self, values: dict[str, Any]) -> bytes | None:
        """Run the kernel, and return which random numbers it drew."""
        launch = Launch(self.kernel, (*self.owner, *self.arguments(values, set()).values()))
        for parameter in self.kernel.compile(*launch.arguments)._instance.table["params"]:
            if parameter["array"] and parameter["array"]["written"] and parameter["name"] not in self.outputs:
                raise TaichiRuntimeError(
                    f"{self.kernel.__name__} writes to '{parameter['name']}', which PyTorch would not notice. "
                    "Name it in outputs."
                )
        launch.run()
        return launch.stream

    def run_backward(self, values: dict[str, Any], wanted: set[str], seeds: Any, stream: bytes | None) -> list[Any]:
        """Return the gradient of each input that is wanted, and None for the others."""
        arguments = self.arguments(values, {*wanted, *self.outputs})
        for name, seed in zip(self.outputs, seeds):
            if arguments[name].requires_grad:
                # A copy, since the gradient kernel clears the gradient of what was overwritten.
                arguments[name].grad = arguments[name].new_empty(seed.shape).copy_(seed)
        Launch(self.kernel, (*self.owner, *arguments.values()), stream).derivative("reverse").run()
        return [arguments[name].grad if name in wanted else None for name in self.inputs.parameters]


@functools.cache
def _autograd_function() -> Any:
    import torch

    class KernelFunction(torch.autograd.Function):
        @staticmethod
        def forward(context: Any, recipe: _Recipe, *given: Any) -> tuple[Any, ...]:
            inputs = dict(zip(recipe.inputs.parameters, given))
            outputs = recipe.make_outputs(inputs)
            values = inputs | outputs
            context.recipe, context.stream = recipe, recipe.run_forward(values)
            tensors = {name: value for name, value in values.items() if isinstance(value, torch.Tensor)}
            context.tensor_names = list(tensors)
            context.others = {name: value for name, value in values.items() if name not in tensors}
            context.save_for_backward(*tensors.values())
            return tuple(outputs.values())

        @staticmethod
        @torch.autograd.function.once_differentiable
        def backward(context: Any, *seeds: Any) -> tuple[Any, ...]:
            recipe = context.recipe
            values = context.others | dict(zip(context.tensor_names, context.saved_tensors))
            wanted = {name for name, needs in zip(recipe.inputs.parameters, context.needs_input_grad[1:]) if needs}
            return None, *recipe.run_backward(values, wanted, seeds, context.stream)

    return KernelFunction
