"""The four operations that a framework sees of a call. The derivative of each is made of the others."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from taichi_go._frameworks import derivatives
from taichi_go._frameworks.function import Call

VALUE, PULLBACK, PUSHFORWARD, SECOND = "value", "pullback", "pushforward", "second"


class Arguments(NamedTuple):
    """The arrays that a step takes. Each kind leaves out some groups, and None is a derivative of zero."""

    inputs: Sequence[Any]
    stream: Sequence[Any] = (None,)
    """One array, which says what random numbers the call has drawn; None if it draws none."""
    outputs: Sequence[Any] = ()
    seeds: Sequence[Any] = ()
    """The gradients of the outputs."""
    tangents: Sequence[Any] = ()
    """Of the inputs."""
    seed_tangents: Sequence[Any] = ()

    def flat(self) -> list[Any]:
        """Return the arrays in one list, as `Step.group` takes them."""
        return [array for group in self for array in group]


class Step:
    """One kind of operation on a call. Those that give gradients give one for each input that is `wanted`."""

    __slots__ = ("call", "kind", "wanted")

    def __init__(self, call: Call, kind: str, wanted: Sequence[bool] = ()) -> None:
        self.call, self.kind, self.wanted = call, kind, wanted

    def group(self, flat: Sequence[Any]) -> Arguments:
        """Sort one item for each array that the step takes into the groups."""
        n, m = len(self.call.places), len(self.call.models)
        inputs, stream, rest = flat[:n], flat[n : n + 1], flat[n + 1 :]
        if self.kind == PULLBACK:
            return Arguments(inputs, stream, outputs=rest[:m], seeds=rest[m:])
        if self.kind == SECOND:
            return Arguments(inputs, stream, seeds=rest[:m], tangents=rest[m : m + n], seed_tangents=rest[m + n :])
        return Arguments(inputs, stream, tangents=rest)

    def models(self, inputs: Sequence[Any]) -> list[Any]:
        """Return, for each result, the input whose shape and type it has."""
        if self.kind in (VALUE, PUSHFORWARD):
            return [inputs[model] for model in self.call.models]
        return [x for x, want in zip(inputs, self.wanted) if want]

    def by_input(self, gradients: Sequence[Any]) -> list[Any]:
        """Spread one item for each wanted input over all inputs."""
        remaining = iter(gradients)
        return [next(remaining) if want else None for want in self.wanted]

    def differentiate(self, library: derivatives.Library, given: Arguments, stream: bytes | None) -> list[Any]:
        """Carry out a step other than `VALUE`, for which each framework has its own way to a random stream."""
        call, inputs = self.call, given.inputs
        if self.kind == PULLBACK:
            return derivatives.pull_back(library, call, inputs, given.outputs, stream, given.seeds, self.wanted)
        if self.kind == PUSHFORWARD:
            return derivatives.push_forward(library, call, inputs, stream, given.tangents)
        return derivatives.push_gradient_forward(
            library, call, inputs, stream, given.seeds, given.tangents, given.seed_tangents, self.wanted
        )
