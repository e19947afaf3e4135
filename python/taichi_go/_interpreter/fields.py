"""Subscripts of fields, and what a kernel does to sparse nodes.

Only compiled code knows how to walk a sparse tree and to change its lists, so each such step is a small kernel.
"""

import functools
import itertools
import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any

import numpy as np

from taichi_go import _ops as ops
from taichi_go._data import Field, MatrixField, SNode, StructField
from taichi_go._dtypes import i32, u1, u64
from taichi_go._interpreter import memory, variables
from taichi_go._interpreter.state import python_scope, state
from taichi_go._interpreter.values import Scalar, Tensor, as_index, is_scalar, vector
from taichi_go.types import NDArray
from taichi_go.types._annotations import TemplateHint


def _list_cells(node: TemplateHint, cells: NDArray) -> int:
    count = 0
    ops.loop_config(serialize=True)
    for cell in ops.grouped(node):
        if count < cells.shape[0]:
            for axis in ops.static(range(cell.n)):
                cells[count, axis] = cell[axis]
        count += 1
    return count


def _ask(action: TemplateHint, node: TemplateHint, rank: TemplateHint, index: NDArray) -> u64:  # type: ignore[valid-type]
    return action(node, [index[axis] for axis in ops.static(range(rank))])


def _tell(action: TemplateHint, node: TemplateHint, rank: TemplateHint, index: NDArray):
    action(node, [index[axis] for axis in ops.static(range(rank))])


def _lengthen(node: SNode, indices: list[Any]) -> Any:
    """Append zeros, which the caller then overwrites."""
    return ops.append(node, indices, [0] * sum(child.kind == "place" for child in node._node.children))


def container_of(owner: Any) -> SNode:
    """Return the node whose cells a field, or an SNode, stands for."""
    node = owner if isinstance(owner, SNode) else Field.snode.fget(owner)  # type: ignore[attr-defined]
    while node._node.kind in ("place", "bitpacked"):
        node = node._parent
    return node


def _list_axis(node: SNode) -> int | None:
    return sorted(node._extents()).index(node._node.axes[0]) if node._node.kind == "dynamic" else None


class Fields:
    """One launch's way into fields. `kernel_of` makes a kernel of one of the functions above."""

    def __init__(self, kernel_of: Callable[[Any], Any]) -> None:
        self._kernel_of = kernel_of
        self._unactivated: list[SNode] = []

    def _launch(self, function: Any, *arguments: Any) -> Any:
        with python_scope():
            return 0 if state.is_dry else self._kernel_of(function)(*arguments)

    def _on_cell(self, function: Any, action: Any, node: Any, indices: Any) -> Any:
        index = [as_index(key) for key in memory.keys_of(indices)]
        return self._launch(function, action, node, len(index), np.array([*index, 0], np.int32))

    def cells(self, owner: Any) -> Iterable[Sequence[int]]:
        """Return the indices that a loop over a field or a node visits, in memory order."""
        first = owner._first() if isinstance(owner, Field) else None
        if first and (view := first._open().view) is not None and list(view.strides) == sorted(view.strides)[::-1]:
            return memory.points([range(least, least + n) for least, n in zip(first._offset, first._shape)])
        node = container_of(owner)
        while node._node.kind == "dense" and math.prod(node._node.sizes) == 1 and node._parent:
            node = node._parent
        if node._node.kind == "bitmasked":
            return self._marked(node, sorted(container_of(owner)._extents()), first._offset if first else ())
        return self._listed(owner)

    def _marked(self, node: Any, axes: list[int], offset: Sequence[int]) -> Iterator[list[int]]:
        """The blocks of a bitmasked node are listed beforehand, but each mark is tested when its turn comes."""
        sizes, above = dict(sorted(zip(node._node.axes, node._node.sizes))), sorted(node._parent._extents())
        for block in self._listed(node._parent) if above else [[]]:
            for steps in itertools.product(*map(range, sizes.values())):
                cell = dict(zip(above, block))
                cell |= {axis: cell.get(axis, 0) * sizes[axis] + step for axis, step in zip(sizes, steps)}
                if self.is_active(node, [cell[axis] for axis in sorted(cell)]):
                    yield [
                        cell.get(axis, 0) + least for axis, least in itertools.zip_longest(axes, offset, fillvalue=0)
                    ]

    def _listed(self, owner: Any) -> list[list[int]]:
        cells = np.zeros((0, len(container_of(owner).shape)), np.int32)
        while (count := self._launch(_list_cells, owner, cells)) > len(cells):
            cells = np.zeros((count, cells.shape[1]), np.int32)
        return cells[:count].tolist()

    def item(self, field: Any, key: Any) -> Any:
        """Return the place, tensor or struct that a subscript names, or with an index left out a list."""
        keys, first = memory.keys_of(key), field._first()
        if first._leaf is None:
            field._check_placed()
        axis = _list_axis(container_of(first))
        if axis is not None and len(keys) == len(first._shape) - 1:
            others = first._shape[:axis] + first._shape[axis + 1 :]
            return CellList(self, field, list(map(memory.position, keys, others)))
        if isinstance(field, StructField):
            members = {name: self.item(member, keys) for name, member in field.field_dict.items()}
            return variables.struct(members, field._struct_methods())
        extents = [0 if least else extent for least, extent in zip(first._offset, first._shape)]
        if axis is not None and len(keys) > axis and type(keys[axis]) is memory.FromEnd:
            extents[axis] = self.item(field, keys[:axis] + keys[axis + 1 :]).length().value
        indices = [memory.position(each, extent) for each, extent in zip(keys, extents + [0] * len(keys))]
        places = [
            memory.field_element(part, indices, functools.partial(self._may_write, part)) for part in field._scalars()
        ]
        kind = memory.SharedExponent if first._open().shares_exponent else Tensor
        return kind(field._element_shape, places) if isinstance(field, MatrixField) else places[0]

    def _may_write(self, field: Any, index: tuple[int, ...]) -> bool:
        path = field.snode._ancestry()
        if not any(node._node is above._node for node in self._unactivated for above in path):
            return True
        holder = next((node for node in reversed(path) if node._node.kind == "pointer"), None)
        return holder is None or bool(self.is_active(holder, self.rescale_index(field, holder, index)))

    def fill(self, field: Any, val: Any) -> None:
        value = variables.snapshot(val)
        for cell in () if state.is_dry else self.cells(field):
            target = self.item(field, cell)
            for place in variables.scalars_of(target) if is_scalar(value) else [target]:
                variables.store(place, value)

    def no_activate(self, *owners: Any) -> None:
        self._unactivated += [owner if isinstance(owner, SNode) else owner._first().snode for owner in owners]

    def is_active(self, node: Any, indices: Any) -> Scalar:
        return Scalar(u1, self._on_cell(_ask, ops.is_active, node, indices))

    def activate(self, node: Any, indices: Any) -> None:
        self._on_cell(_tell, ops.activate, node, indices)

    def deactivate(self, node: Any, indices: Any) -> None:
        self._on_cell(_tell, ops.deactivate, node, indices)

    def length(self, node: Any, indices: Any) -> Scalar:
        return Scalar(i32, self._on_cell(_ask, ops.length, node, indices))

    def get_addr(self, f: Any, indices: Any) -> Scalar:
        return Scalar(u64, self._on_cell(_ask, ops.get_addr, f, indices))

    def lengthen(self, owner: Any, indices: Any) -> tuple[Scalar, list[Any]]:
        """Add a cell to a list, and return the old length and the cell's indices."""
        node, keys = container_of(owner), memory.keys_of(indices)
        length, axis = Scalar(i32, self._on_cell(_ask, _lengthen, node, keys)), _list_axis(node) or 0
        return length, [*keys[:axis], length, *keys[axis + (len(keys) == len(node.shape)) :]]

    def append(self, node: Any, indices: Any, val: Any) -> Scalar:
        numbers = variables.scalars_of(variables.snapshot(val))
        length, cell = self.lengthen(node, indices)
        is_field = isinstance(node, Field) and not isinstance(node, StructField)
        held = [child.field() for child in container_of(node)._node.children if child.field]
        for field, number in zip(node._scalars() if is_field else held, numbers, strict=True):
            if field is not None:
                variables.store(self.item(field, [key + least for key, least in zip(cell, field._offset)]), number)
        return length

    def rescale_index(self, a: Any, b: Any, I: Any) -> Tensor:  # noqa: E741
        indices = [as_index(key) for key in memory.keys_of(I)]
        for axis, old, new in zip(range(len(indices)), container_of(a).shape, container_of(b).shape):
            indices[axis] = indices[axis] // (old // new) if old > new else indices[axis] * (new // old)
        return vector([Scalar(i32, as_index(index)) for index in indices])


class CellList:
    """`x[i]` for a field under a dynamic node, with one index left out."""

    def __init__(self, fields: Fields, field: Any, keys: list[Any]) -> None:
        self._fields, self._field, self._keys = fields, field, keys

    def length(self) -> Scalar:
        return self._fields.length(self._field, self._keys)

    def deactivate(self) -> None:
        self._fields.deactivate(self._field, self._keys)

    def append(self, val: Any) -> Scalar:
        value = variables.snapshot(val)
        length, cell = self._fields.lengthen(self._field, self._keys)
        variables.store(self._fields.item(self._field, cell), value)
        return length
