"""Carries out steps on tensors, and tells autograd and `torch.func` their rules."""

import collections
from collections.abc import Callable, Sequence
from typing import Any

import torch

from taichi_go import _runtime
from taichi_go._errors import TaichiRuntimeError
from taichi_go._frameworks import derivatives
from taichi_go._frameworks.steps import PULLBACK, PUSHFORWARD, SECOND, VALUE, Arguments, Step
from taichi_go._launch import randomness
from taichi_go._launch.observers import Launch

LIBRARY = derivatives.Library(
    zeros_like=lambda x: torch.zeros_like(x, memory_format=torch.contiguous_format),
    copy=lambda x: x.clone(memory_format=torch.contiguous_format),
)

# Checkpointing repeats a call with PyTorch's generator wound back. So a call that draws random numbers takes a ticket
# from that generator, and a ticket that comes again stands for the same numbers.
_streams_by_ticket: collections.OrderedDict[int, bytes | None] = collections.OrderedDict()
_TICKETS_KEPT = 100_000
_runtime.on_reset(_streams_by_ticket.clear)
randomness.listeners.append(_streams_by_ticket.clear)

Apply = Callable[[Step, Arguments], Sequence[Any]]


def apply(step: Step, given: Arguments) -> Sequence[Any]:
    """Return a step's results, with the stream after those of `VALUE`, and record it wherever PyTorch is recording."""
    if torch._C._are_functorch_transforms_active():
        return _Transformable.apply(step, *given.flat())
    return _Plain.apply(step, *given.flat())


def run(step: Step, given: Arguments) -> list[Any]:
    (stream,) = given.stream
    if stream is not None:
        stream = int(stream).to_bytes(8, "little", signed=True)
    if step.kind != VALUE:
        return step.differentiate(LIBRARY, given, stream)
    launch, outputs = derivatives.prepare_value(LIBRARY, step.call, given.inputs)
    launch.stream = stream
    if stream is not None:
        launch.run()
    elif not _run_with_ticket(launch):
        return [*outputs, None]
    return [*outputs, torch.tensor(int.from_bytes(launch.stream or b"", "little", signed=True), device="cpu")]


def _run_with_ticket(launch: Launch) -> bool:
    """Run a launch, and tell whether it draws random numbers."""

    def draws() -> bool:
        # Finding the instance takes longer than a launch, and few kernels have one that draws.
        instances = tuple(launch.kernel._instances.values())
        return any(each.table["uses_random"] for each in instances) and launch.instance().table["uses_random"]

    if draws():
        ticket = int(torch.randint(1 << 62, (), device="cpu"))
        launch.stream = _streams_by_ticket.get(ticket)
        launch.run()
    else:
        launch.run()
        if not draws():
            return False
        ticket = int(torch.randint(1 << 62, (), device="cpu"))  # A first compilation repeats no call.
    _streams_by_ticket[ticket] = launch.stream
    if len(_streams_by_ticket) > _TICKETS_KEPT:
        _streams_by_ticket.popitem(last=False)
    return True


def to_save(step: Step, tensors: Sequence[Any], results: Sequence[Any]) -> list[Any]:
    """Return what a step's derivatives need: its arguments, and for `VALUE` its stream and outputs."""
    return [*tensors[:-1], results[-1], *results[:-1]] if step.kind == VALUE else list(tensors)


def gradients(apply: Apply, step: Step, saved: Sequence[Any], needs: Sequence[bool], grads: Sequence[Any]) -> list[Any]:
    """Return the gradient of each argument of a step, using that second derivatives are symmetric."""
    call = step.call
    if step.kind == VALUE:
        pullback = Step(call, PULLBACK, needs[:-1])
        return [*pullback.by_input(apply(pullback, pullback.group([*saved, *grads[:-1]]))), None]
    if step.kind == SECOND:
        raise derivatives.beyond_reach(call)
    given, needed = step.group(saved), step.group(needs)
    inputs, stream, nothing = given.inputs, given.stream, [None] * len(call.models)
    seeds, tangents = (given.seeds, step.by_input(grads)) if step.kind == PULLBACK else (grads, given.tangents)
    of_inputs: list[Any] = [None] * len(inputs)
    if any(needed.inputs):
        second = Step(call, SECOND, needed.inputs)
        of_inputs = second.by_input(apply(second, Arguments(inputs, stream, (), seeds, tangents, nothing)))
    if step.kind == PULLBACK:
        # The outputs are a function of the inputs, whose gradients already hold their part.
        of_seeds = (
            apply(Step(call, PUSHFORWARD), Arguments(inputs, stream, tangents=tangents))
            if any(needed.seeds)
            else nothing
        )
        return [*of_inputs, None, *nothing, *[grad if need else None for grad, need in zip(of_seeds, needed.seeds)]]
    outputs = apply(Step(call, VALUE), Arguments(inputs, stream))[:-1]
    pullback = Step(call, PULLBACK, needed.tangents)
    of_tangents = apply(pullback, Arguments(inputs, stream, outputs, seeds)) if any(needed.tangents) else ()
    return [*of_inputs, None, *pullback.by_input(of_tangents)]


def _apply_backward(step: Step, given: Arguments) -> Sequence[Any]:
    """Skip the bookkeeping where nothing can differentiate a backward pass, which is nearly always."""
    is_recorded = torch.is_grad_enabled() or torch.autograd.forward_ad._current_level >= 0
    if is_recorded or torch._C._are_functorch_transforms_active():
        return apply(step, given._replace(outputs=[y.detach() for y in given.outputs]))
    # A batch of autograd's own is the one dense tensor that has no storage.
    if any(seed is not None and not torch._C._has_storage(seed) and not seed.is_sparse for seed in given.seeds):
        raise TaichiRuntimeError(
            f"{step.call.function.__name__} cannot take is_grads_batched or vectorize=True. Use torch.func.vmap, "
            "jacrev or hessian."
        )
    return run(step, given)


class _Transformable(torch.autograd.Function):
    @staticmethod
    def forward(step: Step, *tensors: Any) -> tuple[Any, ...]:
        return tuple(run(step, step.group(tensors)))

    @staticmethod
    def setup_context(ctx: Any, arguments: tuple[Any, ...], results: tuple[Any, ...]) -> None:
        ctx.step = arguments[0]
        saved = to_save(arguments[0], arguments[1:], results)
        ctx.save_for_backward(*saved)
        if torch.autograd.forward_ad._current_level >= 0:
            ctx.save_for_forward(*saved)

    @staticmethod
    def backward(ctx: Any, *grads: Any) -> tuple[Any, ...]:
        return None, *gradients(_apply_backward, ctx.step, ctx.saved_tensors, ctx.needs_input_grad[1:], grads)

    @staticmethod
    def jvp(ctx: Any, *tangents: Any) -> tuple[Any, ...]:
        step = ctx.step
        given, moving = step.group(ctx.saved_tensors), step.group(tangents[1:])
        if step.kind == VALUE:
            found = apply(Step(step.call, PUSHFORWARD), Arguments(given.inputs, given.stream, tangents=moving.inputs))
            return *[tangent if tangent.is_floating_point() else None for tangent in found], None
        if step.kind != PULLBACK:
            raise derivatives.beyond_reach(step.call)
        arguments = Arguments(given.inputs, given.stream, (), given.seeds, moving.inputs, moving.seeds)
        return tuple(apply(Step(step.call, SECOND, step.wanted), arguments))

    @staticmethod
    def vmap(info: Any, axes: tuple[Any, ...], step: Step, *tensors: Any) -> tuple[Any, Any]:
        rows: list[Sequence[Any]] = []
        for k in range(info.batch_size):
            given = step.group([x if axis is None else x.select(axis, k) for x, axis in zip(tensors, axes[1:])])
            if step.kind == VALUE and given.stream[0] is None and rows and rows[0][-1] is not None:
                if info.randomness == "error":
                    raise TaichiRuntimeError(
                        f"{step.call.function.__name__} calls ti.random, so vmap needs randomness='same' or 'different'"
                    )
                given = given._replace(stream=rows[0][-1:]) if info.randomness == "same" else given
            rows.append(apply(step, given))
        results = tuple(None if column[0] is None else torch.stack(column) for column in zip(*rows))
        return results, tuple(None if result is None else 0 for result in results)


class _Plain(torch.autograd.Function):
    """The same outside `torch.func`. A class that has `setup_context` pays for `inspect.signature` at every call."""

    @staticmethod
    def forward(ctx: Any, step: Step, *tensors: Any) -> tuple[Any, ...]:
        results = _Transformable.forward(step, *tensors)
        _Transformable.setup_context(ctx, (step, *tensors), results)
        return results

    backward = staticmethod(_Transformable.backward)
    jvp = staticmethod(_Transformable.jvp)
