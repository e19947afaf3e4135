"""Takes a call's arguments apart, into what selects an instance, what goes into its launch context, and a pattern."""

import copy
import operator
from collections.abc import Hashable, Iterable
from typing import Any

import numpy as np

from taichi_go._errors import TaichiRuntimeTypeError
from taichi_go._frontend import ArraySpec, OperandSpec, RecordSpec
from taichi_go._frontend.held import HeldParameter
from taichi_go._launch import arrays, operands, patterns, records, templates
from taichi_go._launch.patterns import Pattern
from taichi_go._matrix import Matrix
from taichi_go._struct import ArgPack, Struct, members_of
from taichi_go.types import ArgPackType, MatrixType, NdarrayType, StructType, Template
from taichi_go.types._annotations import BuilderArgument, BuilderType
from taichi_go.types._texture_type import TextureArgument, TextureType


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
        taken = [self._take(p.name, p.annotation, value) for p, value in zip(self._parameters, given)]
        self.key = tuple([key for key, _ in taken])
        self.patterns = tuple([pattern for _, pattern in taken])
        """Arguments that fit these have the same key, and their launch values in the same places."""
        self._own = len(self.values), self.patterns

    def take_held(self, parameters: Iterable[HeldParameter]) -> bool:
        """Adds the ndarrays that an instance holds, in place of any earlier one's, and tells whether they suit it."""
        count, self.patterns = self._own
        del self.values[count:]
        found: list[tuple[patterns.Getter, Pattern]] = []
        for parameter in parameters:
            array = parameter.path.follow()
            if not parameter.suits(array):
                return False
            pattern = self._take(str(parameter.path), NdarrayType(), array)[1]
            if parameter.shape is not None:
                pattern = patterns.parts(type(array), [("shape", patterns.equal(parameter.shape)), (None, pattern)])
            found.append((parameter.path.follow, pattern))
        # Their launch values come last, so their patterns go with the last argument's.
        if found and self.given and self.patterns[-1] != patterns.NOTHING:
            last = patterns.parts(type(self.given[-1]), [(None, self.patterns[-1]), *found])
            self.patterns = (*self.patterns[:-1], last)
        elif found:
            self.patterns = (patterns.NOTHING,)
        return True

    def bindings(self) -> list[Any]:
        """Returns what the transformer needs to know of each argument."""
        return [
            value if isinstance(parameter.annotation, Template) else _binding(parameter.annotation, key)
            for parameter, value, key in zip(self._parameters, self.given, self.key)
        ]

    def _take(self, name: str, annotation: Any, value: Any) -> tuple[Hashable, Pattern]:
        """Adds an argument's launch values, and returns its part of the key and its pattern."""
        if isinstance(annotation, BuilderType) and not isinstance(value, BuilderArgument):
            raise self._refusal(name, "a SparseMatrixBuilder", type(value).__name__)
        if isinstance(annotation, Template):
            pattern = templates.pattern_of(value, self._subject(name), self.watched)
            return pattern, pattern
        if isinstance(annotation, TextureType):
            return self._take_texture(name, annotation, value)
        if isinstance(value, operands.Operand):
            views, spec, pattern = operands.take(value, annotation, self._subject(name))
            self.values += views
            return spec, pattern
        if isinstance(annotation, NdarrayType) and records.is_array_of_structs(value):
            return self._take_structs(name, annotation, value)
        if isinstance(annotation, NdarrayType):
            array = arrays.view_of(value, self._subject(name), wants_grad=annotation.needs_grad is not False)
            self.values.append(array)
            return ArraySpec(*arrays.specify(array, annotation, self._subject(name))), array.pattern
        if isinstance(annotation, StructType | ArgPackType):
            return self._take_record(name, annotation, value)
        if isinstance(annotation, MatrixType):
            self.values += self._entries(name, annotation, value)
            return None, _numbers_in(value) if isinstance(
                value, Matrix | np.ndarray | list | tuple
            ) else patterns.NOTHING
        self.values.append(value)
        return None, _number(value)

    def _take_texture(self, name: str, annotation: TextureType, value: Any) -> tuple[Hashable, Pattern]:
        is_texture = isinstance(value, TextureArgument)
        if not is_texture or value.num_dims != annotation.ndim or annotation.fmt not in (None, value.fmt):
            raise self._refusal(name, annotation, repr(value) if is_texture else type(value).__name__)
        spec: Any
        spec, texels = self._take(name, NdarrayType(needs_grad=False), value._texels)
        pattern = patterns.parts(type(value), [("fmt", patterns.same(value.fmt)), ("_texels", texels)])
        return spec._replace(methods=value._methods(annotation)), pattern

    def _take_structs(self, name: str, annotation: NdarrayType, value: Any) -> tuple[Hashable, Pattern]:
        members, methods, likeness = records.take_apart(value, annotation, self._subject(name))
        specs, parts = [], [likeness]
        for member in members:
            spec, pattern = self._take(f"{name}.{member.name}", member.annotation, patterns.get(member.getter, value))
            if isinstance(spec, ArraySpec) and isinstance(value, np.ndarray):
                spec = spec._replace(is_interleaved=True)
            specs.append((member.name, spec))
            parts.append((member.getter, pattern))
        return RecordSpec(tuple(specs), tuple(methods.items())), patterns.parts(type(value), parts)

    def _take_record(self, name: str, annotation: StructType | ArgPackType, value: Any) -> tuple[Hashable, Pattern]:
        members = self._members(name, annotation, value)
        keys = []
        parts: list[tuple[patterns.Getter, Pattern]] = [(len, patterns.equal(len(members)))]
        for member, kind in annotation.members.items():
            key, pattern = self._take(f"{name}.{member}", kind, members[member])
            keys.append(key)
            parts.append((operator.itemgetter(member), pattern))
        return tuple(keys), patterns.parts(type(value), [("_members", patterns.parts(type(members), parts))])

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


def _number(value: Any) -> Pattern:
    return patterns.parts(np.bool_, [(bool, patterns.NUMBER)]) if type(value) is np.bool_ else patterns.NUMBER


def _numbers_in(value: Any) -> Pattern:
    """Returns the pattern of a vector or matrix argument, or of a row or an entry of one."""
    if isinstance(value, Matrix):
        return patterns.parts(type(value), [("_entries", _numbers_in(value._entries))])
    if type(value) is np.ndarray and value.ndim:
        # The length comes first, so that a large array is not made into a list.
        entries = _numbers_in(value.tolist())
        return patterns.parts(np.ndarray, [(len, patterns.equal(len(value))), (np.ndarray.tolist, entries)])
    return patterns.items(type(value), map(_numbers_in, value)) if isinstance(value, list | tuple) else _number(value)


def snapshot(annotation: Any, value: Any) -> Any:
    """Returns an argument for a later launch: arrays and fields are shared, and what is passed by value is copied."""
    if isinstance(annotation, Template):
        return templates.snapshot(value)
    if isinstance(annotation, ArgPackType) and isinstance(value, ArgPack):
        return ArgPack._of({m: snapshot(annotation.members.get(m), part) for m, part in members_of(value).items()}, {})
    return value if isinstance(annotation, NdarrayType) or type(value) in (int, float) else copy.deepcopy(value)


def _binding(annotation: Any, key: Any) -> Any:
    if type(key) is OperandSpec:
        return key
    if isinstance(annotation, NdarrayType):
        return key
    if isinstance(annotation, ArgPackType):
        return {name: _binding(kind, part) for (name, kind), part in zip(annotation.members.items(), key)}
    return None
