"""Sparse matrices and solvers of linear systems. All but the builder and the matrix-free solvers need SciPy."""

from taichi_go import _compat
from taichi_go.linalg._builder import SparseMatrixBuilder
from taichi_go.linalg._matrix_free import LinearOperator, MatrixFreeBICGSTAB, MatrixFreeCG
from taichi_go.linalg._solvers import SparseCG, SparseSolver
from taichi_go.linalg._sparse_matrix import SparseMatrix

__all__ = [
    "LinearOperator", "MatrixFreeBICGSTAB", "MatrixFreeCG", "SparseCG", "SparseMatrix", "SparseMatrixBuilder",
    "SparseSolver",
]  # fmt: skip

__getattr__ = _compat.fall_back(__name__)
