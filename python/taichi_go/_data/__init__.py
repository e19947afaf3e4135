"""Fields, the trees that lay them out, and ndarrays: the memory that kernels work on, as Python sees it."""

from taichi_go import _makers
from taichi_go._data import declare, pickling  # noqa: F401 - pickling registers itself
from taichi_go._data.builder import FieldsBuilder, SNodeTree
from taichi_go._data.field import Field
from taichi_go._data.matrix_field import MatrixField
from taichi_go._data.ndarray import MatrixNdarray, Ndarray, ScalarNdarray, VectorNdarray
from taichi_go._data.pending import materialize
from taichi_go._data.scalar_field import ScalarField, placed_derivatives
from taichi_go._data.snode import SNode, root
from taichi_go._data.struct_field import StructField
from taichi_go._data.struct_ndarray import StructNdarray
from taichi_go._data.tree import Tree

__all__ = [
    "Field",
    "FieldsBuilder",
    "MatrixField",
    "MatrixNdarray",
    "Ndarray",
    "SNode",
    "SNodeTree",
    "ScalarField",
    "ScalarNdarray",
    "StructField",
    "StructNdarray",
    "Tree",
    "VectorNdarray",
    "materialize",
    "placed_derivatives",
    "root",
]

_makers.matrix_field, _makers.struct_field = declare.matrix_field, declare.struct_field
_makers.matrix_ndarray, _makers.vector_ndarray = MatrixNdarray, VectorNdarray
