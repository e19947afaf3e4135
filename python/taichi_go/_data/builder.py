"""Layouts whose lifetime the user controls."""

from typing import Any

from taichi_go import _logging, _tracing
from taichi_go._data.snode import SNode
from taichi_go._data.tree import Origin, Tree
from taichi_go._errors import TaichiRuntimeError


class SNodeTree:
    """A finalized layout."""

    def __init__(self, tree: Tree) -> None:
        self._tree = tree

    @property
    def destroyed(self) -> bool:
        """Whether the fields are gone."""
        return not self._tree.is_alive

    def destroy(self) -> None:
        """Free the fields' memory. Using them afterwards is an error."""
        _tracing.require_python_scope("destroy()")
        if self.destroyed:
            raise TaichiRuntimeError("this tree has been destroyed already")
        self._tree.destroy("its tree has been destroyed")


class FieldsBuilder:
    """Builds a layout as `ti.root` does. `finalize()` makes its fields usable and returns a handle that frees them."""

    def __init__(self) -> None:
        self.root = SNode(Tree(Origin.BUILDER))

    @property
    def finalized(self) -> bool:
        """Whether `finalize` has been called."""
        return not self.root._tree.is_open

    def dense(self, indices: Any, dimensions: Any) -> SNode:
        """See `SNode.dense`."""
        return self.root.dense(indices, dimensions)

    def pointer(self, indices: Any, dimensions: Any) -> SNode:
        """See `SNode.pointer`."""
        return self.root.pointer(indices, dimensions)

    def bitmasked(self, indices: Any, dimensions: Any) -> SNode:
        """See `SNode.bitmasked`."""
        return self.root.bitmasked(indices, dimensions)

    def dynamic(self, index: Any, dimension: Any, chunk_size: int | None = None) -> SNode:
        """See `SNode.dynamic`."""
        return self.root.dynamic(index, dimension, chunk_size)

    def quant_array(self, indices: Any, dimensions: Any, max_num_bits: int) -> SNode:
        """See `SNode.quant_array`."""
        return self.root.quant_array(indices, dimensions, max_num_bits)

    def place(self, *args: Any, offset: Any = None) -> None:
        """See `SNode.place`."""
        self.root.place(*args, offset=offset)

    def lazy_grad(self) -> None:
        """See `SNode.lazy_grad`."""
        self.root.lazy_grad()

    def lazy_dual(self) -> None:
        """See `SNode.lazy_dual`."""
        self.root.lazy_dual()

    def deactivate_all(self) -> None:
        """See `SNode.deactivate_all`. Before `finalize` there is nothing to deactivate."""
        if self.finalized:
            self.root.deactivate_all()
        else:
            _logging.warn("deactivate_all() does nothing before the FieldsBuilder is finalized.")

    def finalize(self, raise_warning: bool = True) -> SNodeTree:
        """Fix the layout and allocate it. `raise_warning` asks for a notice if it is empty."""
        tree = self.root._tree
        tree.check_open()
        if raise_warning and not tree.root.children:
            _logging.warn("An empty FieldsBuilder was finalized.")
        tree.freeze()
        tree.check_alive()
        return SNodeTree(tree)
