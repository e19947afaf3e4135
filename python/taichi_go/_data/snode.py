"""SNodes: the handles through which users build a tree and look at it."""

import math
import weakref
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

from taichi_go import _native, _tracing
from taichi_go._data import bitpacked, indexing, pending, watching
from taichi_go._data.axes import Axis, check_extents, check_offset, integers
from taichi_go._data.tree import SPARSE_KINDS, Node, Origin, Tree, live_trees
from taichi_go._errors import TaichiRuntimeError, TaichiTypeError


class SNode:
    """A level of a layout: an array of cells, each of which holds one of each of the node's children."""

    def __init__(self, tree: Tree, node: Node | None = None, parent: "SNode | None" = None) -> None:
        self._tree = tree
        self._node = node or tree.root
        self._parent = parent

    if TYPE_CHECKING:  # A kernel can loop over the cells.

        def __iter__(self) -> Any: ...

    def dense(self, axes: Any, dimensions: Any) -> "SNode":
        """Add a child whose cells always exist. `dimensions` is one size for all of `axes`, or one for each."""
        return self._divide("dense", axes, dimensions)

    def pointer(self, axes: Any, dimensions: Any) -> "SNode":
        """Add a child whose cells are allocated when first written."""
        return self._divide("pointer", axes, dimensions)

    def bitmasked(self, axes: Any, dimensions: Any) -> "SNode":
        """Add a child whose cells always have memory, and a bit that says whether they are active."""
        return self._divide("bitmasked", axes, dimensions)

    def dynamic(self, axis: Any, dimension: Any, chunk_size: int | None = None) -> "SNode":
        """Add a list of up to `dimension` cells along a new axis, which grows by `chunk_size` cells at a time."""
        numbers = _axis_numbers(axis)
        if len(numbers) != 1 or numbers[0] in self._extents():
            raise TaichiRuntimeError("a dynamic SNode takes one axis, which none of its ancestors may use")
        chunk = integers(dimension if chunk_size is None else chunk_size, "a size")
        check_extents(chunk)
        return self._divide("dynamic", axis, dimension, chunk_size=math.prod(chunk))

    def quant_array(self, axes: Any, dimensions: Any, max_num_bits: int) -> "SNode":
        """Add a child that packs its quantised cells into one word."""
        return self._divide("quant_array", axes, dimensions, dtype=bitpacked.word_type(max_num_bits))

    def place(self, *args: Any, offset: Any = None) -> "SNode":
        """Store the given fields in each cell, side by side. Their indices start at `offset` instead of 0."""
        self._check_can_grow()
        least = check_offset(offset, self.shape)
        items = list(_placeable(args))
        fields = [field for item in items for field in _fields_of(item)]
        if any(field._leaf is not None for field in fields) or len(set(fields)) != len(fields):
            raise TaichiRuntimeError("a field can be placed only once")
        if self._node.kind == "quant_array":
            if len(items) + len(self._node.children) != 1 or items != fields:
                raise TaichiRuntimeError("a quant_array holds exactly one scalar field")
            encoding = bitpacked.array_encoding(fields[0], self._node.sizes, self._node.details["dtype"])
            self._hold(fields[0], least, quant=encoding)
            return self
        if any(getattr(item, "_quant", None) for item in items):
            raise TaichiTypeError("a quantised field must be placed in a ti.BitpackedFields or under a quant_array")
        for item in items:
            if isinstance(item, bitpacked.BitpackedFields):
                word, item._is_placed = self._add(Node("bitpacked", details={"dtype": item._word})), True
                for field, encoding in item._members:
                    word._hold(field, least, quant=encoding)
            else:
                self._hold(item, least)
        return self

    def lazy_grad(self) -> None:
        """Place the gradient of every float field below this node beside the field, unless it is placed already."""
        self._place_derivatives("grad")

    def lazy_dual(self) -> None:
        """Like `lazy_grad`, for the `dual` fields of forward-mode differentiation."""
        self._place_derivatives("dual")

    def parent(self, n: int = 1) -> "SNode | None":
        """Return the ancestor `n` levels up, or None if there is none."""
        path = self._path_from_root()
        return path[-1 - n] if 0 <= n < len(path) else None

    @property
    def shape(self) -> tuple[int, ...]:
        """The number of this node's cells along each axis in use, over the whole tree."""
        return tuple(extent for _, extent in sorted(self._extents().items()))

    def deactivate_all(self) -> None:
        """Deactivate every cell of the sparse nodes at and below this one."""
        _tracing.require_python_scope("deactivate_all()")
        if not self._tree.is_open and any(node.kind in SPARSE_KINDS for node in self._node.walk()):
            fields = (node.field and node.field() for node in self._sparse_places())
            watching.current.rearrange("deactivate_all()", [field for field in fields if field is not None])
            _native.sparse_clear(self._tree._memory, self._levels()[0])

    def _list(self) -> "SNode | None":
        """Return the dynamic node that this one is, or whose cells hold it as a field."""
        node = next(each for each in reversed(self._ancestry()) if each._node.kind not in ("place", "bitpacked"))
        return node if node._node.kind == "dynamic" else None

    def _list_length(self, key: Any, least: tuple[int, ...] = ()) -> int:
        _tracing.require_python_scope("length()")
        node = self._list()
        if node is None:
            raise TaichiTypeError("length() is for the lists of a dynamic SNode; this has only a shape")
        axes = sorted(node._extents())
        others = [k for k, axis in enumerate(axes) if axis not in node._node.axes]
        shape, least = (tuple(numbers[k] for k in others) for numbers in (node.shape, least or (0,) * len(axes)))
        index = indexing.locate(key, shape, least)
        if index is None:
            return 0
        return _native.sparse_length(self._tree._memory, node._levels()[1], tuple(axes[k] for k in others), index)

    def _sparse_places(self) -> Iterator[Node]:
        for node in self._node.walk():
            if node.kind in SPARSE_KINDS:
                yield from (below for below in node.walk() if below.kind == "place")

    @property
    def _id(self) -> int:
        """The node's number in the tree's description."""
        _ = self._tree.description
        return self._node.id

    @property
    def _name(self) -> str:
        field = self._node.field and self._node.field()
        return field._name if field else ""

    def _ancestry(self) -> list["SNode"]:
        """Return the nodes from the root of the tree down to this one."""
        return [*(self._parent._ancestry() if self._parent else ()), self]

    def _path_from_root(self) -> list["SNode"]:
        """Like `_ancestry`, but the root is `ti.root` where the user would expect it."""
        path = self._ancestry()
        return path if self._tree.origin is Origin.BUILDER else [root, *path[1:]]

    def _get_children(self) -> list["SNode"]:
        return [SNode(self._tree, child, self) for child in self._node.children]

    def _is_sparse(self) -> bool:
        return any(snode._node.kind in SPARSE_KINDS for snode in self._ancestry())

    def _extents(self) -> dict[int, int]:
        extents = self._parent._extents() if self._parent else {}
        for axis, size in zip(self._node.axes, self._node.sizes):
            extents[axis] = extents.get(axis, 1) * size
        return extents

    def _stored_shape(self) -> tuple[int, ...]:
        """Like `shape`, but all the cells of a quant_array count as their one word."""
        packed = next((each._node for each in self._ancestry() if each._node.kind == "quant_array"), Node("dense"))
        sizes = dict(zip(packed.axes, packed.sizes))
        return tuple(extent // sizes.get(axis, 1) for axis, extent in sorted(self._extents().items()))

    def _levels(self) -> tuple[int, ...]:
        """Return the numbers of the node's first and last level in the table of a sparse tree."""
        return self._tree.report["nodes"][self._id]["levels"]

    def _physical_index_position(self) -> dict[int, int]:
        return dict(enumerate(sorted(self._extents())))

    def _check_can_grow(self) -> None:
        _tracing.require_python_scope("building a layout")
        self._tree.check_open()
        if self._node.kind in ("place", "bitpacked"):
            raise TaichiRuntimeError("a field's own SNode cannot have children; use its parent()")

    def _divide(self, kind: str, axes: Any, dimensions: Any, **details: Any) -> "SNode":
        self._check_can_grow()
        if self._node.kind == "quant_array":
            raise TaichiRuntimeError("a quant_array holds a field, and cannot be divided further")
        numbers, sizes = _axis_numbers(axes), integers(dimensions, "a size")
        if len(sizes) == 1:
            sizes *= len(numbers)
        if len(sizes) != len(numbers) or len(set(numbers)) != len(numbers):
            raise TaichiRuntimeError(f"the axes {numbers} must differ and have one size each, got the sizes {sizes}")
        extents = self._extents()
        check_extents(tuple(extents.get(axis, 1) * size for axis, size in zip(numbers, sizes)))
        ordered = dict(sorted(zip(numbers, sizes)))
        return self._add(Node(kind, tuple(ordered), tuple(ordered.values()), details))

    def _add(self, node: Node) -> "SNode":
        self._node.children.append(node)
        return SNode(self._tree, node, self)

    def _hold(self, field: Any, least: tuple[int, ...], **details: Any) -> None:
        place = Node("place", details={"dtype": field.dtype.name, **details}, field=weakref.ref(field))
        field._settle(self._add(place), least)

    def _place_derivatives(self, role: str) -> None:
        self._tree.check_open()
        for child in self._get_children():
            if missing := _missing_derivative(child._node, role):
                self._hold(*missing)
            child._place_derivatives(role)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, SNode) and other is not root and self._node is other._node

    def __hash__(self) -> int:
        return hash(self._node)

    def __repr__(self) -> str:
        return f"<ti.SNode of type {self._node.kind}>"

    def __str__(self) -> str:
        return " => ".join(["ti.root", *(f"{each._node.kind} {list(each.shape)}" for each in self._ancestry()[1:])])


def _axis_numbers(axes: Any) -> tuple[int, ...]:
    listed = axes if isinstance(axes, list | tuple) else [axes]
    if not all(isinstance(axis, Axis) for axis in listed):
        raise TaichiTypeError(f"expected axes such as ti.i, ti.ij or ti.axes(0, 1), got {axes!r}")
    return tuple(axis.value for axis in listed)


def _fields_of(item: Any) -> list[Any]:
    return [field for field, _ in item._members] if isinstance(item, bitpacked.BitpackedFields) else [item]


def _placeable(items: Any) -> Iterator[Any]:
    """Yield the scalar fields and the BitpackedFields among the arguments of `place`."""
    for item in items:
        if isinstance(item, list | tuple):
            yield from _placeable(item)
        elif isinstance(item, bitpacked.BitpackedFields):
            yield item
        elif hasattr(item, "_scalars"):
            yield from item._scalars()
        else:
            raise ValueError(f"only fields can be placed, not {item!r}")


def _missing_derivative(node: Node, role: str, of: str = "primal") -> tuple[Any, tuple[int, ...]] | None:
    """Return the unplaced grad or dual of the field that `node` holds, and the offset that it should get."""
    field = node.field and node.field()
    derivative = field and field._role == of and field._derivative(role)
    return (derivative, field._offset) if field and derivative and derivative._leaf is None else None


def mirror_derivatives(tree: Tree, role: str, of: str = "primal") -> None:
    """Place the missing grads or duals of a tree's fields, or `of` its "grad"s, in a new tree of the same form."""

    def mirror(node: Node, parent: SNode) -> None:
        if missing := _missing_derivative(node, role, of):
            parent._hold(*missing)
        elif any(_missing_derivative(below, role, of) for below in node.walk()):
            copy = parent._add(Node(node.kind, node.axes, node.sizes, node.details))
            for child in node.children:
                mirror(child, copy)

    top = SNode(pending.new_tree(Origin.SHAPE))
    for node in tree.root.children:
        mirror(node, top)


class _Root(SNode):
    """`ti.root`: the root of whichever tree is open now."""

    _parent = None

    def __init__(self) -> None:
        pass

    @property
    def _tree(self) -> Tree:  # type: ignore[override]
        return pending.root_tree()

    @property
    def _node(self) -> Node:  # type: ignore[override]
        return self._tree.root

    def _add(self, node: Node) -> SNode:
        return SNode(self._tree)._add(node)

    def _place_derivatives(self, role: str) -> None:
        for tree in pending.trees():
            if tree.is_open and tree.origin is Origin.ROOT:
                SNode(tree)._place_derivatives(role)
            else:
                mirror_derivatives(tree, role)

    def deactivate_all(self) -> None:
        """Deactivate every sparse cell of every field that was built under `ti.root`."""
        _deactivate_trees(Origin.ROOT)

    def __eq__(self, other: object) -> bool:
        return self is other

    __hash__ = object.__hash__

    def __repr__(self) -> str:
        return "ti.root"


root = _Root()
"""The SNode under which fields without a shape are placed."""


def deactivate_all_snodes() -> None:
    """Deactivate every sparse cell of every field."""
    _deactivate_trees(Origin.ROOT, Origin.BUILDER)


def _deactivate_trees(*origins: Origin) -> None:
    for tree in live_trees():
        if tree.origin in origins and not tree.is_open:  # An open tree has no cells yet.
            SNode(tree).deactivate_all()
