"""The direct and the iterative solver for sparse matrices, on SciPy's SuperLU and conjugate gradients."""

from typing import Any

import numpy as np

from taichi_go import _dtypes, _warnings
from taichi_go._errors import TaichiRuntimeError, TaichiRuntimeTypeError
from taichi_go.linalg import _factors, _operands
from taichi_go.linalg._sparse_matrix import SparseMatrix

_ORDERINGS = {"AMD": "MMD_AT_PLUS_A", "COLAMD": "COLAMD"}


class SparseSolver:
    """Solves `A x = b` by factorising `A` once, for any number of right-hand sides.

    Args:
        dtype: The precision of the factors and of the solution.
        solver_type: "LLT" or "LDLT" for a symmetric matrix, of which the lower triangle is read; "LU" for any.
        ordering: "AMD" or "COLAMD": how unknowns are reordered to keep the factors sparse.
    """

    def __init__(self, dtype: Any = _dtypes.f32, solver_type: str = "LLT", ordering: str = "AMD") -> None:
        self.dtype = _operands.float_type(dtype)
        self._solver_type = _operands.one_of("solver_type", solver_type, ("LLT", "LDLT", "LU"))
        self._ordering = _operands.one_of("ordering", ordering, tuple(_ORDERINGS))
        self._factors: Any = None
        self._succeeded = False

    def analyze_pattern(self, sparse_matrix: SparseMatrix) -> None:
        """Check that the matrix is square. Its pattern is analysed by `factorize`."""
        _require_square(sparse_matrix)

    def factorize(self, sparse_matrix: SparseMatrix) -> None:
        """Factorise the matrix, which may be singular."""
        self._factors, self._succeeded = None, False
        entries = _require_square(sparse_matrix).astype(self.dtype.numpy)
        if not np.isfinite(entries.data).all():
            raise TaichiRuntimeError("the matrix holds an infinity or a NaN")
        is_symmetric = self._solver_type != "LU"
        if is_symmetric:
            entries = _mirrored(entries, self._solver_type)
        self._factors, self._succeeded = _factors.factorize(entries, _ORDERINGS[self._ordering], is_symmetric), True

    def compute(self, sparse_matrix: SparseMatrix) -> None:
        """Do both `analyze_pattern` and `factorize`."""
        self.factorize(sparse_matrix)

    def solve(self, b: Any) -> Any:
        """Return `x`: an ndarray if `b` is one, and a NumPy array if `b` is a field or a NumPy array.

        With a singular matrix it is one of the solutions. Raises `TaichiRuntimeError` if there is none.
        """
        if self._factors is None:
            raise TaichiRuntimeError("there is no factorisation: call compute() or factorize() before solve()")
        shape = self._factors.shape
        vector = _operands.as_vector(b, shape[0], shape)
        self._succeeded = False
        x = self._factors.solve(vector)
        self._succeeded = bool(np.isfinite(x).all())
        return _operands.like(b, x)

    def info(self) -> bool:
        """Tell whether the last factorisation succeeded, and the last solution since then is finite."""
        return self._succeeded


class SparseCG:
    """Solves `A x = b` for a symmetric positive definite `A`, by conjugate gradients with a diagonal preconditioner.

    It starts from `x0`, and stops after `max_iter` steps or when `|b - A x| <= atol * |b|`, as Taichi's does.
    """

    def __init__(self, A: SparseMatrix, b: Any, x0: Any = None, max_iter: int = 50, atol: float = 1e-6) -> None:
        _require_square(A)
        self._matrix = A
        self._b = _operands.as_vector(b, A.n, A.shape).astype(np.float64)
        self._x0 = None if x0 is None else _operands.as_vector(x0, A.n, A.shape).astype(np.float64)
        if max_iter < 1 or not atol >= 0:
            raise ValueError(f"max_iter must be positive and atol must not be negative; they are {max_iter} and {atol}")
        self._max_iter, self._tolerance = max_iter, atol

    def solve(self) -> tuple[np.ndarray, bool]:
        """Return `x` as a NumPy array, and whether it met the tolerance."""
        entries = self._matrix._entries.astype(np.float64)
        diagonal = entries.diagonal()
        scaling = _operands.scipy("sparse").diags(1 / np.where(diagonal == 0, 1, diagonal))
        with np.errstate(all="ignore"):
            x, status = _operands.scipy("sparse.linalg").cg(
                entries, self._b, self._x0, rtol=self._tolerance, maxiter=self._max_iter, M=scaling
            )
            # SciPy does not test the residual of its last step.
            met = status == 0 or np.linalg.norm(self._b - entries @ x) <= self._tolerance * np.linalg.norm(self._b)
            return x.astype(self._matrix.dtype.numpy), bool(met)


def _require_square(matrix: Any) -> Any:
    if not isinstance(matrix, SparseMatrix):
        raise TaichiRuntimeTypeError(f"a solver takes a SparseMatrix, not {type(matrix).__name__}")
    if matrix.n != matrix.m or matrix.n == 0:
        raise TaichiRuntimeError(f"a solver needs a square matrix that is not empty, not a {matrix.n}x{matrix.m} one")
    return matrix._entries


def _mirrored(entries: Any, solver_type: str) -> Any:
    """Return the symmetric matrix that has this lower triangle."""
    sparse = _operands.scipy("sparse")
    reflection, above = sparse.tril(entries, -1).T, sparse.triu(entries, 1)
    if above.count_nonzero() and abs(above - reflection).max() > 1e-3 * abs(entries).max():
        message = f'The matrix is not symmetric, and {solver_type} reads its lower triangle only. Use solver_type="LU".'
        _warnings.warn(message)
    return sparse.tril(entries) + reflection
