"""Turns a kernel into a function that `torch.autograd` differentiates."""

import collections
import functools
import inspect
from collections.abc import Callable, Iterator, Mapping
from typing import Any

from taichi_go import _data, _runtime
from taichi_go._data import foreign
from taichi_go._errors import TaichiRuntimeError, TaichiRuntimeTypeError, suggest
from taichi_go._extras import require
from taichi_go._launch import arguments, arrays
from taichi_go._launch.kernel import BoundKernel, Kernel
from taichi_go._launch.observers import Launch
from taichi_go._struct import ArgPack
from taichi_go.types import ArgPackType, NdarrayType

# Checkpointing repeats a call with PyTorch's generator wound back. So a call that draws random numbers first takes a
# ticket from that generator, and a ticket that comes again stands for the same numbers.
_streams_by_ticket: collections.OrderedDict[int, bytes | None] = collections.OrderedDict()
_TICKETS_KEPT = 100_000
_runtime.on_reset(_streams_by_ticket.clear)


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
    return _Function(kernel, outputs)


class _Function:
    """An object and not a closure, so that it pickles, and does not become a method where it is a class attribute."""

    def __init__(self, kernel: Any, outputs: Mapping[str, Any]) -> None:
        if not isinstance(kernel, Kernel | BoundKernel):
            raise TaichiRuntimeTypeError(f"torch_function takes a ti.kernel, not {type(kernel).__name__}")
        self._given_kernel = kernel
        self._kernel: Kernel = kernel.func if isinstance(kernel, BoundKernel) else kernel
        self._owner: tuple[Any, ...] = kernel.args if isinstance(kernel, BoundKernel) else ()
        self._parameters = self._kernel._signature.parameters[len(self._owner) :]
        names = [each.name for each in self._parameters if isinstance(each.annotation, NdarrayType)]
        if not isinstance(outputs, Mapping) or not outputs:
            raise TaichiRuntimeTypeError("outputs must be a dict that names the arrays which the kernel writes")
        for name, source in outputs.items():
            if name not in names:
                raise TaichiRuntimeError(f"{kernel.__name__} has no array parameter '{name}'.{suggest(name, names)}")
            if not callable(source) and (source not in names or source in outputs):
                raise TaichiRuntimeError(f"output '{name}' needs a function or an input array's name, not {source!r}")
        self._outputs = dict(outputs)
        self.__name__, self.__qualname__, self.__doc__ = kernel.__name__, kernel.__qualname__, kernel.__doc__
        self.__signature__ = inspect.Signature(
            [
                inspect.Parameter(each.name, inspect.Parameter.POSITIONAL_OR_KEYWORD, default=each.default)
                for each in self._parameters
                if each.name not in outputs
            ]
        )

    def __call__(self, /, *args: Any, **kwargs: Any) -> Any:
        given = self.__signature__.bind(*args, **kwargs)
        given.apply_defaults()
        values = given.arguments | {name: self._first_contents(name, given.arguments) for name in self._outputs}
        call = _Call(self)
        results = _autograd_function().apply(call, *call.take_apart(values))
        return results[0] if len(results) == 1 else results

    def _first_contents(self, name: str, inputs: dict[str, Any]) -> Any:
        import torch

        source = self._outputs[name]
        model = source(*inputs.values()) if callable(source) else inputs[source]
        if not isinstance(model, torch.Tensor):
            raise TaichiRuntimeTypeError(f"output '{name}' is made from a tensor, not from {type(model).__name__}")
        # A copy, since the function may have returned an input or a tensor that it keeps.
        make = torch.clone if callable(source) else torch.zeros_like
        return make(model, memory_format=torch.contiguous_format)

    def __reduce__(self) -> tuple[Any, ...]:
        return torch_function, (self._given_kernel, self._outputs)

    def __deepcopy__(self, memo: Any) -> "_Function":
        return self

    def __repr__(self) -> str:
        return f"<torch_function {self.__name__}>"


class _Call:
    """What the two passes of one call share, apart from the tensors, which autograd keeps."""

    def __init__(self, function: _Function) -> None:
        self.function = function
        self._annotations: dict[str, NdarrayType] = {}
        """Of the tensors, in order. A member of an argument pack is named `pack.member`."""
        self._others: dict[str, Any] = {}
        self._stream: bytes | None = None

    def take_apart(self, values: dict[str, Any]) -> list[Any]:
        """Return the tensors among the arguments, and keep the rest as they are now."""
        import torch

        parameters, tensors = self.function._parameters, []
        leaves = [leaf for each in parameters for leaf in _leaves(each.name, each.annotation, values[each.name])]
        has_backward = torch.is_grad_enabled() and any(foreign.is_tensor(v) and v.requires_grad for *_, v in leaves)
        for name, annotation, value in leaves:
            if not foreign.is_tensor(value):
                self._others[name] = _as_it_is_now(name, annotation, value) if has_backward else value
            elif isinstance(annotation, NdarrayType):
                self._annotations[name] = annotation
                # Outside its mode, a tensor that was made for inference can neither be saved nor have a gradient.
                is_confined = value.is_inference() and not torch.is_inference_mode_enabled()
                tensors.append(value.clone() if is_confined else value)
            else:
                raise TaichiRuntimeTypeError(f"'{name}' is not an array parameter, and cannot take a tensor")
        return tensors

    def outputs_among(self, tensors: Any) -> tuple[Any, ...]:
        """Pick the outputs, in their order, from one item for each tensor."""
        by_name = dict(zip(self._annotations, tensors))
        return tuple(by_name[name] for name in self.function._outputs)

    def run_forward(self, tensors: Any) -> None:
        """Run the kernel, which fills the outputs."""
        import torch

        kernel = self.function._kernel
        launch = self._launch(self._aliases(tensors, [False] * len(tensors)))
        table = kernel.compile(*launch.arguments)._instance.table
        for parameter in table["params"]:
            if parameter["array"] and parameter["array"]["written"] and parameter["name"] not in self.function._outputs:
                raise TaichiRuntimeError(
                    f"{kernel.__name__} writes to '{parameter['name']}', which PyTorch would not notice. "
                    "Name it in outputs."
                )
        if not table["uses_random"]:
            launch.run()
            return
        ticket = int(torch.randint(1 << 62, (), device="cpu"))
        launch.stream = _streams_by_ticket.get(ticket)
        launch.run()
        self._stream = _streams_by_ticket[ticket] = launch.stream
        if len(_streams_by_ticket) > _TICKETS_KEPT:
            _streams_by_ticket.popitem(last=False)

    def run_backward(self, tensors: Any, wanted: Any, seeds: Any) -> tuple[Any, ...]:
        """Return each wanted gradient, and None for the others. That of an output is for its first contents."""
        outputs = self.function._outputs
        aliases = self._aliases(tensors, [want or name in outputs for name, want in zip(self._annotations, wanted)])
        for output, seed in zip(self.outputs_among(aliases), seeds):
            if output.requires_grad:
                # A copy, since the gradient kernel clears the gradient of what was overwritten.
                output.grad = output.new_empty(seed.shape).copy_(seed)
        self._launch(aliases).derivative("reverse").run()
        return tuple(alias.grad if want else None for alias, want in zip(aliases, wanted))

    def _aliases(self, tensors: Any, with_gradient: list[bool]) -> list[Any]:
        """Return tensors that share their memory with the user's, but not their gradients."""
        aliases = []
        for annotation, tensor, wanted in zip(self._annotations.values(), tensors, with_gradient):
            needs_grad = wanted if annotation.needs_grad is None else annotation.needs_grad
            aliases.append(foreign.plain_tensor(tensor).requires_grad_(bool(needs_grad) and tensor.is_floating_point()))
        return aliases

    def _launch(self, tensors: list[Any]) -> Launch:
        function, leaves = self.function, self._others | dict(zip(self._annotations, tensors))
        values = [_assemble(each.name, each.annotation, leaves) for each in function._parameters]
        return Launch(function._kernel, (*function._owner, *values), self._stream)


def _leaves(name: str, annotation: Any, value: Any) -> Iterator[tuple[str, Any, Any]]:
    """Yield the name, annotation and value of an argument, or of each member if it is a pack."""
    if isinstance(annotation, ArgPackType) and isinstance(value, ArgPack):
        if value._members.keys() == annotation.members.keys():
            for member, kind in annotation.members.items():
                yield from _leaves(f"{name}.{member}", kind, value[member])
            return
    yield name, annotation, value


def _assemble(name: str, annotation: Any, leaves: dict[str, Any]) -> Any:
    if name in leaves:
        return leaves[name]
    return ArgPack._of({m: _assemble(f"{name}.{m}", kind, leaves) for m, kind in annotation.members.items()}, {})


def _as_it_is_now(name: str, annotation: Any, value: Any) -> Any:
    if isinstance(annotation, NdarrayType) and not isinstance(value, _data.Ndarray):
        # No version counter would tell autograd of a change to such an array.
        return arrays.view_of(value, f"Argument `{name}`", wants_grad=False).data.copy()
    return arguments.snapshot(annotation, value)


@functools.cache
def _autograd_function() -> Any:
    import torch

    class KernelFunction(torch.autograd.Function):
        @staticmethod
        def forward(context: Any, call: _Call, *tensors: Any) -> tuple[Any, ...]:
            context.call = call
            call.run_forward(tensors)
            outputs = call.outputs_among(tensors)
            context.mark_dirty(*outputs)
            context.save_for_backward(*tensors)
            return outputs

        @staticmethod
        def backward(context: Any, *seeds: Any) -> tuple[Any, ...]:
            wanted = context.needs_input_grad[1:]
            return None, *KernelGradient.apply(context.call, wanted, *context.saved_tensors, *seeds)

    # PyTorch's once_differentiable raises only through the seeds, and takes the slope by the inputs to be zero.
    class KernelGradient(torch.autograd.Function):
        @staticmethod
        def forward(context: Any, call: _Call, wanted: tuple[bool, ...], *tensors: Any) -> tuple[Any, ...]:
            context.kernel_name = call.function.__name__
            return call.run_backward(tensors[: len(wanted)], wanted, tensors[len(wanted) :])

        @staticmethod
        def backward(context: Any, *seeds: Any) -> None:
            raise TaichiRuntimeError(f"{context.kernel_name} is a kernel, and has no second derivative")

    return KernelFunction
