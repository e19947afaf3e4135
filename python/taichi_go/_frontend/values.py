"""Converts values between Python and the form in which they cross to Go (core/transform/wire).

None, numbers, strings and tuples stand for themselves. Anything else is a list that starts with a tag.
"""

from collections.abc import Iterable, Mapping
from types import MethodType, ModuleType
from typing import Any

import numpy as np

from taichi_go import _dtypes
from taichi_go._data import Field, Ndarray, SNode, StructNdarray, Tree
from taichi_go._errors import TaichiCompilationError
from taichi_go._frontend import builtin_names
from taichi_go._frontend.builtin_names import Contents
from taichi_go._frontend.functions import signature_of
from taichi_go._frontend.held import Held, Paths
from taichi_go._frontend.signature import ArraySpec, RecordSpec, Signature
from taichi_go._matrix import Matrix, from_entries
from taichi_go._ops.ranges import GroupedNDRange, NDRange
from taichi_go._schema import MAX_CONTAINER_DEPTH
from taichi_go._struct import Record, members_of, methods_of
from taichi_go._tracing import Builtin, Proxy, contains_proxy, stale_proxy
from taichi_go.types import ArgPackType, MatrixType, NdarrayType, RefType, StructType, Template

_PLAIN = frozenset({type(None), bool, int, float, str})
_MAX_INLINE_TUPLE = 256


class Values:
    """The objects that one compilation has seen. They stay alive, and so keep their identity, until it ends."""

    def __init__(self) -> None:
        self.token = object()
        """Marks this compilation's proxies, without letting one that is kept hold on to anything."""
        self.objects: list[Any] = []
        self.paths = Paths()
        self._described: dict[int, list[Any]] = {}
        self._has_proxies = False

    def decode(self, datum: Any) -> Any:
        """Return the value that Go sent."""
        if type(datum) is tuple:
            return tuple([self.decode(item) for item in datum])
        if type(datum) is not list:
            return datum
        tag, first = datum[0], datum[1]
        if tag == "object":
            value = self.objects[first]
            if type(value) is Held:
                value.is_inspected, value = True, value.array
            return value
        if tag == "proxy":
            self._has_proxies = True
            return Proxy(self.token, first)
        if tag == "builtin":
            return builtin_names.SERVICES.get(first) or builtin_names.SHARED[first]
        if tag == "dtype":
            return _dtypes.BY_NAME[first]
        if tag == "matrix":
            return from_entries(np.array(self.decode(datum[2])).reshape(first))
        if tag == "dict":
            return dict(zip(self.decode(first), self.decode(datum[2]), strict=True))
        parts = self.decode(first)
        if tag == "ndrange":
            return NDRange(*zip(parts[::2], parts[1::2], strict=True))
        if tag == "grouped":
            return parts.grouped()
        return list(parts) if tag == "list" else {"slice": slice, "range": range}[tag](*parts)

    def encode(self, value: Any, depth: int = 0) -> Any:
        """Return the datum that stands for `value`."""
        kind = type(value)
        if kind in _PLAIN:
            return value
        if kind is Proxy:
            if value._proxy_session is not self.token:
                raise stale_proxy()
            return ["proxy", value._proxy_number]
        if name := builtin_names.NAMES.get(id(value)):
            return ["builtin", name]
        if depth > MAX_CONTAINER_DEPTH:
            raise TaichiCompilationError(
                f"Python values may hold one another {MAX_CONTAINER_DEPTH} deep, but this one is deeper."
            )
        if kind is Contents:
            return self._contents(value.container, depth)
        if kind is tuple and len(value) <= _MAX_INLINE_TUPLE:
            return self.encode_all(value, depth)
        if kind is slice:
            return ["slice", self.encode_all((value.start, value.stop, value.step), depth)]
        if self._has_proxies and contains_proxy(value):
            return self._contents(value, depth)
        return self._by_value(value, depth) or self.handle(value, depth)

    def encode_all(self, values: Iterable[Any], depth: int = 0) -> tuple[Any, ...]:
        """Encode each of `values`."""
        return tuple([value if type(value) in _PLAIN else self.encode(value, depth + 1) for value in values])

    def _contents(self, container: Any, depth: int) -> Any:
        if isinstance(container, Mapping):
            return ["dict", self.encode_all(container, depth), self.encode_all(container.values(), depth)]
        items = self.encode_all(container, depth)
        return items if isinstance(container, tuple) else ["list", items]

    def _by_value(self, value: Any, depth: int) -> list[Any] | None:
        kind = type(value)
        if kind is _dtypes.DataType:
            return ["dtype", value.name]
        if issubclass(kind, Matrix):
            entries = value._entries
            return ["matrix", entries.shape, self.encode_all(entries.ravel().tolist(), depth), self.handle(value)]
        if issubclass(kind, Record):
            return self.struct(members_of(value), methods_of(value), depth, self.handle(value))
        if issubclass(kind, Ndarray | StructNdarray):
            return self.handle(self.paths.held(value))
        if kind is range:
            return ["range", (value.start, value.stop, value.step)]
        if kind is NDRange:
            return ["ndrange", self.encode_all([bound for pair in value.bounds for bound in pair], depth)]
        if kind is GroupedNDRange:
            return ["grouped", self.encode(value.ndrange, depth)]
        if kind is Builtin:
            return ["builtin", value.name]
        if kind is ArraySpec:
            shape, is_clamped = tuple(value.element_shape), value.boundary == "clamp"
            traits = bool(value.needs_grad), is_clamped, value.is_interleaved, self._methods(dict(value.methods))
            return ["array_type", value.dtype.name, shape, value.ndim, *traits]
        if kind is RecordSpec:
            return self.struct(dict(value.members), dict(value.methods), depth)
        return None

    def struct(self, members: Mapping[str, Any], methods: Any, depth: int = 0, origin: Any = None) -> list[Any]:
        """Return the datum for a struct."""
        return ["struct", tuple(members), self.encode_all(members.values(), depth), self._methods(methods), origin]

    def _methods(self, methods: Any) -> Any:
        return self.handle(methods) if methods else None

    def handle(self, value: Any, depth: int = 0) -> list[Any]:
        """Return the datum by which Go refers to an object that stays in Python."""
        datum = self._described.get(id(value))
        if datum is None:
            kind, detail = self._describe(value, depth)
            datum = self._described[id(value)] = ["object", len(self.objects), type(value).__name__, kind, detail]
            self.objects.append(value)
        return datum

    def _describe(self, value: Any, depth: int) -> tuple[str, Any]:
        """Return a transform.Kind and its detail."""
        kind = type(value)
        if kind is Signature or signature_of(value):
            return "function", None
        if kind is MethodType and signature_of(value.__func__):
            return "method", self.encode_all((value.__func__, value.__self__), depth)
        if issubclass(kind, ModuleType):
            return "module", None
        if issubclass(kind, Field):
            return "field", None
        if issubclass(kind, SNode):
            return "snode", None
        if kind is Held:
            return "ndarray", id(value.array)
        if kind is Tree:
            return "tree", None
        if issubclass(kind, np.ndarray | np.generic):
            if value.ndim == 0 and value.dtype.kind in "biuf":
                return "number", float(value) if value.dtype.kind == "f" else value.item()
            return "array" if value.ndim else "opaque", None
        if issubclass(kind, int | float):
            return "number", float(value) if issubclass(kind, float) else int(value)
        if issubclass(kind, list | tuple):
            return "named_tuple" if hasattr(kind, "_fields") else "sequence", None
        if issubclass(kind, dict):
            return "mapping", None
        if annotation := self._annotation(value, depth):
            return "annotation", annotation
        return "opaque", None

    def _annotation(self, value: Any, depth: int) -> tuple[Any, ...] | None:
        kind = type(value)
        if issubclass(kind, MatrixType):
            return "matrix", _open_shape(value), value.dtype and value.dtype.name
        if issubclass(kind, StructType | ArgPackType):
            members = self.encode_all(value.members.values(), depth)
            return "struct", tuple(value.members), members, self._methods(vars(value).get("methods"))
        if issubclass(kind, NdarrayType):
            element, shape = value.dtype, ()
            if isinstance(element, MatrixType):
                element, shape = element.dtype, _open_shape(element)
            name = None if element is None or isinstance(element, StructType) else element.name
            return "array_type", name, shape, -1 if value.ndim is None else value.ndim, False, False, False, None
        if issubclass(kind, RefType):
            return "ref", self.encode(value.dtype, depth + 1)
        return ("template",) if issubclass(kind, Template) else None


def _open_shape(matrix_type: MatrixType) -> Any:
    return tuple([-1 if size is None else size for size in matrix_type.shape])
