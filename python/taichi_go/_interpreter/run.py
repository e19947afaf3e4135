"""One launch in the interpreter: what rewritten code calls, and where plain Python sends a kernel's values."""

import ast
import contextlib
import functools
import math
import operator
import sys
import types
from collections.abc import Callable, Hashable, Iterator
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from taichi_go import _dtypes, _ops, _runtime, _tracing
from taichi_go._data import Field, Ndarray, StructNdarray
from taichi_go._errors import (
    TaichiAssertionError,
    TaichiCompilationError,
    TaichiNameError,
    TaichiRuntimeError,
    TaichiSyntaxError,
)
from taichi_go._frontend import builtin_names, foreign_math
from taichi_go._frontend.functions import signature_of
from taichi_go._frontend.signature import Signature
from taichi_go._interpreter import builtins, loops, matrices, memory, rewriting, values, variables
from taichi_go._interpreter.arrays import Array, StructArray, as_array
from taichi_go._interpreter.fields import CellList, Fields, container_of
from taichi_go._interpreter.state import changed, state
from taichi_go._interpreter.streams import Stream
from taichi_go._interpreter.values import Scalar, Tensor, Value
from taichi_go._interpreter.variables import is_running
from taichi_go._matrix import Matrix
from taichi_go._struct import Record, members_of
from taichi_go.types import MatrixType, NdarrayType, RefType, StructType, Template
from taichi_go.types._struct_type import Inherited


@dataclass
class Survey:
    """What only a look at the whole kernel tells, and the random numbers depend on."""

    draws: bool = False
    parallel_loops: dict[Hashable, list[bool]] = field(default_factory=dict)
    """By where a loop is and how it was reached: for each time that it is met, whether it draws."""


@functools.lru_cache(maxsize=1024)
def _compiled(signature: Signature, is_dry: bool) -> Callable[[Any], Any]:
    return rewriting.compile_function(signature, is_dry)


@functools.lru_cache(maxsize=1024)
def _has_several_returns(signature: Signature) -> bool:
    return sum(isinstance(node, ast.Return) for node in ast.walk(signature.source.definition())) > 1


_runtime.on_reset(_compiled.cache_clear)
_runtime.on_reset(_has_several_returns.cache_clear)


class Run:
    """Stands where a compilation's session would, and is the `_ti_` of rewritten code."""

    autodiff = "none"
    is_interpreter = True

    def __init__(self, kernel_of: Callable[[Any], Any], survey: Survey) -> None:
        self.stream = Stream(0, 0)
        self._fields, self._survey = Fields(kernel_of), survey
        self._functions: dict[tuple[Signature, bool], Any] = {}
        self._result_types: dict[Hashable, list[Any]] = {}
        self._call_lines: list[int] = []
        self._left_operands: list[tuple[Any, bool]] = []
        self._is_next_loop_serial = False
        self._loops_met: dict[Hashable, int] = {}
        self._iteration: Any = None  # the indices of the parallel loop that is running
        self._is_surveying = False
        self._depth = 0  # in a dry run, of the run-time branches and loops
        self._draws = 0  # that a dry run has met
        self._dry_calls: list[tuple[Signature, int, list[Any]]] = []  # each with its depth and its results
        fields = self._fields
        self._builtins: dict[str, Callable[..., Any]] = {
            **builtins.ALWAYS,
            **{
                f"ti.{name}": getattr(fields, name)
                for name in "is_active activate deactivate append length rescale_index get_addr no_activate".split()
            },
            "field.fill": fields.fill,
            "getitem": lambda owner, key: self.indexed(owner)[key],
            "setitem": lambda owner, key, value: self.store(variables.snapshot(value), self.indexed(owner)[key]),
            "range": loops.make_range,
            "ti.ndrange": loops.Box,
            "ti.grouped": loops.make_grouped,
            "ti.loop_config": self._configure_loop,
            "ti.random": self._random,
            "ti.global_thread_idx": lambda: Scalar(_dtypes.i32, (self._iteration or [0])[0]),
        }

    # The session.

    def apply(self, callee: Any, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
        """Make a call for plain Python code."""
        name = callee.name if isinstance(callee, _tracing.Builtin) else builtin_names.NAMES.get(id(callee))
        if name is None:
            return self.callee(callee)(*args, **kwargs)
        if function := self._builtins.get(name) or builtins.FOR_RUNNING_VALUES.get(name):
            return function(*args, **kwargs)
        raise TaichiCompilationError(f"{name} is not supported with arch=ti.python.")

    def call_ufunc(self, ufunc: Any, method: str, inputs: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
        """Carry out a NumPy function, one of whose inputs is a run-time value."""
        return foreign_math.call_ufunc(ufunc, method, inputs, kwargs)

    # Calls.

    def callee(self, function: Any) -> Any:
        """Return what to call in a function's place."""
        owner = getattr(function, "__self__", None)
        if name := builtin_names.NAMES.get(id(function)):
            if name in builtins.FOR_RUNNING_VALUES:
                return functools.partial(_call_shared, name, function)
            return self._builtins.get(name, function)
        if signature := signature_of(function):
            return functools.partial(self._call, signature, False)
        if type(function) is types.MethodType and (signature := signature_of(function.__func__)):
            return functools.partial(self._call, signature, True, owner)
        if type(function) is types.MethodType and isinstance(owner, Matrix) and function.__name__ in Tensor.methods:
            return functools.partial(Tensor.methods[function.__name__], owner)
        if isinstance(function, type) and issubclass(function, np.generic) and (dtype := _dtypes.lookup(function)):
            return functools.partial(builtins.typed, dtype)
        if isinstance(function, type) and issubclass(function, BaseException):
            return lambda *a, **k: function(*variables.plain(a), **variables.plain(k))
        for kind, make in _MAKERS:
            if type(function) is kind or isinstance(function, kind):
                return functools.partial(make, function)
        if type(function) is types.BuiltinFunctionType and owner is math:
            return lambda *a, **k: (foreign_math.substitute(function) if is_running(a) else function)(*a, **k)
        if type(function) is types.BuiltinFunctionType and isinstance(owner, list | dict):
            return lambda *a, **k: function(*variables.snapshot(a), **variables.snapshot(k))
        if function is _ops.static_print and not self._is_surveying:
            return _nothing
        return function

    def callee_for_effect(self, function: Any, is_own_method: bool) -> Any:
        """In a dry run, return what to call in place of a function whose result is not used."""
        is_taichis = signature_of(getattr(function, "__func__", function)) or id(function) in builtin_names.NAMES
        owner = getattr(function, "__self__", None)
        is_wanted = is_taichis or function is _ops.static_print or is_own_method and isinstance(owner, list | dict)
        return self.callee(function) if is_wanted else _nothing

    def function(self, signature: Signature, is_dry: bool) -> Any:
        """Return the Python function that stands for a kernel or a ti.func."""
        if (signature, is_dry) not in self._functions:
            self._functions[signature, is_dry] = _compiled(signature, is_dry)(self)
        return self._functions[signature, is_dry]

    def _call(self, signature: Signature, has_receiver: bool, /, *args: Any, **kwargs: Any) -> Any:
        given = zip(signature.parameters, signature.bind(args, kwargs))
        is_real, self._call_lines = signature.kind == "real_func", [*self._call_lines, sys._getframe(1).f_lineno]
        try:
            arguments = [
                value if has_receiver and k == 0 else self._passed(parameter.annotation, value, is_real)
                for k, (parameter, value) in enumerate(given)
            ]
            if state.is_dry:
                result, *others = self._dry_results(signature, arguments)
            else:
                others = self._other_results(signature, arguments)
                result = returned(self.function(signature, False)(*arguments), signature)
            return variables.joined(result, others) if others else result
        finally:
            self._call_lines = self._call_lines[:-1]

    def _passed(self, annotation: Any, value: Any, is_real: bool) -> Any:
        if isinstance(annotation, Template | RefType | NdarrayType):
            return as_array(value) if isinstance(annotation, NdarrayType) else value
        if is_real or _dtypes.lookup(annotation):
            value = variables.coerce(value, annotation)
        return self.declare(values.nested(value) if isinstance(annotation, MatrixType) else value)

    def _other_results(self, signature: Signature, arguments: list[Any]) -> list[Any]:
        """Return a value for each `return` that has a say in the type of a call's result."""
        if signature.kind == "real_func" or not _has_several_returns(signature):
            return []
        key = signature, _kinds(arguments)
        if key not in self._result_types:
            results = self._dryly(lambda: self._dry_results(signature, arguments)) or []
            self._result_types[key] = results if len(results) > 1 else []
        return self._result_types[key]

    def _dry_results(self, signature: Signature, arguments: list[Any]) -> list[Any]:
        is_real = signature.kind == "real_func"
        results: list[Any] = []
        if is_real and any(signature is outer for outer, _, _ in self._dry_calls):
            self._draws += 1  # A call that is not inlined is given a stream.
        else:
            with self.nested() if is_real else contextlib.nullcontext():
                self._dry_calls.append((signature, self._depth, results))
                try:
                    self.function(signature, True)(*arguments)
                finally:
                    self._dry_calls.pop()
        if is_real:
            return [_zeros(signature.returns)]
        return [returned(result, signature) for result in results] or [None]

    def _dryly(self, function: Callable[[], Any]) -> Any:
        """Return a value of the type that a function would give, or None if that cannot be told."""
        pending, is_serial = len(self._left_operands), self._is_next_loop_serial
        with (
            changed(is_dry=True, checks_nan=False),
            contextlib.suppress(Exception),
        ):  # If the code is wrong, running it will say so.
            try:
                return variables.snapshot(function())
            finally:
                del self._left_operands[pending:]
                self._is_next_loop_serial = is_serial
        return None

    def take_survey(self, signature: Signature, arguments: list[Any]) -> None:
        """Fill in the survey, by a dry run of the kernel."""
        self._is_surveying = True
        if self._dryly(lambda: self._dry_results(signature, arguments)) is None:
            self._survey.draws = True  # It may do so in what the dry run did not reach.
        self._is_surveying = False

    # Expressions.

    running, snapshot = staticmethod(values.running), staticmethod(variables.snapshot)
    coerce, update, from_end = staticmethod(variables.coerce), staticmethod(variables.update), memory.FromEnd

    def outer(self, signature: Signature, name: str) -> Any:
        for value in signature.look_up(name):
            return value
        raise TaichiNameError(
            f'Name "{name}" is not defined here. A variable ends with the block that first assigns it: give it a '
            "value before the `if` or the loop."
        )

    def loaded(self, value: Any) -> Any:
        return values.running(value) if isinstance(value, Value) else value

    def formatted(self, value: Any, is_converted: bool) -> Any:
        """Return what an f-string is to show."""
        is_text = is_running(value) and (is_converted or not isinstance(value, Value))
        return _Text(builtins.shown(value)) if is_text else value

    def negated(self, value: Any) -> Any:
        return builtins.FOR_RUNNING_VALUES["not_"](value) if isinstance(value, Value | Matrix) else not value

    def suspend_nan_check(self) -> bool:
        checks, state.checks_nan = state.checks_nan, False
        return checks

    def selected(self, checks_nan: bool, value: Any) -> Any:
        """Look for a NaN in what a select has kept. The arm that it throws away may well be one."""
        state.checks_nan = checks_nan
        if checks_nan and not state.is_dry and np.isnan(variables.plain(value)).any():
            raise FloatingPointError("This selected a NaN.")
        return value

    def inherited(self, cls: type, receiver: Any) -> Any:
        return Inherited(cls, receiver) if isinstance(receiver, Record) else super(cls, receiver)

    def chain(self, names: tuple[str, ...], *operands: Any) -> Any:
        results = [getattr(operator, name)(left, right) for name, left, right in zip(names, operands, operands[1:])]
        return functools.reduce(operator.and_, results)

    def goes_on(self, left: Any, is_and: bool) -> bool:
        """Keep the left operand of `and` or `or`, and tell whether the right is to run."""
        self._left_operands.append((left := self.loaded(left), is_and))
        if not _runtime.config().short_circuit_operators or isinstance(left, Tensor | Matrix):
            return True
        return state.is_dry and isinstance(left, Scalar) or bool(left) == is_and

    def connect(self, right: Any) -> Any:
        left, is_and = self._left_operands.pop()
        if not _runtime.config().short_circuit_operators:
            return left & right if is_and else left | right
        if isinstance(left, Tensor | Matrix) or isinstance(left, Scalar) and isinstance(right, Tensor | Matrix):
            return builtins.logical(is_and, left, right)
        return variables.joined(right, [left]) if isinstance(left, Scalar) else self.loaded(right)

    def decided(self, right: Callable[[], Any] | None) -> Any:
        left, _ = self._left_operands.pop()
        other = self._dryly(right) if right and isinstance(left, Scalar) else None
        if isinstance(other, Tensor):
            return builtins.logical(True, left, Tensor(other.shape, [True] * len(other.entries)))
        return left if other is None else variables.joined(left, [other])

    def chosen(self, value: Any, other: Callable[[], Any]) -> Any:
        return self.either(True, variables.snapshot(value), self._dryly(other))

    def either(self, test: Any, then: Any, otherwise: Any) -> Any:
        value, other = (then, otherwise) if is_running(test) or test else (otherwise, then)
        are_numbers = all(
            variables.scalars_of(each) and all(map(values.is_scalar, variables.scalars_of(each)))
            for each in (value, other)
        )
        return variables.joined(value, [other]) if are_numbers else value

    def indexed(self, owner: Any) -> Any:
        """Return what to subscript in an object's place."""
        if isinstance(owner, Field):
            return _Subscript(functools.partial(self._fields.item, owner))
        if isinstance(owner, list | tuple | Matrix | np.ndarray):
            return _Subscript(functools.partial(_constant_item, owner))
        return as_array(owner)

    def series(self, value: Any) -> Any:
        """Return what `enumerate`, `zip` or `reversed` is to run over."""
        if isinstance(value, Field):
            return [self._fields.item(value, k) for k in range(1 if state.is_dry else value.shape[0])]
        return as_array(value)

    def attribute(self, owner: Any, name: str) -> Any:
        """Return what to take an attribute of. The shape of a `ti.ndarray` is Python's, and so a constant."""
        is_array = isinstance(owner, Ndarray | StructNdarray) and name != "shape"
        return array if is_array and hasattr(array := as_array(owner), name) else owner

    def as_list(self, owner: Any) -> Any:
        """A field that is a single list needs no subscript before the methods of one."""
        is_list = isinstance(owner, Field) and container_of(owner)._node.kind == "dynamic"
        return CellList(self._fields, owner, []) if is_list and len(container_of(owner).shape) == 1 else owner

    # Statements.

    def declare(self, value: Any) -> Any:
        return variables.declare(as_array(value))

    def assign(self, value: Any, target: Any) -> Any:
        """Return what a name that has a value already means after an assignment."""
        if not is_running(target) or isinstance(target, Array | StructArray):
            return self.declare(value)
        variables.store(target, variables.snapshot(value))
        return target

    def store(self, value: Any, target: Any) -> None:
        variables.store(target, value)

    def unpacked(self, value: Any) -> Any:
        value = variables.snapshot(value)
        return value.entries if isinstance(value, Tensor) and value.m == 1 else value

    def fails(self, test: Any) -> bool:
        return state.is_debug and not state.is_dry and not test

    def assertion(self, message: Any) -> Exception:
        return TaichiAssertionError("The assertion does not hold." if message is None else builtins.shown(message))

    # Loops and random numbers.

    def _configure_loop(
        self, block_dim: Any = None, serialize: Any = False, parallelize: Any = None, *_: Any, **__: Any
    ) -> None:
        self._is_next_loop_serial |= bool(serialize) or parallelize == 1

    def _random(self, dtype: Any = float) -> Scalar:
        if not state.is_dry:
            return self.stream.draw(_dtypes.resolve(dtype))
        self._draws += 1
        self._survey.draws |= self._is_surveying
        return values.convert(0, _dtypes.resolve(dtype))

    def loop(self, iterable: Any, is_unpacked: bool, can_be_left: bool, line: int) -> Iterator[Any]:
        """Yield the target of each iteration, in order. Those of a parallel loop each draw from their own stream."""
        place, is_serial, self._is_next_loop_serial = (line, *self._call_lines), self._is_next_loop_serial, False
        if isinstance(iterable, loops.Grouped):
            iterable = loops.Grouped(as_array(iterable.owner))
        iterations = loops.iterations(as_array(iterable), is_unpacked, self._fields)
        if state.is_dry:
            draws, is_parallel = self._draws, self._is_surveying and not (self._depth or is_serial or can_be_left)
            with self.nested():
                yield from (target for _, target in iterations)
            if is_parallel:
                self._survey.parallel_loops.setdefault(place, []).append(self._draws > draws)
            return
        met, surveyed = self._loops_met.get(place, 0), self._survey.parallel_loops.get(place, [])
        if is_serial or self._iteration is not None or met >= len(surveyed):
            yield from (target for _, target in iterations)
            return
        self._loops_met[place], serial = met + 1, self.stream
        own = serial.of_loop() if surveyed[met] else None
        try:
            for self._iteration, target in iterations:  # noqa: B020
                self.stream = own.of_iteration(self._iteration) if own else serial
                yield target
        finally:
            self._iteration, self.stream = None, serial

    # What only dry code calls.

    @contextlib.contextmanager
    def nested(self) -> Iterator[None]:
        self._depth += 1
        try:
            yield
        finally:
            self._depth -= 1

    @contextlib.contextmanager
    def side(self, test: Any, side: bool) -> Iterator[bool]:
        """Tell whether one side of an `if` is compiled."""
        with self.nested() if is_running(test) else contextlib.nullcontext():
            yield is_running(test) or bool(test) == side

    def depth_now(self) -> int:
        return self._depth

    def is_at(self, depth: int) -> bool:
        return self._depth == depth

    def returns(self, value: Any) -> bool:
        """Note a result, and tell whether the function is sure to end here."""
        _, depth, results = self._dry_calls[-1]
        results.append(variables.snapshot(value))
        return self._depth == depth


_MAKERS: tuple[tuple[type, Callable[..., Any]], ...] = (
    (_dtypes.DataType, builtins.typed),
    (MatrixType, matrices.of_type),
    (StructType, variables.of_struct_type),
)


def _call_shared(name: str, own: Any, /, *args: Any, **kwargs: Any) -> Any:
    """Call a function that Python computes itself when it knows all the arguments."""
    given = (*args, *kwargs.values())
    if is_running(given) or any(isinstance(each, _dtypes.DataType | Ndarray) for each in given):
        args = tuple([as_array(each) if isinstance(each, Ndarray) else each for each in args])
        return builtins.FOR_RUNNING_VALUES[name](*args, **kwargs)
    return own(*args, **kwargs)


def _nothing(*args: Any, **kwargs: Any) -> None:
    return None


class _Text(str):
    __repr__ = str.__str__


class _Subscript:
    def __init__(self, item: Callable[[Any], Any]) -> None:
        self._item = item

    def __getitem__(self, key: Any) -> Any:
        return self._item(key)


def _constant_item(owner: Any, key: Any) -> Any:
    """Subscript one of Python's containers, perhaps with a run-time value."""
    if not is_running(key):
        return owner[tuple(key) if isinstance(key, Matrix) else key]
    if isinstance(owner, np.ndarray):
        return as_array(np.broadcast_to(owner, owner.shape))[key]  # which is read-only
    if isinstance(owner, Matrix) or all(map(values.is_scalar, owner)) and not is_running(owner):
        return values.running(owner)[key]
    if not state.is_dry and not 0 <= key < len(owner):
        raise IndexError(f"The index {key} is out of range for a list of {len(owner)} items.")
    return owner[0 if state.is_dry else key]


def _kinds(value: Any) -> Any:
    """Return what the types in a call can depend on."""
    if isinstance(value, Value):
        return value.dtype, value.shape
    if isinstance(value, list | tuple | Record):
        return tuple(map(_kinds, members_of(value).values() if isinstance(value, Record) else value))
    if isinstance(value, Array):
        return value.dtype, value.ndim, tuple(value.element_shape())
    return (type(value), value) if values.is_scalar(value) and not isinstance(value, np.ndarray) else id(value)


def _zeros(annotation: Any) -> Any:
    if isinstance(annotation, tuple):
        return tuple(map(_zeros, annotation))
    return None if annotation is None else variables.coerce(0, annotation)


def returned(value: Any, signature: Signature) -> Any:
    """Apply a return annotation. That of an inlined function converts only to scalar types."""
    if signature.kind == "func":
        return _cast_scalars(
            variables.map_leaves(value, memory.as_result) if is_running(value) else value, signature.returns
        )
    if value is None and signature.returns is not None:
        raise TaichiRuntimeError(f"{signature.source.name} ended without returning a value.")
    if value is not None and signature.returns is None:
        raise TaichiSyntaxError(f"{signature.source.name} returns a value, so it needs a return type.")
    return _converted(value, signature.returns)


def _cast_scalars(value: Any, annotation: Any) -> Any:
    if isinstance(annotation, tuple) and isinstance(value, list | tuple) and len(value) == len(annotation):
        return type(value)(map(_cast_scalars, value, annotation))
    return values.cast(value, dtype) if (dtype := _dtypes.lookup(annotation)) and values.is_numeric(value) else value


def _converted(value: Any, annotation: Any) -> Any:
    if isinstance(annotation, tuple):
        items = value if isinstance(value, list | tuple) else (value,)
        return tuple([_converted(item, kind) for item, kind in zip(items, annotation, strict=True)])
    return None if annotation is None else variables.coerce(value, annotation)
