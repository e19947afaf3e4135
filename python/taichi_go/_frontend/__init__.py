"""Python's half of the front end: it finds source text, and answers the questions of the Go transformer."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from taichi_go import _forks, _tracing
from taichi_go._data.tree import Node, Tree
from taichi_go._extension import Handle
from taichi_go._frontend.held import HeldParameter
from taichi_go._frontend.signature import ArraySpec, Captured, OperandSpec, RecordSpec, Signature

__all__ = ["ArraySpec", "Captured", "OperandSpec", "RecordSpec", "Transformed", "transform"]


class Transformed(NamedTuple):
    """One instance of a kernel, as IR."""

    program: Handle
    trees: tuple[Tree, ...]
    places: frozenset[Node]
    """The nodes of the fields that it uses."""
    held: tuple[HeldParameter, ...]
    """The ndarrays that it takes after its arguments."""
    exceptions: tuple[Any, ...]
    """For each `raise`, its class or exception and a description of its arguments."""
    pack_results: Callable[[Sequence[Any]], Any] | None
    """Builds the kernel's result from its scalars. None if the result is nothing, or one scalar."""
    captured: Sequence[Captured]


def transform(fn: Any, signature: Signature, bindings: Sequence[Any], autodiff: str = "none") -> Transformed:
    """Transform the kernel `fn`.

    Each parameter has a binding: the argument of a template, an `ArraySpec` or a `RecordSpec` for an array, a dict of
    bindings for an argpack, an `OperandSpec` for an operand, and otherwise None.
    """
    # Decorating needs neither of these, so `import taichi_go` does not pay for them.
    with _forks.held_off():
        from taichi_go._frontend import results, session

    _tracing.current.compilations += 1
    program, trees, places, held, exceptions, captured = session.Session(signature, bindings, autodiff).run()
    return Transformed(program, trees, places, held, exceptions, results.packer(signature.returns), captured)
