"""`ti.field` and its kin: checks a declaration, makes the field, and places it if it has a shape."""

import enum
import math
from collections.abc import Mapping
from typing import Any

from taichi_go import _dtypes, _runtime, _tracing
from taichi_go._data import memory, pending
from taichi_go._data.axes import axes, check_extents, check_offset, integers
from taichi_go._data.field import DERIVATIVES, Field
from taichi_go._data.matrix_field import MatrixField
from taichi_go._data.scalar_field import ScalarField
from taichi_go._data.snode import SNode, mirror_derivatives
from taichi_go._data.struct_field import StructField
from taichi_go._data.tree import Origin
from taichi_go._errors import TaichiSyntaxError, TaichiTypeError
from taichi_go._warnings import user_frame
from taichi_go.types._matrix_type import MatrixType, check_element_shape
from taichi_go.types._quant_type import QuantType
from taichi_go.types._struct_type import StructType

_CACHE_LINE, _BEYOND_CACHE = 64, 4 << 20


class Layout(enum.Enum):
    """How the entries of vectors, matrices and structs are stored: element by element, or entry by entry."""

    AOS = 0
    SOA = 1
    NULL = 2


def field(
    dtype: Any,
    shape: Any = None,
    order: str | None = None,
    name: str = "",
    offset: Any = None,
    needs_grad: bool = False,
    needs_dual: bool = False,
    layout: Layout | None = None,
) -> Any:
    """Return a new field, filled with zeros.

    Args:
        dtype: The type of an element: a scalar, vector, matrix or struct type.
        shape: The extent of each axis; `()` holds one element. Without it, place the field under an SNode.
        order: The axes from outermost to innermost in memory, such as "ji".
        name: A label for messages.
        offset: The least index on each axis.
        needs_grad: Also allocate `.grad`.
        needs_dual: Also allocate `.dual`.
        layout: `ti.Layout.SOA` stores each entry or member of the elements apart, and `AOS` together. By
            default they lie together, except the members of many large structs.
    """
    return _declare(_make(dtype, name, _begin()), shape, order, offset, needs_grad, needs_dual, layout)


def matrix_field(element_shape: tuple[int, ...], dtype: Any, shape: Any, order: Any, name: str, *options: Any) -> Any:
    """Like `field`, but `dtype` is that of the entries, or nested lists with a type for each."""
    return _declare(_make_matrix(element_shape, dtype, name, _begin()), shape, order, *options)


def struct_field(
    members: Mapping[str, Any], methods: Mapping[str, Any], shape: Any, order: Any, name: str, *options: Any
) -> Any:
    """Like `field`, given the members and methods of the struct."""
    return _declare(_make_struct(members, methods, name, _begin()), shape, order, *options)


def _begin() -> str:
    """Start the runtime, whose defaults say what `float` means, and return the place of the declaration."""
    _tracing.require_python_scope("making a field")
    _runtime.config()
    frame, _ = user_frame()
    return f"{frame.f_code.co_filename}:{frame.f_lineno}"


def _make(dtype: Any, name: str, declared_at: str) -> Field:
    if isinstance(dtype, StructType):
        return _make_struct(dtype.members, dtype.methods, name, declared_at)
    if isinstance(dtype, MatrixType):
        return _make_matrix(dtype.shape, dtype.dtype, name, declared_at)
    return ScalarField(_scalar_type(dtype), name, declared_at=declared_at)


def _scalar_type(dtype: Any) -> _dtypes.DataType | QuantType:
    return dtype if isinstance(dtype, QuantType) else _dtypes.resolve(dtype)


def _make_matrix(element_shape: tuple[int, ...], dtype: Any, name: str, declared_at: str) -> MatrixField:
    element_shape = check_element_shape(element_shape)
    count = math.prod(element_shape)
    if isinstance(dtype, list | tuple):
        dtypes = [each for row in dtype for each in (row if isinstance(row, list | tuple) else [row])]
        if len(dtype) != element_shape[0] or len(dtypes) != count:
            raise TaichiTypeError(f"a list of types must have the shape of an element, {element_shape}")
    else:
        dtypes = [dtype] * count
    components = [ScalarField(_scalar_type(each), name, declared_at=declared_at) for each in dtypes]
    if any(each._quant for each in components) and len({each.dtype for each in components}) > 1:
        raise RuntimeError("the quantised entries of a vector or matrix must all have the same compute type")
    return MatrixField(components, element_shape, name)


def _make_struct(members: Mapping[str, Any], methods: Mapping[str, Any], name: str, declared_at: str) -> StructField:
    fields = {key: _make(dtype, f"{name}.{key}", declared_at) for key, dtype in members.items()}
    return StructField(fields, methods, name)


def _declare(
    made: Field, shape: Any, order: str | None, offset: Any, needs_grad: bool, needs_dual: bool, layout: Any
) -> Field:
    if not isinstance(layout, Layout | None):
        raise TaichiTypeError(f"layout must be ti.Layout.AOS or ti.Layout.SOA, not {layout!r}")
    needs = tuple(role for role, needed in zip(DERIVATIVES, (needs_grad, needs_dual)) if needed)
    for scalar in made._scalars():
        if needs and (scalar.dtype.numpy.kind != "f" or scalar._quant):
            held = scalar._quant or scalar.dtype
            raise RuntimeError(f"needs_{needs[0]}=True is for floating-point fields, and this one holds {held}")
        scalar._needs = needs
    if shape is None:
        if order is not None or offset is not None:
            raise TaichiSyntaxError("order and offset need a shape; without one, give them where the field is placed")
        pending.add_field(made)
        return made

    extents = integers(shape, "a shape")
    check_extents(extents)
    least, levels = check_offset(offset, extents), _levels(order, len(extents))
    record = sum(scalar.dtype.numpy.itemsize for scalar in made._scalars())
    memory.require_room(total := math.prod(extents) * record)
    if layout is None and isinstance(made, StructField) and record > _CACHE_LINE and total >= _BEYOND_CACHE:
        layout = Layout.SOA  # A loop uses few of so many members, and would fetch the rest for nothing.
    top = SNode(pending.new_tree(Origin.SHAPE))
    for group in _groups(made) if layout is Layout.SOA else [made]:
        snode = top
        for level in levels:
            snode = snode.dense(level, [extents[axis.value] for axis in level])
        snode.place(group, offset=least)
    for role in needs:
        mirror_derivatives(top._tree, role)
    return made


def _groups(made: Field) -> list[Any]:
    """Return what SOA stores apart: the members of a struct, or the entries of a matrix."""
    return list(made.field_dict.values() if isinstance(made, StructField) else made._scalars())


def _levels(order: str | None, rank: int) -> list[Any]:
    """Return the axes of each dense node, outermost first."""
    if order is None:
        return [axes(*range(rank))]
    numbers = [ord(letter) - ord("i") for letter in order]
    if sorted(numbers) != list(range(rank)):
        letters = "".join(chr(ord("i") + number) for number in range(rank))
        raise TaichiSyntaxError(f"order must name each of the axes '{letters}' once, got '{order}'")
    return [axes(number) for number in numbers]
