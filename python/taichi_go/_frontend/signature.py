"""The parameters and the return type of a kernel or a Taichi function, checked when it is decorated."""

import __future__

import inspect
import sys
import typing
from types import FrameType, FunctionType
from typing import Any, NamedTuple

import numpy as np

from taichi_go import _dtypes, _forks
from taichi_go._errors import TaichiSyntaxError, suggest
from taichi_go._frontend.source import Source, enclosing_class
from taichi_go.types import ArgPackType, MatrixType, NdarrayType, RefType, StructType, Template

EMPTY = inspect.Parameter.empty

_POSTPONED_ANNOTATIONS = __future__.annotations.compiler_flag
_VALUE_TYPES = (_dtypes.DataType, MatrixType, StructType)


class Parameter(NamedTuple):
    """One parameter. Its annotation is None if a ti.func gives none, and its default is EMPTY if it has none."""

    name: str
    annotation: Any
    default: Any


class ArraySpec(NamedTuple):
    """What a kernel is specialised on for an array argument."""

    dtype: Any
    element_shape: tuple[int, ...]
    ndim: int
    needs_grad: bool
    boundary: str
    is_interleaved: bool = False
    """Whether it is one member of a NumPy record array."""
    methods: tuple[tuple[str, Any], ...] = ()
    """Functions that take the array first, by name, as a texture has."""


class RecordSpec(NamedTuple):
    """Likewise for an array of structs: the spec of each member, and the struct's methods, by name."""

    members: tuple[tuple[str, Any], ...]
    methods: tuple[tuple[str, Any], ...]


class OperandSpec(NamedTuple):
    """What a kernel is specialised on for an argument from PyTorch or JAX, whose derivatives are arrays beside it."""

    array: ArraySpec
    needs_grad: bool
    has_dual: bool
    grad_has_dual: bool
    is_constant: bool
    is_input: bool


class Captured(NamedTuple):
    """A global that a kernel has read while it was compiled."""

    scope: dict[str, Any]
    name: str
    value: Any


class Signature:
    """What a decorator knows of a function. `kind` is "kernel", "func" or "real_func"."""

    def __init__(self, fn: Any, kind: str) -> None:
        self.function = function = inspect.unwrap(fn)
        if not isinstance(function, FunctionType):
            raise TaichiSyntaxError(f"@ti.{kind} decorates a function that is defined with def, not {fn!r}.")
        self.kind = kind
        self.source = Source(function)
        code = function.__code__
        if code.co_flags & (inspect.CO_VARARGS | inspect.CO_VARKEYWORDS) or code.co_kwonlyargcount:
            raise self._mistake("it cannot have *args, **kwargs or keyword-only parameters")

        annotations = _annotations_of(function)
        self.local_types: dict[str, Any] = {}
        """Aliases that annotations in the body may name. If those are postponed, no closure holds them."""
        if code.co_flags & _POSTPONED_ANNOTATIONS or any(isinstance(each, str) for each in annotations.values()):
            scope = _enclosing_locals(function)
            annotations = {name: self._evaluate(name, each, scope) for name, each in annotations.items()}
            self.local_types = {name: value for name, value in scope.items() if _is_value_type(value)}

        names = code.co_varnames[: code.co_argcount]
        # Whether @staticmethod follows is not yet known, so a function goes by the usual names.
        self.is_method = bool(names and enclosing_class(function)) and (
            names[0] in ("self", "cls") or (kind != "func" and names[0] not in annotations)
        )
        if self.is_method:
            annotations[names[0]] = Template
        defaults = function.__defaults__ or ()
        self.parameters = tuple(
            Parameter(name, self._parameter_type(name, annotations.get(name)), default)
            for name, default in zip(names, (EMPTY,) * (len(names) - len(defaults)) + defaults, strict=True)
        )
        self.returns = self._return_type(annotations.get("return"))

    def bind(self, args: tuple[Any, ...], kwargs: dict[str, Any]) -> tuple[Any, ...]:
        """Return the argument for each parameter."""
        parameters, name = self.parameters, self.source.name
        if len(args) == len(parameters) and not kwargs:
            return args
        if len(args) > len(parameters):
            raise TaichiSyntaxError(f"{name} takes {len(parameters)} argument(s), but it was given {len(args)}.")
        names = [parameter.name for parameter in parameters]
        for keyword in kwargs:
            if keyword not in names:
                raise TaichiSyntaxError(f"{name} has no parameter '{keyword}'.{suggest(keyword, names)}")
            if keyword in names[: len(args)]:
                raise TaichiSyntaxError(f"{name} was given two values for '{keyword}'.")
        rest = parameters[len(args) :]
        for parameter in rest:
            if parameter.default is EMPTY and parameter.name not in kwargs:
                raise TaichiSyntaxError(f"{name} needs a value for '{parameter.name}'.")
        return (*args, *(kwargs.get(parameter.name, parameter.default) for parameter in rest))

    def look_up(self, name: str) -> tuple[Any, ...]:
        """Return what a name means in the function's body unless the body assigns it, or nothing."""
        function = self.function
        if name in function.__code__.co_freevars:
            try:
                return (function.__closure__[function.__code__.co_freevars.index(name)].cell_contents,)
            except ValueError:
                return ()  # The enclosing function has not assigned it.
        scopes = self.local_types, function.__globals__, function.__builtins__
        return next(((scope[name],) for scope in scopes if name in scope), ())

    def portable_copy(self, original: FunctionType) -> FunctionType:
        """Return a copy of a kernel's function for pickle: its annotations evaluated, and named as it is found."""
        copy = FunctionType(
            original.__code__, original.__globals__, original.__name__, original.__defaults__, original.__closure__
        )
        copy.__module__, copy.__doc__ = original.__module__, original.__doc__
        copy.__qualname__ = original.__qualname__ + "._portable_function"
        annotated = self.parameters[1 if self.is_method else 0 :]
        copy.__annotations__ = {parameter.name: parameter.annotation for parameter in annotated}
        if self.returns is not None:
            copy.__annotations__["return"] = self.returns
        return copy

    def _mistake(self, reason: str) -> Exception:
        place = f'File "{self.source.file}", line {self.function.__code__.co_firstlineno}'
        return TaichiSyntaxError(f"{place}: {self.source.name} cannot be a ti.{self.kind}: {reason}.")

    def _evaluate(self, name: str, annotation: Any, scope: dict[str, Any]) -> Any:
        # Twice, since a quoted annotation that is also postponed is a string within a string.
        for _ in range(2):
            if not isinstance(annotation, str):
                break
            if annotation == enclosing_class(self.function):
                return Any  # The class does not exist yet.
            try:
                annotation = eval(annotation, self.function.__globals__, scope)
            except Exception as error:
                raise self._mistake(f"the annotation {annotation!r} of '{name}' names no type ({error})") from None
        return annotation

    def _parameter_type(self, name: str, annotation: Any) -> Any:
        if annotation is Template or annotation is NdarrayType:
            return annotation()
        if isinstance(annotation, RefType) and self.kind == "kernel":
            raise self._mistake(f"only a ti.real_func can take '{name}' by reference")
        if isinstance(annotation, Template | NdarrayType | ArgPackType | RefType):
            return annotation
        if (value_type := self._value_type(annotation)) is not None:
            return value_type
        if self.kind == "func" and (_is_plain_hint(annotation) or _numpy_array_type(annotation)):
            return None
        if (array_type := _numpy_array_type(annotation)) is not None:
            return array_type
        if annotation is None:
            raise self._mistake(f"'{name}' needs a type annotation, such as ti.f32 or ti.template()")
        raise self._mistake(f"the annotation {annotation!r} of '{name}' is not a Taichi type")

    def _return_type(self, annotation: Any) -> Any:
        if typing.get_origin(annotation) is tuple:
            annotation = typing.get_args(annotation)
        if isinstance(annotation, tuple | list):
            if self.kind == "func" and not all(map(_is_value_type, annotation)):
                return None
            return tuple(map(self._return_type, annotation))
        value_type = self._value_type(annotation)
        if value_type is None and annotation is not None and self.kind != "func":
            raise self._mistake(f"it can return scalars, vectors, matrices, structs and tuples, but not {annotation!r}")
        return value_type

    def _value_type(self, annotation: Any) -> Any:
        """Return the scalar, matrix or struct type that `annotation` names, or None."""
        if isinstance(annotation, MatrixType) and None in annotation.shape and self.kind != "func":
            raise self._mistake(f"{annotation} has no fixed size")
        # What int and float mean is settled at each compilation.
        return annotation if _is_value_type(annotation) else _dtypes.lookup(annotation)


def _annotations_of(function: FunctionType) -> dict[str, Any]:
    try:
        return dict(function.__annotations__)
    except NameError:
        if sys.version_info >= (3, 14):  # An annotation may then name, without quotes, what is not defined yet.
            with _forks.held_off():
                import annotationlib

            return annotationlib.get_annotations(function, format=annotationlib.Format.STRING)
        raise


def _is_value_type(value: Any) -> bool:
    return isinstance(value, _VALUE_TYPES) or value is int or value is float or value is bool


def _numpy_array_type(annotation: Any) -> NdarrayType | None:
    """Translate `np.ndarray`, `NDArray[np.float32]` or `np.ndarray[tuple[int, int], np.dtype[np.float32]]`."""
    origin, arguments = typing.get_origin(annotation) or annotation, typing.get_args(annotation)
    if typing.get_origin(getattr(origin, "__value__", None)) is np.ndarray:  # NDArray as a `type` statement makes it
        return NdarrayType(_numpy_scalar_type(arguments))
    if origin is not np.ndarray and origin is not np.recarray:
        return None
    extents, scalars = map(typing.get_args, (*arguments, None, None)[:2])
    return NdarrayType(_numpy_scalar_type(scalars), len(extents) if extents and ... not in extents else None)


def _numpy_scalar_type(arguments: tuple[Any, ...]) -> Any:
    """Return None for a family of types, such as `np.floating`."""
    is_numpys = bool(arguments) and isinstance(arguments[0], type) and issubclass(arguments[0], np.generic)
    return _dtypes.lookup(arguments[0]) if is_numpys else None


def _is_plain_hint(annotation: Any) -> bool:
    """Tell whether an annotation is meant for type checkers alone."""
    return annotation is None or isinstance(annotation, type) or type(annotation).__module__ in ("typing", "types")


def _enclosing_locals(function: FunctionType) -> dict[str, Any]:
    """Return the locals of the running functions and class bodies in whose text `function` stands."""
    scope: dict[str, Any] = {}
    code = function.__code__
    frame: FrameType | None = sys._getframe(1)
    while frame is not None:
        if frame.f_globals is function.__globals__ and any(each is code for each in frame.f_code.co_consts):
            if frame.f_code.co_name == "<module>":
                break
            scope, code = {**frame.f_locals, **scope}, frame.f_code
        frame = frame.f_back
    return scope
