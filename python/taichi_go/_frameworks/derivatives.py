"""A call's value and derivatives as pure functions of arrays, computed by launching the forms of its kernel.

Each takes lists with an entry for every input or for every output, where None is a derivative of zero. The first
contents of an output are one of the inputs.
"""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from taichi_go._errors import TaichiRuntimeError
from taichi_go._frameworks.function import Call
from taichi_go._launch.observers import Launch
from taichi_go._launch.operands import Input, Operand

Arrays = Sequence[Any]


class Library(NamedTuple):
    """What is needed of NumPy or PyTorch. New arrays are contiguous."""

    zeros_like: Callable[[Any], Any]
    copy: Callable[[Any], Any]


def prepare_value(library: Library, call: Call, inputs: Arrays) -> tuple[Launch, list[Any]]:
    """Return the launch that computes the outputs, which has not run yet, and their memory."""
    outputs = _first_contents(library, call, inputs, inputs)
    operands: dict[int, Any] = {place: Input((x, None, None, None)) for place, x in zip(call.places, inputs)}
    for place, y in zip(call.function._output_places, outputs):
        operands[place] = Operand((y, None, None, None))
    return call.launch(operands), outputs


def pull_back(
    library: Library, call: Call, inputs: Arrays, outputs: Arrays, stream: bytes | None, seeds: Arrays, wanted: Arrays
) -> list[Any]:
    """Return the gradient of each wanted input, given those of the outputs."""
    grads, output_grads = _adjoints(library, call, inputs, seeds, wanted)
    operands: dict[int, Any] = {p: Input((x, grad, None, None)) for p, x, grad in zip(call.places, inputs, grads)}
    for place, y, grad in zip(call.function._output_places, outputs, output_grads):
        operands[place] = Operand((y, grad, None, None))
    _run(call, "reverse", operands, stream)
    return [grad for grad, want in zip(grads, wanted) if want]


def push_forward(library: Library, call: Call, inputs: Arrays, stream: bytes | None, tangents: Arrays) -> list[Any]:
    """Return the tangent of each output, given those of the inputs."""
    return [operand[2] for operand in _run_forward(library, call, inputs, stream, tangents)[1]]


def push_gradient_forward(
    library: Library,
    call: Call,
    inputs: Arrays,
    stream: bytes | None,
    seeds: Arrays,
    tangents: Arrays,
    seed_tangents: Arrays,
    wanted: Arrays,
) -> list[Any]:
    """Return the tangent of what `pull_back` returns, given those of the inputs and of the seeds."""
    operands, outputs = _run_forward(library, call, inputs, stream, tangents)
    grads, output_grads = _adjoints(library, call, inputs, seeds, wanted)
    duals, output_duals = _adjoints(library, call, inputs, seed_tangents, wanted)
    for place, grad, dual in zip(call.places, grads, duals):
        operands[place] = Input((operands[place][0], grad, operands[place][2], dual))
    for place, output, grad, dual in zip(call.function._output_places, outputs, output_grads, output_duals):
        operands[place] = Operand((output[0], grad, output[2], dual))
    _run(call, "second", operands, stream)
    return [dual for dual, want in zip(duals, wanted) if want]


def beyond_reach(call: Call) -> Exception:
    """Return the error for a derivative that kernels do not have."""
    return TaichiRuntimeError(
        f"{call.function.__name__} is a kernel. It has no third derivative, and a second one only if at least one of "
        "the two is taken in reverse mode."
    )


def _first_contents(library: Library, call: Call, inputs: Arrays, contents: Arrays) -> list[Any]:
    """Return new memory for each output, or for its tangent: a copy of its first contents, or zeros."""
    return [
        library.copy(contents[model])
        if call.places[model] == place and contents[model] is not None
        else library.zeros_like(inputs[model])
        for place, model in zip(call.function._output_places, call.models)
    ]


def _adjoints(library: Library, call: Call, inputs: Arrays, seeds: Arrays, wanted: Arrays) -> tuple[Any, Any]:
    """Return memory for the gradients of the inputs, zeroed, and of the outputs, which a gradient kernel uses up."""
    grads = [library.zeros_like(x) if want else None for x, want in zip(inputs, wanted)]
    output_grads = []
    for place, model, seed in zip(call.function._output_places, call.models, seeds):
        output_grads.append(library.zeros_like(inputs[model]) if seed is None else library.copy(seed))
        if call.places[model] == place:
            grads[model] = output_grads[-1]
    return grads, output_grads


def _run_forward(
    library: Library, call: Call, inputs: Arrays, stream: bytes | None, tangents: Arrays
) -> tuple[dict[int, Any], list[Operand]]:
    """Return all operands of the forward derivative, and those that are outputs."""
    operands: dict[int, Any] = {p: Input((x, None, dual, None)) for p, x, dual in zip(call.places, inputs, tangents)}
    values, duals = (_first_contents(library, call, inputs, contents) for contents in (inputs, tangents))
    outputs = [Operand((y, None, dual, None)) for y, dual in zip(values, duals)]
    operands.update(zip(call.function._output_places, outputs))
    _run(call, "forward", operands, stream)
    return operands, outputs


def _run(call: Call, form: str, operands: dict[int, Any], stream: bytes | None) -> None:
    call.launch(operands, stream).derivative(form).run()
