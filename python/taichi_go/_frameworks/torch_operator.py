"""`ti.torch_function` as one operator of a graph of `torch.compile`. It needs PyTorch 2.8."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import torch

from taichi_go._frameworks import torch_steps
from taichi_go._frameworks.for_torch import TorchFunction
from taichi_go._frameworks.function import Call
from taichi_go._frameworks.steps import VALUE, Arguments, Step

# Before 2.16, Dynamo hands a constant function nothing but literals. Any other argument breaks the graph.
_TRACEABLE = object if torch.__version__ >= "2.16" else (torch.Tensor, np.ndarray, int, float, list, tuple, type(None))


class TraceableFunction(TorchFunction):
    """Under `torch.compile`, Dynamo traces all of `__call__`."""

    def _run(self, values: list[Any]) -> Any:
        if not torch.compiler.is_compiling():
            return super()._run(values)
        if all(isinstance(value, _TRACEABLE) for value in values):
            return self._trace(values)
        return torch.compiler.disable(super()._run)(values)

    def _trace(self, values: list[Any]) -> Any:
        # What Dynamo may make symbolic goes into the graph as a tensor.
        for k, (leaf, value) in enumerate(zip(self._leaves, values)):
            if leaf.takes_array and isinstance(value, np.ndarray):
                values[k] = torch.from_numpy(value)
            elif leaf.takes_array and isinstance(value, (int, float)):  # Dynamo 2.8 knows no unions.
                values[k] = torch.scalar_tensor(value, dtype=torch.float64 if isinstance(value, float) else torch.int64)
        places, tensors = self._take_tensors(values)
        number = self._number_call(tuple(places), *values)
        return _apply_operator(number, VALUE, (), [*tensors, None])

    def _number_call(self, places: tuple[int, ...], *constants: Any) -> int:
        _compiled_calls.append(Call(self, places, constants))
        return len(_compiled_calls) - 1

    # This is all that torch.compiler.assume_constant_result does, after it has taken a second to import Dynamo.
    _number_call._dynamo_marked_constant = True  # type: ignore[attr-defined]


# A compiled graph holds only tensors and numbers, so there a step is an operator that knows its call by number.
_compiled_calls: list[Call] = []


def _apply_operator(number: int, kind: str, wanted: Sequence[bool], flat: Sequence[Any]) -> list[Any]:
    """Put a step of one of `_compiled_calls` into the graph."""
    masks = ["".join(["y" if each else "n" for each in mask]) for mask in (wanted, [x is not None for x in flat])]
    return _operator(number, kind, masks[0], masks[1], [x for x in flat if x is not None])


def _operator_step(number: int, kind: str, wanted: str, present: str, tensors: Any) -> tuple[Step, list[Any]]:
    remaining, step = iter(tensors), Step(_compiled_calls[number], kind, [mark == "y" for mark in wanted])
    return step, [next(remaining) if mark == "y" else None for mark in present]


@torch.library.custom_op("taichi_go::step", mutates_args=(), tags=(torch.Tag.nondeterministic_seeded,))
def _operator(number: int, kind: str, wanted: str, present: str, tensors: list[torch.Tensor]) -> list[torch.Tensor]:
    step, flat = _operator_step(number, kind, wanted, present, tensors)
    results = torch_steps.run(step, step.group(flat))
    return [torch.zeros((), dtype=torch.int64, device="cpu") if result is None else result for result in results]


@_operator.register_fake
def _operator_shapes(*arguments: Any) -> list[Any]:
    step, flat = _operator_step(*arguments)
    results = [torch_steps.LIBRARY.zeros_like(model) for model in step.models(step.group(flat).inputs)]
    return results + [torch.zeros((), dtype=torch.int64, device="cpu")] * (step.kind == VALUE)


def _operator_context(ctx: Any, inputs: tuple[Any, ...], output: list[Any]) -> None:
    ctx.number, ctx.present = inputs[0], inputs[3]
    ctx.step, flat = _operator_step(*inputs)
    ctx.needs = [x is not None and x.requires_grad for x in flat]
    ctx.save_for_backward(*torch_steps.to_save(ctx.step, flat, output))


def _operator_backward(ctx: Any, grads: list[Any]) -> tuple[Any, ...]:
    def apply_step(step: Step, given: Arguments) -> Sequence[Any]:
        flat = given._replace(outputs=[y.detach() for y in given.outputs]).flat()
        return _apply_operator(ctx.number, step.kind, step.wanted, flat)

    found = torch_steps.gradients(apply_step, ctx.step, ctx.saved_tensors, ctx.needs, grads)
    return None, None, None, None, [grad for grad, mark in zip(found, ctx.present) if mark == "y"]


_operator.register_autograd(_operator_backward, setup_context=_operator_context)
