"""What scalar, matrix and struct fields have in common."""

import functools
import operator
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

from taichi_go import _tracing
from taichi_go._data import indexing, slices, watching
from taichi_go._data.exchange import Exchange, is_picture
from taichi_go._data.indexing import squeezed
from taichi_go._data.snode import SNode, mirror_derivatives

DERIVATIVES = ("grad", "dual")


@functools.singledispatch
def reduce(container: Any) -> tuple[Any, ...]:
    """Return how to pickle a field or an ndarray. `pickling`, which makes both, registers each kind."""
    raise NotImplementedError


class Field(Exchange):
    """An array of any rank that kernels reach by name. `ti.field` makes one."""

    _name: str

    def _given_name(self) -> str:
        return self._name

    def _alias(self) -> str:
        """Return the name that the user gave the field or its struct, or "" for none."""
        name = self._given_name()
        return "" if name.startswith((".", "<Struct>")) else name

    def _describe(self, kind: str, element: str) -> str:
        """Return a repr that reads no element."""
        leaf = next((scalar._leaf for scalar in self._scalars()), None)
        name = f" {self._alias()!r}" if self._alias() else ""
        if leaf is None:
            return f"<{kind}{name} of {element}, not placed>"
        state = ", destroyed" if not leaf._tree.is_alive else ", sparse" if leaf._is_sparse() else ""
        offset = f", offset={self._first()._offset}" if any(self._first()._offset) else ""
        return f"<{kind}{name} of {element}, shape={self._first()._shape}{offset}{state}>"

    def _is_picture(self) -> bool:
        form, leaves = self._form(), [scalar._leaf for scalar in self._scalars()]
        return all(leaf and leaf._tree.is_alive for leaf in leaves) and is_picture(self.shape, form)

    def _scalars(self) -> Iterator[Any]:
        """Yield the scalar fields that make up this one, in the order in which they are placed."""
        raise NotImplementedError

    def _derivative(self, role: str) -> Any:
        """Return the field's "grad" or "dual", placed or not, or None if it can have none."""
        raise NotImplementedError

    def _fill(self, value: Any) -> None:
        raise NotImplementedError

    def _first(self) -> Any:
        for scalar in self._scalars():
            return scalar
        raise RuntimeError("a field of structs without members has no shape")

    @property
    def snode(self) -> SNode:
        """The SNode that holds the field, or its first entry or member."""
        leaf = self._first()._leaf
        if leaf is None:
            raise RuntimeError(self._first()._how_to_place())
        return leaf

    @property
    def shape(self) -> tuple[int, ...]:
        """The number of elements along each axis."""
        first = self._first()
        return first._shape or first.snode.shape

    @property
    def dtype(self) -> Any:
        """The scalar type of the field, or of its first entry or member."""
        return self._first()._dtype

    @property
    def grad(self) -> Any:
        """The field of gradients, for reverse-mode differentiation. None unless the field holds floats."""
        return self._derivative("grad")

    @property
    def dual(self) -> Any:
        """The field of tangents, for forward-mode differentiation. None unless the field holds floats.

        That of a gradient holds second derivatives, and gets its memory when it is first asked for.
        """
        for scalar in self._scalars():
            if scalar._role == "grad" and scalar._leaf is not None and scalar._placed_derivative("dual") is None:
                mirror_derivatives(scalar._leaf._tree, "dual", of="grad")
        return self._derivative("dual")

    def parent(self, n: int = 1) -> SNode | None:
        """Return the SNode `n` levels above the field."""
        return self.snode.parent(n)

    def fill(self, val: Any) -> None:
        """Set every element to `val`. A number fills every entry of a vector, matrix or struct."""
        if _tracing.is_compiling():
            _tracing.apply(Field.fill, self, val)
        else:
            self._fill(val)

    def length(self) -> int:
        """Return how many entries a field holds that is one dynamic list. For one of many, call `x[i].length()`."""
        return self._list_length(())

    def _list_length(self, key: Any) -> int:
        return self.snode._list_length(key, self._first()._offset)

    def _names_a_part(self, key: Any) -> bool:
        """Tell whether a subscript is a slice, or picks one dynamic list by leaving out the last index."""
        return slices.is_slice(key) or indexing.count_of(key) == len(self.shape) - 1 and self.snode._list() is not None

    def _part(self, key: Any) -> Any:
        return slices.read(self, key) if slices.is_slice(key) else _List(self, key)

    def copy_from(self, other: "Field") -> None:
        """Copy the elements of a field of the same shape, converting their type. Sparse cells become active."""
        _tracing.require_python_scope("copy_from()")
        if not isinstance(other, Field):
            raise TypeError(f"copy_from() takes a field, not {type(other).__name__}; for arrays use from_numpy()")
        if self.shape != other.shape:
            raise ValueError(f"cannot copy a field of shape {other.shape} into one of shape {self.shape}")
        pairs = self._paired_with(other)
        values = type(other).to_numpy(other, copy=None)
        for target, _ in pairs:
            target._open().activate_all()
        with watching.current.copy(pairs):
            type(self).from_numpy(self, values)

    def _paired_with(self, other: "Field") -> list[tuple[Any, Any]]:
        """Return each scalar field with its counterpart in `other`, or raise if the elements differ in form."""
        own, others = self._form(), other._form()
        if others is None or own is None or squeezed(own) != squeezed(others):
            raise ValueError(f"cannot copy the elements of {other!r} into {self!r}")
        return list(zip(self._scalars(), other._scalars()))

    def _form(self) -> tuple[int, ...] | None:
        """Return the shape of an element, or None for a struct."""
        return None

    def _writing(self, index: tuple[int, ...] | None = None) -> watching.Guard:
        return watching.current.write(list(self._scalars()), index)

    def _check_placed(self) -> None:
        """Raise unless the field, and each derivative that it asked for, has a place."""
        for scalar in self._scalars():
            for needed in (scalar, *(scalar._derivative(role) for role in scalar._needs)):
                if needed is not None and needed._leaf is None:
                    raise RuntimeError(needed._how_to_place())

    def _traced_read(self, key: Any) -> Any:
        return _tracing.apply(operator.getitem, self, key)

    def _traced_write(self, key: Any, value: Any) -> None:
        _tracing.apply(operator.setitem, self, key, value)

    def __reduce__(self) -> tuple[Any, ...]:
        return reduce(self)

    def __str__(self) -> str:
        leaves = [scalar._leaf for scalar in self._scalars()]
        if _tracing.is_compiling() or not all(leaf and leaf._tree.is_alive for leaf in leaves):
            return repr(self)
        return str(type(self).to_numpy(self, copy=None))

    if TYPE_CHECKING:

        def __getitem__(self, key: Any) -> Any: ...
        def __setitem__(self, key: Any, value: Any) -> None: ...


class _List:
    """What `x[i]` gives in Python scope for a field under a dynamic node."""

    def __init__(self, field: Field, key: Any) -> None:
        self._field, self._key = field, key

    def length(self) -> int:
        """Return how many entries the list holds now."""
        return self._field._list_length(self._key)
