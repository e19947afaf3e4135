"""A kernel seen as a function from its inputs to its outputs, and one call of that."""

import inspect
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from taichi_go._errors import TaichiRuntimeError, TaichiRuntimeTypeError, suggest
from taichi_go._launch.kernel import BoundKernel, Kernel
from taichi_go._launch.observers import Launch
from taichi_go._launch.operands import Input
from taichi_go._struct import ArgPack
from taichi_go.types import ArgPackType, NdarrayType, StructType, Template


class Leaf(NamedTuple):
    """A parameter, or a member of one that is an argument pack."""

    name: str
    annotation: Any
    is_array: bool
    takes_array: bool
    """It is an array, a number, a vector or a matrix."""


class Function:
    """An object and not a closure, so that it pickles, and does not become a method where it is a class attribute."""

    def __init__(self, kernel: Any, outputs: Mapping[str, Any], maker: Callable[..., Any]) -> None:
        if not isinstance(kernel, Kernel | BoundKernel):
            raise TaichiRuntimeTypeError(f"{maker.__name__} takes a ti.kernel, not {type(kernel).__name__}")
        self._given_kernel, self._maker = kernel, maker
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
        self._inputs = tuple(each for each in self._parameters if each.name not in outputs)
        self._leaves = tuple(leaf for each in self._parameters for leaf in _leaves(each.name, each.annotation))
        self._has_packs = any(isinstance(each.annotation, ArgPackType) for each in self._parameters)
        place = {leaf.name: k for k, leaf in enumerate(self._leaves)}
        self._output_places = tuple(place[name] for name in outputs)
        self._model_places = tuple(place[name if callable(source) else source] for name, source in outputs.items())
        """For each output, the leaf whose shape it has: itself, if that brings its first contents."""
        self.__name__, self.__qualname__, self.__doc__ = kernel.__name__, kernel.__qualname__, kernel.__doc__
        kind = inspect.Parameter.POSITIONAL_OR_KEYWORD
        self.__signature__ = inspect.Signature(
            [inspect.Parameter(p.name, kind, default=p.default) for p in self._inputs]
        )

    def _leaf_values(self, args: tuple[Any, ...], kwargs: dict[str, Any]) -> list[Any]:
        """Return a value for each leaf. That of an output is its first contents, or None for zeros."""
        if kwargs or len(args) != len(self._inputs):
            bound = self.__signature__.bind(*args, **kwargs)
            bound.apply_defaults()
            args = bound.args
        values: list[Any] = []
        position = 0
        for parameter in self._parameters:
            source = self._outputs.get(parameter.name)
            if source is None:
                _flatten(parameter.name, parameter.annotation, args[position], values)
                position += 1
            else:
                values.append(source(*args) if callable(source) else None)
        return values

    def _check_models(self, values: Sequence[Any], kind: Any, noun: str) -> None:
        for name, place in zip(self._outputs, self._model_places):
            if not isinstance(values[place], kind):
                raise TaichiRuntimeTypeError(
                    f"output '{name}' is made from {noun}, not from {type(values[place]).__name__}"
                )

    def __reduce__(self) -> tuple[Any, ...]:
        return self._maker, (self._given_kernel, self._outputs)

    def __deepcopy__(self, memo: Any) -> "Function":
        return self

    def __repr__(self) -> str:
        return f"<{self._maker.__name__} {self.__name__}>"


class Call:
    """What a call and its derivatives share, apart from the framework's arrays, which the framework keeps."""

    __slots__ = ("function", "places", "constants", "models")

    def __init__(self, function: Function, places: Sequence[int], constants: Sequence[Any]) -> None:
        self.function = function
        self.places = places
        """The leaf that each of the framework's arrays is."""
        self.constants = constants
        """A value for every leaf, of which only those of the other leaves count."""
        self.models = [places.index(place) for place in function._model_places]
        """For each output, the array whose shape and type it has."""

    def launch(self, operands: dict[int, Any], stream: bytes | None = None) -> Launch:
        """Return the launch that has these operands, by leaf, and otherwise the constants."""
        function = self.function
        values = [
            operands[k] if k in operands else Input((value, None, None, None)) if leaf.is_array else value
            for k, (leaf, value) in enumerate(zip(function._leaves, self.constants))
        ]
        if function._has_packs:
            leaves = iter(values)
            values = [_assemble(each.annotation, leaves) for each in function._parameters]
        return Launch(function._kernel, (*function._owner, *values), stream)


def _leaves(name: str, annotation: Any) -> Iterator[Leaf]:
    if isinstance(annotation, ArgPackType):
        for member, kind in annotation.members.items():
            yield from _leaves(f"{name}.{member}", kind)
    else:
        yield Leaf(
            name, annotation, isinstance(annotation, NdarrayType), not isinstance(annotation, Template | StructType)
        )


def _flatten(name: str, annotation: Any, value: Any, values: list[Any]) -> None:
    if not isinstance(annotation, ArgPackType):
        values.append(value)
    elif isinstance(value, ArgPack) and set(value._members) == set(annotation.members):
        for member, kind in annotation.members.items():
            _flatten(f"{name}.{member}", kind, value._members[member], values)
    else:
        raise TaichiRuntimeTypeError(f"Argument `{name}` needs {annotation}, but was given {value!r}")


def _assemble(annotation: Any, leaves: Iterator[Any]) -> Any:
    if not isinstance(annotation, ArgPackType):
        return next(leaves)
    return ArgPack._of({member: _assemble(kind, leaves) for member, kind in annotation.members.items()}, {})
