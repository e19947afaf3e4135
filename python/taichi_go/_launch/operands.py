"""Operands: how PyTorch and JAX hand a kernel an array, or a number in one, together with its derivatives."""

from typing import Any

from taichi_go import _schema
from taichi_go._errors import TaichiRuntimeError
from taichi_go._frontend import ArraySpec, OperandSpec
from taichi_go._launch import arrays, patterns
from taichi_go._launch.patterns import Pattern
from taichi_go.types import MatrixType, NdarrayType


class Operand(tuple[Any, Any, Any, Any]):
    """An array, its gradient, its dual and its gradient's dual, of one shape and type. Any of the last may be None."""

    __slots__ = ()


class Input(Operand):
    """An operand that the kernel may only read."""

    __slots__ = ()


def take(operand: Operand, annotation: Any, subject: str) -> tuple[list[arrays.Array], OperandSpec, Pattern]:
    """Returns an operand's launch values, its part of the key and its pattern."""
    views = [None if part is None else arrays.view_of(part, subject, wants_grad=None) for part in operand]
    array, *derivatives = [view for view in views if view is not None]
    if not isinstance(annotation, NdarrayType):
        annotation = NdarrayType(annotation if isinstance(annotation, MatrixType) else None, ndim=0)
    # Whatever the annotation says of a gradient, an operand's is a parameter of its own.
    spec = ArraySpec(*arrays.specify(array._replace(grad=array.data), annotation, subject))._replace(needs_grad=False)
    has_grad, has_dual, grad_has_dual = (view is not None for view in views[1:])
    is_input = type(operand) is Input
    return (
        [array._replace(is_input=is_input), *derivatives],
        OperandSpec(spec, has_grad, has_dual, grad_has_dual, annotation.needs_grad is False, is_input),
        patterns.items(type(operand), [patterns.same(None) if view is None else view.pattern for view in views]),
    )


def refuse_written_inputs(table: _schema.Signature, values: list[Any]) -> None:
    """Raises if an instance writes to one of these launch values that is an `Input`."""
    for parameter, value in zip(table["params"], values):
        if parameter["array"] and parameter["array"]["written"] and value.is_input:
            raise TaichiRuntimeError(
                f"{table['kernel']} writes to '{parameter['name']}', which PyTorch or JAX would not notice. "
                "Name it in outputs."
            )
