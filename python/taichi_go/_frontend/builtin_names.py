"""The callables that Python and the transformer both know by name (transform.Builtin)."""

import builtins
import itertools
import operator
from collections.abc import Mapping
from typing import Any

import numpy as np

from taichi_go import _dtypes, _ops, _tracing
from taichi_go._data import Field
from taichi_go._frontend import constants
from taichi_go._frontend.functions import signature_of
from taichi_go._frontend.signature import Signature
from taichi_go._matrix import Matrix, Vector
from taichi_go._ops import kernel_only
from taichi_go._struct import Struct
from taichi_go.types._struct_type import Inherited

_OPERATORS = """add sub mul truediv floordiv mod pow matmul lshift rshift and_ or_ xor eq ne lt le gt ge pos neg invert
    not_ getitem setitem""".split()
_PYTHON = "int float bool any all len range min max print super sum enumerate zip reversed".split()
_TAICHI = """sin cos tan asin acos tanh exp log sqrt rsqrt floor ceil round abs frexp popcnt clz atan2 pow min max
    select raw_div raw_mod bit_shr cast bit_cast random atomic_add atomic_sub atomic_mul atomic_min atomic_max
    atomic_and atomic_or atomic_xor atomic_exchange atomic_cas static static_assert ndrange grouped loop_config zero one
    is_active activate deactivate append length rescale_index get_addr no_activate stop_grad assume_in_range loop_unique
    block_local cache_read_only mesh_local global_thread_idx""".split()
_NUMPY = "zeros ones full empty zeros_like ones_like full_like empty_like dot where clip".split()
_MATRIX_MAKERS = "zero one identity unit diag rows cols".split()
_MATRIX_METHODS = """transpose trace determinant inverse sum min max any all norm norm_sqr norm_inv normalized dot cross
    outer_product cast""".split()

SHARED: dict[str, Any] = {
    **{name: getattr(operator, name) for name in _OPERATORS},
    **{name: getattr(builtins, name) for name in _PYTHON},
    **{f"ti.{name}": getattr(_ops, name) for name in _TAICHI},
    **{f"np.{name}": getattr(np, name) for name in _NUMPY},
    **{f"ti.Matrix.{name}": getattr(Matrix, name) for name in _MATRIX_MAKERS},
    **{f"matrix.{name}": getattr(Matrix, name) for name in _MATRIX_METHODS},
    "np.linalg.norm": np.linalg.norm,
    "surrogate": kernel_only.surrogate,
    "adjoint_surrogate": kernel_only.adjoint_surrogate,
    "solve": kernel_only.solve,
    "ti.Matrix": Matrix,
    "ti.Vector": Vector,
    "ti.Struct": Struct,
    "field.fill": Field.fill,
}
"""Those that the transformer gives a meaning of its own."""

NAMES = {id(abs): "ti.abs", **{id(value): name for name, value in SHARED.items()}, id(pow): "ti.pow"}


class Contents:
    """A list, tuple or dict that is to cross to Go item by item, not as a handle."""

    def __init__(self, container: Any) -> None:
        self.container = container


def _visible_names(function: Any) -> Contents:
    fn = (function if isinstance(function, Signature) else signature_of(function)).function  # type: ignore[union-attr]
    return Contents((*fn.__code__.co_freevars, *fn.__globals__, *vars(builtins)))


def _overload(name: str, side: int, left: Any, right: Any) -> tuple[Any, ...]:
    """Try only the operand's own method. The proxy on the other side would hand the question back to Go."""
    owner, other = (right, left) if side else (left, right)
    name = name.rstrip("_")
    if side:
        name = {"lt": "gt", "gt": "lt", "le": "ge", "ge": "le", "eq": "eq", "ne": "ne"}.get(name, "r" + name)
    method = getattr(type(owner), f"__{name}__", None)
    result = NotImplemented if method is None else method(owner, other)
    return () if result is NotImplemented else (result,)


def _struct_methods(methods: Mapping[str, Any]) -> Contents:
    return Contents({name: None if isinstance(m, staticmethod | property) else m for name, m in methods.items()})


def _table(array: np.ndarray, longest_listed: int) -> Any:
    stored = constants.table(array, longest_listed)
    return Contents(stored) if type(stored) is dict else stored


SERVICES: dict[str, Any] = {
    "ascii": ascii,
    "call_method": lambda owner, name, /, *args, **kwargs: getattr(owner, name)(*args, **kwargs),
    "contains": operator.contains,
    "contents": Contents,
    "dtype": _dtypes.lookup,
    "exception": lambda raised, arguments: _tracing.current.session.add_exception(raised, arguments),
    "format": format,
    "hold": lambda handle: _tracing.current.session.hold(handle),
    "items": lambda iterable, limit: Contents(tuple(itertools.islice(iterable, limit))),
    "numpy_type": constants.numpy_type,
    "overload": _overload,
    "poll": lambda: None,  # Running any Python gives signal handlers their turn.
    "repr": repr,
    "str": str,
    "struct_attribute": lambda methods, name, struct: (methods[name].__get__(struct),),
    "struct_methods": _struct_methods,
    "table": _table,
    "table_of_bits": constants.table_of_bits,
    "struct_super": Inherited,
    "truth": bool,
    "type_of": type,
    "visible_names": _visible_names,
}
"""Those that the transformer only asks Python to run."""
