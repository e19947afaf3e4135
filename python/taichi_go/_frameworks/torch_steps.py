"""Carries out steps on tensors, and tells autograd, `torch.func` and `torch.compile` their rules."""

import collections
from collections.abc import Callable, Sequence
from typing import Any

import torch

from taichi_go import _runtime
from taichi_go._errors import TaichiRuntimeError
from taichi_go._frameworks import derivatives
from taichi_go._frameworks.function import Call
from taichi_go._frameworks.steps import PULLBACK, PUSHFORWARD, SECOND, VALUE, Arguments, Step
from taichi_go._launch import randomness
from taichi_go._launch.observers import Launch

_LIBRARY = derivatives.Library(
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


def _run(step: Step, given: Arguments) -> list[Any]:
    (stream,) = given.stream
    if stream is not None:
        stream = int(stream).to_bytes(8, "little", signed=True)
    if step.kind != VALUE:
        return step.differentiate(_LIBRARY, given, stream)
    launch, outputs = derivatives.prepare_value(_LIBRARY, step.call, given.inputs)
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


def _to_save(step: Step, tensors: Sequence[Any], results: Sequence[Any]) -> list[Any]:
    """Return what a step's derivatives need: its arguments, and for `VALUE` its stream and outputs."""
    return [*tensors[:-1], results[-1], *results[:-1]] if step.kind == VALUE else list(tensors)


def _backward(apply: Apply, step: Step, saved: Sequence[Any], needs: Sequence[bool], grads: Sequence[Any]) -> list[Any]:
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
    if any(seed is not None and torch._C._functorch.is_legacy_batchedtensor(seed) for seed in given.seeds):
        raise TaichiRuntimeError(
            f"{step.call.function.__name__} cannot take is_grads_batched or vectorize=True. Use torch.func.vmap, "
            "jacrev or hessian."
        )
    return _run(step, given)


class _Transformable(torch.autograd.Function):
    @staticmethod
    def forward(step: Step, *tensors: Any) -> tuple[Any, ...]:
        return tuple(_run(step, step.group(tensors)))

    @staticmethod
    def setup_context(ctx: Any, arguments: tuple[Any, ...], results: tuple[Any, ...]) -> None:
        ctx.step = arguments[0]
        saved = _to_save(arguments[0], arguments[1:], results)
        ctx.save_for_backward(*saved)
        if torch.autograd.forward_ad._current_level >= 0:
            ctx.save_for_forward(*saved)

    @staticmethod
    def backward(ctx: Any, *grads: Any) -> tuple[Any, ...]:
        return None, *_backward(_apply_backward, ctx.step, ctx.saved_tensors, ctx.needs_input_grad[1:], grads)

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


# A compiled graph holds only tensors and numbers, so there a step is an operator that knows its call by number.
compiled_calls: list[Call] = []


def apply_operator(number: int, kind: str, wanted: Sequence[bool], flat: Sequence[Any]) -> list[Any]:
    """Put a step of one of `compiled_calls` into the graph."""
    masks = ["".join(["y" if each else "n" for each in mask]) for mask in (wanted, [x is not None for x in flat])]
    return _operator(number, kind, masks[0], masks[1], [x for x in flat if x is not None])


def _operator_step(number: int, kind: str, wanted: str, present: str, tensors: Any) -> tuple[Step, list[Any]]:
    remaining, step = iter(tensors), Step(compiled_calls[number], kind, [mark == "y" for mark in wanted])
    return step, [next(remaining) if mark == "y" else None for mark in present]


@torch.library.custom_op("taichi_go::step", mutates_args=(), tags=(torch.Tag.nondeterministic_seeded,))
def _operator(number: int, kind: str, wanted: str, present: str, tensors: list[torch.Tensor]) -> list[torch.Tensor]:
    step, flat = _operator_step(number, kind, wanted, present, tensors)
    results = _run(step, step.group(flat))
    return [torch.zeros((), dtype=torch.int64, device="cpu") if result is None else result for result in results]


@_operator.register_fake
def _operator_shapes(*arguments: Any) -> list[Any]:
    step, flat = _operator_step(*arguments)
    results = [_LIBRARY.zeros_like(model) for model in step.models(step.group(flat).inputs)]
    return results + [torch.zeros((), dtype=torch.int64, device="cpu")] * (step.kind == VALUE)


def _operator_context(ctx: Any, inputs: tuple[Any, ...], output: list[Any]) -> None:
    ctx.number, ctx.present = inputs[0], inputs[3]
    ctx.step, flat = _operator_step(*inputs)
    ctx.needs = [x is not None and x.requires_grad for x in flat]
    ctx.save_for_backward(*_to_save(ctx.step, flat, output))


def _operator_backward(ctx: Any, grads: list[Any]) -> tuple[Any, ...]:
    def apply_step(step: Step, given: Arguments) -> Sequence[Any]:
        flat = given._replace(outputs=[y.detach() for y in given.outputs]).flat()
        return apply_operator(ctx.number, step.kind, step.wanted, flat)

    found = _backward(apply_step, ctx.step, ctx.saved_tensors, ctx.needs, grads)
    return None, None, None, None, [grad for grad, mark in zip(found, ctx.present) if mark == "y"]


_operator.register_autograd(_operator_backward, setup_context=_operator_context)
