"""Takes a call's arguments apart, into what selects an instance and what goes into its launch context."""

import copy
from collections.abc import Hashable, Iterable
from typing import Any

import numpy as np

from taichi_go._errors import TaichiRuntimeTypeError
from taichi_go._frontend import ArraySpec
from taichi_go._launch import arrays, templates
from taichi_go._matrix import Matrix
from taichi_go._struct import ArgPack, Struct, members_of
from taichi_go.types import ArgPackType, MatrixType, NdarrayType, StructType, Template
from taichi_go.types._annotations import BuilderArgument, BuilderType


class Arguments:
    """The arguments of one call, given in the order of the parameters."""

    def __init__(self, kernel_name: str, parameters: Iterable[Any], given: tuple[Any, ...]) -> None:
        self._kernel_name = kernel_name
        self._parameters = tuple(parameters)
        self.given = given
        self.values: list[Any] = []
        """A number or an `arrays.Array` for each launch argument: depth first, and matrices row by row."""
        self.watched: list[Any] = []
        """The objects that `key` knows by identity."""
        self.key = tuple([self._take(p.name, p.annotation, value) for p, value in zip(self._parameters, given)])

    def bindings(self) -> list[Any]:
        """Returns what the transformer needs to know of each argument."""
        return [
            value if isinstance(parameter.annotation, Template) else _binding(parameter.annotation, key)
            for parameter, value, key in zip(self._parameters, self.given, self.key)
        ]

    def _take(self, name: str, annotation: Any, value: Any) -> Hashable:
        """Adds an argument's launch values, and returns its part of the key."""
        if isinstance(annotation, BuilderType) and not isinstance(value, BuilderArgument):
            raise self._refusal(name, "a SparseMatrixBuilder", type(value).__name__)
        if isinstance(annotation, Template):
            return templates.pattern_of(value, self._subject(name), self.watched)
        if isinstance(annotation, NdarrayType):
            array = arrays.view_of(value, self._subject(name), wants_grad=annotation.needs_grad is not False)
            self.values.append(array)
            return arrays.specify(array, annotation, self._subject(name))
        if isinstance(annotation, StructType | ArgPackType):
            members = self._members(name, annotation, value)
            return tuple([self._take(f"{name}.{m}", kind, members[m]) for m, kind in annotation.members.items()])
        if isinstance(annotation, MatrixType):
            self.values += self._entries(name, annotation, value)
        else:
            self.values.append(value)
        return None

    def _members(self, name: str, annotation: StructType | ArgPackType, value: Any) -> Any:
        if not isinstance(value, Struct if isinstance(annotation, StructType) else ArgPack):
            raise self._refusal(name, annotation, type(value).__name__)
        if members_of(value).keys() != annotation.members.keys():
            raise self._refusal(name, annotation, f"one with the members {list(members_of(value))}")
        return members_of(value)

    def _entries(self, name: str, annotation: MatrixType, value: Any) -> list[Any]:
        shape = annotation.shape
        if isinstance(value, Matrix):
            value = value._entries
        elif isinstance(value, list | tuple):
            value = np.array([row.to_list() if isinstance(row, Matrix) else row for row in value], dtype=object)
        if isinstance(value, np.ndarray):
            if shape not in (value.shape, (*value.shape, 1)):
                raise self._refusal(name, annotation, f"a value of shape {value.shape}")
            return value.ravel().tolist()
        try:
            if not hasattr(value, "__len__") or len(value) == shape[0]:
                return [value[index if len(shape) > 1 else index[0]] for index in np.ndindex(shape)]
        except (LookupError, TypeError):
            pass
        raise self._refusal(name, annotation, type(value).__name__)

    def _subject(self, name: str) -> str:
        return f"Argument `{name}` of kernel `{self._kernel_name}`"

    def _refusal(self, name: str, annotation: Any, given: str) -> Exception:
        return TaichiRuntimeTypeError(f"{self._subject(name)} needs {annotation}, but was given {given}")


def snapshot(annotation: Any, value: Any) -> Any:
    """Returns an argument for a later launch: arrays and fields are shared, and what is passed by value is copied."""
    if isinstance(annotation, Template):
        return templates.snapshot(value)
    if isinstance(annotation, ArgPackType) and isinstance(value, ArgPack):
        return ArgPack._of({m: snapshot(annotation.members.get(m), part) for m, part in members_of(value).items()}, {})
    return value if isinstance(annotation, NdarrayType) or type(value) in (int, float) else copy.deepcopy(value)


def _binding(annotation: Any, key: Any) -> Any:
    if isinstance(annotation, NdarrayType):
        return ArraySpec(*key)
    if isinstance(annotation, ArgPackType):
        return {name: _binding(kind, part) for (name, kind), part in zip(annotation.members.items(), key)}
    return None
