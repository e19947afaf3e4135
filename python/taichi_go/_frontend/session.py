"""One compilation: starts the Go transformer and answers its questions. The other end is core/transform/wire."""

import inspect
import marshal
import math
import operator
import os
from collections.abc import Sequence
from types import BuiltinFunctionType
from typing import Any

from taichi_go import (
    _arch,
    _errors,
    _extension,
    _forks,
    _locations,
    _logging,
    _messages,
    _native,
    _runtime,
    _schema,
    _tracing,
    _warnings,
)
from taichi_go._data import MatrixField, SNode, StructField, Tree, read_marks
from taichi_go._data.field import DERIVATIVES
from taichi_go._data.tree import Node
from taichi_go._frontend import mistakes
from taichi_go._frontend.builtin_names import Contents
from taichi_go._frontend.functions import signature_of
from taichi_go._frontend.held import Held
from taichi_go._frontend.signature import EMPTY, ArraySpec, Captured, OperandSpec, RecordSpec, Signature
from taichi_go._frontend.values import Values
from taichi_go._schema import MARSHAL_VERSION
from taichi_go.types import ArgPackType

# The items of the list that bindings/cpython/host.c works on.
_HANDLER, _REPLY, _EXCEPTION = range(3)

_VARYING_MODULES = ("random", "_random", "numpy.random", "secrets", "uuid", "time")

_logged: set[tuple[str, int, str]] = set()  # so that the instances and derivatives of a kernel do not repeat a notice
_runtime.on_reset(_logged.clear)


class Session:
    """Each method whose name starts with `_on_` answers one kind of request."""

    def __init__(self, signature: Signature, bindings: Sequence[Any], autodiff: str) -> None:
        self._job = signature, bindings
        self.autodiff = autodiff
        self._config = _runtime.config()
        self._values = Values()
        self.token = self._values.token
        self._channel: list[Any] = [None, None, None]
        self._raised: list[Exception] = []
        self._places: set[Node] = set()
        self._captured: list[Captured] = []
        self._held: list[Held] = []
        self._exceptions: list[Any] = []
        self._operands: _schema.Operands | None = None
        self._result: Any = None

    def run(self) -> tuple[_extension.Handle, tuple[Tree, ...], frozenset[Node], Any, Any, list[Captured]]:
        """Return the kernel's program, the trees and nodes of its fields, its held ndarrays, exceptions and globals."""
        outer, _tracing.current.session = _tracing.current.session, self
        self._channel[_HANDLER] = self._answer
        try:
            program = self._call_go("Transform", _native.HOST_EXCHANGE, id(self._channel))
            handle = _extension.Handle("Program", program)
            if self.autodiff == "reverse" and not self._has_gradient() and not _tracing.current.is_replaying:
                _warnings.warn(
                    f"{self._job[0].source.name}.grad() can have no effect, since none of its fields and arrays has "
                    "a gradient. Create them with needs_grad=True, or tensors with requires_grad=True."
                )
            held = tuple([each.parameter() for each in self._held])
            return handle, self._result, frozenset(self._places), held, tuple(self._exceptions), self._captured
        finally:
            _tracing.current.session = outer
            # Tracebacks refer to the session, and must not keep the user's fields alive through it.
            vars(self).clear()

    def _has_gradient(self) -> bool:
        fields = [field for node in self._places if node.field and (field := node.field())]
        bindings = [*self._job[1], *(each.parameter().spec for each in self._held)]
        return any(field._placed_derivative("grad") for field in fields) or _any_needs_grad(bindings)

    def apply(self, callee: Any, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
        """Make a call in the kernel, at the point where the transformer is waiting for Python."""
        values = self._values
        self._operands = {
            "callee": values.encode(callee),
            "arguments": values.encode_all(args),
            "keywords": tuple([{"name": name, "value": values.encode(value)} for name, value in kwargs.items()]),
        }
        self._call_go("Apply", id(self._channel))
        return self._result

    def hold(self, handle: int) -> tuple[str, Any]:
        """Make an ndarray the kernel's next parameter, and return its name and binding."""
        parameter = self._values.objects[handle].parameter()
        self._held.append(self._values.objects[handle])
        return str(parameter.path), parameter.spec

    def add_exception(self, raised: Any, arguments: tuple[Any, ...]) -> int:
        """Keep what a `raise` statement names, and return its number."""
        is_class = isinstance(raised, type) and issubclass(raised, BaseException)
        if not is_class and (arguments or not isinstance(raised, BaseException)):
            raise _errors.TaichiTypeError(f"A kernel can raise an exception class, but this is {raised!r}.")
        self._exceptions.append((raised, arguments))
        return len(self._exceptions) - 1

    def call_ufunc(self, ufunc: Any, method: str, inputs: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
        """Carry out a NumPy function, one of whose inputs is a run-time value."""
        return _foreign_math().call_ufunc(ufunc, method, inputs, kwargs)

    def _call_go(self, function: str, *arguments: int) -> Any:
        try:
            return _extension.call(function, *arguments)
        except Exception as error:
            record = _errors.record_of(error)
            if record is not None and record["raised"] is not None:
                cause = self._raised[record["raised"]]
                self._channel[_EXCEPTION] = mistakes.wrapped(cause, record["site"], self._config.print_full_traceback)
            elif self._channel[_EXCEPTION] is None:
                raise
        try:
            raise self._channel[_EXCEPTION]
        finally:
            self._channel[_EXCEPTION] = None

    def _answer(self, request: bytes) -> bytes:
        method, *arguments = marshal.loads(request)
        try:
            return marshal.dumps((True, getattr(self, "_on_" + method)(*arguments)), MARSHAL_VERSION)
        except Exception as error:
            if method in ("kernel", "succeed"):
                raise
            self._raised.append(error)
            return marshal.dumps((False, len(self._raised) - 1), MARSHAL_VERSION)

    def _on_kernel(self) -> _schema.Job:
        (signature, bindings), config = self._job, self._config
        spread = [_spread(p.annotation, binding) for p, binding in zip(signature.parameters, bindings, strict=True)]
        return {
            "function": self._values.handle(signature),
            "bindings": self._values.encode_all(spread),
            "options": {
                "debug": bool(config.debug),
                "check_bounds": bool(config.check_out_of_bound),
                "fast_math": bool(config.fast_math),
                "unguarded": not config.memory_safe,
                "check_nan": bool(config.check_nan),
                "check_races": bool(config.check_races),
                "time_loops": bool(config.kernel_profiler),
                "autotune": bool(config.autotune),
                "simd_width": int(config.simd_width),
                "autodiff": self.autodiff,
                "disabled_passes": os.environ.get("TI_DISABLE_PASSES", ""),
                "default_int": config.default_ip.name,
                "default_float": config.default_fp.name,
                "short_circuit": bool(config.short_circuit_operators),
                "check_powers": bool(config.advanced_optimization),
                "unroll_warning": int(config.unrolling_limit),
            },
        }

    def _on_operands(self) -> _schema.Operands | None:
        return self._operands

    def _on_succeed(self, result: Any) -> None:
        self._result = self._values.decode(result)

    def _signature(self, handle: int) -> Any:
        function = self._values.objects[handle]
        return signature_of(function) or function

    def _on_source(self, handle: int) -> _schema.Source:
        signature, encode = self._signature(handle), self._values.encode
        parameters: list[_schema.Parameter] = [
            {
                "name": name,
                "annotation": encode(annotation),
                "has_default": default is not EMPTY,
                "default": None if default is EMPTY else encode(default),
            }
            for name, annotation, default in signature.parameters
        ]
        return {
            "syntax": signature.source.table(),
            "file": signature.source.file,
            "real": signature.kind == "real_func",
            "parameters": tuple(parameters),
            "returns": encode(signature.returns),
        }

    def _on_lookup(self, handle: int, name: str) -> tuple[Any, ...]:
        signature = self._signature(handle)
        found, scope = signature.look_up(name), signature.function.__globals__
        if found and name in scope and scope[name] is found[0] and name not in signature.function.__code__.co_freevars:
            self._captured.append(Captured(scope, name, found[0]))
        return self._values.encode_all(found)

    def _on_getattr(self, owner: Any, name: str) -> Any:
        owner = self._values.decode(owner)
        value = getattr(owner, name)
        self._values.paths.note_attribute(owner, name, value)
        return self._values.encode(value)

    def _on_call(self, callee: Any, args: Any, keywords: Any) -> Any:
        """Return the result, and the new contents of each of Go's own lists and dicts that the call changed."""
        values = self._values
        function, given, named = values.decode(callee), values.decode(args), dict(values.decode(keywords))
        if type(function) is BuiltinFunctionType and function.__self__ is math and _tracing.contains_proxy(given):
            function = _foreign_math().substitute(function)
        if function is breakpoint or getattr(function, "__name__", "") == "set_trace":
            if self._config.arch is not _arch.python:
                raise _errors.TaichiSyntaxError(
                    "A debugger cannot stop in compiled code. Run the kernel in Python's interpreter, with "
                    "ti.init(arch=ti.python) or the environment variable TI_ARCH=python."
                )
            return None, ()  # Derivatives are compiled under that arch too.
        if name := _varying_function(function):
            self.apply(_tracing.Builtin("proxy.frozen_call"), (name,), {})
        copies = [k for k, arg in enumerate(args) if type(arg) is list and arg[0] in ("list", "dict")]
        before = [_members(given[k]) for k in copies]
        try:
            result = values.encode(function(*given, **named))
        except Exception as error:
            if _tracing.contains_proxy((given, named)):
                _foreign_math().blame_library(function, error)
            raise
        changed = [k for k, old in zip(copies, before, strict=True) if not _are_same(old, _members(given[k]))]
        return result, tuple([(k, values.encode(Contents(given[k]))) for k in changed])

    def _on_storage(self, handle: int) -> _schema.Storage:
        field, values = self._values.objects[handle], self._values
        if isinstance(field, SNode):
            places = [node for node in (field._node, *field._node.children) if node.kind == "place"]
            self._places.update(places)
            own = self._leaf(field, _offset_of(field._node))
            leaves = (own, *[_schema.Leaf(tree=own["tree"], id=node.id, offset=_offset_of(node)) for node in places])
            held = [scalar for node in places if self.autodiff != "none" and node.field and (scalar := node.field())]
            # Any one derivative tells the transformer that the node holds fields that have them.
            found = [_any_placed(held, role) for role in DERIVATIVES]
            grad, dual = values.encode_all(found)
            return {"name": "", "leaves": leaves, "shape": (), "members": None, "grad": grad, "dual": dual}
        if isinstance(field, StructField):
            members = values.struct(field.field_dict, field._struct_methods())
            return {"name": "", "leaves": (), "shape": (), "members": members, "grad": None, "dual": None}
        field._check_placed()
        self._places.update(scalar.snode._node for scalar in field._scalars())
        leaves = tuple([self._leaf(scalar.snode, scalar._offset) for scalar in field._scalars()])
        derivatives = [None, None]
        if self.autodiff != "none":
            derivatives = [_if_placed(field.grad), None]
        if self.autodiff in ("forward", "second"):
            derivatives[1] = _if_placed(self.outside_the_kernel(getattr, field, "dual"))
        if self.autodiff == "validate" and derivatives[0] is not None:
            derivatives[0] = self.outside_the_kernel(read_marks.of, field)
        name = field._alias()
        shape = field._element_shape if isinstance(field, MatrixField) else ()
        grad, dual = values.encode_all(derivatives)
        return {"name": name, "leaves": leaves, "shape": shape, "members": None, "grad": grad, "dual": dual}

    def _on_layout(self, handle: int) -> Any:
        return _messages.unpack(self._values.objects[handle].description)

    def outside_the_kernel(self, function: Any, *args: Any) -> Any:
        """Call a function in Python scope."""
        _tracing.current.session = None
        try:
            return function(*args)
        finally:
            _tracing.current.session = self

    def _leaf(self, node: SNode, offset: tuple[int, ...]) -> _schema.Leaf:
        node._tree.check_alive()
        return {"tree": self._values.handle(node._tree), "id": node._id, "offset": tuple(map(int, offset))}

    def _on_warn(self, category: str, text: str, site: _schema.Site) -> None:
        place = _locations.users_site(site)
        if category:
            kind = {"Warning": Warning, "SyntaxWarning": SyntaxWarning}[category]
            _warnings.warn_at(text, kind, place["file"], place["line"])
        elif (notice := (place["file"], place["line"], text)) not in _logged:
            _logged.add(notice)
            _logging.warn(text + _locations.format(place).rstrip())


def _foreign_math() -> Any:
    with _forks.held_off():
        from taichi_go._frontend import foreign_math  # Few kernels need it.

    return foreign_math


def _varying_function(function: Any) -> str | None:
    """Return the name of a function that draws random numbers or reads a clock, and None for any other."""
    if not inspect.isroutine(function):
        return None
    module = getattr(function, "__module__", None) or type(getattr(function, "__self__", None)).__module__
    is_varying = any(module == each or module.startswith(each + ".") for each in _VARYING_MODULES)
    return f"{function.__name__}()" if is_varying else None


def _spread(annotation: Any, binding: Any) -> Any:
    """Have the bindings of an argpack's members cross to Go as a dict, and those of an operand as a tuple."""
    if type(binding) is OperandSpec:
        return Contents(tuple(binding))
    if not isinstance(annotation, ArgPackType) or binding is None:
        return binding
    return Contents({name: _spread(annotation.members[name], inner) for name, inner in binding.items()})


def _any_needs_grad(bindings: Any) -> bool:
    return any(map(_needs_grad, bindings))


def _needs_grad(binding: Any) -> bool:
    if type(binding) is RecordSpec:
        binding = dict(binding.members)
    if type(binding) is dict:
        return _any_needs_grad(binding.values())
    return type(binding) in (ArraySpec, OperandSpec) and binding.needs_grad


def _members(container: Any) -> list[Any]:
    return [*container, *container.values()] if type(container) is dict else list(container)


def _are_same(old: list[Any], new: list[Any]) -> bool:
    return len(old) == len(new) and all(map(operator.is_, old, new))


def _offset_of(node: Node) -> tuple[int, ...]:
    """Return where the indices of the field that `node` holds start. Those of any other node start at zero."""
    field = None if node.field is None else node.field()
    return () if field is None else tuple(map(int, field._offset))


def _any_placed(fields: Sequence[Any], role: str) -> Any:
    derivatives = (_if_placed(field._derivative(role)) for field in fields)
    return next((each for each in derivatives if each is not None), None)


def _if_placed(field: Any) -> Any:
    return field if field is not None and all(scalar._leaf for scalar in field._scalars()) else None
